"""From format 1 to format 2. One commit adopts the old records, unchanged, and adds what they lack."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path

import pandas as pd

from voidly_assets.database import as_dicts
from voidly_assets.files import plain
from voidly_assets.folder import FORMAT, open_folder, save_folder, writing
from voidly_assets.gate.ledger import Entry
from voidly_assets.models.baselines import holder_name
from voidly_assets.pipeline.step import yesterday
from voidly_assets.store import Store
from voidly_assets.tables.asn import TARGET as NETWORKS
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import AS_OF, COUNTRY_DAY, RAW_FILES
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LABELS
from voidly_assets.tables.gate import CHAMPION_CHANGES, DECISIONS
from voidly_assets.tables.runs import OFFICIAL_DAYS, RAW_FILE_CHANGES
from voidly_assets.tables.uncertainty import FORECASTS, OUTCOMES

DEFAULT_CHAMPIONS = {"incident_7day": "forecast_v1", "spike_7day": "honest_forecast"}
"""Format 1 gave these their targets unearned."""


def migrate(data: Path) -> None:
    if open_folder(data).format == FORMAT:
        return
    with writing(data):
        store = Store(data, data)
        if not store.journal.commits():
            adopted = [
                path for table in (DECISIONS, FORECASTS, BENCHMARK_HISTORY) for path in store.files(table)
            ]
            store.record("", list(_additions(store)), adopted)
        if store.files(FEATURES):
            store.write_all_columns(FEATURES)
        # Its fits do not say what they were trained for, so the next full run makes new ones.
        for rebuilt in ("lineage", "models", "scratch"):
            shutil.rmtree(data / rebuilt, ignore_errors=True)
        save_folder(data, replace(open_folder(data), format=FORMAT))


def _additions(store: Store) -> Iterator[tuple[Table, str | None, pd.DataFrame]]:
    decisions = store.relation(DECISIONS).order("sequence")
    entries = list(map(plain, as_dicts(decisions)))
    targets = sorted({entry["target"] for entry in entries} - {NETWORKS})
    changes = [
        c for target in targets for c in _changes(target, [e for e in entries if e["target"] == target])
    ]
    for sequence, change in enumerate(sorted(changes, key=lambda change: change["as_of"]), 1):
        yield CHAMPION_CHANGES, f"{sequence:06}", pd.DataFrame([change | {"sequence": sequence}])

    # The old labels are still in the tables, so what was known of the old forecasts is kept.
    logged = store.relation(FORECASTS).project("target, country, day").distinct().df()
    labels = (
        store.relation(LABELS)
        .filter("y IS NOT NULL AND hour = 23")
        .project("target, country, day, y, known_at")
    )
    if len(known := labels.df().merge(logged)):
        yield OUTCOMES, None, known.assign(definition=None)

    files = store.relation(RAW_FILES).df()
    if files.empty and entries:
        newest = max((e for e in entries if e["verdict"] != "rollback"), key=lambda entry: entry["sequence"])
        files = pd.DataFrame(json.loads(newest["record"])["raw_files"])
    if len(files):
        yield RAW_FILE_CHANGES, None, files.assign(sequence=1, removed=False)

    # Not the newest record's day, which format 1 let a typo put in the future.
    for as_of, _ in store.relation(AS_OF).fetchall():
        sources = dict(store.relation(COUNTRY_DAY).aggregate("source, max(day)").fetchall())
        day = {
            "as_of": min(as_of, max(sources.values(), default=as_of), yesterday()),
            "measured": bool(sources),
        }
        yield OFFICIAL_DAYS, None, pd.DataFrame([day | {"source": "ooni" if "ooni" in sources else None}])


def _changes(target: str, entries: list[Entry]) -> Iterator[Entry]:
    """Format 1 kept no changes of champion. These are its rules for working them out."""
    newest = accumulate((entry["as_of"] for entry in entries), max)
    on_time = [entry for entry, day in zip(entries, newest, strict=True) if entry["as_of"] == day]
    on_time = [entry for entry in on_time if entry["as_of"] <= str(yesterday())]
    champion = holder = holder_name(target)
    barred: set[str] = set()

    def change(as_of: str, model: str, cause: str, decision_id: str | None = None) -> Entry:
        nonlocal champion
        replaces, champion = champion, holder if model == "country_base_rate" else model
        return {
            "as_of": as_of,
            "target": target,
            "model": champion,
            "replaces": replaces,
            "cause": cause,
            "decision_id": decision_id,
        }

    if on_time and target in DEFAULT_CHAMPIONS:
        yield change(on_time[0]["as_of"], DEFAULT_CHAMPIONS[target], "default")
    earned = False
    for as_of, group in groupby(on_time, lambda entry: entry["as_of"]):
        day = list(group)
        rollbacks = [entry for entry in day if entry["verdict"] == "rollback"]
        for entry in rollbacks:
            if entry["incumbent"] not in (champion, "country_base_rate"):
                yield change(as_of, entry["incumbent"], "promotion")
            barred = (barred | {entry["incumbent"]}) - {entry["challenger"]}
            yield change(as_of, entry["challenger"], "rollback", entry["decision_id"])
        last_words = {entry["challenger"]: entry for entry in day}.values()
        promoted = [e for e in last_words if e["promotes"] and e["challenger"] not in barred | {champion}]
        if promoted and not rollbacks:
            best = max(promoted, key=lambda entry: entry["merit"] or 0)
            yield change(as_of, best["challenger"], "promotion", best["decision_id"])
        earned |= bool(rollbacks or promoted)
    if champion != holder and not earned:
        yield change(on_time[-1]["as_of"], holder, "default")
