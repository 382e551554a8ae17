"""The ledger: decisions, and the changes of champion that follow from them, recorded together."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache, cached_property, partial
from typing import Any

import pandas as pd

from voidly_assets import __version__
from voidly_assets.database import as_dicts
from voidly_assets.errors import InputError
from voidly_assets.files import json_hash, plain
from voidly_assets.store import Store
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.gate import CHAMPION_CHANGES, DECISIONS
from voidly_assets.tables.runs import RAW_FILE_CHANGES

Entry = dict[str, Any]
ID_LENGTH = 12
FORMAT_1 = {"release": "0.1.0", "fits": {}}
"""What its entries leave unsaid."""


@dataclass(frozen=True)
class Ledger:
    """As it stood when it was first read. A damaged ledger is not read at all."""

    store: Store

    @cached_property
    def _rows(self) -> dict[Table, list[Entry]]:
        if problems := self.store.journal.problems([DECISIONS.name, CHAMPION_CHANGES.name]):
            raise InputError(f"the ledger is damaged: {'; '.join(problems)}")
        rows = {
            DECISIONS: self.store.relation(DECISIONS).project("* EXCLUDE (record)"),
            CHAMPION_CHANGES: self.store.relation(CHAMPION_CHANGES),
        }
        return {table: _dicts(own.order("sequence")) for table, own in rows.items()}

    @cached_property
    def _raw_files_at(self) -> Callable[[int], list[Entry]]:
        return cache(partial(raw_files_at, self.store))

    def entries(self, target: str | None = None) -> list[Entry]:
        """Oldest first, in JSON's types, without their records."""
        return [dict(entry) for entry in self._rows[DECISIONS] if target in (None, entry["target"])]

    def changes(self, target: str | None = None) -> list[Entry]:
        return [change for change in self._rows[CHAMPION_CHANGES] if target in (None, change["target"])]

    def tries(self, challenger: str, day: date) -> int:
        """On how many days of the year up to `day` the challenger has been judged, that day included."""
        days = {
            e["as_of"] for e in self.entries() if e["challenger"] == challenger and e["verdict"] != "rollback"
        }
        return 1 + sum(str(day - timedelta(weeks=52)) < earlier < str(day) for earlier in days)

    def get(self, id_or_prefix: str) -> Entry:
        """One entry, merged with its record."""
        ids = [e["decision_id"] for e in self._rows[DECISIONS] if e["decision_id"].startswith(id_or_prefix)]
        if len(ids) != 1:
            raise InputError(
                f"{'several decisions match' if ids else 'there is no decision'} {id_or_prefix!r}"
            )
        (entry,) = _dicts(self.store.relation(DECISIONS, ids[0]))
        record: Entry = json.loads(entry.pop("record"))
        if (listed := record.get("raw_files_at")) is not None:
            files = self._raw_files_at(listed["sequence"])
            record["raw_files"] = [file for file in files if file["folder"] in listed["folders"]]
        return FORMAT_1 | entry | record

    def add(self, entries: Sequence[Entry], change: Entry | None = None) -> list[Entry]:
        """Record one target's entries, and the change of champion that they bring, as one commit.

        Each entry's `identity` says what was decided and from what. Repeating the target's last decisions
        adds nothing, while going back to earlier ones does. Returns the entries as stored.
        """
        with self.store.journal.locked():
            now, target = Ledger(self.store), entries[0]["target"]
            earlier = [entry["decision_id"] for entry in now.entries(target)]
            if not change and earlier[-len(entries) :] == (ids := _ids(entries, len(earlier) - len(entries))):
                return [now.get(decision_id) for decision_id in ids]
            ids, first = (
                _ids(entries, len(earlier)),
                max((entry["sequence"] for entry in now.entries()), default=0) + 1,
            )
            parts = [
                (DECISIONS, decision_id, _row(entry | {"decision_id": decision_id, "sequence": sequence}))
                for sequence, (entry, decision_id) in enumerate(zip(entries, ids, strict=True), first)
            ]
            if change:
                behind = next(
                    (i for i, entry in zip(ids, entries, strict=True) if entry["challenger"] == change["by"]),
                    None,
                )
                sequence = len(now.changes()) + 1
                row = change | {
                    "sequence": sequence,
                    "as_of": entries[0]["as_of"],
                    "target": target,
                    "decision_id": behind,
                }
                parts.append((CHAMPION_CHANGES, f"{sequence:06}", pd.DataFrame([row])))
            self.store.record(entries[0]["as_of"], parts)
        stored = Ledger(self.store)
        return [stored.get(decision_id) for decision_id in ids]


def raw_files_at(store: Store, sequence: int | None = None) -> list[Entry]:
    """The files on offer after that change, or after the last."""
    changes = store.relation(RAW_FILE_CHANGES).filter(
        "true" if sequence is None else f"sequence <= {sequence}"
    )
    ranked = changes.project("*, sequence = max(sequence) OVER (PARTITION BY path) AS newest")
    rows = ranked.filter("newest AND NOT removed").project("* EXCLUDE (sequence, removed, newest)")
    return _dicts(rows.order("path"))


def _ids(entries: Sequence[Entry], earlier: int) -> list[str]:
    return [json_hash([entry["identity"], earlier])[:ID_LENGTH] for entry in entries]


def _row(entry: Entry) -> pd.DataFrame:
    record = {name: value for name, value in entry.items() if name not in (*DECISIONS.names, "identity")}
    record |= {"release": __version__, "recorded_at": datetime.now(UTC).isoformat(timespec="seconds")}
    row = {name: entry.get(name) for name in DECISIONS.names}
    return pd.DataFrame([row | {"record": json.dumps(plain(record), allow_nan=False)}])


def _dicts(rows: Any) -> list[Entry]:
    return list(map(plain, as_dicts(rows)))
