"""The detector against the truth planted in a small simulated world."""

import pytest

from voidly_assets.detection.detector import detect_incidents
from voidly_assets.settings.demo import DemoSettings
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.simulate.world import simulate
from voidly_assets_tests.detection.worlds import world_frames


@pytest.mark.parametrize("seed", range(3))
def test_planted_episodes_are_found_with_few_false_alarms(seed):
    world = simulate(DemoSettings(seed=seed, countries=16, days=500))
    country_day, series_day = world_frames(world)
    found = detect_incidents(country_day, series_day, world.settings.last_day, DetectorSettings())
    planted = world.truth.dropna(subset="country")

    pairs = planted.reset_index().merge(found.reset_index(), on="country", suffixes=("", "_found"))
    pairs = pairs.query("start_day_found <= end_day and end_day_found >= start_day")
    on_time = pairs[(pairs["start_day"] - pairs["start_day_found"]).abs().dt.days <= 3]
    well_measured = planted[
        planted["country"].map(country_day.groupby("country")["measured"].median()) >= 100
    ]
    assert len(well_measured) >= 30
    assert well_measured.index.isin(on_time["index"]).mean() >= 0.85

    false = found[~found.index.isin(pairs["index_found"])]
    assert len(false) <= 0.2 * len(found)
    (faulty_test,) = world.truth.query("kind == 'test_fault'")["platforms"]
    assert not found["evidence"].str.contains(faulty_test).any()
