"""What the detector says by a day must not depend on anything later."""

import numpy as np
import pandas as pd
import pytest

from voidly_assets.settings.detector import DetectorSettings
from voidly_assets_tests.detection.worlds import COUNTRIES, SERIES, Plain, day, detect

DAYS = 120


def eventful(seed):
    """Blocks, silences, faults and gaps that run into each other, with a late country and series."""
    world = Plain(DAYS, seed)
    rng = world.rng

    def some_days(longest):
        start = rng.integers(DAYS)
        return slice(start, start + rng.integers(1, longest + 1))

    world.volume *= rng.lognormal(0, 1.5, len(COUNTRIES))
    for longest in [3] * 25 + [40] * 8:
        where = some_days(longest), rng.integers(len(SERIES)), rng.integers(len(COUNTRIES))
        world.rate[where] = rng.uniform(0.1, 0.9)
    for _ in range(6):
        world.volume[some_days(10), :, rng.integers(len(COUNTRIES))] = 0
    world.rate[some_days(10), rng.integers(len(SERIES))] = 0.8
    world.volume[some_days(5)] = 0
    world.volume[: rng.integers(DAYS), :, rng.integers(len(COUNTRIES))] = 0
    world.volume[: rng.integers(DAYS), rng.integers(len(SERIES))] = 0
    return world.frames()


def incident_days(incidents, last):
    return {
        (row.country, inside)
        for row in incidents.itertuples()
        for inside in pd.date_range(row.start_day, min(row.end_day, last))
    }


@pytest.mark.parametrize(("seed", "settle_days"), [(0, 3), (1, 3), (2, 2), (3, 5)])
def test_cutting_the_future_changes_nothing_known(seed, settle_days):
    frames = eventful(seed)
    full = detect(*frames, DAYS - 1, settle_days=settle_days)
    assert len(full) > 10
    assert set(full["kind"]) == {"blocking", "blackout"}

    for cut in range(seed % 2, DAYS, 2):
        today = day(cut)
        then = detect(*(frame[frame["day"] <= today] for frame in frames), cut, settle_days=settle_days)
        known = full[full["known_at"] <= today].reset_index(drop=True)
        known["closed_at"] = known["closed_at"].where(known["closed_at"] <= today)
        pd.testing.assert_frame_equal(then.drop(columns="end_day"), known.drop(columns="end_day"))
        settled = day(cut - settle_days)
        assert incident_days(then, settled) == incident_days(full, settled)


@pytest.mark.parametrize("seed", range(10))
def test_a_countrys_incidents_are_bounded_and_never_overlap(seed):
    incidents = detect(*eventful(seed), DAYS - 1)
    earlier = incidents.groupby("country").shift().dropna(subset="start_day")
    later = incidents.loc[earlier.index]
    assert len(later)
    assert (earlier["end_day"] < later["start_day"]).all()
    assert (earlier["closed_at"] <= later["known_at"]).all()
    assert incidents["known_at"].between(incidents["start_day"], incidents["end_day"]).all()
    assert (incidents["end_day"] - incidents["start_day"]).dt.days.max() < DetectorSettings().max_days


def test_row_order_methods_and_rows_after_the_as_of_day_are_ignored():
    country_day, series_day = eventful(0)
    expected = detect(
        country_day[country_day["day"] <= day(80)], series_day[series_day["day"] <= day(80)], 80
    )
    methods = series_day[series_day["name"] == "NEWS"].assign(dimension="method", name="dns")
    methods["blocked"] = np.where(methods["day"].between(day(40), day(45)), methods["measured"], 0)
    noisy = pd.concat([series_day, methods[methods["country"] == "DE"]]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(detect(country_day[::-1], noisy, 80), expected)
