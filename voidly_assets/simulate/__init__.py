"""A seeded, invented world, written as the files that the real sources serve."""
