"""The step that tries to show that a feature or a label has seen the future."""

from collections.abc import Collection, Sequence
from functools import partial

from voidly_assets.evaluation.audit import Subject, audit, audit_of
from voidly_assets.features.declaration import HISTORY_INPUTS, FeatureSet
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.declaration import Model
from voidly_assets.models.targets import Target
from voidly_assets.pipeline.inputs import DEFINING, load_history, load_labels
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LEAKAGE_AUDIT
from voidly_assets.tables.incidents import REVIEWS

NO_LEAK = Check("no_leak", "Whether every built-in feature and label is free of later days.", blocking=True)
NO_CUSTOM_LEAK = Check(
    "no_custom_leak", "Whether yours are shown to be. Otherwise no model on them is promoted."
)


def audited(run: Run, model: Model) -> tuple[bool | None, str]:
    if model.sees_the_future:
        return False, "it reads a label that is not yet known"
    return audit_of(run.store.rows(LEAKAGE_AUDIT), model.inputs)


def _audit_step(sets: Sequence[FeatureSet], targets: Sequence[Target], built_in: Collection[str]) -> Step:
    @step(
        "features",
        deps=["labels", *HISTORY_INPUTS, *(asset for own in sets for asset in (own.asset_name, *own.inputs))],
        records=[REVIEWS],
        settings=DEFINING,
        tables=[LEAKAGE_AUDIT],
        checks=[NO_LEAK, NO_CUSTOM_LEAK],
        typical_seconds=5,
        weekly=True,
    )
    def leakage_audit(run: Run) -> Summary:
        read = partial(run.store.read, FEATURES)
        subjects = [
            Subject("features", f.name, partial(read, f.name), f.rows, f.name in built_in) for f in sets
        ]
        subjects += [
            Subject("labels", t.name, partial(load_labels, run, t.name), t.labels, t.name in built_in)
            for t in targets
        ]
        results = audit(load_history(run), subjects, run.cache)
        run.store.write(LEAKAGE_AUDIT, results)
        ours, passed = results["name"].isin(built_in), results["passed"]
        failed = {
            NO_LEAK: results[ours & ~passed.fillna(True)],
            NO_CUSTOM_LEAK: results[~ours & ~passed.fillna(False)],
        }
        return Summary(
            {
                "passed": int(passed.sum()),
                "failed": int((~passed).sum()),
                "not_checked": int(passed.isna().sum()),
            },
            findings={
                check.name: Finding(rows.empty, "; ".join(rows["name"] + ": " + rows["detail"]))
                for check, rows in failed.items()
            },
        )

    return leakage_audit


def steps(catalog: Catalog) -> list[Step]:
    return [
        _audit_step(
            list(catalog.feature_sets.values()), list(catalog.targets.values()), catalog.built_in_inputs
        )
    ]
