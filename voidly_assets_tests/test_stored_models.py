"""Stored models, and the sentence that travels with their forecasts."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from voidly_assets.evaluation.scope import placebo_summary, scope_sentence
from voidly_assets.models.atlas import FORECAST_V1, HONEST_FORECAST
from voidly_assets.models.fits import load_fit, save_fit
from voidly_assets_tests.support import query


@pytest.fixture
def trained(demo):
    (path,) = demo.glob("models/forecast_v1/*")
    return load_fit(path, FORECAST_V1)


def test_shap_values_add_up_to_the_stored_boosters_log_odds(demo, trained):
    learner = trained.learner
    rows = query(demo, "FROM features WHERE feature_set = 'level' ORDER BY day DESC LIMIT 50")
    margin = learner.booster.inplace_predict(rows[learner.features].to_numpy(), predict_type="margin")
    assert np.ptp(margin) > 0.1
    assert np.ptp(margin - learner.shap_values(rows).sum(axis=1)) < 1e-4


@pytest.mark.parametrize("foreign", [Fraction, load_svmlight_file])
def test_a_file_with_what_the_model_does_not_declare_is_not_opened(trained, tmp_path, foreign):
    save_fit(tmp_path / "fit", replace(trained, typical={"x": foreign}))
    with pytest.raises(ValueError, match=f"does not declare.*{foreign.__name__}"):
        load_fit(tmp_path / "fit", FORECAST_V1)


@pytest.mark.parametrize(
    ("skill_lower", "within_lower", "placebo", "expected"),
    [
        (0.01, 0.61, 0.55, ("model beats", "shows timing skill")),
        (-0.01, 0.54, 0.55, ("does not clearly beat", "shows no timing skill")),
        (0.01, 0.48, 0.40, ("model beats", "shows no timing skill")),
        (0.01, 0.61, np.nan, ("model beats", "with no placebo to compare")),
    ],
)
def test_the_sentence_claims_only_what_the_intervals_support(skill_lower, within_lower, placebo, expected):
    figures = {"n": 500, "positives": 50, "within_country_auc": 0.7, "brier_skill_vs_strongest": 0.1}
    figures["brier_skill_vs_strongest_interval"] = [skill_lower, 0.2]
    draws = pd.DataFrame(
        {
            "draw": [0, 1],
            "auc": 0.8,
            "within_country_auc": [0.7, placebo],
            "within_country_lower": within_lower,
        }
    )
    card = {"rolling": {"all": figures, "onset": figures}}
    sentence = scope_sentence(HONEST_FORECAST, card, placebo_summary(draws), min_positives=10)
    assert all(words in sentence for words in expected)
    assert "cannot be judged" in scope_sentence(HONEST_FORECAST, card, None, min_positives=51)
