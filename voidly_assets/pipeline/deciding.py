"""Recording a decision with all that is needed to explain and replay it."""

import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from voidly_assets.files import file_hash, replacing
from voidly_assets.gate.explain import explain, headline, rules_table
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.gate.rules import Outcome, verdict
from voidly_assets.pipeline.lineage import code_version, upstream
from voidly_assets.pipeline.step import Run, Summary
from voidly_assets.tables.evidence import RAW_FILES


def _keep_model_files(run: Run) -> dict[str, str]:
    hashes = {file: file_hash(run.store.data / file) for file in run.settings.run.model_files}
    for file, sha256 in hashes.items():
        if not run.store.raw_file(sha256).exists():
            with replacing(run.store.raw_file(sha256)) as partial:
                shutil.copyfile(run.store.data / file, partial)
    return hashes


def record_decision(
    run: Run,
    *,
    asset: str,
    target: str,
    challenger: str,
    incumbent: str | None,
    outcomes: Sequence[Outcome],
    rests_on: Sequence[str],
    merit: float | None = None,
    details: Mapping[str, Any],
) -> Entry:
    """`asset` is the step that decides, `rests_on` the assets that it read, and `details` holds the
    `split` and any `scores` worth keeping."""
    lineage, policy = upstream(run.store, rests_on), run.settings.gate.policy
    files = run.store.read(RAW_FILES).sort_values("path")
    identity = {
        "as_of": run.as_of,
        "target": target,
        "challenger": challenger,
        "incumbent": incumbent,
        "policy": policy,
        "rules": [outcome.as_record() for outcome in outcomes],
        "inputs": {name: lineage[name]["data_version"] for name in rests_on if name in lineage},
        "code_version": code_version(run.store.data, run.settings.run.model_files),
    }
    entry = {
        **identity,
        "verdict": verdict(outcomes, "strict"),
        "published_verdict": verdict(outcomes, "published"),
        # The published rules have no audit, but under no policy may a leak be promoted.
        "promotes": verdict(outcomes, policy) == "promote"
        and all(outcome.passed for outcome in outcomes if outcome.rule.id == "E"),
        "merit": merit,
        "simulated": run.simulated,
        "asset": asset,
        "run_id": run.run_id,
        **details,
        "settings": run.settings.model_dump(mode="json"),
        "model_files": _keep_model_files(run),
        "lineage": list(lineage.values()),
        "raw_files": files[("raw_" + files["folder"]).isin(lineage)].to_dict("records"),
    }
    return Ledger(run.store).add(entry, identity)


def describe_decisions(run: Run, entries: Sequence[Entry]) -> Summary:
    ledger = Ledger(run.store)
    metrics = {
        f"{entry['challenger']}/{rule['id']}": rule["value"]
        for entry in entries
        for rule in entry["rules"]
        if rule["value"] is not None
    }
    simulated = "**Simulated data.** " * run.simulated
    gate = "\n\n".join(f"{simulated}{headline(entry)}\n\n{rules_table(entry)}" for entry in entries)
    return Summary(
        metrics, {"gate": gate} | {f"explain/{e['challenger']}": explain(ledger, e) for e in entries}
    )
