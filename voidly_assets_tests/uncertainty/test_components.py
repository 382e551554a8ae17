"""The published formulas, against the figures published with them."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.uncertainty import components
from voidly_assets.uncertainty.drift import monitor
from voidly_assets_tests.uncertainty.worlds import day

SETTINGS = UncertaintySettings()
IRAN = {
    "conformal_interval_width": 0.5,
    "data_age_factor": components.data_age_factor(1.066, SETTINGS.age_scale_days),
    "calibration_drift_factor": components.calibration_drift_factor(-14.57),
    "sample_size_factor": components.sample_size_factor(35),
    "cross_model_disagreement": components.cross_model_disagreement(0.016, 0.356, 0.003),
}


def scored(**changes):
    return components.composite(pd.DataFrame([IRAN | changes]), SETTINGS.weights).iloc[0]


def test_irans_components():
    assert list(IRAN.values())[1:4] == pytest.approx([0.1412, 0.1457, 0.1446], abs=1e-4)
    assert round(IRAN["cross_model_disagreement"], 3) == 0.327


def test_pakistans_agreement():
    assert round(1 - components.cross_model_disagreement(0.95, 0.59, 0.010), 3) == 0.226


def test_irans_score():
    row = scored()
    assert round(row["score"], 3) == 0.278
    assert (row["largest_contributor"], row["missing"]) == ("conformal_interval_width", "")


def test_the_classifiers_proxy_peaks_at_its_threshold():
    assert components.threshold_proxy(np.array([0.3, 0.2, 0.4, 0.95]), 0.3) == pytest.approx(
        [0.5, 0.4, 0.4, 0]
    )


@pytest.mark.parametrize("name", IRAN)
def test_a_missing_input_raises_the_score_and_is_named(name):
    row = scored(**{name: np.nan})
    assert row["score"] > scored()["score"]
    assert (row[name], row["missing"]) == (1, name)


def test_weights_must_sum_to_one():
    with pytest.raises(ValidationError, match="sum to 1"):
        UncertaintySettings(weight_data_age_factor=0.5)


@pytest.mark.parametrize(
    ("p", "y", "known_on", "status", "drift"),
    [
        (0.2, 1, range(71, 101), "under_predicting", 80),
        (0.16, 0, range(86, 101), "over_predicting", -16),
        (0.15, 0, range(71, 101), "ok", -15),
        (0.9, 0, range(87, 120), "insufficient_data", np.nan),
        (0.9, 0, range(40, 85), "insufficient_data", np.nan),
    ],
)
def test_drift_counts_the_outcomes_that_became_known_in_30_days(p, y, known_on, status, drift):
    rows = pd.DataFrame({"country": "NA", "p": p, "y": y, "known_at": day(known_on)})
    result = monitor(rows, ["IR", "NA"], day(100), SETTINGS)
    assert result["status"].tolist() == ["insufficient_data", status]
    assert result["drift_pp"][1] == pytest.approx(drift, nan_ok=True)
