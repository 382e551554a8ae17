"""Who is champion of a target on a day. Nothing else answers that."""

from dataclasses import dataclass
from datetime import date

from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.models.baselines import holder_name

BY_THE_GATE = ("promotion", "demotion", "withdrawal")


@dataclass(frozen=True)
class Champion:
    model: str
    since: str | None = None
    decision_id: str | None = None
    barred: frozenset[str] = frozenset()
    """Models that were rolled back. Only another rollback restores one."""


def champion_on(
    ledger: Ledger, target: str, day: date | None = None, before_its_gate: bool = False
) -> Champion:
    """At the end of `day`, or today. A day's challengers face the champion from before its gate."""
    changes = [change for change in ledger.changes(target) if day is None or change["as_of"] <= str(day)]
    if before_its_gate:
        changes = [change for change in changes if not _by_the_gate_of(day, change)]
    champion = Champion(holder_name(target))
    for change in changes:
        barred = champion.barred
        if change["cause"] == "rollback":
            barred = (barred | {change["replaces"]}) - {change["model"], holder_name(target)}
        champion = Champion(change["model"], change["as_of"], change["decision_id"], barred)
    return champion


def _by_the_gate_of(day: date | None, change: Entry) -> bool:
    return bool(change["as_of"] == str(day) and change["cause"] in BY_THE_GATE)
