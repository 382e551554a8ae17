"""Metrics, intervals, the placebo and the leakage audit."""
