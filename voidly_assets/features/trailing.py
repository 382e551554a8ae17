"""Statistics over the window that ends with each row of a grid."""

from dataclasses import dataclass
from functools import partialmethod

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from voidly_assets.features.history import Grid


class _WithinColumns(BaseIndexer):
    """For columns of `rows` values laid end to end: no window reaches into the column before."""

    def get_window_bounds(
        self, num_values: int, min_periods: int, center: bool, closed: str, step: int
    ) -> tuple[np.ndarray, np.ndarray]:
        tops, ends = np.arange(0, num_values, self.rows)[:, None], np.arange(1, self.rows + 1)
        return (tops + np.maximum(ends - self.window_size, 0)).ravel(), (tops + ends).ravel()


@dataclass(frozen=True)
class Trailing:
    """The same figures as `grid.rolling`, which spends most of its time going from column to column."""

    grid: Grid
    steps: int
    least: int

    def _of_each_window(self, statistic: str, **options: int) -> Grid:
        cells = pd.Series(self.grid.to_numpy(float).ravel("F"), copy=False)
        windows = cells.rolling(_WithinColumns(window_size=self.steps, rows=len(self.grid)), self.least)
        values = getattr(windows, statistic)(**options).to_numpy().reshape(self.grid.shape, order="F")
        return pd.DataFrame(values, self.grid.index, self.grid.columns)

    count = partialmethod(_of_each_window, "count")
    sum = partialmethod(_of_each_window, "sum")
    mean = partialmethod(_of_each_window, "mean")
    median = partialmethod(_of_each_window, "median")
    min = partialmethod(_of_each_window, "min")
    max = partialmethod(_of_each_window, "max")
    std = partialmethod(_of_each_window, "std")
    var = partialmethod(_of_each_window, "var")
