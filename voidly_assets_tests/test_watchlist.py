"""The shutdown watchlist, from lists that are as stale as a user's."""

from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.paired import Trial
from benchmarks.shutdown_onset import list_only_history, share_in_top
from voidly_assets.evaluation.audit import Subject, audit
from voidly_assets.evaluation.worlds import shuffled, until
from voidly_assets.features.history import DAY
from voidly_assets.features.shutdowns import SHUTDOWN_AVERAGE, SHUTDOWN_RECORD
from voidly_assets.models.backtest import assemble, fit, predict
from voidly_assets.models.baselines import holder
from voidly_assets.models.hazard import BACKGROUND, AdditiveHazard
from voidly_assets.models.onset import SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1
from voidly_assets.models.questions import SHUTDOWN_ONSET_7DAY as TARGET
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import current, in_force
from voidly_assets.models.watchlist import watchlist
from voidly_assets.pipeline import watchlist as pipeline
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.watchlist import WATCHLIST
from voidly_assets_tests.support import REAL, needs_real, scratch_run


def listed(folder, entries, as_of=None, elections=()):
    for name, rows in (
        ("incidents", entries),
        ("elections", pd.DataFrame(elections, columns=["country", "date"])),
    ):
        (folder / name).mkdir(parents=True)
        if len(rows):
            rows.to_csv(folder / name / "list.csv", index=False)
    return list_only_history(folder, folder / "data", as_of and date.fromisoformat(as_of))


def every(days, country, first, last):
    return pd.DataFrame({"country": country, "start_date": pd.date_range(first, last, freq=f"{days}D")})


def editions(through):
    """Namibia starts one every nine days, and Norway for exams each 10 June."""
    exams = pd.DataFrame(
        {"country": "NO", "start_date": pd.to_datetime([f"{y}-06-10" for y in range(2019, 2026)])}
    )
    rows = pd.concat([every(9, "NA", "2019-01-03", "2025-12-31"), exams.assign(cause="Exam cheating")])
    return rows.assign(count_year=rows["start_date"].dt.year).query("count_year <= @through")


def todays_watchlist(history, model=SHUTDOWN_ONSET_V1):
    data = assemble(model, TARGET.labels(history), [features.rows(history) for features in model.features])
    known = (in_force(data.rows, history.as_of) & data.rows["y"].notna()).to_numpy()
    today = data.inputs[data.rows["day"] == history.as_of]
    p = predict(fit(model, data, known, history.as_of), today)
    return watchlist(history, today.assign(p=p, model=model.name)).set_index("country")


def assert_audit_passes(history):
    builds = [("features", s.name, s.rows) for s in (SHUTDOWN_RECORD, SHUTDOWN_AVERAGE)]
    builds.append(("labels", TARGET.name, TARGET.labels))
    results = audit(
        history, [Subject(kind, name, partial(build, history), build) for kind, name, build in builds]
    )
    assert results["passed"].tolist() == [True] * 3, results["detail"].tolist()


@pytest.fixture(scope="module")
def yearly(tmp_path_factory):
    return listed(tmp_path_factory.mktemp("yearly"), editions(2025), "2025-06-05", [("NZ", "2025-06-09")])


def test_labels_wait_for_reports_that_take_sixty_days(tmp_path):
    entries = every(5, "NA", "2023-01-02", "2024-06-30")
    history = listed(tmp_path, entries.assign(known_at=entries["start_date"] + 60 * DAY), "2024-06-30")
    labels = TARGET.labels(history).dropna(subset="y")
    assert set((labels["known_at"] - labels["day"]).dt.days) == set(range(67, 72))
    assert labels["superseded_at"].isna().all()
    assert_audit_passes(history)


def test_reports_out_of_order_hold_labels_back_and_the_stragglers_revise_them(tmp_path):
    entries = pd.concat(
        [every(3, "NA", "2023-01-02", "2024-06-30"), every(11, "NO", "2023-01-05", "2024-06-30")]
    )
    entries["known_at"] = entries["start_date"] + entries["country"].map({"NA": 2, "NO": 40}) * DAY
    straggler = pd.DataFrame([("NZ", *pd.to_datetime(["2024-02-10", "2024-06-20"]))], columns=entries.columns)
    history = listed(tmp_path, pd.concat([entries, straggler]), "2024-06-30")
    labels = TARGET.labels(history).query("day >= '2023-06-01'")
    assert (labels["known_at"] - labels["day"])[labels["y"].notna()].min() > 40 * DAY
    revised = labels.query("country == 'NZ'").dropna(subset="superseded_at")
    assert revised[["y", "superseded_at"]].to_numpy().tolist() == [[0, pd.Timestamp("2024-06-20")]] * 7
    assert current(labels).query("country == 'NZ'")["y"].sum() == 7
    assert_audit_passes(history)


