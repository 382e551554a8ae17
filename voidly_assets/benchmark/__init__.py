"""The weekly comparison of every model with trivial baselines."""
