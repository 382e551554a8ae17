"""The forecast log, and how far each forecast can be trusted."""
