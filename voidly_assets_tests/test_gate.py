"""Rules, verdicts, and the champions that follow from them."""

import math
from datetime import date

import numpy as np
import pandas as pd
import pytest

from benchmarks.gate import one_decision, year
from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.forecast_gate import A_PUBLISHED, BASELINE, Contest
from voidly_assets.gate.ledger import Ledger
from voidly_assets.gate.rules import Outcome, verdict
from voidly_assets.gate.succession import settle
from voidly_assets.models.baselines import KNOWABLE
from voidly_assets.settings import Settings
from voidly_assets.store import Store

TARGET, HOLDER = "spike_7day", "baseline_spike_7day"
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


def judge(challenger, incumbent, predictions, audit=CLEAN, tries=1, **gate):
    settings = Settings.model_validate({"gate": gate})
    return Contest(challenger, predictions, settings, tries).judge(incumbent, incumbent, audit)


def failed(outcomes):
    return [outcome.rule.id for outcome in outcomes if not outcome.passed]


def test_real_skill_is_promoted_though_it_loses_to_the_baseline_that_sees_the_future():
    outcomes = judge("skilled", "noise", contest())
    assert (verdict(outcomes, "strict"), verdict(outcomes, "published")) == ("promote", "reject")
    assert failed(outcomes) == ["A_published"]


def test_the_shuffled_split_decides_only_the_published_verdict():
    predictions = contest()
    leaky = predictions["noise"]
    predictions["noise"] = leaky.assign(p=leaky["p"].mask(leaky["protocol"] == "shuffled", leaky["y"]))
    outcomes = judge("skilled", "noise", predictions)
    assert "C" in failed(outcomes) and verdict(outcomes, "strict") == "promote"


def test_noise_fails_against_the_baselines_and_the_incumbent():
    assert {"incumbent", "baseline", "B_published", "C"} <= set(failed(judge("noise", "skilled", contest())))


def test_a_copy_of_the_incumbent_is_rejected_however_skilled():
    predictions = contest()
    outcomes = judge("copy", "skilled", predictions | {"copy": predictions["skilled"]})
    assert (verdict(outcomes, "strict"), failed(outcomes)) == ("reject", ["incumbent", "A_published"])


@pytest.mark.parametrize(("audit", "expected"), [(False, "reject"), (None, "insufficient_evidence")])
def test_skill_is_not_enough_without_a_clean_audit(audit, expected):
    assert verdict(judge("skilled", "noise", contest(), (audit, "")), "strict") == expected


def test_a_handful_of_positives_is_insufficient_evidence():
    outcomes = judge("skilled", "noise", contest(positive_rate=0.004))
    assert verdict(outcomes, "strict") == verdict(outcomes, "published") == "insufficient_evidence"


def test_a_narrow_pass_counts_on_the_first_try_but_not_after_a_year_of_them():
    first = judge("skilled", "noise", contest())
    bar = next(outcome.lower for outcome in first if outcome.rule is BASELINE) - 0.001
    first, last = (
        judge("skilled", "noise", contest(), tries=tries, min_brier_skill=bar) for tries in (1, 52)
    )
    assert (verdict(first, "strict"), verdict(last, "strict")) == ("promote", "reject")


def test_rivals_scored_on_other_rows_are_refused():
    predictions = contest()
    predictions["noise"] = predictions["noise"].iloc[1:]
    with pytest.raises(ValueError, match="noise was not scored on the same holdout rows"):
        judge("skilled", "noise", predictions)


def test_the_edges_of_a_rule():
    assert Outcome(A_PUBLISHED, 0.08, 0.38 - 0.30).passed
    assert Outcome(BASELINE, 0.0, 0.2, lower=0.0).passed is False
    assert Outcome(BASELINE, 0.0, 0.2, lower=math.nan).passed is None


def test_in_simulated_worlds_skill_passes_and_a_year_of_equals_does_not():
    assert sum(one_decision(seed, driver=1.5)[1] for seed in range(12)) > 6
    assert [year(1, challenger)[1] for challenger in ("unskilled", "equal")] == [False] * 2


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, tmp_path)


def decide(store, day, evidence="", **merits):
    """A challenger with a merit above 0 has passed."""
    as_of, ledger = date(2024, 1, day), Ledger(store)
    entries = [
        {"as_of": as_of, "target": TARGET, "challenger": name, "merit": merit, "simulated": True}
        | {"promotes": merit > 0, "verdict": "promote" if merit > 0 else "reject"}
        for name, merit in merits.items()
    ]
    entries = [entry | {"identity": [entry, evidence]} for entry in entries]
    incumbent = champion_on(ledger, TARGET, as_of, before_its_gate=True)
    return ledger.add(*settle(entries, incumbent, champion_on(ledger, TARGET)))


def champion(store, day=None):
    return champion_on(Ledger(store), TARGET, day and date(2024, 1, day)).model


def test_a_retry_adds_nothing_and_the_best_of_a_day_wins(store):
    first = decide(store, 10, fair=0.1, good=0.2)
    assert decide(store, 10, fair=0.1, good=0.2) == first
    assert [entry["verdict"] for entry in Ledger(store).entries()] == ["outranked", "promote"]
    assert (champion(store, 9), champion(store, 10), champion(store)) == (HOLDER, "good", "good")


def test_a_champion_that_the_baseline_clearly_beats_loses_the_target(store):
    decide(store, 10, good=0.2)
    decide(store, 17, **{HOLDER: 0.1})
    assert (champion(store, 16), champion(store)) == ("good", HOLDER)
    assert [change["cause"] for change in Ledger(store).changes()] == ["promotion", "demotion"]


def test_tries_count_earlier_days_but_not_retries_or_last_year(store):
    for day, evidence in ((10, ""), (10, "revised"), (17, ""), (24, "")):
        decide(store, day, evidence, keen=0)
    tries = Ledger(store).tries
    assert (tries("keen", date(2024, 1, 24)), tries("keen", date(2025, 1, 10))) == (3, 3)
    assert tries("other", date(2024, 1, 24)) == 1


def test_revised_evidence_can_take_back_the_same_days_promotion(store):
    decide(store, 10, good=0.1)
    decide(store, 10, "revised", good=0)
    assert champion(store) == HOLDER
