import pytest

from voidly_assets.tables.incidents import ANOMALIES
from voidly_assets_tests.detection.worlds import TELEGRAM, Plain, day, detector


def test_a_busy_country_that_falls_silent_is_only_an_anomaly():
    world = Plain()
    world.volume[60:62, :, 0] = 0
    (anomaly,) = world.findings().itertuples()
    assert (anomaly.country, anomaly.kind) == ("NA", "blackout")
    assert (anomaly.start_day, anomaly.known_at, anomaly.end_day) == (day(60), day(60), day(61))
    assert (anomaly.grade, anomaly.what) == ("unconfirmed", "Measurements stopped")


def test_a_country_that_often_skips_days_has_no_blackout():
    world = Plain()
    world.volume /= 4
    world.volume[2::20, :, 0] = 0
    assert world.findings().empty


def test_a_very_busy_country_can_go_dark_twice():
    world = Plain()
    world.volume *= 10
    world.volume[[60, 70], :, 0] = 0
    assert list(world.findings()["start_day"]) == [day(60), day(70)]


@pytest.mark.parametrize("scale", [1, 100])
def test_an_export_that_ends_gives_one_bounded_anomaly(scale):
    world = Plain(days=300)
    world.volume *= scale
    world.volume[100:, :, 0] = 0
    (anomaly,) = world.findings().itertuples()
    assert (anomaly.start_day, anomaly.end_day, anomaly.closed_at) == (day(100), day(106), day(109))


def test_a_country_whose_other_tests_still_arrive_is_online():
    world = Plain()
    world.volume[60:, :TELEGRAM, 0] = 0
    assert world.findings().empty


@pytest.mark.parametrize("days", [1, 10, 20, 70])
@pytest.mark.parametrize("countries", [4, 8])
def test_a_worldwide_gap_and_its_end_are_no_incidents(days, countries):
    world = Plain()
    world.volume[50 : 50 + days, :, :countries] = 0
    assert world.findings().empty


def test_a_blackout_soon_after_a_worldwide_gap_is_found():
    world = Plain()
    world.volume[50:53] = world.volume[58, :, 0] = 0
    assert list(world.findings()["start_day"]) == [day(58)]


def test_days_after_the_last_fetch_are_no_blackout():
    assert detector(Plain().tables(), 200).table(ANOMALIES).empty


def test_a_lone_country_has_no_witness_to_its_silence():
    world = Plain()
    world.volume[:, :, 1:] = world.volume[60] = 0
    assert world.findings().empty
