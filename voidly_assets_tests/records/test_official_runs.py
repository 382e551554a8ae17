"""Ordinary slips leave the official record, the champion and today's tables as they were."""

import json
import shutil
from datetime import date, timedelta

import pytest

from voidly_assets.errors import InputError
from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.ledger import Ledger
from voidly_assets.pipeline import official_days
from voidly_assets.tables.evidence import AS_OF
from voidly_assets_tests.records.desk import BASELINE, COUNTRIES, FIRST, START, TARGET, Desk

OUT_OF_REACH = {"min_brier_skill": 1.0}
RESOLVED = """SELECT count(*) AS n, sum(y) AS positives
    FROM forecasts JOIN outcomes USING (target, definition, country, day) WHERE day <= '2022-09-01'"""


def forecasters(desk):
    return set(desk.query("FROM latest_predictions")["model"])


def test_only_the_best_challenger_is_promoted(first_week):
    verdicts = dict(first_week.query("SELECT challenger, verdict FROM decisions").to_numpy())
    assert verdicts == {"keen": "promote", "fair": "outranked", "dull": "reject"}
    assert first_week.query("SELECT model, cause FROM champion_changes").to_numpy().tolist() == [
        ["keen", "promotion"]
    ]


def test_a_run_with_nothing_new_changes_nothing(desk):
    with desk.unchanged("records", "tables", "models", "published"):
        desk.run()


def test_the_last_decision_stands_when_a_setting_is_changed_and_changed_back(desk):
    for gate, expected in ((OUT_OF_REACH, BASELINE), ({}, "keen"), (OUT_OF_REACH, BASELINE), ({}, "keen")):
        desk.set(gate=gate)
        desk.run()
        assert desk.champion == desk.query("FROM champions")["model"].item() == expected
        last = [entry for entry in desk.ledger.entries() if entry["challenger"] == "keen"][-1]
        assert last["promotes"] == (expected == "keen")


@pytest.mark.parametrize(
    ("day", "message"), [(date(9999, 1, 1), "is not over yet"), (START + timedelta(30), "end on 2022-10-05")]
)
def test_a_day_without_evidence_is_refused_and_blocks_nothing(desk, day, message):
    with desk.unchanged("records", "tables", "published"), pytest.raises(InputError, match=message):
        desk.run(as_of=day)
    assert desk.refresh()[0].as_of == START


@pytest.mark.parametrize("slip", ["moved away", "set aside"])
def test_losing_the_measurements_never_moves_the_day(desk, slip):
    (desk.data / "inbox" / "incidents").mkdir()
    (desk.data / "inbox" / "incidents" / "simulated_list.csv").write_text(
        "country,start_date\nIR,2022-09-21\n"
    )
    (export,) = desk.data.glob("inbox/evidence/*")
    export.unlink() if slip == "moved away" else export.write_text("nothing like a table")
    kept = desk.unchanged("published", "tables/as_of", "tables/latest_predictions")
    with kept, pytest.raises(InputError, match=r"no ooni measurements.*had them on 2022-10-05") as refusal:
        desk.refresh()
    assert (export.name in str(refusal.value)) == (slip == "set aside")


def test_a_row_with_a_mistyped_year_does_not_move_the_day(desk):
    (export,) = desk.data.glob("inbox/evidence/*")
    export.write_text(export.read_text() + "IR,2202-10-06,1000,50,ooni,web_connectivity\n")
    assert "2202" in desk.refresh()[1]["raw_evidence"].findings["all_files_readable"].detail
    assert desk.query("FROM as_of")["as_of"].dt.date.item() == START


@pytest.mark.parametrize(
    "request_",
    [
        {"as_of": START - timedelta(20)},
        {"latest_as_of": START - timedelta(20)},
        {"settings": {"gate": OUT_OF_REACH}},
    ],
)
@pytest.mark.slow
def test_a_trial_has_its_own_result_and_changes_nothing_official(desk, request_):
    with desk.unchanged():
        trial, _ = desk.run(**request_)
    assert trial.store.is_trial
    assert champion_on(Ledger(trial.store), TARGET).model == (BASELINE if "settings" in request_ else "keen")
    desk.deliver_days(1)
    desk.refresh()
    live = desk.query("SELECT DISTINCT day, trained_as_of FROM latest_predictions")
    assert live.astype(str).to_numpy().tolist() == [["2022-10-06", "2022-10-05"]]


