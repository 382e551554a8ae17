import numpy as np
import pytest

from voidly_assets.tables.incidents import BLOCKING_LEVELS, STANDING_BLOCKS
from voidly_assets_tests.detection.worlds import GMB, GRP, NEWS, TELEGRAM, Plain, day, detector


def today(world, table=BLOCKING_LEVELS):
    rows = world.detector().table(table)
    return rows[rows["day"] == day(world.last)].set_index("country")


def test_a_block_needs_no_onset_never_expires_and_is_named_and_dated():
    world = Plain(days=900)
    world.rate[:, NEWS, 0], world.rate[700:, TELEGRAM, 0], world.rate[:, GMB, 1] = 0.6, 0.95, 0.5
    levels, blocks = today(world), today(world, STANDING_BLOCKS).loc["NA"].set_index("topic")
    assert list(levels.loc["NA", ["level", "what", "since"]]) == ["high", "Telegram and news sites", day(0)]
    assert levels.loc["NA", "score"] > levels.loc["BR", "score"] > 0.05 > levels.loc["DE", "score"]
    assert set(levels.drop(["NA", "BR"])["level"]) == {"none"}
    assert list(blocks.loc["Telegram", ["since", "from_the_start"]]) == [day(700), False]
    assert blocks.loc["news sites", "from_the_start"]
    assert blocks.loc["news sites", "share"] == pytest.approx(0.59, abs=0.02)


def test_a_block_stands_before_its_incident_ends_and_goes_soon_after_it_is_lifted():
    world = Plain(days=300)
    world.rate[150:250, GRP, 0] = 0.4
    days = world.detector().table(STANDING_BLOCKS)["day"]
    assert days.min() < day(150 + 28) and day(249) <= days.max() < day(262)


@pytest.mark.parametrize("fault", ["poor network", "dead sites", "broken test", "one heavy day"])
def test_false_anomalies_are_not_blocking(fault):
    world = Plain()
    if fault == "poor network":
        world.rate[:, :, 0] = 0.11
    elif fault == "dead sites":
        world.rate[:, NEWS] = 0.08
    elif fault == "broken test":
        world.rate[:, TELEGRAM] = 0.9
    else:
        world.volume[140, :, 0], world.rate[140, GRP, 0] = 1_000_000, 0.9
    assert set(today(world)["level"]) == {"none"}


def test_how_often_a_topic_is_tested_does_not_move_the_score():
    world = Plain()
    world.rate[:, NEWS, :2] = 0.5
    world.volume[:, NEWS, 0] *= 100
    score = today(world)["score"]
    assert score["NA"] == pytest.approx(score["BR"], rel=0.05)


def test_a_folder_of_censors_alone_still_shows_them():
    world = Plain()
    world.rate[:, NEWS] = 0.6
    assert set(today(world)["what"]) == {"News sites"}


def test_too_little_too_old_or_too_narrow_is_unknown():
    world = Plain()
    world.rate[:, :, :3] = 0.9
    world.volume[:, :, 0], world.volume[100:, :, 1], world.volume[:, GRP:, 2] = 0.5, 0, 0
    tables = world.tables()
    tables["country_day"]["by_category"] = True
    levels = detector(tables, 149).table(BLOCKING_LEVELS).query("day == @day(149)").set_index("country")
    assert set(levels.index[levels["level"] == "unknown"]) == {"NA", "BR", "DE"}
    assert list(np.isnan(levels["score"])) == list(levels["level"] == "unknown")


def test_totals_alone_give_a_level_without_topics():
    world = Plain()
    world.rate[:, :, 0] = 0.4
    tables = world.tables()
    levels = detector(tables | {"series_day": tables["series_day"][:0]}, 149).table(BLOCKING_LEVELS)
    assert levels[levels["country"] == "NA"].iloc[-1]["level"] == "severe"
