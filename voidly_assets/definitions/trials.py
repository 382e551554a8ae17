"""Trials in the UI. Their results go on one asset, and every other asset stays as it was."""

from dataclasses import replace
from typing import Any

import dagster as dg
from filelock import FileLock

from voidly_assets.definitions.assets import plain_failures
from voidly_assets.gate.explain import deciding_sentence, markdown_table, rules_table
from voidly_assets.gate.ledger import Ledger
from voidly_assets.pipeline.ahead import execute_working_ahead
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.pipeline.runs import plan
from voidly_assets.pipeline.step import Run, Step, Summary
from voidly_assets.settings import load_settings
from voidly_assets.tables.gate import LATEST_DECISIONS

TRIAL = "trial"
SHOWN = ("incidents", "blocking_levels", "champions", "baseline_benchmark")
"""The assets whose own summaries a trial repeats."""


def _result(run: Run, steps: list[Step], summaries: dict[str, Summary]) -> dict[str, Any]:
    own, tried = (
        settings.model_dump(mode="json") for settings in (load_settings(run.store.data), run.settings)
    )
    changed = [
        (f"{s}.{key}", own[s][key], value)
        for s in own
        for key, value in tried[s].items()
        if value != own[s][key]
    ]
    ledger, ids = Ledger(run.store), run.store.relation(LATEST_DECISIONS).project("decision_id").fetchall()
    entries = [ledger.get(decision_id) for (decision_id,) in ids]
    failed = [
        f"- {name} ({check}): {f.detail}"
        for name, s in summaries.items()
        for check, f in s.findings.items()
        if not f.passed
    ]
    markdown = {
        "settings_tried": markdown_table(("Setting", "The folder's", "Tried"), changed) if changed else "",
        "decisions": "\n\n".join(
            f"**{deciding_sentence(entry)}**\n\n{rules_table(entry)}" for entry in entries
        ),
        "warnings": "\n".join(failed),
        "read_it": f"`voidly sql`, `voidly explain` and `voidly serve` take `--data {run.store.work}`.",
    }
    metrics: dict[str, Any] = {
        "workspace": dg.MetadataValue.path(run.store.work),
        "simulated": run.simulated,
        "assets": len(steps),
    }
    if "evidence" in summaries:
        metrics["as_of"] = str(run.as_of)
    for name in (name for name in SHOWN if name in summaries):
        markdown |= {
            f"{name}/{key}": text
            for key, text in summaries[name].markdown.items()
            if not key.startswith("why/")
        }
        metrics |= {
            f"{name}/{key}": value for key, value in summaries[name].metrics.items() if "/" not in key
        }
    return {name: dg.MetadataValue.md(text) for name, text in markdown.items() if text} | metrics


def _try(run: Run, wanted: set[str]) -> dict[str, Any]:
    steps = all_steps(run.settings, run.store.data, wanted)
    return _result(run, steps, execute_working_ahead(steps, run))


def run_as_trial(context: dg.AssetExecutionContext, run: Run) -> None:
    """When a run of ordinary assets turns out to be a trial, its first step does all that was selected."""
    if not context.resources.folder.trial_is_done:
        context.resources.folder.trial_is_done = True
        wanted = set(context.job_def.graph.node_names()) - {TRIAL}
        context.log.warning(
            f"This run is a trial, in {run.store.work}. Its result is on the asset `{TRIAL}`."
        )
        with FileLock(run.store.work / ".trying"):  # On Dask, several first steps start together.
            result = _try(run, wanted)
        context.log_event(dg.AssetMaterialization(TRIAL, metadata=result))


@dg.multi_asset(
    specs=[dg.AssetSpec(TRIAL, group_name="trials", kinds={"python"}, code_version="1", skippable=True)],
    name=TRIAL,
    required_resource_keys={"folder"},
    description="Runs everything in a workspace of its own. In the Launchpad, give `resources.settings` any "
    "setting to try, or `resources.folder` an earlier `as_of`. No other asset changes.",
)
def trial(context: dg.AssetExecutionContext) -> Any:
    folder = context.resources.folder
    # "Materialize all" takes this asset along, and asks for no trial.
    if len(context.job_def.graph.node_names()) == 1:
        with plain_failures():
            run = folder.run
            if not run.store.is_trial:
                run = plan(folder.path, replace(folder.request, trial=True), context.run.run_id)
            yield dg.MaterializeResult(asset_key=TRIAL, metadata=_try(run, set()))