@pytest.mark.parametrize(
    "settings", [{"watch": {"countries": list(COUNTRIES[1:])}}, {"targets": {"spike_min_rise": 0.9}}]
)
def test_logged_outcomes_stand_whatever_changes_later(desk, settings):
    before = desk.query(RESOLVED)
    desk.set(**settings)
    desk.deliver_days(1)
    desk.refresh()
    assert before["positives"].item() > 100
    assert desk.query(RESOLVED).equals(before)


def test_old_fits_do_not_forecast_a_redefined_target(desk):
    desk.set(targets={"spike_min_rise": 0.3})
    desk.deliver_days(1)
    finding = desk.refresh()[1]["latest_predictions"].findings["all_predicted"]
    assert not finding.passed and "redefined" in finding.detail
    assert forecasters(desk) == set()
    desk.run()
    assert "keen" in forecasters(desk)
    assert len(desk.query("SELECT DISTINCT definition FROM forecasts WHERE kind = 'live'")) == 2


def test_a_champion_whose_retraining_fails_keeps_forecasting(desk):
    fit = desk.query("FROM champions")["fit_id"].item()
    (desk.data / "out_of_memory").touch()
    desk.deliver_days(7)
    assert "MemoryError" in desk.run()[1]["keen"].findings["trained"].detail
    today = desk.query("FROM forecasts WHERE day = '2022-10-12' AND champion")
    assert (set(today["model"]), set(today["fit_id"]), len(today)) == ({"keen"}, {fit}, len(COUNTRIES))


def test_a_logged_forecast_names_a_fit_that_is_described(first_week):
    fits = first_week.query("FROM forecasts LEFT JOIN fits USING (fit_id) WHERE kind = 'live'")
    assert set(fits["trained_as_of"].dt.date) == {START}
    assert "scikit-learn" in json.loads(fits["libraries"][0])


def test_a_model_that_was_rolled_back_stays_out_until_it_is_restored(desk):
    desk.roll_back()
    assert desk.champion == BASELINE
    desk.deliver_days(7)
    desk.run()
    assert desk.champion == "fair"
    assert [e["verdict"] for e in desk.ledger.entries() if e["challenger"] == "keen"][-1] == "barred"
    with pytest.raises(InputError, match="former champions"):
        desk.roll_back(to="dull")
    desk.roll_back(to="keen")
    assert (desk.champion, champion_on(desk.ledger, TARGET, START).model) == ("keen", BASELINE)


@pytest.mark.slow
def test_raw_files_records_and_settings_rebuild_the_same_tables(desk, tmp_path):
    desk.deliver(START - timedelta(9), START, more_blocked=3)
    desk.run()
    restored = Desk(tmp_path / "restored")
    for folder in ("raw", "records"):
        shutil.copytree(desk.data / folder, restored.data / folder)
    for file in ("voidly.toml", "models.py"):
        shutil.copy(desk.data / file, restored.data)
    with restored.unchanged("records"):
        restored.run()
    for table in ("country_day", "labels", "predictions", "champions", "latest_predictions", "as_of"):
        assert restored.query(f"FROM {table} ORDER BY ALL").equals(desk.query(f"FROM {table} ORDER BY ALL"))


@pytest.mark.parametrize(
    ("prefix", "as_of", "age"), [("export_", None, 400), ("export_", START, 0), ("simulated_", None, 0)]
)
def test_evidence_ages_by_the_clock_unless_a_day_is_asked_or_simulated(
    tmp_path, monkeypatch, prefix, as_of, age
):
    monkeypatch.setattr(official_days, "yesterday", lambda: START + timedelta(400))
    desk = Desk.new(tmp_path, prefix)
    desk.refresh(as_of=as_of, upto="evidence")
    (row,) = desk.store.read(AS_OF).itertuples()
    assert (row.as_of.date(), (row.today - row.as_of).days) == (START, age)


def test_a_model_file_that_cannot_be_imported_fails_alone(desk):
    (desk.data / "typo.py").write_text("import no_such_library")
    desk.set(run={"model_files": ["typo.py", "models.py"]})
    desk.deliver(FIRST, START + timedelta(1))
    finding = desk.refresh()[1]["data_folder"].findings["model_files_load"]
    assert "typo.py could not be loaded: ModuleNotFoundError" in finding.detail
    assert "keen" in forecasters(desk)