@pytest.mark.parametrize("edition", [{}, {"count_year": 2024}], ids=["running", "yearly"])
def test_days_after_a_list_that_ends_on_15_march_are_unknown(tmp_path, edition):
    history = listed(tmp_path, every(2, "NA", "2024-01-01", "2024-03-15").assign(**edition), "2025-06-01")
    labels = TARGET.labels(history)
    assert labels.dropna(subset="y")["day"].max() == pd.Timestamp("2024-03-08")
    assert labels["day"].max() == history.as_of


def test_a_first_shutdown_is_scored_but_a_territory_joins_with_its_report(tmp_path):
    firsts = pd.concat([every(9, code, "2024-05-13", "2024-05-13") for code in ("NO", "NC")])
    history = listed(tmp_path, pd.concat([every(9, "NA", "2024-01-01", "2024-12-31"), firsts]))
    labels = TARGET.labels(history)
    assert labels["country"].nunique() == 197 + 1
    assert labels.query("country == 'NO' and hard")["y"].sum() == 7
    assert labels.query("country == 'NC'")["day"].min() == pd.Timestamp("2024-06-12")


def test_an_edition_labels_its_year_on_1_may_and_each_fold_starts_with_one(yearly):
    labels = TARGET.labels(yearly)
    own = labels.query("country == 'NO'").set_index("day")
    assert own.loc[["2023-12-24", "2023-12-25"], "known_at"].astype(str).tolist() == [
        "2024-05-01",
        "2025-05-01",
    ]
    folds = forward_splits(TARGET, labels, yearly.settings.backtest).query(
        "protocol == 'rolling' and fold > 0"
    )
    assert folds["test_start"].astype(str).tolist() == [
        "2021-01-01",
        *(f"{y}-05-01" for y in range(2021, 2025)),
    ]
    assert (folds["test_end"].iloc[:-1] + DAY).tolist() == folds["test_start"].iloc[1:].tolist()
    assert_audit_passes(yearly)


def test_two_editions_are_enough_for_a_fold(tmp_path):
    trial = Trial(TARGET, listed(tmp_path, editions(2020)))
    assert trial.rows["day"].agg(["min", "max"]).astype(str).tolist() == ["2020-05-01", "2020-12-24"]
    assert trial.forecast(SHUTDOWN_ONSET_V1)[trial.rows["country"] == "NA"].min() > 0.6


def test_the_year_that_a_list_lacks_does_not_read_as_calm(yearly):
    chance = SHUTDOWN_AVERAGE.build(yearly)["moving_average_chance"]["NA"]
    pace = SHUTDOWN_RECORD.build(yearly)["pace"]["NA"]
    assert chance["2025-04-30"] == pytest.approx(1 - np.exp(-7 / 9), abs=0.01)
    assert pace["2025-04-30"] == pytest.approx(pace["2024-05-01"])
    assert todays_watchlist(until(yearly, pd.Timestamp("2025-04-30"))).loc["NA", "p"] > 0.7


def test_the_baseline_follows_a_country_that_has_changed(tmp_path):
    worse, better = every(9, "NA", "2024-01-03", "2024-12-31"), every(9, "NO", "2019-01-03", "2019-12-31")
    between = every(200, "NZ", "2019-01-03", "2024-12-31")
    entries = pd.concat([worse, better, between]).assign(count_year=lambda rows: rows["start_date"].dt.year)
    p = todays_watchlist(listed(tmp_path, entries, "2025-06-05"), holder(TARGET))["p"]
    assert p["NA"] > 0.3 and p["NO"] < 0.03


def test_editions_that_are_not_out_yet_change_nothing(tmp_path):
    stale, full = (listed(tmp_path / str(year), editions(year), "2024-11-15") for year in (2023, 2025))
    pd.testing.assert_frame_equal(todays_watchlist(stale), todays_watchlist(full))


def test_the_placebo_moves_starts_only_to_covered_days_of_known_editions(yearly):
    moved = shuffled(yearly, seed=0).shutdowns
    assert not moved["start_day"].isin(yearly.shutdowns["start_day"]).all()
    assert (moved["known_at"].dt.year == moved["start_day"].dt.year + 1).all()


def test_exams_are_foreseen_where_the_average_is_blind(yearly):
    trial = Trial(TARGET, yearly)
    own = trial.rows["country"] == "NO"
    average, model = (
        trial.score(trial.forecast(m), own) for m in (SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1)
    )
    assert model["auc"][0] > 0.95 > 0.6 > average["auc"][0]


def test_reasons_name_the_calendar_the_record_and_the_lists_age(yearly):
    rows = todays_watchlist(yearly)
    assert rows.index[:2].tolist() == ["NA", "NO"]
    assert rows.loc["NO", "reasons"].split("; ") == [
        "exam shutdowns in each of the last six Junes",
        "shutdowns began on 1 day in the list's last 12 months",
        "the list ends on 31 December 2024, 156 days earlier",
    ]
    assert rows.loc["NZ", "reasons"].startswith("election on 9 June; no listed shutdown")
    assert rows.loc["NA", "reasons"].startswith("shutdowns began in the same week of 20")
    assert set(rows["list_age_days"]) == {156}


