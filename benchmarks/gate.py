"""How often the gate promotes, in simulated worlds where the truth is known.

python -m benchmarks.gate [WORLDS]

Countries differ in how often events happen, events cluster in time, and the whole world drifts together.
A driver also moves each country's hazard. The baselines, folds, thresholds and rules are the real ones.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.metrics import Resample
from voidly_assets.features.declaration import stack
from voidly_assets.features.history import DAY, History
from voidly_assets.gate.forecast_gate import judge
from voidly_assets.gate.rules import verdict
from voidly_assets.models.backtest import assemble, backtest
from voidly_assets.models.baselines import Repeat, baselines
from voidly_assets.models.declaration import Model
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import Outcomes, Target, any_ahead
from voidly_assets.settings import Settings

SETTINGS = Settings()
COUNTRIES, WEEKS = 48, 52
INCUMBENT = "country_base_rate"
WINDOWS = {"210 days": 210, "1,080 days": 1080}
DRIVERS = (0.3, 0.45, 0.6, 0.8, 1.0, 1.25, 1.5, 1.8)
"""Standard deviations of the log hazard that the planted challenger can see."""


def wandering(generator: np.random.Generator, shape: tuple[int, int], days: float) -> np.ndarray:
    keep = np.exp(-1 / days)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], generator.normal(size=shape), axis=0)


def world(seed: int, test_days: int, driver: float, planted: bool) -> dict[str, pd.DataFrame]:
    """Predictions by the challenger and the baselines."""
    length = 30 if test_days < 1080 else 120
    generator, shape = np.random.default_rng(seed), (-(-test_days // length) * length + 150, COUNTRIES)
    level = generator.lognormal(np.log(0.009), 1.0, COUNTRIES)
    seen = np.exp(driver * wandering(generator, shape, 30) - driver**2 / 2)
    unseen = np.exp(
        0.2 * wandering(generator, (shape[0], 1), 30) + 0.5 * wandering(generator, shape, 5) - 0.145
    )
    index, names = (
        pd.date_range("2020-01-01", periods=shape[0], unit="us"),
        [f"{n:02}" for n in range(COUNTRIES)],
    )
    events, twin = (
        pd.DataFrame(generator.random(shape) < -np.expm1(-level * seen * unseen), index, names).astype(float)
        for _ in range(2)
    )
    target = Target("event", "", 7, lambda _: Outcomes(any_ahead(events, 7), 7, events, events))
    labels = target.labels(History(lambda _: pd.DataFrame(), index[-1], tuple(names), SETTINGS))
    folds = {"folds": -(-test_days // length), "fold_days": length}
    splits = forward_splits(target, labels, SETTINGS.backtest.model_copy(update=folds))
    protocols = ("holdout", "rolling", "shuffled")
    found = {
        model.name: backtest(model, assemble(model, labels, []), splits, protocols).predictions
        for model in baselines(target)
    }
    # Either way the challenger knows each country's level no better than the baseline does. Without skill,
    # it has learned it from a twin of this world, so it is neither better nor worse: the hardest case.
    teacher = events if planted else twin
    rate = teacher.rolling(7).max().expanding().mean()
    rate = rate.where(
        pd.Series(index.isin(splits.query("protocol == 'rolling'")["test_start"]), index), axis=0
    )
    rate = rate.ffill().bfill()
    if planted:
        average = pd.DataFrame(seen, index, names).expanding().mean()
        rate = 1 - (1 - rate) ** (seen / average)
    challenger = Model("challenger", target, (), Repeat, label_inputs=("guess",))
    rows = labels.assign(guess=stack({"guess": rate})["guess"])
    return found | {
        "challenger": backtest(challenger, assemble(challenger, rows, []), splits, protocols).predictions
    }


def as_of(rows: pd.DataFrame, last: pd.Timestamp, days: int) -> pd.DataFrame:
    """The rows that a decision with labels up to `last` would be given."""
    rows = rows[rows["day"] <= last]
    rolling = rows[(rows["protocol"] == "rolling") & (rows["day"] > last - days * DAY)]
    holdout = rolling[rolling["day"] > last - SETTINGS.backtest.holdout_days * DAY].assign(protocol="holdout")
    return pd.concat([holdout, rolling, rows[rows["protocol"] == "shuffled"]])


def decide(
    predictions: dict[str, pd.DataFrame], last: pd.Timestamp, days: int, tries: int = 1
) -> tuple[float, bool, bool]:
    """The Brier skill over the incumbent, whether it is clear, and whether the gate promotes."""
    window = partial(as_of, last=last, days=days)
    ours, theirs = (window(predictions[n]).query("protocol == 'rolling'") for n in ("challenger", INCUMBENT))
    draws = Resample.of(ours, SETTINGS.backtest.draws, SETTINGS.backtest.block_days)
    skill = metrics.brier_skill(ours["y"].to_numpy(), ours["p"].to_numpy(), theirs["p"].to_numpy(), draws)
    value, lower, _ = metrics.interval(skill, SETTINGS.gate.interval)
    if not lower > 0:  # The incumbent is the strongest baseline here, so rule D has failed.
        return value, False, False
    outcomes = judge(
        "challenger", INCUMBENT, {n: window(r) for n, r in predictions.items()}, (True, ""), SETTINGS, tries
    )
    return value, True, verdict(outcomes, "strict") == "promote"


def year_without_skill(seed: int, days: int) -> list[tuple[float, bool, bool]]:
    predictions = world(seed, days + 390, driver=0.0, planted=False)
    last = predictions[INCUMBENT]["day"].max()
    return [decide(predictions, last - 7 * (WEEKS - n) * DAY, days, n) for n in range(1, WEEKS + 1)]


def one_with_skill(seed: int, days: int, driver: float) -> tuple[float, bool, bool]:
    predictions = world(seed, days, driver, planted=True)
    return decide(predictions, predictions[INCUMBENT]["day"].max(), days)


def main(worlds: int = 200) -> None:
    side_by_side = Parallel(n_jobs=-1)
    print(
        "| Challenger | Rolling rows | Mean Brier skill | Rule D passes | Promoted |\n|---|---|--:|--:|--:|"
    )

    def report(challenger: str, window: str, results: np.ndarray) -> None:
        skill, passes, promoted = results.mean(axis=0)
        print(f"| {challenger} | {window} | {skill:+.3f} | {passes:.1%} | {promoted:.1%} |", flush=True)

    for window, days in WINDOWS.items():
        years = np.array(side_by_side(delayed(year_without_skill)(seed, days) for seed in range(worlds)))
        report("No skill, one decision", window, years[:, 0])
        report(
            f"No skill, any of {WEEKS} weeks",
            window,
            np.c_[years[..., 0].mean(axis=1), years[..., 1:].max(axis=1)],
        )
        for driver in DRIVERS:
            planted = side_by_side(delayed(one_with_skill)(seed, days, driver) for seed in range(worlds // 2))
            report(f"Sees a driver of strength {driver}", window, np.array(planted))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
