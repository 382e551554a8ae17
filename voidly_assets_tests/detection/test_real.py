"""Known events of 2022. The defaults were set while looking at them, so this only guards against decay."""

from datetime import date

import pytest

from voidly_assets.pipeline import evidence
from voidly_assets.pipeline.incidents import incidents
from voidly_assets.tables.incidents import INCIDENTS
from voidly_assets_tests.support import REAL, needs_real, scratch_run

pytestmark = needs_real
UPSTREAM = ("evidence", "country_day", "series_day", "curated_incidents")


@pytest.fixture(scope="module")
def detected(tmp_path_factory):
    run = scratch_run(
        tmp_path_factory.mktemp("real"), inbox=REAL / "inbox", requested_as_of=date(2022, 12, 30)
    )
    for step in evidence.STEPS:
        if step.name in UPSTREAM or step.name.startswith("raw_"):
            step.run(run)
    incidents.run(run)
    return run.store.read(INCIDENTS).query("origin == 'detected'")


@pytest.mark.parametrize(
    ("country", "earliest", "latest", "evidence_of"),
    [
        ("IR", "2022-09-21", "2022-09-24", "MMED"),
        ("RU", "2022-02-26", "2022-03-07", "NEWS"),
        ("AZ", "2022-09-13", "2022-09-16", "GRP"),
        ("KZ", "2022-01-05", "2022-01-08", "blackout"),
    ],
)
def test_a_known_event_is_known_within_three_days(detected, country, earliest, latest, evidence_of):
    found = detected[(detected["country"] == country) & detected["known_at"].between(earliest, latest)]
    assert found["evidence"].str.contains(evidence_of).any()


def test_calm_countries_average_at_most_two_incidents(detected):
    calm = ["DE", "CA", "GB", "NL"]
    assert detected["country"].isin(calm).sum() <= 2 * len(calm)


def test_a_truncated_file_is_no_blackout(detected):
    assert detected.query("country == 'UG' and kind == 'blackout'").empty
