"""A world's counts as rows of OONI's aggregation API."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from voidly_assets.simulate.episodes import CATEGORIES, DOMAINS
from voidly_assets.simulate.measurements import BLOCKING_TYPES, OUTCOMES, TESTS, Counts
from voidly_assets.simulate.world import World

TIME = "measurement_start_day"


def daily_rows(world: World, axis: str) -> pa.Table:
    """Country × day × `axis`, which is `category_code`, `domain`, `blocking_type` or `test_name`."""
    counts, names = {
        "category_code": (world.daily.by_category, CATEGORIES),
        "domain": (world.daily.by_domain, DOMAINS),
        "blocking_type": (world.daily.by_method, BLOCKING_TYPES),
        "test_name": (world.daily.by_test, TESTS),
    }[axis]
    return _rows(counts, {"probe_cc": world.countries, TIME: _last_days(world, counts), axis: names})


def hourly_rows(world: World) -> pa.Table:
    counts = world.hours.counts
    hours = [f"{day}T{hour:02}:00:00Z" for day in _last_days(world, counts) for hour in range(24)]
    return _rows(counts.reshape(len(counts), len(hours), -1), {"probe_cc": world.countries, TIME: hours})


def _last_days(world: World, counts: Counts) -> list[str]:
    return [str(world.day(index)) for index in range(world.settings.days)][-counts.shape[1] :]


def _rows(counts: Counts, axes: dict[str, Sequence[str]]) -> pa.Table:
    totals = counts.sum(axis=-1)
    filled = np.nonzero(totals)  # OONI omits empty buckets
    columns = {axis: pa.array(names).take(at) for (axis, names), at in zip(axes.items(), filled, strict=True)}
    outcomes = dict(zip(OUTCOMES, counts[filled].T, strict=True))
    return pa.table({**columns, **outcomes, "measurement_count": totals[filled]})
