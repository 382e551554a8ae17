"""Our own forecasters: their features on cases with a known answer, and their learner on planted effects."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from benchmarks.paired import Trial
from voidly_assets.features.crossing import spike_risk_features, thresholds_ahead
from voidly_assets.features.history import DAY, History
from voidly_assets.features.signs import early_signs
from voidly_assets.features.spikes import find_spikes
from voidly_assets.features.starts import anniversaries
from voidly_assets.models.onset import ONSET_V1
from voidly_assets.models.shrunk import Shrunk, ShrunkOnExcess
from voidly_assets.models.spike import SPIKE_V2
from voidly_assets.pipeline.inputs import load_history
from voidly_assets.settings import Settings
from voidly_assets_tests.support import scratch_run

START = pd.Timestamp("2020-01-01").as_unit("us")
SERIES_COLUMNS = ["dimension", "name", "country", "day", "measured", "blocked"]


def history(rates, series=()):
    """Each of `series` is a dimension, name and country, then its daily measured and blocked counts."""
    grid = pd.DataFrame(rates)
    grid.index = pd.date_range(START, periods=len(grid), name="day")
    rows = grid.melt(var_name="country", value_name="rate", ignore_index=False).reset_index().dropna()
    counts = [(*one[:3], *day) for one in series for day in zip(grid.index, *one[3:], strict=True)]
    tables = {
        "country_day": rows.assign(source="ooni", measured=1000, blocked=rows["rate"] * 1000),
        "series_day": pd.DataFrame(counts, columns=SERIES_COLUMNS),
    }
    return History(lambda table: tables[table.name], grid.index[-1], tuple(grid.columns), Settings())


def noisy(spread, days=400, seed=0):
    return np.random.default_rng(seed).normal(0.3, spread, days).clip(0, 1)


def step(before, after):
    return np.r_[np.full(57, before), np.full(3, after)]


def test_the_first_threshold_ahead_is_the_one_that_tomorrow_is_judged_by():
    rate = noisy(0.04)
    rate[::9] = np.nan
    world = history({"NA": rate})
    spikes = find_spikes(world)
    foreseen = thresholds_ahead(world)[0].rate.shift(1)
    np.testing.assert_allclose(foreseen[30:], (spikes.mean + spikes.margin)[30:])


def test_the_threshold_falls_on_the_day_that_an_outlier_leaves_its_window():
    rate = np.full(60, 0.1)
    rate[-26] = 0.9
    ahead = [threshold.rate.iloc[-1, 0] for threshold in thresholds_ahead(history({"NA": rate}))]
    assert min(ahead[:3]) > 0.4
    assert ahead[3:] == pytest.approx([0.15] * 4, abs=0.002)


def test_the_chance_of_crossing_grows_with_noise_and_with_a_climb_towards_the_threshold():
    calm = noisy(0.005, 60)
    world = history({"NA": noisy(0.05, 60), "NG": calm + step(0, 0.045), "NO": calm})
    chance = special.expit(spike_risk_features(world)["crossing_lasting_noise"].iloc[-1])
    assert chance["NA"] > 0.15
    assert chance["NG"] > 3 * chance["NO"]
    assert chance["NO"] < 0.03


def test_a_change_in_the_sites_tested_is_told_apart_from_a_block():
    even = np.full(60, 500)
    series = [
        ("category", "NEWS", "NA", step(500, 900), step(100, 180)),
        ("category", "GAME", "NA", step(500, 100), 0 * even),
        ("category", "NEWS", "NO", even, step(100, 180)),
        ("category", "GAME", "NO", even, 0 * even),
    ]
    signs = early_signs(history({"NA": step(0.1, 0.18), "NO": step(0.1, 0.18)}, series))
    mix, rising = signs["category_mix"].iloc[-1], signs["category_share_rising"].iloc[-1]
    assert mix["NA"] > 0.8 > 0.1 > abs(mix["NO"])
    assert rising.to_dict() == {"NA": 0, "NO": 0.5}


@pytest.mark.parametrize(("elsewhere", "expected"), [(5, 0.6), (80, 0)])
def test_tor_failing_is_a_sign_only_if_it_works_elsewhere(elsewhere, expected):
    blocked = {"NA": 80, "NO": elsewhere, "NZ": elsewhere}
    series = [("test", "tor", code, np.full(60, 100), step(5, last)) for code, last in blocked.items()]
    signs = early_signs(history(dict.fromkeys(blocked, np.full(60, 0.1)), series))
    assert signs["tool_rise"]["NA"].iloc[-1] == pytest.approx(expected, abs=0.06)


def test_spikes_are_forecast_without_categories_through_gaps_and_flat_rates():
    gappy = noisy(0.05, 240, seed=1)
    gappy[100:170] = np.nan
    rates = {"NA": noisy(0.05, 240), "NG": gappy, "NO": np.zeros(240), "NZ": np.ones(240)}
    trial = Trial(SPIKE_V2.target, history(rates))
    chance = pd.Series(trial.forecast(SPIKE_V2)).groupby(trial.rows["country"]).mean()
    assert chance[["NA", "NG"]].min() > 3 * chance[["NO", "NZ"]].max()


def test_an_anniversary_peaks_in_the_week_before_it_but_never_before_the_report():
    like = pd.DataFrame(0.0, pd.date_range(START, periods=600), ["NA", "NO"])
    starts = pd.DataFrame({"country": like.columns, "start_day": START + 100 * DAY})
    found = anniversaries(starts.assign(known_at=[START + 130 * DAY, START + 463 * DAY]), like, 3).to_numpy()
    assert found[:, 0].argmax() == 100 + 365 - 4
    assert np.flatnonzero(found[:, 1])[0] == 463


def planted(log_odds, days=600, seed=0):
    """Rows with ten features, whose `outcome` passes 1 with the given log-odds."""
    generator = np.random.default_rng(seed)
    rows = pd.DataFrame(generator.normal(size=(20 * days, 10)), columns=list("abcdefghij"))
    outcome = 1 + 0.25 * (log_odds(rows) + generator.logistic(size=len(rows)))
    day = pd.date_range(START, periods=days).repeat(20)
    return rows.assign(day=day, known_at=day + 7 * DAY, outcome=outcome, y=1 * (outcome >= 1)), list(rows)


def test_noise_leaves_the_learner_near_the_base_rate_with_its_strongest_penalty():
    rows, features = planted(lambda rows: -3)
    learner = Shrunk(penalty=600).fit(rows, features)
    assert learner.chosen_penalty == 1800
    assert learner.predict(rows) == pytest.approx(rows["y"].mean(), abs=0.015)


def test_a_strong_effect_earns_a_weaker_penalty_only_with_enough_events_to_validate_on():
    rows, features = planted(lambda rows: 2 * rows["a"] - 3)
    assert Shrunk(penalty=600).fit(rows, features).chosen_penalty == 200
    assert Shrunk(penalty=600).fit(rows[:1000], features).chosen_penalty == 600


def test_trees_find_what_a_line_cannot_and_the_drivers_add_up_to_the_forecast():
    rows, features = planted(lambda rows: 3 * (rows["a"].abs() > 1) + rows["b"] - 3)
    learner = Shrunk(penalty=30).fit(rows, features)
    p, far = learner.predict(rows), rows["a"].abs() > 1
    assert p[far].mean() > 4 * p[~far].mean()
    assert np.ptp(special.logit(p) - learner.shap_values(rows).sum(axis=1)) < 1e-4
    np.testing.assert_array_equal(p, Shrunk(penalty=30).fit(rows, features).predict(rows))


def test_learning_from_near_misses_still_gives_the_chance_of_a_spike():
    (rows, features), (fresh, _) = (planted(lambda rows: rows["a"] - 3, seed=seed) for seed in (0, 1))
    p = ShrunkOnExcess(penalty=600).fit(rows, features).predict(fresh)
    assert np.abs(p - special.expit(fresh["a"] - 3)).mean() < 0.01


def test_a_feature_that_never_varied_in_training_changes_no_forecast():
    rows, features = planted(lambda rows: rows["a"] - 2, days=100)
    learner = Shrunk(penalty=30).fit(rows.assign(b=np.nan, c=0.1), features)
    np.testing.assert_array_equal(learner.predict(rows), learner.predict(rows.assign(b=1e6, c=-5.0)))


def test_onset_v1_gains_from_the_planted_early_signs(demo):
    trial = Trial(ONSET_V1.target, load_history(scratch_run(demo)))
    full, blind = (trial.score(trial.forecast(ONSET_V1, without)) for without in ((), ("tool", "category")))
    assert full["within"][0] > blind["within"][0] + 0.05
    assert full["skill"][0] > max(0, blind["skill"][0])
