import numpy as np
import pytest

from voidly_assets_tests.detection.worlds import GMB, GRP, NEWS, TELEGRAM, Plain, day, detect


def spans(incidents):
    return list(zip(incidents["country"], incidents["start_day"], incidents["end_day"], strict=True))


def test_a_calm_world_has_no_incident():
    assert Plain(days=400).detect().empty


def test_a_block_too_small_for_the_total_is_found_dated_and_named():
    world = Plain()
    world.volume[:, GMB] = 20_000
    world.rate[60:70, GRP, 0] = 0.2
    (incident,) = world.detect().itertuples()
    assert (incident.origin, incident.country, incident.kind) == ("detected", "NA", "blocking")
    assert (incident.start_day, incident.known_at) == (day(60), day(61))
    assert (incident.end_day, incident.closed_at) == (day(69), day(72))
    assert incident.evidence.startswith("category GRP: ")
    assert incident.evidence.endswith("usually 2%")


def test_totals_alone_are_enough():
    world = Plain()
    world.rate[60:65, :, 0] = 0.4
    country_day, series_day = world.frames()
    assert spans(detect(country_day, series_day[:0], 149)) == [("NA", day(60), day(64))]


@pytest.mark.parametrize(("rate", "incidents"), [(0.2, 0), (0.9, 1)])
def test_a_single_day_counts_only_if_overwhelming(rate, incidents):
    world = Plain()
    world.rate[60, TELEGRAM, 0] = rate
    assert len(world.detect()) == incidents


def test_a_handful_of_measurements_proves_nothing():
    world = Plain()
    world.volume[60:70, TELEGRAM, 0] = 3
    world.rate[60:70, TELEGRAM, 0] = 1
    assert world.detect().empty


def test_testing_more_of_what_was_always_blocked_is_no_incident():
    world = Plain()
    world.rate[:, GMB, 0] = 0.9
    world.volume[60:70, GMB, 0] *= 10
    country_day, series_day = world.frames()
    assert detect(country_day, series_day, 149).empty
    assert len(detect(country_day, series_day[:0], 149)) == 1


def test_a_category_tested_for_the_first_time_is_no_incident():
    world = Plain()
    world.rate[:, GMB, 0] = 0.9
    world.volume[:60, GMB, 0] = 0
    assert world.detect().empty


@pytest.mark.parametrize("volume", [30, 400, 1_000_000])
def test_a_block_that_stays_becomes_the_new_normal(volume):
    world = Plain(days=400)
    world.volume[:] = volume
    world.rate[:, GRP] = 0
    world.rate[200:, GRP, 0] = 1
    assert spans(world.detect()) == [("NA", day(200), day(227))]


def test_a_block_that_returns_is_a_second_incident():
    world = Plain()
    world.rate[60:67, GRP, 0] = world.rate[80:85, GRP, 0] = 0.7
    assert spans(world.detect()) == [("NA", day(60), day(66)), ("NA", day(80), day(84))]


@pytest.mark.parametrize("days", [1, 6, 90])
@pytest.mark.parametrize("series", [TELEGRAM, NEWS])
def test_a_test_that_fails_everywhere_is_a_fault(series, days):
    world = Plain()
    world.volume *= np.geomspace(0.1, 100, 8)
    world.rate[60 : 60 + days, series] = np.linspace(0.5, 1, 8)
    assert world.detect().empty


def test_a_fault_hides_no_block_of_something_else_or_far_beyond_it():
    world = Plain()
    world.rate[60:70, NEWS] = 0.15
    world.rate[62:66, GRP, 0] = world.rate[62:66, NEWS, 1] = 0.9
    assert spans(world.detect()) == [("BR", day(62), day(65)), ("NA", day(62), day(65))]
