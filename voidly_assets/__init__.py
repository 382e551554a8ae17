"""Censorship forecasts, and whether to believe them."""
