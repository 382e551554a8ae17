"""Rules, verdicts, and the champions that follow from the ledger."""

import math
from datetime import date

import numpy as np
import pandas as pd
import pytest
from voidly_assets.gate.reigns import reign_on, tries_by

from voidly_assets.errors import InputError
from voidly_assets.gate.forecast_gate import A, D, judge
from voidly_assets.gate.ledger import Ledger
from voidly_assets.gate.rules import Outcome, verdict
from voidly_assets.models.baselines import KNOWABLE
from voidly_assets.pipeline.gate import write_champions
from voidly_assets.pipeline.rollback import roll_back
from voidly_assets.settings import Settings
from voidly_assets.store import Store

CLEAN = (True, "")


def contest(positive_rate=0.1):
    generator = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(
        [["holdout", "rolling", "shuffled"], pd.date_range("2024-01-01", periods=90), list("ABCDEFGHIJ")],
        names=["protocol", "day", "country"],
    ).to_frame(index=False)
    y = (generator.random(len(rows)) < positive_rate).astype(int)
    rows = rows.assign(hour=23, y=y, threshold=0.3)
    scores = dict.fromkeys(KNOWABLE, 0.1) | {
        "predict_yesterday": y,
        "skilled": 0.05 + 0.6 * y * (generator.random(len(y)) < 0.7),
        "noise": generator.beta(1, 6, len(y)),
    }
    return {name: rows.assign(p=p) for name, p in scores.items()}


def results(outcomes):
    return {outcome.rule.id: outcome.passed for outcome in outcomes}


def test_real_skill_is_promoted_though_it_loses_to_the_baseline_that_sees_the_future():
    outcomes = judge("skilled", "noise", contest(), CLEAN, Settings())
    assert (verdict(outcomes, "strict"), verdict(outcomes, "published")) == ("promote", "reject")
    assert [rule for rule, passed in results(outcomes).items() if not passed] == ["A_published"]


def test_noise_fails_against_the_baselines_and_the_incumbent():
    passed = results(judge("noise", "skilled", contest(), CLEAN, Settings()))
    assert not any(passed[rule] for rule in ("B", "B_published", "C", "D"))


@pytest.mark.parametrize(("audit", "expected"), [(False, "reject"), (None, "insufficient_evidence")])
def test_skill_is_not_enough_without_a_clean_audit(audit, expected):
    assert verdict(judge("skilled", "noise", contest(), (audit, ""), Settings()), "strict") == expected


def test_a_handful_of_positives_is_insufficient_evidence():
    outcomes = judge("skilled", "noise", contest(positive_rate=0.004), CLEAN, Settings())
    assert verdict(outcomes, "strict") == verdict(outcomes, "published") == "insufficient_evidence"


def test_a_narrow_pass_counts_on_the_first_try_but_not_after_a_year_of_them():
    first = judge("skilled", "noise", contest(), CLEAN, Settings())
    bar = next(outcome.lower for outcome in first if outcome.rule is D) - 0.001
    narrow = Settings.model_validate({"gate": {"min_brier_skill": bar}})
    first, last = (judge("skilled", "noise", contest(), CLEAN, narrow, tries) for tries in (1, 52))
    assert (verdict(first, "strict"), verdict(last, "strict")) == ("promote", "reject")
    assert results(last)["D"] and not results(last)["F"]


def test_rivals_scored_on_other_rows_are_refused():
    predictions = contest()
    predictions["noise"] = predictions["noise"].iloc[1:]
    with pytest.raises(ValueError, match="noise was not scored on the same holdout rows"):
        judge("skilled", "noise", predictions, CLEAN, Settings())


def test_the_edges_of_a_rule():
    assert Outcome(A, 0.08, 0.38 - 0.30).passed
    assert Outcome(D, 0.0, 0.2, lower=0.0).passed is False
    assert Outcome(D, 0.0, 0.2, lower=math.nan).passed is None


@pytest.fixture
def ledger(tmp_path):
    return Ledger(Store(tmp_path, tmp_path))


def decide(ledger, day, challenger, promotes, merit=0.1, evidence=""):
    entry = {
        "as_of": date(2024, 1, day),
        "target": "spike_7day",
        "challenger": challenger,
        "verdict": "promote" if promotes else "reject",
        "promotes": promotes,
        "merit": merit,
        "simulated": True,
    }
    return ledger.add(entry, [entry, evidence])


def champion(ledger, day=None):
    return reign_on(ledger.entries(), "honest_forecast", day and date(2024, 1, day)).model


def test_a_retry_adds_nothing_and_the_best_of_a_day_wins(ledger):
    first = decide(ledger, 10, "good", True, merit=0.2)
    decide(ledger, 10, "fair", True)
    assert decide(ledger, 10, "good", True, merit=0.2) == first
    assert len(ledger.entries()) == 2
    assert (champion(ledger, 9), champion(ledger, 10), champion(ledger)) == (
        "honest_forecast",
        "good",
        "good",
    )


def test_a_past_day_is_recorded_but_moves_no_champion(ledger):
    decide(ledger, 10, "good", True)
    decide(ledger, 17, "other", False)
    assert decide(ledger, 12, "late", True)["backfill"]
    decide(ledger, 10, "good", False, evidence="revised")
    assert (champion(ledger), champion(ledger, 13)) == ("good", "good")


def test_tries_count_earlier_days_but_not_retries_backfills_or_last_year(ledger):
    for day, evidence in ((10, ""), (10, "revised"), (17, ""), (12, "backfill"), (24, "")):
        decide(ledger, day, "keen", False, evidence=evidence)
    assert tries_by(ledger.entries(), "keen", date(2024, 1, 24)) == 3
    assert tries_by(ledger.entries(), "keen", date(2025, 1, 10)) == 3
    assert tries_by(ledger.entries(), "other", date(2024, 1, 24)) == 1


def test_revised_evidence_can_take_back_the_same_days_promotion(ledger):
    decide(ledger, 10, "good", True)
    decide(ledger, 10, "good", False, evidence="revised")
    assert champion(ledger) == "honest_forecast"


def test_a_model_that_was_rolled_back_stays_out_until_it_is_restored(ledger):
    decide(ledger, 10, "good", True)
    write_champions(ledger.store, ["spike_7day"])
    assert roll_back(ledger.store, "spike_7day", "bad probes")["reason"] == "bad probes"
    decide(ledger, 17, "good", True)
    assert champion(ledger) == "honest_forecast"
    with pytest.raises(InputError, match="former champions"):
        roll_back(ledger.store, "spike_7day", "why not", to="never_promoted")
    roll_back(ledger.store, "spike_7day", "probes mended", to="good")
    assert champion(ledger) == "good"
