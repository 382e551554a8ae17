"""The weekly benchmark of every model against the baselines."""

import math
from datetime import date

import pandas as pd

from voidly_assets.benchmark.rows import METHOD, benchmark_row
from voidly_assets.evaluation.scorecard import baselines_in, scorecards
from voidly_assets.gate.explain import markdown_table
from voidly_assets.models.catalog import Catalog
from voidly_assets.pipeline.audit import audited
from voidly_assets.pipeline.gate import decision_asset
from voidly_assets.pipeline.inputs import scored
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.store import Store
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY
from voidly_assets.tables.forecast import MODEL_RUNS, SCORES, SPLITS


def file_week(store: Store, rows: pd.DataFrame, as_of: date) -> None:
    """What is recorded of a model on a day stays."""
    with store.journal.locked():
        recorded = store.relation(BENCHMARK_HISTORY).filter(f"as_of = '{as_of}'").df()["model"]
        if len(new := rows[~rows["model"].isin(recorded)]):
            store.record(as_of, [(BENCHMARK_HISTORY, None, new)])


def steps(catalog: Catalog) -> list[Step]:
    models = [model for model in catalog.models if model.family != "reference"]

    @step(
        "benchmark",
        deps=["splits", "leakage_audit", *(model.name for model in models)],
        # So that the week's decisions can be shown with it.
        stored=[decision_asset(model.target.name) for model in catalog.contenders],
        records=[BENCHMARK_HISTORY],
        settings=["scoring"],
        tables=[BENCHMARK_HISTORY],
        publishes=[names.BENCHMARK],
        weekly=True,
    )
    def baseline_benchmark(run: Run) -> Summary:
        """Every model beside the trivial baselines, on identical forward rows. Each week is kept."""
        cards = scorecards(run.store.read(SCORES))
        holdouts = run.store.read(SPLITS).query("protocol == 'holdout' and fold == 1").set_index("target")
        rows, history = [], []
        for model in scored(run, models):
            target, (clean, detail) = model.target.name, audited(run, model)
            cuts, leak = cards[model.name, target]["holdout"], detail if clean is False else None
            window = holdouts.loc[target, ["test_start", "test_end"]].to_dict()
            row = benchmark_row(model, cuts, baselines_in(cuts), leak, run.settings.gate) | window
            skill = row["lift_vs_strongest_knowable"]
            rows.append(row)
            history.append(
                (
                    *(run.as_of, model.name, target, model.family, *window.values()),
                    *(cuts["all"]["n"], cuts["all"]["auc"], row["lift_vs_predict_yesterday"]["f1_pp"]),
                    *(skill["brier_skill"], *(skill["brier_skill_interval"] or [math.nan] * 2)),
                )
            )
        week = pd.DataFrame(history, columns=BENCHMARK_HISTORY.names)
        file_week(run.store, week, run.as_of)
        runs = run.store.read(MODEL_RUNS).rename(columns={"model": "model_id"})
        runs = runs[runs["family"] != "reference"]
        left_out = {
            status: runs.loc[runs["status"] == status, ["model_id", "family", "reason"]].to_dict("records")
            for status in ("skipped", "failed")
        }
        publish(run, names.BENCHMARK, {"rows": rows, **left_out, "method": METHOD})
        shown = week[["model", "n", "auc", "f1_lift_pp", "brier_skill", "lower", "upper"]].round(3)
        return Summary(
            {"scored": len(rows), **{status: len(found) for status, found in left_out.items()}}
            | {
                f"brier_skill/{r.model}": r.brier_skill
                for r in week.dropna(subset="brier_skill").itertuples()
            },
            {"this_week": markdown_table(list(shown.columns), shown.to_numpy().tolist())},
        )

    return [baseline_benchmark]
