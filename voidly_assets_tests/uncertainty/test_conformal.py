import numpy as np
import pandas as pd
import pytest
from mapie.conformity_scores import AbsoluteConformityScore
from mapie.regression import TimeSeriesRegressor
from sklearn.linear_model import LinearRegression

from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.uncertainty.conformal import ALPHAS, conformalize, half_width
from voidly_assets.uncertainty.coverage import coverage
from voidly_assets_tests.uncertainty.worlds import calibrated, day

ADDED = ["lower", "upper", "half_width", "prediction_set", *ALPHAS]


def issued(rows, adaptive=True, logged=None, **settings):
    logged = rows.iloc[:0].assign(**dict.fromkeys(ADDED, np.nan)) if logged is None else logged
    return conformalize(rows, logged, adaptive, UncertaintySettings(**settings))


def with_misses(first=140, last=200):
    rows = calibrated(countries=[f"{n:02}" for n in range(30)])
    rows.loc[rows["day"].between(day(first), day(last)), ["p", "y"]] = 0.0, 1.0
    return rows


def test_a_run_of_misses_lowers_alpha_and_widens_the_interval_once_it_is_known():
    calm, hit = (issued(rows).groupby("day").first() for rows in (with_misses(999), with_misses()))
    assert hit["alpha"][: day(149)].equals(calm["alpha"][: day(149)])
    assert (hit["alpha"][day(149) : day(153)].diff().dropna() < 0).all()
    assert hit["half_width"][day(152)] > calm["half_width"][day(152)]


def test_alpha_driven_to_zero_gives_the_full_range_and_then_recovers():
    rows = issued(with_misses(last=150))
    at_zero = rows[rows["alpha"] == 0]
    assert set(zip(at_zero["lower"], at_zero["upper"], strict=True)) == {(0, 1)}
    assert rows["alpha"].iloc[-1] > 0.03


def test_a_static_interval_keeps_its_alpha():
    assert set(issued(with_misses(), adaptive=False)["alpha"]) == {0.1}


@pytest.mark.parametrize("least", [1, 30])
def test_five_calibration_points_give_the_full_range(least):
    rows = calibrated(40, wait=1, countries=["IR"]).assign(p=0.01, y=[0.0] * 5 + [np.nan] * 35)
    rows = issued(rows, min_calibration_rows=least)
    assert set(zip(rows["lower"], rows["upper"], strict=True)) == {(0, 1)}
    assert set(rows["prediction_set"]) == {"insufficient_data"}


def test_the_half_width_is_the_conformal_quantile():
    p = np.arange(1, 100) / 100
    assert half_width(p, np.zeros(99), 0.1, 30) == pytest.approx(0.90)


def test_the_step_is_mapies_own_when_outcomes_arrive_at_once():
    rows = calibrated(200, wait=1, countries=["IR"]).assign(y=0.0)
    rows.loc[[192, 195], "y"] = 1.0
    rows.loc[190:, "p"] = 0.01
    ours = issued(rows, aci_step=0.01)[190:]
    x, y = rows[["p"]].to_numpy(), rows["y"].to_numpy()
    score = AbsoluteConformityScore(sym=True)
    theirs = TimeSeriesRegressor(LinearRegression().fit(x, x[:, 0]), "aci", "prefit", conformity_score=score)
    theirs.fit(x[:190], y[:190]).adapt_conformal_inference(x[190:199], y[190:199], 0.01, 0.9)
    assert ours["alpha"].iloc[-1] - ours["alpha"].iloc[0] == pytest.approx(theirs.current_alpha[0.1] - 0.1)


def test_intervals_miss_the_positives_that_sets_hold():
    rows = calibrated(500, countries=[f"{n:02}" for n in range(30)]).assign(model="m")
    table = coverage(issued(rows)).set_index(["country", "outcome"])
    pooled = table.loc["all"]
    assert pooled["interval_coverage"]["all"] == pytest.approx(0.9, abs=0.01)
    assert pooled["interval_coverage"]["positive"] < 0.5
    assert pooled["set_coverage"].tolist() == pytest.approx([0.9] * 3, abs=0.015)
    assert table.loc[("07", "all"), "n"] == 500


def test_coverage_leaves_out_what_was_not_calibrated():
    rows = pd.DataFrame(
        [(1, 0, 1, np.nan, "insufficient_data"), (1, 0, 0.3, 0.2, "either"), (1, 0.6, 1, 0.2, "no")],
        columns=["y", "lower", "upper", "half_width", "prediction_set"],
    )
    found = coverage(rows.assign(model="m", country="NA")).iloc[0]
    assert found["n":].tolist() == pytest.approx([3, 2, 0.5, 0.35, 2, 0.5, 1.5])


def test_repeated_probabilities_are_covered_despite_rounding():
    for p in np.arange(1, 20) / 41:
        rows = issued(calibrated(20, wait=1).assign(p=p, y=1.0), adaptive=False)
        assert (rows["upper"] == 1).all()


@pytest.mark.parametrize("wait", [0, 10])
def test_outcomes_not_yet_known_change_nothing(wait):
    rows = calibrated(wait=wait)
    unknown = (rows["known_at"] > day(101)) | (rows["day"] >= day(101))
    flipped = rows.assign(y=rows["y"].mask(unknown, 1 - rows["y"]))
    before, after, until = issued(rows)[ADDED], issued(flipped)[ADDED], rows["day"] <= day(101)
    assert before[until].equals(after[until])
    assert not before.equals(after)


def test_resuming_from_the_log_is_the_same_as_one_pass():
    rows = calibrated()
    whole, late = issued(rows), rows["day"] >= day(120)
    assert issued(rows[late], logged=whole)[ADDED].equals(whole[late][ADDED])
