import numpy as np
import pandas as pd
import pytest

from voidly_assets.features.windows import trailing


@pytest.mark.parametrize("statistic", ["count", "sum", "mean", "median", "min", "max", "std", "var"])
@pytest.mark.parametrize(("steps", "least"), [(1, 1), (7, 1), (7, 7), (28, 14), (365, 1)])
def test_each_country_gets_exactly_the_figures_that_pandas_gives_it_alone(statistic, steps, least):
    generator = np.random.default_rng(steps)
    # Sizes so far apart that even a rounding error carried over from a neighbour would show.
    cells = generator.random((60, 5)) * [1e12, 1e-6, 1e9, 1, 1e-3]
    cells[generator.random(cells.shape) < [0, 0.1, 0.6, 1, 0.2]] = np.nan
    grid = pd.DataFrame(cells, pd.date_range("2024-01-01", periods=60), ["CN", "IR", "RU", "SE", "TR"])

    ours, by_pandas = trailing(grid, steps, least), grid.rolling(steps, least)

    pd.testing.assert_frame_equal(
        getattr(ours, statistic)(), getattr(by_pandas, statistic)(), check_exact=True
    )


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_a_grid_without_days_or_countries_keeps_its_shape(shape):
    assert trailing(pd.DataFrame(np.empty(shape)), 7).mean().shape == shape
