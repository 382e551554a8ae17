"""What the detector says by a day must not depend on anything later."""

import numpy as np
import pandas as pd
import pytest

from voidly_assets.models.questions import INCIDENT_7DAY, ONSET_7DAY
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.tables.incidents import (
    ANOMALIES,
    BLOCKING_LEVELS,
    INCIDENT_DAYS,
    INCIDENTS,
    STANDING_BLOCKS,
)
from voidly_assets_tests.detection.worlds import (
    COUNTRIES,
    SERIES,
    Plain,
    day,
    detector,
    history,
    training_rows,
)

DAYS = 120


def eventful(seed):
    """Blocks, silences, faults, gaps and witnesses that overlap, with a late country and series."""
    world, rng = Plain(DAYS, seed), np.random.default_rng(seed)

    def some_days(longest):
        start = rng.integers(DAYS)
        return slice(start, start + rng.integers(1, longest + 1))

    world.volume *= rng.lognormal(0, 1.5, len(COUNTRIES))
    for longest in [3] * 40 + [40] * 12:
        where = some_days(longest), rng.integers(len(SERIES)), rng.integers(len(COUNTRIES))
        world.rate[where] = rng.uniform(0.1, 0.9)
    for country in rng.integers(len(COUNTRIES), size=8):
        world.volume[days := some_days(10), :, country] = 0
        world.with_outage(days.start + rng.integers(6), 2, ["bgp"], COUNTRIES[country])
        world.with_record(COUNTRIES[country], rng.integers(2 * DAYS))
    world.with_counts("country_day", rng.integers(DAYS, size=8), source="censored_planet")
    world.rate[some_days(10), rng.integers(len(SERIES))] = 0.8
    world.volume[some_days(5)] = 0
    world.volume[: rng.integers(DAYS), :, rng.integers(1, len(COUNTRIES))] = 0
    world.volume[: rng.integers(DAYS), rng.integers(len(SERIES))] = 0
    return world


def with_reviews(world, seed):
    """Each on what the analyst could see that day, often something recent, and so often twice."""
    rng = np.random.default_rng(seed)
    for on in range(30, DAYS, 6):
        found = detector(world.tables(), on)
        seen = pd.concat([found.table(INCIDENTS), found.table(ANOMALIES)]).query("origin == 'detected'")
        for subject in seen.nlargest(4, "noticed_at").sample(frac=0.5, random_state=on).to_dict("records"):
            world.review(subject, rng.choice(["confirmed", "dismissed"]), on)
    return world


@pytest.mark.parametrize(("seed", "settle_days"), [(0, 3), (2, 2), (3, 5)])
def test_cutting_the_future_changes_no_level_grade_or_wording(seed, settle_days):
    tables = eventful(seed).tables()
    full = detector(tables, DAYS - 1, settle_days=settle_days)
    incidents = full.table(INCIDENTS).query("origin == 'detected'")
    assert len(incidents) > 5 and len(full.table(ANOMALIES)) > 5
    assert set(incidents["kind"]) == {"blocking", "blackout"}
    daily = {table: full.table(table) for table in (BLOCKING_LEVELS, STANDING_BLOCKS, INCIDENT_DAYS)}
    fixed = ["incident_id", "start_day", "noticed_at", "known_at", "closed_at"]
    for cut in range(10 + seed, DAYS, 5):
        then = detector(tables, cut, settle_days=settle_days)
        for table, rows in daily.items():
            pd.testing.assert_frame_equal(then.table(table), table.conform(rows[rows["day"] <= day(cut)]))
        known = incidents[incidents["known_at"] <= day(cut)].reset_index(drop=True)
        known["closed_at"] = known["closed_at"].where(known["closed_at"] <= day(cut))
        pd.testing.assert_frame_equal(
            then.table(INCIDENTS).query("origin == 'detected'")[fixed], known[fixed]
        )


@pytest.mark.parametrize("seed", range(3))
def test_each_days_labels_and_open_incidents_are_those_that_a_run_on_that_day_had(seed):
    tables = with_reviews(eventful(seed), seed).tables()
    full = history(tables, DAYS - 1)
    labels = {target: target.labels(full) for target in (INCIDENT_7DAY, ONSET_7DAY)}
    assert all(rows["superseded_at"].nunique() >= 2 for rows in labels.values())

    def known(rows, cut):
        rows = training_rows(rows, day(cut)).sort_values(["day", "country"], ignore_index=True)
        return rows[["day", "country", "y", "known_y", "calm"]]

    for cut in range(31 + seed, DAYS, 7):
        then = history(tables, cut)
        pd.testing.assert_frame_equal(then.in_incident, full.in_incident.loc[: day(cut)])
        for target, rows in labels.items():
            pd.testing.assert_frame_equal(known(target.labels(then), cut), known(rows, cut))


@pytest.mark.parametrize("seed", range(6))
def test_a_countrys_episodes_of_one_kind_are_bounded_and_never_overlap(seed):
    found = eventful(seed).findings().sort_values("start_day", ignore_index=True)
    earlier = found.groupby(["country", "kind"]).shift().dropna(subset="start_day")
    later = found.loc[earlier.index]
    assert len(later)
    assert (earlier["end_day"] < later["start_day"]).all()
    assert (earlier["closed_at"] <= later["noticed_at"]).all()
    assert found["known_at"].between(found["start_day"], found["end_day"]).all()
    assert (found["end_day"] - found["start_day"]).dt.days.max() < DetectorSettings().max_days


def test_row_order_and_methods_are_ignored():
    tables = eventful(0).tables()
    series = tables["series_day"]
    methods = series[series["name"] == "NEWS"].assign(dimension="method", name="dns")
    methods["blocked"] = np.where(methods["day"].between(day(40), day(45)), methods["measured"], 0)
    noisy = pd.concat([series, methods[methods["country"] == "DE"]]).sample(frac=1, random_state=0)
    other = detector(tables | {"series_day": noisy, "country_day": tables["country_day"][::-1]}, 80)
    for table in (INCIDENTS, ANOMALIES):
        pd.testing.assert_frame_equal(other.table(table), detector(tables, 80).table(table))
