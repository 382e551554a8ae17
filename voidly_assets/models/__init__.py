"""Targets, splits, learners, and the one backtest that serves every model."""
