"""A decision's entry, with all that is needed to explain and replay it."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from voidly_assets.files import replacing
from voidly_assets.gate.explain import headline, rules_table, shown_in_the_ui
from voidly_assets.gate.forecast_gate import AUDIT
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.gate.rules import Outcome, verdict
from voidly_assets.pipeline.lineage import model_file_hashes, source_version, upstream
from voidly_assets.pipeline.step import Run, Summary
from voidly_assets.tables.gate import CHAMPION_CHANGES, DECISIONS, LATEST_DECISIONS
from voidly_assets.tables.runs import RAW_FILE_CHANGES

LEDGER = (DECISIONS, CHAMPION_CHANGES, RAW_FILE_CHANGES)
"""The records that reading the ledger takes."""
DECIDED_FROM = (CHAMPION_CHANGES, RAW_FILE_CHANGES)
"""What others add to `decisions` is no reason to decide again."""
KEPT_OF_A_BUILD = ("asset", "group", "data_version", "code_version", "inputs", "run_id")


def _keep_model_files(run: Run) -> dict[str, str]:
    hashes = model_file_hashes(run)
    for file, sha256 in hashes.items():
        if not run.store.raw_file(sha256).exists():
            with replacing(run.store.raw_file(sha256)) as partial:
                shutil.copyfile(run.store.data / file, partial)
    return hashes


def decision_entry(
    run: Run,
    *,
    asset: str,
    target: str,
    challenger: str,
    incumbent: str | None,
    outcomes: Sequence[Outcome],
    rests_on: Sequence[str],
    details: Mapping[str, Any],
) -> Entry:
    """`asset` is the step that decides, `rests_on` the assets that it read, and `details` holds the
    `split`, the models `compared` and any `scores` worth keeping."""
    run = replace(run, settings=run.all_settings or run.settings)
    lineage, policy = upstream(run.store, rests_on), run.settings.gate.policy
    identity = {
        "as_of": run.as_of,
        "target": target,
        "challenger": challenger,
        "incumbent": incumbent,
        "policy": policy,
        "rules": [outcome.as_record() for outcome in outcomes],
        "inputs": {name: lineage[name]["data_version"] for name in rests_on if name in lineage},
        "code_version": source_version(run),
    }
    # The published rules have no audit, but under no policy may a leak be promoted.
    audited = all(outcome.passed for outcome in outcomes if outcome.rule.id == AUDIT.id)
    return {
        **identity,
        "identity": identity,
        "verdict": verdict(outcomes, "strict"),
        "published_verdict": verdict(outcomes, "published"),
        "promotes": verdict(outcomes, policy) == "promote" and audited,
        "merit": None,
        "simulated": run.simulated,
        "asset": asset,
        "run_id": run.run_id,
        **details,
        "settings": run.settings.model_dump(mode="json"),
        "model_files": _keep_model_files(run),
        "lineage": [{name: build[name] for name in KEPT_OF_A_BUILD} for build in lineage.values()],
        "raw_files_at": {
            "sequence": run.store.next_number(RAW_FILE_CHANGES) - 1,
            "folders": [name.removeprefix("raw_") for name in lineage if name.startswith("raw_")],
        },
    }


def is_recorded(target: str, run: Run) -> bool:
    """Its latest decisions are not, if `records/` was put back from an older backup."""
    latest = run.store.rows(LATEST_DECISIONS, target)
    return all(run.store.path(DECISIONS, entry["decision_id"]).exists() for entry in latest)


def show_decisions(run: Run, entries: Sequence[Entry]) -> Summary:
    """They are the deciding asset's own output."""
    ledger = Ledger(run.store)
    run.store.write(LATEST_DECISIONS, pd.DataFrame(entries)[LATEST_DECISIONS.names], entries[0]["target"])
    metrics = {
        f"{entry['challenger']}/{rule['id']}": rule["value"]
        for entry in entries
        for rule in entry["rules"]
        if rule["value"] is not None
    }
    simulated = "**Simulated data.** " if run.simulated else ""
    gate = "\n\n".join(f"{simulated}{headline(entry)}\n\n{rules_table(entry)}" for entry in entries)
    markdown = {"gate": gate}
    for entry in entries:
        markdown |= shown_in_the_ui(ledger, entry, f"explain/{entry['challenger']}")
    return Summary(metrics, markdown)
