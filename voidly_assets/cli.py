"""The `voidly` command. Each subcommand imports what it needs, so that the quick ones start quickly."""

import csv
import logging
import sys
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voidly_assets.errors import InputError
from voidly_assets.folder import DATA_VARIABLE, DEFAULT_DATA, claim_folder, open_folder, writing

if TYPE_CHECKING:
    from voidly_assets.store import Store

SIMULATED = "Simulated data: these figures say nothing about the world."
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=DEFAULT_DATA,
    envvar=DATA_VARIABLE,
    show_default=True,
    help="The data folder.",
)
DAY = click.DateTime(["%Y-%m-%d"])


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # Click ends quietly, as `| head` expects.
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands)
def main() -> None:
    """Censorship forecasts, and whether to believe them."""
    log = logging.getLogger("voidly")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)


def _open(data: Path) -> "Store":
    from voidly_assets.store import Store

    if open_folder(data).simulated:
        click.echo(SIMULATED, err=True)
    elif not (data / "folder.json").exists():
        raise InputError(f"{data} holds no run yet: start with `voidly run`, or name another with --data")
    return Store(data, data)


def _print_decisions(store: "Store", as_of: date | None = None) -> None:
    from voidly_assets.gate.explain import headline
    from voidly_assets.gate.ledger import Ledger

    entries = [entry for entry in Ledger(store).entries() if as_of is None or entry["as_of"] == str(as_of)]
    if entries:
        click.echo("\nDecisions")
    for entry in entries:
        click.echo(f"  {entry['decision_id']}  {entry['as_of']}  {headline(entry)}")


def _print_champions(store: "Store", day: date | None = None) -> None:
    from voidly_assets.gate.ledger import Ledger
    from voidly_assets.gate.reigns import reign_on
    from voidly_assets.models.catalog import first_champion
    from voidly_assets.tables.gate import CHAMPIONS

    for target, *_ in store.relation(CHAMPIONS).fetchall():
        reign = reign_on(Ledger(store).entries(target), first_champion(target), day)
        how = f"since {reign.since}, by {reign.decision_id}" if reign.since else "by default"
        click.echo(f"Champion of {target}: {reign.model} ({how})")


def _print_results(store: "Store") -> None:
    from voidly_assets.tables.evidence import AS_OF
    from voidly_assets.tables.forecast import MODEL_RUNS

    skipped = store.relation(MODEL_RUNS).filter("status = 'skipped'")
    for reason, models in skipped.aggregate("reason, list(model ORDER BY model)").order("reason").fetchall():
        click.echo(f"Skipped {', '.join(models)}: {reason}")
    for (as_of,) in store.relation(AS_OF).fetchall():
        _print_decisions(store, as_of)
        _print_champions(store)
    if (report := store.published / "report" / "index.html").exists():
        click.echo(f"\nReport: {report.resolve()}")


@main.command()
@data_option
@click.option("--demo", is_flag=True, help="Simulate a world and run on it.")
@click.option(
    "--inbox", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Read files here."
)
@click.option("--live", is_flag=True, help="Fetch from the public services first.")
@click.option("--as-of", type=DAY, help="Use nothing later. [default: the last complete day of evidence]")
@click.option("--select", help="A Dagster asset selection, such as '*forecast_v1' or 'group:evidence'.")
def run(
    data: Path, demo: bool, inbox: Path | None, live: bool, as_of: datetime | None, select: str | None
) -> None:
    """Materialize the assets through Dagster."""
    from voidly_assets.definitions.launch import launch
    from voidly_assets.pipeline.demo import ensure_demo
    from voidly_assets.settings import load_settings

    if demo + bool(inbox) + live > 1:
        raise click.UsageError("choose one of --demo, --inbox and --live")
    with writing(data):
        settings = load_settings(data)
        claim_folder(data, demo, inbox, live)
        if demo:
            ensure_demo(data, settings.demo)
        result = launch(data, select, as_of and as_of.date())
        click.echo(f"\nMaterialized {len(result.materialized)} assets in {data}")
        for warning in result.warnings:
            click.echo(f"Warning from {warning}")
        if result.errors:
            raise InputError("\n".join(result.errors))
        _print_results(_open(data))


