"""The one scorer. A model and whatever it is compared with are always scored on identical rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.alerts import alert_scorecard
from voidly_assets.evaluation.metrics import Resample
from voidly_assets.evaluation.scorecard import BASELINE_CUT, Scorecard
from voidly_assets.features.declaration import KEY
from voidly_assets.models.baselines import SEES_THE_FUTURE, is_baseline
from voidly_assets.models.declaration import Model
from voidly_assets.models.folds import select
from voidly_assets.models.targets import current
from voidly_assets.settings import Settings
from voidly_assets.tables.forecast import SCORES

RELIABILITY_EDGES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75)
Figures = dict[str, Any]
"""Each is an `Estimate`, or an array with a value for each draw."""


@dataclass(frozen=True)
class Comparison:
    """One protocol's rows, with each rival's probabilities and alerts in the same order."""

    rows: pd.DataFrame
    p: Mapping[str, np.ndarray]
    alert: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, predictions: Mapping[str, pd.DataFrame], protocol: str) -> "Comparison":
        """On the countries that all of them cover."""
        chosen = {name: select(rows, rows["protocol"] == protocol) for name, rows in predictions.items()}
        first, *others = chosen.values()
        if not all(rows["country"].array.equals(first["country"].array) for rows in others):
            shared = set.intersection(*(set(rows["country"].unique()) for rows in chosen.values()))
            chosen = {name: rows[rows["country"].isin(shared)] for name, rows in chosen.items()}
        first = next(iter(chosen.values())).reset_index(drop=True)
        for name, rows in chosen.items():
            if not all(rows[c].array.equals(first[c].array) for c in (*KEY, "y")):
                raise ValueError(f"{name} was not scored on the same {protocol} rows: rerun it")
        p = {name: rows["p"].to_numpy() for name, rows in chosen.items()}
        return cls(first, p, {name: p[name] >= chosen[name]["threshold"].to_numpy() for name in p})

    @cached_property
    def y(self) -> np.ndarray:
        return self.rows["y"].to_numpy(float)

    @cached_property
    def no_draws(self) -> Resample:
        return Resample.of(self.rows)

    def draws(self, settings: Settings) -> Resample:
        backtest = settings.backtest
        return Resample.of(self.rows, backtest.draws, backtest.block_days, backtest.seed)

    def strongest_baseline(self, chosen: np.ndarray | slice = slice(None)) -> str:
        """Picked with hindsight, by Brier score, which can only make it harder to beat."""
        y = self.y[chosen]
        knowable = (name for name in self.p if is_baseline(name) and name != SEES_THE_FUTURE)
        return min(knowable, key=lambda name: ((self.p[name][chosen] - y) ** 2).sum())

    def events(self) -> int:
        """Runs of positive rows in a country, as one event makes many; or the negative rows, if fewer."""
        starts = self.rows["y"] != self.rows.groupby("country")["y"].shift()
        return min(int((starts & (self.rows["y"] == 1)).sum()), int((self.rows["y"] == 0).sum()))


def core_figures(y: np.ndarray, p: np.ndarray, alert: np.ndarray, draws: Resample) -> Figures:
    return {
        "n": np.array([len(y)]),
        "positives": np.array([y.sum()]),
        "pos_rate": np.array([y.mean() if len(y) else np.nan]),
        "brier": metrics.brier(y, p, draws),
        **metrics.ranking_scores(y, p, draws),
        **metrics.alert_scores(y, alert, draws),
    }


def _cut_figures(both: Comparison, name: str, chosen: np.ndarray, draws: Resample, level: float) -> Figures:
    y, p, draws = both.y[chosen], both.p[name][chosen], draws.where(chosen)
    skill = metrics.skill_interval(y, p, both.p[both.strongest_baseline(chosen)][chosen], draws, level)
    return core_figures(y, p, both.alert[name][chosen], draws) | {"brier_skill_vs_strongest": skill}


def _lifts(own: Figures, theirs: Figures, rival: str) -> Figures:
    """Paired: each draw is the same for both."""
    return {f"{metric}_lift_vs_{rival}": own[metric] - theirs[metric] for metric in theirs}


def _rival_figures(both: Comparison, model: Model, own: Figures, draws: Resample, level: float) -> Figures:
    y, p = both.y, both.p[model.name]
    rivals = {name: both.p[name] for name in both.p if name != model.name}
    rivals["strongest"] = both.p[both.strongest_baseline()]
    figures = {
        f"brier_skill_vs_{name}": metrics.skill_interval(y, p, q, draws, level) for name, q in rivals.items()
    }
    for name in ("strongest", *filter(None, [model.variant_of])):
        if name in rivals:
            figures |= _lifts(own, metrics.ranking_scores(y, rivals[name], draws), name)
    return figures


def _cuts(
    model: Model, both: Comparison, labels: pd.DataFrame, draws: Resample, level: float
) -> Iterator[tuple[str, Figures]]:
    rows, y, p = both.rows.merge(labels, on=KEY, how="left"), both.y, both.p[model.name]
    calm, exact = rows["calm"].to_numpy(bool), Resample.plain(len(y))
    overall = core_figures(y, p, both.alert[model.name], draws)
    overall |= _rival_figures(both, model, overall, draws, level)
    overall["within_country_auc"] = metrics.within_country_auc(y, p, draws)
    overall["threshold"] = np.array([rows["threshold"].median()])
    if model.target.is_duration:
        overall["concordance"] = np.array(
            [metrics.concordance(rows["outcome"].to_numpy(), rows["outcome_known_at"].notna().to_numpy(), p)]
        )
    yield "all", overall
    yield "onset", _cut_figures(both, model.name, calm, draws, level)
    yield "recovery", _cut_figures(both, model.name, ~calm, draws, level)
    yield "hard", _cut_figures(both, model.name, rows["hard"].to_numpy(bool), draws, level)
    changed = (rows["previous_y"].notna() & (rows["previous_y"] != y)).to_numpy()
    yield "transition", _cut_figures(both, model.name, changed, exact, level)
    if rows["fold"].nunique() > 1:
        for fold in np.unique(rows["fold"]):
            own = (rows["fold"] == fold).to_numpy()
            figures = _cut_figures(both, model.name, own, exact, level)
            if model.variant_of and model.variant_of in both.p:
                theirs = metrics.ranking_scores(y[own], both.p[model.variant_of][own], exact.where(own))
                figures |= _lifts(figures, theirs, model.variant_of)
            yield f"fold_{fold}", figures
    band = np.digitize(p, RELIABILITY_EDGES)
    for i in np.unique(band):
        bin_figures = {"n": (band == i).sum(), "mean_p": p[band == i].mean(), "pos_rate": y[band == i].mean()}
        yield f"reliability_{i}", {name: np.array([value]) for name, value in bin_figures.items()}
    if model.role == "contender" and model.target.horizon and not model.target.hourly:
        scorecard = alert_scorecard(rows, model.target.horizon)
        yield "alerts", {name: np.array([value]) for name, value in scorecard.items()}


def _table(model: Model, cuts: Collection[tuple[str, str, Figures]], level: float) -> pd.DataFrame:
    rows = [
        (
            model.name,
            model.target.name,
            protocol,
            cut,
            metric,
            *(values if isinstance(values, metrics.Estimate) else metrics.interval(values, level)),
        )
        for protocol, cut, figures in cuts
        for metric, values in figures.items()
    ]
    return pd.DataFrame(rows, columns=SCORES.names)


def score_model(
    model: Model,
    predictions: Mapping[str, pd.DataFrame],
    labels: pd.DataFrame,
    settings: Settings,
    protocols: Collection[str] = (),
    scored: Mapping[tuple[str, str], Scorecard] | None = None,
) -> pd.DataFrame:
    """`predictions` holds the model's first, then the baselines' and any that it is a variant of.

    What `scored` says of a baseline stands, unless the model covers fewer of its rows.
    """
    labels, cuts = current(labels).drop(columns=["y", "target"]), []

    def of_baseline(name: str, both: Comparison, protocol: str) -> Figures:
        card = (scored or {}).get((name, model.target.name))
        if card and (figures := card[protocol]["all"])["n"] == len(both.y):
            return {metric: np.array([value]) for metric, value in figures.items()}
        return _point_figures(both, name)

    for protocol in protocols or model.protocols:
        if protocol == "shuffled":
            both = Comparison.of({model.name: predictions[model.name]}, protocol)
            cuts.append((protocol, "all", _point_figures(both, model.name)))
        else:
            both = Comparison.of(predictions, protocol)
            cuts += [
                (protocol, *cut)
                for cut in _cuts(model, both, labels, both.draws(settings), settings.gate.interval)
            ]
            cuts += [
                (protocol, f"{BASELINE_CUT}{name}", of_baseline(name, both, protocol))
                for name in both.p
                if is_baseline(name)
            ]
    return _table(model, cuts, settings.gate.interval)


def _point_figures(both: Comparison, name: str) -> Figures:
    y, p, draws = both.y, both.p[name], both.no_draws
    within = metrics.within_country_auc(y, p, draws)
    return core_figures(y, p, both.alert[name], draws) | {"within_country_auc": within}


def score_baselines(
    baselines: Sequence[Model], predictions: Mapping[str, pd.DataFrame]
) -> list[pd.DataFrame]:
    """One target's."""
    compared = {protocol: Comparison.of(predictions, protocol) for protocol in baselines[0].protocols}
    tables = []
    for model in baselines:
        cuts = [(protocol, "all", _point_figures(both, model.name)) for protocol, both in compared.items()]
        tables.append(_table(model, cuts, 0))
    return tables
