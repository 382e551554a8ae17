"""Nothing after day t may reach anything at day t."""

from dataclasses import replace
from functools import cache, partial

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voidly_assets.evaluation.audit import Subject, _outside_the_history, audit
from voidly_assets.evaluation.worlds import altered, shuffled
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import DAY, to_grid
from voidly_assets.models.backtest import assemble, backtest, fit, predict
from voidly_assets.models.catalog import load_catalog
from voidly_assets.models.declaration import Learner, Model
from voidly_assets.models.questions import SPIKE_7DAY, STILL_ACTIVE_7DAY
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import current, in_force
from voidly_assets.pipeline.inputs import load_history
from voidly_assets.settings import Settings, load_settings
from voidly_assets.tables.declaration import IN_ADVANCE
from voidly_assets.tables.evidence import ASN_DAY
from voidly_assets_tests.support import scratch_run


@pytest.fixture(scope="module")
def history(demo):
    return load_history(scratch_run(demo, load_settings(demo).model_dump()))


@pytest.fixture(scope="module")
def catalog(demo):
    return load_catalog(Settings(), demo)


def other_future(history, day, seed):
    """Everything after `day` deleted, without a seed, or else replaced by noise."""
    generator = np.random.default_rng(seed)

    def change(table, rows):
        if table.known_at == IN_ADVANCE:
            return rows
        later = rows[table.known_at] >= day + DAY
        if seed is None or table.name == "curated_incidents":
            return rows[~later]
        rows = rows.copy()
        for column in {"blocked", "rate", "value"} & set(rows):
            noise = rows.loc[later, column] * generator.random(later.sum())
            rows.loc[later, column] = noise.astype(rows[column].dtype)
        return rows

    return altered(history, day if seed is None else history.as_of, change)


def inputs_at(history, catalog, day):
    fits = {name: fitted.fit(history) for name, fitted in catalog.fitted.items()}
    found = {name: rows[rows["fitted_at"] <= day] for name, rows in fits.items()}
    for name, features in catalog.feature_sets.items():
        rows = features.rows(history, [fits[fitted.table.name] for fitted in features.fitted])
        found[name] = rows[rows["day"] == day]
    return found


def forecasts_at(history, catalog, day):
    features, labels = cache(lambda f: f.rows(history)), cache(lambda target: target.labels(history))
    one_per_family = {
        model.family: model for model in catalog.models if model not in catalog.contenders
    }.values()
    found = {}
    for model in (*catalog.contenders, *one_per_family, *catalog.baselines(SPIKE_7DAY)):
        if not model.sees_the_future and model.family != "per_region":
            data = assemble(model, labels(model.target), list(map(features, model.features)))
            known = (in_force(data.rows, day) & data.rows["y"].notna() & data.rows["covered"]).to_numpy()
            if len(today := data.inputs[current(data.rows)["covered"] & (data.rows["day"] == day)]):
                found[model.name] = today[["country"]].assign(p=predict(fit(model, data, known, day), today))
    return found


def assert_same(expected, found):
    for name, rows in expected.items():
        # A country that a list names only later has rows in the fuller history alone.
        rows = rows[rows["country"].isin(found[name]["country"])] if "shutdown" in name else rows
        left, right = (frame.reset_index(drop=True) for frame in (found[name], rows))
        pd.testing.assert_frame_equal(left, right, check_dtype=False, obj=name)


@settings(max_examples=4, derandomize=True, deadline=None, database=None)
@given(days_back=st.integers(1, 50), seed=st.integers(0, 99))
def test_changing_or_deleting_the_future_changes_no_feature_or_fit(history, catalog, days_back, seed):
    day = history.as_of - days_back * DAY
    expected = inputs_at(history, catalog, day)
    assert all(len(expected[name]) for name in ("level", "momentum", "hourly", "similar_countries"))
    for future in (None, seed):
        assert_same(expected, inputs_at(other_future(history, day, future), catalog, day))


def test_changing_or_deleting_the_future_changes_no_forecast(history, catalog):
    day = history.as_of - 23 * DAY
    expected = forecasts_at(history, catalog, day)
    assert {
        "forecast_v1",
        "incident_pooled",
        "spike_v2",
        "hourly_24h",
        "shutdown_onset_v1",
        "persistence",
    } <= set(expected)
    for future in (None, 0):
        assert_same(expected, forecasts_at(other_future(history, day, future), catalog, day))