@main.command()
@data_option
@click.argument("query")
def sql(data: Path, query: str) -> None:
    """Print a query's result as CSV. Every table is a view."""
    import duckdb

    from voidly_assets.tables import all_tables

    store, lowered = _open(data), query.lower()
    # Binding a view opens its files, so bind only those named, unless the query is about the catalogue.
    tables = [table for table in all_tables() if table.name in lowered]
    about_tables = not tables or any(word in lowered for word in ("information_schema", "duckdb_", "show"))
    try:
        result = store.connect(all_tables() if about_tables else tables).execute(query)
        out = csv.writer(sys.stdout, lineterminator="\n")
        out.writerow(column for column, *_ in result.description or ())
        while rows := result.fetchmany(10_000):
            # A leading quote keeps a spreadsheet from running text as a formula.
            out.writerows(
                [f"'{c}" if isinstance(c, str) and c.startswith(FORMULA_STARTS) else c for c in row]
                for row in rows
            )
    except duckdb.Error as error:
        raise InputError(str(error)) from None


@main.command()
@data_option
@click.option("--on", type=DAY, help="Name the champions on this day.")
@click.argument("decision_id", metavar="[ID]", required=False)
def explain(data: Path, on: datetime | None, decision_id: str | None) -> None:
    """Show a decision and its lineage. Without an ID, list them all and show the newest."""
    from voidly_assets.gate import explain as words
    from voidly_assets.gate.ledger import Ledger

    store = _open(data)
    ledger = Ledger(store)
    if decision_id:
        click.echo(words.explain(ledger, ledger.get(decision_id), every_file=True))
    elif not (entries := ledger.entries()):
        click.echo("No decision has been recorded.")
    elif not on:
        click.echo(words.explain(ledger, ledger.get(entries[-1]["decision_id"])))
        _print_decisions(store)
    if on or not decision_id:
        _print_champions(store, on and on.date())


@main.command()
@data_option
@click.argument("decision_id", metavar="ID")
def replay(data: Path, decision_id: str) -> None:
    """Retrain from the kept raw files and settings. Exits 0 only if the decision comes out the same."""
    from voidly_assets.gate.ledger import Ledger
    from voidly_assets.pipeline.replay import replay as decide_again

    store = _open(data)
    entry = Ledger(store).get(decision_id)
    result = decide_again(store, entry)
    click.echo(f"Decision {entry['decision_id']} {'matches' if result.matches else 'DOES NOT match'}")
    for note in result.notes:
        click.echo(f"  {note}")
    sys.exit(0 if result.matches else 1)


@main.command()
@data_option
@click.option("--reason", required=True, help="Why; it goes into the ledger.")
@click.option("--to", help="A former champion. [default: the one before]")
@click.argument("target")
def rollback(data: Path, reason: str, to: str | None, target: str) -> None:
    """Restore an earlier champion. The one removed is not promoted again until it is restored."""
    from voidly_assets.gate.explain import headline
    from voidly_assets.pipeline.publish import republish
    from voidly_assets.pipeline.rollback import roll_back

    store = _open(data)
    with writing(data):
        entry = roll_back(store, target, reason, to)
        click.echo(f"{entry['decision_id']}  {headline(entry)}")
        republish(data)


@main.command()
@data_option
@click.option("--confirm", is_flag=True, help="It is real: it counts as an incident from today on.")
@click.option("--dismiss", is_flag=True, help="It is not: it labels nothing from today on.")
@click.option("--reason", required=True, help="Why; it goes into the record, and the report shows it.")
@click.argument("incident_id", metavar="ID")
def review(data: Path, confirm: bool, dismiss: bool, reason: str, incident_id: str) -> None:
    """Record an analyst's verdict on an anomaly or incident."""
    from voidly_assets.pipeline.review import review as record
    from voidly_assets.tables.incidents import CONFIRMED, DISMISSED

    if confirm == dismiss:
        raise click.UsageError("choose one of --confirm and --dismiss")
    _open(data)
    with writing(data):
        click.echo(record(data, incident_id, CONFIRMED if confirm else DISMISSED, reason))


@main.command()
@data_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(data: Path, host: str, port: int) -> None:
    """Serve the published files as a read-only HTTP API, with the report."""
    import uvicorn

    from voidly_assets.publish.api import create_app

    open_folder(data)
    uvicorn.run(create_app(data / "published"), host=host, port=port)
