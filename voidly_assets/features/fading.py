"""Averages in which old days fade instead of dropping out."""

from voidly_assets.features.history import Grid


def fading(grid: Grid, half_life: float) -> Grid:
    """The mean of the known values up to each row, halving a value's weight every `half_life` rows."""
    return grid.ewm(halflife=half_life).mean()
