"""A world's files are reproducible, and the ordinary readers get the world back from them."""

import pandas as pd
import pytest

from voidly_assets.pipeline.evidence import STEPS
from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.inbox import write_inbox
from voidly_assets.simulate.world import simulate
from voidly_assets.tables.evidence import COUNTRY_DAY, REJECTED_FILES, SERIES_DAY
from voidly_assets_tests.support import scratch_run

SMALL = DemoSettings(countries=12, days=120, hourly_days=14, networks=60)


def written(settings, folder):
    write_inbox(simulate(settings), folder / "inbox")
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_seed_decides_every_byte(tmp_path):
    first = written(SMALL, tmp_path / "first")
    assert first == written(SMALL, tmp_path / "again")
    other = written(SMALL.model_copy(update={"seed": 1}), tmp_path / "other")
    assert all(other[path] != content for path, content in first.items())


def test_everything_loads_and_no_measurement_is_counted_twice(tmp_path):
    world, run = simulate(SMALL), scratch_run(tmp_path, simulated=True)
    write_inbox(world, run.inbox)
    for step in STEPS:
        step.run(run)

    assert run.store.read(REJECTED_FILES).to_dict("records") == []
    assert {t.name for step in STEPS for t in step.tables if run.store.read(t).empty} == {
        "rejected_files",
        "signals",
    }
    assert run.as_of == SMALL.last_day
    anomaly, confirmed, _, ok = world.daily.by_category.sum(axis=(0, 1, 2))
    totals = run.store.read(COUNTRY_DAY).query("source == 'ooni'")
    assert (totals["measured"].sum(), totals["blocked"].sum()) == (
        anomaly + confirmed + ok,
        anomaly + confirmed,
    )
    series = run.store.read(SERIES_DAY).groupby("dimension")["name"].nunique()
    assert series.to_dict() == {"category": 11, "domain": 5, "method": 4, "test": 8}
    assert (
        len(pd.read_csv(tmp_path / "planted_truth.csv")) == len(world.plot.episodes) + len(world.mishaps) + 1
    )


def test_a_graph_too_small_to_draw_is_refused():
    with pytest.raises(ValueError, match="at least 20"):
        DemoSettings(networks=5)
