import numpy as np
import pytest

from voidly_assets.tables.incidents import ANOMALIES, INCIDENT_DAYS, INCIDENTS
from voidly_assets_tests.detection.worlds import (
    ECON,
    GMB,
    GRP,
    MMED,
    NEWS,
    TELEGRAM,
    Plain,
    day,
    detector,
    spans,
)


def test_a_calm_world_has_nothing_to_report():
    assert Plain(days=400).findings().empty


def test_a_first_time_censor_is_found_dated_and_named_though_the_total_hides_it():
    world = Plain()
    world.volume[:, GMB] = 50_000
    world.rate[60:70, GRP, 0] = 0.2
    (incident,) = world.incidents().itertuples()
    assert (incident.incident_id, incident.grade) == ("NA-20200301-blocking", "likely")
    assert (incident.start_day, incident.noticed_at, incident.known_at) == (day(60), day(60), day(61))
    assert (incident.end_day, incident.closed_at) == (day(69), day(72))
    assert incident.what == "Blocking of social media"
    assert "usually 2%. Other sites did not rise with it." in incident.evidence
    assert world.anomalies().empty


@pytest.mark.parametrize(("known", "incidents"), [(-100, 1), (61, 0)])
def test_one_modest_day_needs_a_record_that_was_known_by_then(known, incidents):
    world = Plain().with_record(known=known)
    world.volume *= 2
    world.rate[60, GRP, 0] = 0.12
    assert (len(world.incidents()), len(world.anomalies())) == (incidents, 1 - incidents)


def test_standing_blocking_is_a_record_too():
    world = Plain()
    world.volume *= 2
    world.rate[:, NEWS, 0], world.rate[60, GRP, :2] = 0.4, 0.12
    assert spans(world.incidents()) == [("NA", day(60), day(60))]


@pytest.mark.parametrize(
    ("surge", "series", "incidents"), [(3, [GRP, MMED], 1), (1, [GRP, MMED], 0), (3, [GRP], 0)]
)
def test_a_small_count_needs_two_topics_and_a_rush_to_test(surge, series, incidents):
    world = Plain().with_record()
    world.volume[:, :, 0] = 50 / surge
    world.volume[60, :, 0], world.rate[60, series, 0] = 50, 0.7
    assert len(world.incidents()) == incidents


@pytest.mark.parametrize("failing", [slice(None), [GRP, GMB], [GRP, ECON], [GMB]])
def test_a_broken_or_filtered_network_is_only_an_anomaly_even_with_a_record(failing):
    world = Plain().with_record()
    world.rate[60:65, failing, 0] = 0.6
    assert world.incidents().empty
    (anomaly,) = world.anomalies().itertuples()
    assert (anomaly.grade, anomaly.start_day, anomaly.end_day) == ("unconfirmed", day(60), day(64))


def test_an_open_incident_says_what_is_blocked_now_and_a_closed_one_all_that_was():
    world = Plain()
    world.rate[60:68, GRP, 0] = world.rate[64:76, TELEGRAM, 0] = 0.8
    said = {n: detector(world.tables(), n).table(INCIDENTS)["what"].item() for n in (61, 65, 73, 90)}
    both = "Blocking of social media and Telegram"
    assert said == {61: "Blocking of social media", 65: both, 73: "Blocking of Telegram", 90: both}
    assert len(world.detector().table(INCIDENT_DAYS)) == 16


def test_a_handful_of_measurements_proves_nothing():
    world = Plain().with_record()
    world.volume[60:70, TELEGRAM, 0], world.rate[60:70, TELEGRAM, 0] = 3, 1
    assert world.findings().empty


def test_testing_more_of_what_was_always_blocked_is_nothing_new():
    world = Plain()
    world.rate[:, GMB, 0] = 0.9
    world.volume[60:70, GMB, 0] *= 10
    tables = world.tables()
    assert world.findings().empty
    totals_alone = detector(tables | {"series_day": tables["series_day"][:0]}, 149)
    assert (len(totals_alone.table(ANOMALIES)), len(totals_alone.table(INCIDENTS))) == (1, 0)


def test_a_category_tested_for_the_first_time_is_nothing_new():
    world = Plain()
    world.rate[:, GMB, 0], world.volume[:60, GMB, 0] = 0.9, 0
    assert world.findings().empty


def test_categories_that_count_sites_six_times_do_not_hide_a_jump_in_the_total():
    world = Plain()
    world.rate[:, :TELEGRAM, 0] = 0.27
    tables = world.tables()
    totals = tables["country_day"]
    ours = totals["country"] == "NA"
    totals.loc[ours, "measured"] = 850
    totals.loc[ours, "blocked"] = np.where(totals["day"][ours].between(day(60), day(65)), 230, 102)
    (anomaly,) = detector(tables, 149).table(ANOMALIES).itertuples()
    assert (anomaly.start_day, anomaly.end_day) == (day(60), day(65))
    assert "27% of 850 tests" in anomaly.evidence and "usually 12%" in anomaly.evidence


@pytest.mark.parametrize(("times", "incidents"), [(1, 1), (6, 0)])
def test_a_measurement_that_is_counted_six_times_is_evidence_once(times, incidents):
    world = Plain().with_record()
    world.rate[60, GRP, 0] = 0.2
    tables = world.tables()
    tables["country_day"][["measured", "blocked"]] //= times
    assert (detector(tables, 149).table(INCIDENTS)["origin"] == "detected").sum() == incidents


@pytest.mark.parametrize("volume", [400, 1_000_000])
def test_a_block_that_stays_ends_as_an_incident(volume):
    world = Plain(days=400)
    world.volume[:] = volume
    world.rate[:, GRP] = 0
    world.rate[200:, GRP, 0] = 1
    assert spans(world.findings()) == [("NA", day(200), day(227))]


def test_a_block_that_returns_is_a_second_incident():
    world = Plain()
    world.rate[60:67, GRP, 0] = world.rate[80:85, GRP, 0] = 0.7
    assert spans(world.incidents()) == [("NA", day(60), day(66)), ("NA", day(80), day(84))]


def test_an_incident_does_not_take_over_an_unrelated_anomaly():
    world = Plain()
    world.rate[50:70, GMB, 0], world.rate[60:65, GRP, 0] = 0.35, 0.9
    assert spans(world.incidents()) == [("NA", day(60), day(64))]
    assert spans(world.anomalies())[0] == ("NA", day(50), day(59))


@pytest.mark.parametrize("days", [1, 6, 90])
@pytest.mark.parametrize("series", [TELEGRAM, NEWS])
def test_a_test_that_fails_everywhere_is_a_fault(series, days):
    world = Plain()
    world.volume *= np.geomspace(0.1, 100, 8)
    world.rate[60 : 60 + days, series] = np.linspace(0.5, 1, 8)
    assert world.findings().empty


def test_a_fault_hides_no_block_of_something_else_or_far_beyond_it():
    world = Plain()
    world.rate[60:70, NEWS] = 0.15
    world.rate[62:66, GRP, 0] = world.rate[62:66, NEWS, 1] = 0.9
    assert spans(world.incidents()) == [("BR", day(62), day(65)), ("NA", day(62), day(65))]