def test_a_past_days_reasons_use_only_what_was_known_then(yearly):
    days = pd.to_datetime(["2019-06-05", "2020-06-05", "2023-04-30", "2023-06-05"])
    forecasts = pd.DataFrame({"country": "NO", "day": days, "p": 0.1, "model": "country_base_rate"})
    rows = watchlist(yearly, forecasts)
    assert [reasons.split("; ")[0] for reasons in rows["reasons"]] == [
        "no list had been published",
        "exam shutdowns in June 2019",
        "shutdowns began on 1 day in the list's last 12 months",
        "exam shutdowns in each of the last four Junes",
    ]
    assert rows["list_age_days"].tolist() == [pd.NA, 157, 485, 156]
    pd.testing.assert_frame_equal(rows[:3], watchlist(until(yearly, days[2]), forecasts[:3]))


def test_the_step_takes_the_champions_rows_even_if_it_is_a_baseline(tmp_path):
    history = listed(tmp_path, editions(2020), "2021-06-05")
    run = scratch_run(tmp_path / "data")
    rows = pd.DataFrame(
        {"model": ["base", "base", "other"], "country": ["NA", "NO", "NA"], "p": [0.1, 0.2, 0.9]}
    )
    rows = rows.assign(target=TARGET.name, day=history.as_of)
    run.store.write(LATEST_PREDICTIONS, LATEST_PREDICTIONS.conform(rows.assign(answers=False)))
    assert "no model forecasts shutdowns" in pipeline.watchlist.run(run).skipped
    run.store.write(LATEST_PREDICTIONS, LATEST_PREDICTIONS.conform(rows.assign(answers=[True, True, False])))
    assert pipeline.watchlist.run(run).metrics == {"countries": 2, "list_age_days": 156}
    assert run.store.read(WATCHLIST)[["rank", "country", "p"]].to_numpy().tolist() == [
        [1, "NO", 0.2],
        [2, "NA", 0.1],
    ]


def test_the_hazard_finds_planted_weights_and_a_signal_that_multiplies_them():
    generator, size = np.random.default_rng(0), 200_000
    rows = pd.DataFrame({"cause": generator.random(size), "signal": generator.normal(size=size)})
    chance = -np.expm1(-(0.02 + 0.3 * rows["cause"]) * np.exp(0.5 * rows["signal"]))
    rows["y"] = 1 * (generator.random(size) < chance)
    learner = AdditiveHazard({BACKGROUND: 0.03, "cause": 0.1}).fit(rows, ["cause", "signal"])
    assert np.abs(learner.predict(rows) - chance).mean() < 0.01


def test_without_a_row_that_had_a_list_the_hazard_keeps_its_priors():
    rows = pd.DataFrame({"cause": np.nan, "y": [0, 1]})
    learner = AdditiveHazard({BACKGROUND: 0.01, "cause": 0.5}).fit(rows, ["cause"])
    assert learner.predict(pd.DataFrame({"cause": [np.nan, 1]})) == pytest.approx(1 - np.exp([-0.01, -0.51]))


@needs_real
@pytest.mark.slow
@pytest.mark.parametrize("model", [SHUTDOWN_ONSET_V1, holder(TARGET)], ids=lambda model: model.name)
def test_on_keepiton_later_editions_change_nothing_and_india_has_not_faded(tmp_path, model):
    entries = pd.read_parquet(next((REAL / "shutdowns" / "incidents").iterdir()))
    stale, full = (
        todays_watchlist(listed(tmp_path / str(y), entries[entries["count_year"] <= y], "2024-11-15"), model)
        for y in (2023, 2025)
    )
    pd.testing.assert_frame_equal(stale, full)
    assert stale.loc["IN", "p"] > 0.6


@needs_real
@pytest.mark.slow
def test_on_keepiton_the_documented_figures_hold(tmp_path):
    trial = Trial(TARGET, list_only_history(REAL / "shutdowns", tmp_path, date(2026, 6, 1)))
    assert trial.rows["day"].agg(["min", "max"]).astype(str).tolist() == ["2022-01-01", "2025-12-24"]
    assert trial.rows["country"].nunique() == 198
    p, sunday = trial.forecast(SHUTDOWN_ONSET_V1), trial.rows["day"].dt.day_of_week == 6
    assert trial.score(p, sunday)["auc"][0] == pytest.approx(0.911, abs=0.001)
    assert trial.score(p, sunday & trial.rows["hard"])["pr_auc"][0] == pytest.approx(0.058, abs=0.001)
    assert share_in_top(trial.rows[sunday], p[sunday]) == pytest.approx(0.749, abs=0.001)
    assert trial.score(trial.forecast(holder(TARGET)), sunday)["auc"][0] == pytest.approx(0.905, abs=0.001)
