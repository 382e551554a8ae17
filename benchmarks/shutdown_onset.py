"""shutdown_onset_v1 beside the moving average on the rolling folds, from INBOX's lists alone."""

import shutil
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from benchmarks.paired import Draws, Trial, print_table
from voidly_assets.features.history import History
from voidly_assets.models.baselines import holder
from voidly_assets.models.onset import SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1
from voidly_assets.pipeline.graph import all_steps, with_upstream
from voidly_assets.pipeline.inputs import load_history
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.store import Store

SUNDAY = 6
TOP = 20
LEADS = {"Elections": ("election",), "Exam seasons": ("exam",), "Anniversaries": ("anniversary",)}
BINS = (0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1)


def list_only_history(inbox: Path, data: Path, as_of: date | None = None) -> History:
    for folder in ("incidents", "elections"):
        if (inbox / folder).is_dir():
            shutil.copytree(inbox / folder, data / "inbox" / folder, copy_function=shutil.copyfile)
    run = Run(Store(data, data), Settings(), data / "inbox", requested_as_of=as_of)
    for step in with_upstream(all_steps(run.settings, data), SHUTDOWN_ONSET_V1.features[0].inputs):
        step.run(run)
    return load_history(run)


def share_in_top(rows: pd.DataFrame, p: np.ndarray) -> float:
    """Of the positive rows. Countries that tie for the last places share them."""
    by_day = pd.Series(p, rows.index).groupby(rows["day"])
    best, worst = (by_day.rank(ascending=False, method=method) for method in ("min", "max"))
    return float(((TOP - best + 1) / (worst - best + 1)).clip(0, 1)[rows["y"] == 1].mean())


def _skill_over(own: Draws, rival: Draws) -> np.ndarray:
    return 1 - (1 - own["skill"]) / (1 - rival["skill"])


def print_ranking(trial: Trial, average: np.ndarray, model: np.ndarray) -> None:
    sunday = trial.rows["day"].dt.day_of_week == SUNDAY
    rows, hard = trial.rows[sunday], sunday & trial.rows["hard"]
    rival, own = (trial.score(p, sunday) for p in (average, model))
    hard_rival, hard_own = (trial.score(p, hard)["pr_auc"] for p in (average, model))
    first_report = trial.rows["country"].map(trial.history.shutdowns.groupby("country")["known_at"].min())
    unlisted = sunday & ~(first_report <= trial.rows["day"])
    figures = {
        "AUC": (rival["auc"], own["auc"]),
        "PR-AUC": (rival["pr_auc"], own["pr_auc"]),
        "PR-AUC, none in 30 days": (hard_rival, hard_own),
        "AUC, no listed shutdown yet": tuple(trial.score(p, unlisted)["auc"] for p in (average, model)),
        "Within-country AUC": (rival["within"], own["within"]),
    }
    table = [
        [name, *map(trial.shown, (a, b)), trial.shown(b - a, "+.3f")] for name, (a, b) in figures.items()
    ]
    top = [f"{share_in_top(rows, p[sunday]):.1%}" for p in (average, model)]
    print(f"{rows['day'].min():%F} to {rows['day'].max():%F}, {rows['country'].nunique()} countries.")
    print(f"With none in 30 days, the ratio of PR-AUCs is {trial.shown(hard_own / hard_rival, '.2f')}.\n")
    print_table(
        [
            f"Sundays: {len(rows):,} rows, {rows['y'].sum():,} positive",
            "Moving average",
            "Model",
            "Difference",
        ],
        [*table, [f"Shutdown weeks in that week's top {TOP}", *top, ""]],
    )
    worth = []
    for lead, prefixes in LEADS.items():
        lacking = trial.score(trial.forecast(SHUTDOWN_ONSET_V1, prefixes), hard)["pr_auc"]
        worth.append([lead, trial.shown(hard_own - lacking, "+.3f")])
    print_table(["With the lead, less without it", "PR-AUC, none in 30 days"], worth)


def print_baseline(trial: Trial, model: np.ndarray) -> None:
    p, sunday = trial.forecast(holder(SHUTDOWN_ONSET_V1.target)), trial.rows["day"].dt.day_of_week == SUNDAY
    figures = {
        "AUC": trial.shown(trial.score(p, sunday)["auc"]),
        "PR-AUC, none in 30 days": trial.shown(trial.score(p, sunday & trial.rows["hard"])["pr_auc"]),
        f"Shutdown weeks in that week's top {TOP}": f"{share_in_top(trial.rows[sunday], p[sunday]):.1%}",
        "The model's Brier skill over it, all days": trial.shown(
            _skill_over(trial.score(model), trial.score(p)), "+.3f"
        ),
    }
    print_table(["Sundays", "Calibrated baseline"], [list(row) for row in figures.items()])


def print_calibration(trial: Trial, average: np.ndarray, model: np.ndarray) -> None:
    rival, own = trial.score(average), trial.score(model)
    skills = {"`country_base_rate`": own["skill"], "The moving average": _skill_over(own, rival)}
    print_table(
        ["All days, over", "Brier skill"], [[name, trial.shown(s, "+.3f")] for name, s in skills.items()]
    )
    bins = trial.rows.assign(p=model).groupby(pd.cut(model, BINS))
    print_table(
        ["Forecast", "Rows", "Mean forecast", "Came true"],
        [
            [
                f"{span.left:.1%} to {span.right:.1%}",
                f"{len(rows):,}",
                *(f"{rows[c].mean():.1%}" for c in "py"),
            ]
            for span, rows in bins
        ],
    )


@click.command(help=__doc__)
@click.argument("inbox", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--as-of", type=click.DateTime(["%Y-%m-%d"]), required=True)
def main(inbox: Path, as_of: datetime) -> None:
    with TemporaryDirectory() as data:
        trial = Trial(SHUTDOWN_ONSET_V1.target, list_only_history(inbox, Path(data), as_of.date()))
        forecasts = [trial.forecast(model) for model in (SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1)]
        print_ranking(trial, *forecasts)
        print_baseline(trial, forecasts[1])
        print_calibration(trial, *forecasts)


if __name__ == "__main__":
    main()
