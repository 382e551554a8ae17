"""Incidents found in the evidence, using only what was known on each day."""
