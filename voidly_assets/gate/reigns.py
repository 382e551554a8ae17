"""What follows from one target's ledger entries: who is champion, and who has tried how often."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

from voidly_assets.gate.ledger import Entry


@dataclass(frozen=True)
class Reign:
    """Who holds a target, and by which entry."""

    model: str | None
    since: str | None = None
    decision_id: str | None = None
    barred: frozenset[str] = frozenset()
    """Models that were rolled back. Only another rollback restores one."""


def _on_time(entries: list[Entry]) -> list[Entry]:
    """Without the backfills: those recorded after a later day had been decided."""
    newest = accumulate((entry["as_of"] for entry in entries), max)
    return [entry for entry, day in zip(entries, newest, strict=True) if entry["as_of"] == day]


def tries_by(entries: list[Entry], challenger: str, day: date) -> int:
    """On how many days of the year up to `day` the challenger has been judged, that day included."""
    days = {
        e["as_of"] for e in _on_time(entries) if e["challenger"] == challenger and e["verdict"] != "rollback"
    }
    return 1 + sum(str(day - timedelta(weeks=52)) < earlier < str(day) for earlier in days)


def reign_on(entries: list[Entry], first: str | None, day: date | None = None) -> Reign:
    """The champion at the end of `day`, or today."""
    on_time = _on_time(entries)
    reign = Reign(first)
    for as_of in sorted({e["as_of"] for e in on_time if day is None or e["as_of"] <= str(day)}):
        reign = _after_day(reign, [entry for entry in on_time if entry["as_of"] == as_of])
    return reign


def _after_day(reign: Reign, entries: list[Entry]) -> Reign:
    rollbacks = [entry for entry in entries if entry["verdict"] == "rollback"]
    for entry in rollbacks:
        barred = (reign.barred | {entry["incumbent"]}) - {entry["challenger"]}
        reign = Reign(entry["challenger"], entry["as_of"], entry["decision_id"], barred)
    # With revised evidence a day can be decided again; each challenger's last word stands.
    last_words = {entry["challenger"]: entry for entry in entries}.values()
    promoted = [
        e for e in last_words if e["promotes"] and e["challenger"] not in reign.barred | {reign.model}
    ]
    if rollbacks or not promoted:
        return reign
    best = max(promoted, key=lambda entry: entry["merit"] or 0)
    return Reign(best["challenger"], best["as_of"], best["decision_id"], reign.barred)
