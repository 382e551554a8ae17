import numpy as np
import pytest
from mapie.metrics.uncertainty import auarc

from voidly_assets.evaluation.metrics import Resample
from voidly_assets.settings import Settings
from voidly_assets.uncertainty.components import composite
from voidly_assets.uncertainty.study import risk_curve, studies, with_learned_score
from voidly_assets_tests.uncertainty.worlds import calibrated, day

SETTINGS = Settings.model_validate({"backtest": {"draws": 200}})
NAMES = list(SETTINGS.uncertainty.weights)


def noisy_components(days=200):
    rows = calibrated(days, countries=[f"{n:02}" for n in range(20)]).assign(model="m")
    rows[NAMES] = np.random.default_rng(1).random((len(rows), len(NAMES)))
    return rows.assign(loss=(rows["p"] - rows["y"]) ** 2)


def study_of(rows):
    return studies(composite(rows, SETTINGS.uncertainty.weights), SETTINGS)


def test_the_curve_agrees_with_mapies():
    score, wrong = np.random.default_rng(0).random((2, 20))
    wrong = wrong.round()
    assert risk_curve(score, wrong, Resample.plain(20)).mean() == pytest.approx(1 - auarc(1 - wrong, -score))


def test_a_constant_score_gains_nothing_from_the_order_of_rows():
    assert risk_curve(np.ones(50), np.arange(50.0), Resample.plain(50)) == pytest.approx(24.5)


def test_noise_loses_to_the_baseline():
    verdicts = {
        name: ranker["verdict"] for name, ranker in study_of(noisy_components())["m"]["rankers"].items()
    }
    assert verdicts == dict.fromkeys(["published", "learned", *NAMES], "worse") | {"p(1-p)": "baseline"}


def test_a_planted_signal_is_learned_and_wins():
    rows = noisy_components()
    study = study_of(rows.assign(data_age_factor=rows["loss"]))["m"]
    assert study["learned_weights"]["data_age_factor"] == pytest.approx(1)
    assert study["rankers"]["learned"]["verdict"] == "better"


def test_weights_are_learned_from_earlier_outcomes_only():
    rows = noisy_components()
    changed = rows.assign(loss=rows["loss"].mask(rows["known_at"] >= day(100), rows["data_age_factor"]))
    before, after = (with_learned_score(r, NAMES, 365, 30)[0].set_index("day") for r in (rows, changed))
    assert before["learned"][: day(129)].equals(after["learned"][: day(129)])
    assert not before["learned"].equals(after["learned"])


def test_too_little_history_gives_no_verdict():
    assert study_of(noisy_components(45)) == {}
