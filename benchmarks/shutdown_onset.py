"""shutdown_onset_v1 beside the moving average from 2022 on, from INBOX's incidents/ and elections/ alone."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.paired import Trial, print_table
from voidly_assets.models.onset import SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1
from voidly_assets.pipeline.graph import all_steps, with_upstream
from voidly_assets.pipeline.inputs import load_history
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.store import Store

FIRST_TEST_DAY = "2022-01-01"
LAGS = (0, 30)
LEADS = {
    "Elections": ("election",),
    "Anniversaries and exam seasons": ("anniversary", "region"),
    "The region's season alone": ("region",),
}


def list_only_trial(inbox: Path, data: Path, lag: int) -> Trial:
    for folder in ("incidents", "elections"):
        shutil.copytree(inbox / folder, data / "inbox" / folder)
    settings = Settings.model_validate({"targets": {"curated_lag_days": lag}, "backtest": {"folds": 12}})
    run = Run(Store(data, data), settings, data / "inbox")
    for step in with_upstream(all_steps(settings, data), SHUTDOWN_ONSET_V1.features[0].inputs):
        step.run(run)
    return Trial(SHUTDOWN_ONSET_V1.target, load_history(run))


@click.command(help=__doc__)
@click.argument("inbox", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(inbox: Path) -> None:
    scores, worth = [], {lead: [] for lead in LEADS}
    for lag in LAGS:
        with TemporaryDirectory() as data:
            trial = list_only_trial(inbox, Path(data), lag)
            forecasts = [trial.forecast(model) for model in (SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1)]
            lacking = {lead: trial.forecast(SHUTDOWN_ONSET_V1, prefixes) for lead, prefixes in LEADS.items()}
        tested = trial.rows["day"] >= FIRST_TEST_DAY
        hard = tested & trial.rows["hard"]
        for cut, chosen in (("all", tested), ("hard", hard)):
            rival, own = (trial.score(p, chosen) for p in forecasts)
            scores.append(
                [
                    *(f"{lag} days", cut, f"{chosen.sum():,} ({trial.rows['y'][chosen].sum():,})"),
                    *(f"{draws['pr_auc'][0]:.3f}" for draws in (rival, own)),
                    trial.shown(own["pr_auc"] / rival["pr_auc"], ".2f"),
                    trial.shown(own["auc"] - rival["auc"], "+.3f"),
                    trial.shown(1 - (1 - own["skill"]) / (1 - rival["skill"]), "+.3f"),
                ]
            )
        full = trial.score(forecasts[1], hard)["pr_auc"]
        for lead, p in lacking.items():
            worth[lead].append(trial.shown(full - trial.score(p, hard)["pr_auc"], "+.3f"))
    figures = ["PR-AUC, average", "PR-AUC, model", "Ratio", "AUC gained", "Brier skill over the average"]
    print_table(["Lag", "Onsets", "Rows (positive)", *figures], scores)
    header = ["Hard-onset PR-AUC with the lead, less without it", *(f"Lag of {lag} days" for lag in LAGS)]
    print_table(header, [[lead, *gains] for lead, gains in worth.items()])


if __name__ == "__main__":
    main()
