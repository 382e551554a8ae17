"""Censorship forecasts, and whether to believe them."""

__version__ = "0.2.0"
