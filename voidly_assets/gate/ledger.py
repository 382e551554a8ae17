"""The append-only ledger: one file per entry, so an entry is either there whole or not at all."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from filelock import FileLock

from voidly_assets.errors import InputError
from voidly_assets.files import json_hash, plain
from voidly_assets.store import Store
from voidly_assets.tables.gate import DECISIONS

Entry = dict[str, Any]
ID_LENGTH = 12


@dataclass(frozen=True)
class Ledger:
    store: Store

    def entries(self, target: str | None = None) -> list[Entry]:
        """Oldest first, in JSON's types, without their records."""
        rows = self.store.relation(DECISIONS).project("* EXCLUDE (record)").order("sequence")
        found = [plain(dict(zip(rows.columns, row, strict=True))) for row in rows.fetchall()]
        return [entry for entry in found if target in (None, entry["target"])]

    def get(self, id_or_prefix: str) -> Entry:
        """One entry, merged with its record."""
        ids = [path.stem for path in self.store.files(DECISIONS) if path.stem.startswith(id_or_prefix)]
        if len(ids) != 1:
            raise InputError(
                f"{'several decisions match' if ids else 'there is no decision'} {id_or_prefix!r}"
            )
        rows = self.store.relation(DECISIONS, ids[0])
        entry: Entry = plain(dict(zip(rows.columns, rows.fetchall()[0], strict=True)))
        record: Entry = json.loads(entry.pop("record"))
        return entry | record

    def add(self, entry: Entry, identity: Any) -> Entry:
        """Record `entry`, unless one with the same `identity` is there already. Returns the stored one."""
        decision_id = json_hash(identity)[:ID_LENGTH]
        self.store.folder(DECISIONS).mkdir(parents=True, exist_ok=True)
        with FileLock(self.store.data / "records" / ".ledger.lock"):
            if not self.store.files(DECISIONS, decision_id):
                earlier = self.entries()
                # A decision for a past day is history: it is kept, but moves no champion.
                late = any(
                    e["as_of"] > str(entry["as_of"]) for e in earlier if e["target"] == entry["target"]
                )
                record = {name: value for name, value in entry.items() if name not in DECISIONS.names}
                record |= {"backfill": late, "recorded_at": datetime.now(UTC).isoformat(timespec="seconds")}
                row = {name: entry.get(name) for name in DECISIONS.names} | {
                    "decision_id": decision_id,
                    "sequence": earlier[-1]["sequence"] + 1 if earlier else 1,
                    "promotes": entry["promotes"] and not late,
                    "record": json.dumps(plain(record), allow_nan=False),
                }
                self.store.write(DECISIONS, pd.DataFrame([row]), decision_id)
        return self.get(decision_id)
