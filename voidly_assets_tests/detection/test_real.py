"""Known events of 2022. The defaults were set while looking at them, so this only guards against decay."""

from datetime import date
from functools import cache

import pandas as pd
import pytest

from voidly_assets.detection.detector import Detector
from voidly_assets.pipeline import evidence
from voidly_assets.tables.evidence import CURATED_INCIDENTS
from voidly_assets.tables.incidents import ANOMALIES, BLOCKING_LEVELS, INCIDENTS
from voidly_assets_tests.support import OPEN_COUNTRIES, REAL, needs_real, scratch_run

pytestmark = [needs_real, pytest.mark.slow, pytest.mark.xdist_group("real_detector")]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    run = scratch_run(
        tmp_path_factory.mktemp("real"), inbox=REAL / "inbox", requested_as_of=date(2022, 12, 30)
    )
    for step in evidence.STEPS:
        step.run(run)
    return Detector(cache(run.store.read), run.as_of, run.settings)


def detected(detector):
    return detector.table(INCIDENTS).query("origin == 'detected'")


@pytest.mark.parametrize(
    ("country", "earliest", "latest", "what"),
    [
        ("IR", "2022-09-21", "2022-09-21", "messaging"),
        ("RU", "2022-02-26", "2022-03-07", "news"),
        ("AZ", "2022-09-13", "2022-09-14", "social media"),
        ("LK", "2022-04-03", "2022-04-03", "social media"),
    ],
)
def test_a_known_block_is_an_incident_within_three_days(detector, country, earliest, latest, what):
    found = detected(detector).query("country == @country and @earliest <= start_day <= @latest")
    found = found[found["known_at"] - found["start_day"] <= pd.Timedelta(days=2)]
    assert found["what"].str.contains(what).any()


def test_kazakhstans_silence_is_an_anomaly_and_a_truncated_file_is_not(detector):
    silences = detector.table(ANOMALIES).query("kind == 'blackout'")
    assert "KZ-20220106-blackout" in set(silences["incident_id"])
    assert "UG" not in set(silences["country"])


def test_open_countries_have_few_incidents_with_the_list_or_without(detector):
    def unlisted(table):
        return detector.read(table)[: 0 if table is CURATED_INCIDENTS else None]

    assert detected(detector)["country"].isin(OPEN_COUNTRIES).sum() <= 3
    assert (
        detected(Detector(unlisted, detector.as_of, detector.settings))["country"].isin(OPEN_COUNTRIES).sum()
        <= 8
    )


def test_the_highest_levels_are_the_known_censors(detector):
    highest = list(detector.table(BLOCKING_LEVELS).query("day == day.max()").nlargest(15, "score")["country"])
    assert {"IR", "CN", "RU"} <= set(highest[:6])
    assert not set(highest) & set(OPEN_COUNTRIES)


def test_a_listed_app_block_is_not_called_a_blackout(detector):
    (row,) = detector.table(INCIDENTS).query("country == 'TR' and start_day.dt.year == 2013").itertuples()
    assert (row.what, row.extent) == ("Grindr blocked (Nationwide)", "Service-based")
    assert (row.services, row.cause, row.status) == ("Grindr", "Information control", "Ongoing")
