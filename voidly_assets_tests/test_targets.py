"""Labels and splits, on histories small enough to check by eye."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from voidly_assets.errors import Skipped
from voidly_assets.features.history import History
from voidly_assets.features.neighbours import regional_features
from voidly_assets.models import questions
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import Outcomes
from voidly_assets.settings import Settings
from voidly_assets.tables.incidents import INCIDENTS, RETRACTIONS

START = pd.Timestamp("2024-01-01").as_unit("us")
COLUMNS = ["origin", "kind", "country", "start_day", "end_day", "known_at", "closed_at"]


def day(n):
    return pd.NaT if n is None else START + timedelta(days=n)


def history(rates, incidents=()):
    grid = pd.DataFrame(rates)
    grid.index = pd.date_range(START, periods=len(grid), name="day")
    rows = grid.melt(var_name="country", value_name="rate", ignore_index=False).reset_index()
    found = pd.DataFrame([(*row[:3], *map(day, row[3:])) for row in incidents], columns=COLUMNS)
    tables = {
        "country_day": rows.assign(source="ooni", measured=1000, blocked=rows["rate"] * 1000),
        "incidents": INCIDENTS.conform(found),
        "retractions": RETRACTIONS.conform(found[:0]),
    }
    return History(lambda table: tables[table.name], grid.index[-1], tuple(grid.columns), Settings())


def labels(target, world):
    rows = target.labels(world)
    return rows.set_index((rows["day"] - START).dt.days)


def test_a_spike_marks_the_seven_days_before_it():
    rate = np.full(60, 0.1)
    rate[30], rate[45] = 0.16, 0.14
    rows = labels(questions.SPIKE_7DAY, history({"NA": rate}))
    assert list(rows.index[rows["y"] == 1]) == list(range(23, 30))
    assert list(rows.index[rows["y"].notna()]) == list(range(10, 53))
    assert rows.loc[23, "known_at"] == day(30)


def test_a_week_that_is_mostly_unmeasured_has_no_label():
    rate = np.full(60, 0.1)
    rate[31:35] = np.nan
    rows = labels(questions.SPIKE_7DAY, history({"NA": rate})).loc[20:40]
    assert list(rows.index[rows["y"].isna()]) == [27, 28, 29, 30]


def test_persistence_repeats_only_what_is_known_and_yesterday_does_not():
    rate = np.full(60, 0.1)
    rate[30] = 0.3
    rows = labels(questions.SPIKE_7DAY, history({"NA": rate}))
    assert rows.index[rows["known_y"] == 1][0] == 30
    assert rows.index[rows["previous_y"] == 1][0] == 24


def test_incident_onset_and_duration_labels():
    world = history({"NA": np.full(60, 0.1)}, [("detected", "blocking", "NA", 20, 29, 21, 33)])
    incident, onset, lasting = (
        labels(target, world)
        for target in (questions.INCIDENT_7DAY, questions.ONSET_7DAY, questions.STILL_ACTIVE_7DAY)
    )
    assert list(incident.index[incident["y"] == 1]) == list(range(13, 29))
    assert incident.loc[13, "known_at"] == day(13 + 7 + Settings().detector.settle_days)
    assert list(onset.index[onset["y"] == 1]) == list(range(13, 20))
    assert set(range(60)) - set(onset.index) == set(range(21, 33))
    assert list(lasting["outcome"]) == list(range(12, 0, -1))
    assert list(lasting.index[lasting["y"] == 1]) == list(range(21, 26))


def test_regional_signals_leave_the_country_itself_out():
    world = history({"IR": [0.9] * 3, "IQ": [0.1, 0.2, 0.3], "TR": [0.3] * 3, "DE": [0.5] * 3})
    assert list(regional_features(world, lag=0)["region_ar_lag0"]["IR"]) == pytest.approx([0.2, 0.25, 0.3])
    assert regional_features(world, lag=1)["region_ar_lag1"]["IR"].iloc[2] == pytest.approx(0.25)
    assert regional_features(world, lag=0)["region_ar_lag0"]["DE"].isna().all()


def rolling_folds(days):
    rows = questions.SPIKE_7DAY.labels(history({"NA": np.full(days, 0.1)}))
    return forward_splits(questions.SPIKE_7DAY, rows, Settings().backtest).query("protocol == 'rolling'")


@pytest.mark.parametrize("days", [364, 1461])
def test_new_days_move_no_fold_and_only_the_newest_grows(days):
    weeks = [rolling_folds(days + 7 * week).query("fold > 0") for week in range(0, 20, 3)]
    for before, after in pairwise(weeks):
        kept = before[before["test_start"] >= after["test_start"].min()].drop(columns="fold")
        assert len(kept) >= len(before) - 1
        assert len(kept[:-1].merge(after)) == len(kept) - 1
        assert kept["test_start"].iloc[-1] in set(after["test_start"])


@pytest.mark.parametrize(("days", "folds", "length"), [(364, 7, 30), (1461, 9, 120)])
def test_folds_tile_the_last_labelled_days_and_train_on_known_labels(days, folds, length):
    rows = questions.SPIKE_7DAY.labels(history({"NA": np.full(days, 0.1)}))
    splits = forward_splits(questions.SPIKE_7DAY, rows, Settings().backtest).query("fold > 0")
    rolling, holdout = (splits[splits["protocol"] == name] for name in ("rolling", "holdout"))
    *whole, newest = rolling["test_rows"]
    assert whole == [length] * folds and 7 <= newest < length
    assert list(holdout["test_rows"]) == [60]
    assert rolling["test_end"].max() == holdout["test_end"].max() == day(days - 8)
    assert set((splits["test_start"] - splits["train_end"]).dt.days) == {7}


@pytest.mark.parametrize("days", [215, 700])
def test_the_holdouts_warm_up_comes_just_before_it_and_moves_once_a_month(days):
    rows, seen = questions.SPIKE_7DAY.labels(history({"NA": np.full(days + 30, 0.1)})), set()
    for last in range(days, days + 30, 3):
        splits = forward_splits(questions.SPIKE_7DAY, rows[rows["known_at"] < day(last)], Settings().backtest)
        warm_up, holdout = splits[splits["protocol"] == "holdout"].itertuples()
        assert 0 < (holdout.test_start - warm_up.test_end).days <= 30 < warm_up.test_rows
        assert warm_up.train_rows >= 60
        seen.add((warm_up.test_start, warm_up.test_end, warm_up.train_rows))
    assert len(seen) <= 2


def test_too_little_history_is_a_reason_to_skip():
    rows = questions.SPIKE_7DAY.labels(history({"NA": np.full(150, 0.1)}))
    with pytest.raises(Skipped, match="labels on 133 days"):
        forward_splits(questions.SPIKE_7DAY, rows, Settings().backtest)


def test_a_target_whose_labels_are_not_0_or_1_is_refused():
    share = replace(questions.SPIKE_7DAY, outcomes=lambda seen: Outcomes(seen.rate, 7, seen.rate, seen.rate))
    with pytest.raises(ValueError, match="0, 1 or NaN"):
        share.labels(history({"NA": np.full(30, 0.5)}))
