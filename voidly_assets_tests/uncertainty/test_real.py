"""Coverage on OONI's 2022, where that data is at hand."""

import numpy as np

from voidly_assets.pipeline.uncertainty import STEPS
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.uncertainty import CONFORMAL_COVERAGE
from voidly_assets.uncertainty.surface import BESIDE_CHAMPION
from voidly_assets_tests.support import REAL, needs_real, query, scratch_run, voidly
from voidly_assets_tests.uncertainty.worlds import write


@needs_real
def test_intervals_cover_nine_in_ten_and_sets_hold_the_positives(tmp_path):
    models = ",".join(f"*{model}" for model in ("forecast_v1", *BESIDE_CHAMPION))
    voidly("run", "--inbox", REAL / "inbox", "--as-of", "2022-12-30", "--data", tmp_path, "--select", models)
    run = scratch_run(tmp_path)
    # Real latest predictions need every model trained. Any row makes these five bring their backtests.
    today = "SELECT DISTINCT model, target, as_of AS day, 'IR' AS country, 0.5 AS p FROM model_runs"
    write(run, LATEST_PREDICTIONS, query(tmp_path, today).assign(threshold=0.5, scope=""))
    for step in STEPS:
        step.run(run)
    covered = run.store.read(CONFORMAL_COVERAGE).set_index(["country", "outcome"]).sort_index()
    every, positive = covered.loc["all", "all"], covered.loc["all", "positive"]
    assert len(every) == 5
    assert 0.87 <= np.average(every["interval_coverage"], weights=every["intervals"]) <= 0.95
    assert np.average(positive["set_coverage"], weights=positive["sets"]) >= 0.85
