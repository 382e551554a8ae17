"""Coverage on OONI's 2022, where that data is at hand."""

import pytest

from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.uncertainty import CONFORMAL_COVERAGE
from voidly_assets.uncertainty.surface import BESIDE_CHAMPION
from voidly_assets_tests.support import REAL, needs_real, query, scratch_run, voidly
from voidly_assets_tests.uncertainty.worlds import STEPS, definitions, write


@needs_real
@pytest.mark.slow
def test_intervals_hold_the_calm_days_and_sets_wait_for_enough_incidents(tmp_path):
    models = ",".join(f"*{model}" for model in ("forecast_v1", *BESIDE_CHAMPION))
    voidly("run", "--inbox", REAL / "inbox", "--as-of", "2022-12-30", "--data", tmp_path, "--select", models)
    run = scratch_run(tmp_path)
    # Real latest predictions need every model trained. Any row makes these five bring their backtests.
    today = "SELECT DISTINCT model, target, as_of AS day, 'IR' AS country, 0.5 AS p FROM model_runs"
    latest = query(tmp_path, today + " WHERE family != 'reference'").assign(threshold=0.5, scope="")
    write(run, LATEST_PREDICTIONS, latest.assign(definition=latest["target"].map(definitions(run))))
    write(run, CHAMPIONS, latest.query("model == 'forecast_v1'"))
    for step in STEPS:
        step.run(run)
    covered = run.store.read(CONFORMAL_COVERAGE).set_index(["country", "outcome"]).sort_index()
    every, positive = covered.loc["all", "all"], covered.loc["all", "positive"]
    assert len(every) == 5
    coverage = every.set_index("model")["interval_coverage"]
    # As champion, it falls short of the nominal 90%: with so few incidents, a width follows its last fit.
    assert 0.85 <= coverage.pop("forecast_v1") <= 0.95
    assert coverage.between(0.87, 0.95).all(), coverage
    assert positive["sets"].sum() < 0.1 * positive["n"].sum()
