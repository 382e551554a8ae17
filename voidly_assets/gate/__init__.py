"""Promote rules, the decision ledger and the champions that follow from it."""
