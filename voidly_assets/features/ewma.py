"""Exponentially weighted moving averages."""

from voidly_assets.features.history import Grid


def ewma(grid: Grid, half_life: float) -> Grid:
    """The mean of the known values up to each row, halving a value's weight every `half_life` rows."""
    return grid.ewm(halflife=half_life).mean()
