"""What the commands print of a folder's results."""

from collections.abc import Sequence
from datetime import date

import click

from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.explain import headline
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.publish import names
from voidly_assets.publish.briefings import read_briefing
from voidly_assets.store import Store
from voidly_assets.tables.asn import TARGET as NETWORKS
from voidly_assets.tables.evidence import AS_OF
from voidly_assets.tables.forecast import MODEL_RUNS
from voidly_assets.tables.gate import LATEST_DECISIONS


def print_decisions(entries: Sequence[Entry]) -> None:
    if entries:
        click.echo("\nDecisions")
    for entry in entries:
        click.echo(f"  {entry['decision_id']}  {entry['as_of']}  {headline(entry)}")


def print_champions(store: Store, day: date | None = None) -> None:
    ledger = Ledger(store)
    for target in sorted({entry["target"] for entry in ledger.entries()} - {NETWORKS}):
        champion = champion_on(ledger, target, day)
        how = f"since {champion.since}, by {champion.decision_id}" if champion.decision_id else "by default"
        click.echo(f"Champion of {target}: {champion.model} ({how})")


def print_results(store: Store, with_briefing: bool) -> None:
    from voidly_assets.notebook import DataFolder

    skipped = store.relation(MODEL_RUNS).filter("status = 'skipped'")
    for reason, models in skipped.aggregate("reason, list(model ORDER BY model)").order("reason").fetchall():
        click.echo(f"Skipped {', '.join(models)}: {reason}")
    if with_briefing:
        click.echo(f"\n{read_briefing(store.published)}")
    for (as_of,) in store.relation(AS_OF).project("as_of").fetchall():
        # Not the day's superseded decisions, nor those that a trial took over from the ledger.
        standing = set(store.relation(LATEST_DECISIONS).df()["decision_id"])
        today = (entry for entry in Ledger(store).entries() if entry["as_of"] == str(as_of))
        print_decisions([entry for entry in today if entry["decision_id"] in standing])
        print_champions(store)
    for name, sentence in DataFolder(store.work).own_models().items():
        click.echo(f"\nYour model {name}\n  {sentence}")
    if (report := store.published / names.FRONT_PAGE).exists():
        click.echo(f"\nReport: {report.resolve()}")