LEAKS = {
    "tomorrow": lambda history: history.rate.shift(-1),
    "centred_window": lambda history: history.rate.rolling(7, center=True, min_periods=1).mean(),
    "scaled_by_all_days": lambda history: history.rate / history.rate.mean(),
    "backfilled_gaps": lambda history: history.rate.iloc[::5].reindex(history.days).bfill(),
    "incidents_to_come": lambda history: history.new_incidents[::-1].cumsum()[::-1],
}


def test_the_audit_catches_each_kind_of_leak_and_passes_an_honest_feature(history):
    builds = LEAKS | {"yesterday": lambda history: history.rate.shift(1)}
    sets = [FeatureSet(name, lambda h, build=build: {"x": build(h)}) for name, build in builds.items()]
    early = replace(SPIKE_7DAY, name="early", outcomes=lambda h: replace(SPIKE_7DAY.outcomes(h), wait=2))
    subjects = [Subject("features", s.name, partial(s.rows, history), s.rows) for s in sets]
    subjects.append(Subject("labels", early.name, partial(early.labels, history), early.labels))
    passed = audit(history, subjects).set_index("name")["passed"].to_dict()
    assert passed == dict.fromkeys([*LEAKS, "early"], False) | {"yesterday": True}


def test_the_audit_covers_every_table_and_passes_nothing_that_it_cannot_check(history, tmp_path):
    history.rate.to_csv(path := tmp_path / "signal.csv")

    def networks_ahead(past):
        counts = past.read(ASN_DAY).groupby(["country", "day"], as_index=False)["blocked"].sum()
        return to_grid(counts, "blocked", past.days, past.countries).shift(-7)

    def from_a_file(past):
        saved = pd.read_csv(path, index_col=0, parse_dates=True).rolling(15, center=True).mean()
        return saved.reindex(past.days)

    def through_duckdb(past):
        saved = duckdb.read_csv(str(path)).df()
        return saved.set_index(saved.columns[0]).shift(-3).reindex(past.days)

    sets = [
        FeatureSet(f.__name__, lambda h, f=f: {"x": f(h)})
        for f in (networks_ahead, from_a_file, through_duckdb)
    ]
    found = audit(history, [Subject("features", s.name, partial(s.rows, history), s.rows) for s in sets])
    assert found["passed"].tolist() == [False, pd.NA, pd.NA]


def test_our_own_features_and_labels_pass_what_is_asked_of_a_users(history, catalog):
    subjects = [
        Subject("features", f.name, cache(partial(f.rows, history)), f.rows)
        for f in catalog.feature_sets.values()
    ]
    subjects += [
        Subject("labels", t.name, cache(partial(t.labels, history)), t.labels)
        for t in catalog.targets.values()
        if "incident_7day_" not in t.name
    ]
    assert [
        s.name for s in subjects if len(s.stored()) and _outside_the_history(s, s.stored(), history)
    ] == []


@pytest.mark.parametrize("target", [SPIKE_7DAY, STILL_ACTIVE_7DAY])
def test_a_learner_is_shown_nothing_that_its_test_days_could_not_know(history, target):
    seen = []

    class Spy(Learner):
        def fit(self, rows, features):
            self.train = rows
            return self

        def predict(self, rows):
            seen.append((self.train, rows))
            return np.zeros(len(rows))

    model, labels = Model("spy", target, (), Spy), target.labels(history)
    splits = forward_splits(target, labels, history.settings.backtest)
    backtest(model, assemble(model, labels, []), splits, ["holdout", "rolling"])
    assert len(seen) >= 3
    for train, test in seen:
        assert list(test.columns) == ["day", "hour", "country"]
        assert train["known_at"].max() <= test["day"].min()
        if target.is_duration:
            assert (train["day"] + train["outcome"] * DAY).max() <= test["day"].min()


def test_the_placebo_keeps_each_countrys_days_but_not_their_order(history):
    other = shuffled(history, seed=1)
    np.testing.assert_array_equal(np.sort(other.rate, axis=0), np.sort(history.rate, axis=0))
    assert history.rate.apply(pd.Series.autocorr).mean() > 0.3
    assert abs(other.rate.apply(pd.Series.autocorr).mean()) < 0.1
