"""How often the gate promotes, in simulated worlds where the truth is known.

python -m benchmarks.gate [WORLDS]

Countries differ in how often events happen, events cluster in time, and the whole world drifts together.
A driver also moves each country's hazard. The baselines, folds, thresholds and rules are the real ones.
"""

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from scipy.stats import binomtest

from voidly_assets.features.declaration import stack
from voidly_assets.features.history import DAY, History
from voidly_assets.gate.forecast_gate import BASELINE, INCUMBENT, Contest
from voidly_assets.models.backtest import assemble, backtest
from voidly_assets.models.baselines import Repeat, baselines, holder
from voidly_assets.models.declaration import Model
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import Outcomes, Target, any_ahead
from voidly_assets.settings import Settings

SETTINGS = Settings()
COUNTRIES, WEEKS, FOLD_DAYS, DAYS = 48, 52, 30, 210
HOLDER = "baseline_event"
RIVALS = ("country_base_rate", "base_rate_constant", "persistence")
"""The baselines that are ever the strongest here, beside the calibrated one."""
DRIVERS = (0.6, 1.0, 1.5, 1.8)
"""Standard deviations of the log hazard that a skilled model can see."""
SHARES = (0.2, 0.4, 0.6, 0.8)
"""Of one driver's variance, seen by weaker models in the same worlds."""
Predictions = dict[str, pd.DataFrame]


def wandering(generator: np.random.Generator, shape: tuple[int, int], days: float) -> np.ndarray:
    keep = np.exp(-1 / days)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], generator.normal(size=shape), axis=0)


def world(seed: int, days: int, driver: float, challenger: str, share: float = 1.0) -> Predictions:
    """The rolling predictions of the baselines and of a challenger: `skilled`, `unskilled` or `equal`."""
    generator, shape = np.random.default_rng(seed), (days + 150, COUNTRIES)
    level = generator.lognormal(np.log(0.009), 1.0, COUNTRIES)
    halves = [np.exp(driver * wandering(generator, shape, 30) / 2**0.5 - driver**2 / 4) for _ in range(2)]
    seen = halves[0] * halves[1]
    unseen = np.exp(
        0.2 * wandering(generator, (shape[0], 1), 30) + 0.5 * wandering(generator, shape, 5) - 0.145
    )
    # So that the last label ends a fold.
    end = pd.Timestamp("2022-01-01").floor(FOLD_DAYS * DAY) + 6 * DAY
    index = pd.date_range(end=end, periods=shape[0], unit="us")
    names = [f"{n:02}" for n in range(COUNTRIES)]
    events, twin = (
        pd.DataFrame(generator.random(shape) < -np.expm1(-level * seen * unseen), index, names).astype(float)
        for _ in range(2)
    )

    def labelled(happened: pd.DataFrame) -> tuple[Target, pd.DataFrame]:
        target = Target("event", "", 7, lambda _: Outcomes(any_ahead(happened, 7), 7, happened, happened))
        return target, target.labels(History(lambda _: pd.DataFrame(), index[-1], tuple(names), SETTINGS))

    target, labels = labelled(events)
    folds = SETTINGS.backtest.model_copy(update={"folds": days // FOLD_DAYS, "fold_days": FOLD_DAYS})
    splits = forward_splits(target, labels, folds)

    def predicted(model: Model, rows: pd.DataFrame = labels) -> pd.DataFrame:
        return backtest(model, assemble(model, rows, []), splits, ("rolling",)).predictions

    def seeing(hazard: np.ndarray) -> pd.DataFrame:
        """It knows each country's level no better than the baseline does."""
        refits = pd.Series(index.isin(splits["test_start"]), index)
        rate = events.rolling(7).max().expanding().mean().where(refits, axis=0).ffill().bfill()
        guess = 1 - (1 - rate) ** (hazard / pd.DataFrame(hazard, index, names).expanding().mean())
        model = Model("guess", target, (), Repeat, label_inputs=("guess",))
        return predicted(model, labels.assign(guess=stack({"guess": guess})["guess"]))

    found = {
        m.name: predicted(m) for m in (holder(target), *baselines(target)) if m.name in (HOLDER, *RIVALS)
    }
    if challenger == "skilled":
        noise = driver * (share * (1 - share)) ** 0.5 * wandering(generator, shape, 30)
        return found | {"challenger": seeing(seen**share * np.exp(noise))}
    if challenger == "equal":
        return found | {"challenger": seeing(halves[0]), "incumbent": seeing(halves[1])}
    # The baseline itself, taught by a twin of this world: neither better nor worse, the hardest case.
    taught = predicted(holder(target), labelled(twin)[1].assign(calm=labels["calm"]))
    return found | {"challenger": found[HOLDER].assign(p=taught["p"])}


def decide(predictions: Predictions, last: pd.Timestamp, tries: int = 1) -> tuple[float, bool]:
    """The Brier skill over the incumbent, and whether the gate promotes, with labels up to `last`."""
    incumbent = "incumbent" if "incumbent" in predictions else HOLDER

    def contest(names: Sequence[str]) -> Contest:
        days = predictions[HOLDER]["day"]
        shown = ((days <= last) & (days > last - DAYS * DAY)).to_numpy()
        return Contest("challenger", {name: predictions[name][shown] for name in names}, SETTINGS, tries)

    first = contest(["challenger", incumbent]).beats(INCUMBENT, incumbent)
    return first.value, bool(first.passed and contest(list(predictions)).beats(BASELINE).passed)


def year(seed: int, challenger: str) -> tuple[float, bool]:
    predictions = world(seed, DAYS + 360, 1.5 if challenger == "equal" else 0.0, challenger)
    last = predictions[HOLDER]["day"].max()
    weeks = [decide(predictions, last - 7 * (WEEKS - n) * DAY, n) for n in range(1, WEEKS + 1)]
    return float(np.mean([skill for skill, _ in weeks])), any(promoted for _, promoted in weeks)


def one_decision(seed: int, driver: float, share: float = 1.0) -> tuple[float, bool]:
    predictions = world(seed, DAYS, driver, "skilled", share)
    return decide(predictions, predictions[HOLDER]["day"].max())


def main(worlds: int = 200) -> None:
    print("| Challenger | Mean Brier skill | Promoted | 95% interval |\n|---|--:|--:|--:|")
    cases = [
        ("No skill, in any of 52 weeks", year, "unskilled"),
        ("Equals a skilled incumbent, in any of 52 weeks", year, "equal"),
        *((f"Sees a driver of strength {driver}", one_decision, driver) for driver in DRIVERS),
        *((f"Sees {share:.0%} of the driver of 1.5", one_decision, 1.5, share) for share in SHARES),
    ]
    for name, trial, *arguments in cases:
        results = Parallel(n_jobs=-1)(delayed(trial)(seed, *arguments) for seed in range(worlds))
        skill, promoted = np.mean(results, axis=0)
        low, high = binomtest(round(promoted * worlds), worlds).proportion_ci(method="wilson")
        print(f"| {name} | {skill:+.3f} | {promoted:.1%} | {low:.1%} to {high:.1%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
