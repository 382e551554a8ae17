"""A baseline's figures beside a model are always those on the model's own rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from voidly_assets.evaluation.scorecard import baselines_in, scorecards
from voidly_assets.evaluation.scorer import score_baselines, score_model
from voidly_assets.models.atlas import HONEST_FORECAST
from voidly_assets.models.backtest import baseline_predictions
from voidly_assets.models.baselines import baselines
from voidly_assets.models.splits import forward_splits
from voidly_assets.settings import Settings
from voidly_assets_tests.test_targets import history

TARGET = HONEST_FORECAST.target


@pytest.mark.parametrize("covered", [["IR", "NA", "TR"], ["IR", "NA"]])
def test_reused_figures_equal_those_worked_out_afresh(covered):
    generator, settings = np.random.default_rng(0), Settings()
    world = history({country: generator.beta(1, 9, 300) for country in ("IR", "NA", "TR")})
    labels, rivals = TARGET.labels(world), baselines(TARGET)
    found = baseline_predictions(rivals, labels, forward_splits(TARGET, labels, settings.backtest), 0)
    found = {name: rows.astype({"country": "str"}) for name, rows in found.items()}
    own = found["country_base_rate"][lambda rows: rows["country"].isin(covered)]
    arguments = HONEST_FORECAST, {HONEST_FORECAST.name: own} | found, labels, settings

    scores = score_model(*arguments, scored=scorecards(pd.concat(score_baselines(rivals, found))))

    pd.testing.assert_frame_equal(scores, score_model(*arguments), check_exact=True)
    beside = baselines_in(scorecards(scores)[HONEST_FORECAST.name, TARGET.name]["holdout"])
    tested = own[own["protocol"] == "holdout"]
    assert beside["country_base_rate"]["brier"] == pytest.approx(brier_score_loss(tested["y"], tested["p"]))
