"""The `voidly` command. Each subcommand imports what it needs, so that the quick ones start quickly."""

import csv
import logging
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voidly_assets import __version__
from voidly_assets.errors import InputError
from voidly_assets.files import plain
from voidly_assets.folder import DATA_VARIABLE, DEFAULT_DATA, open_folder
from voidly_assets.process import tune_for_the_pipeline
from voidly_assets.second_process import started_early

if TYPE_CHECKING:
    from voidly_assets.pipeline.step import Run
    from voidly_assets.store import Store

SIMULATED = "Simulated data: these figures say nothing about the world."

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
@click.version_option(__version__, prog_name="voidly")
def main() -> None:
    """Censorship forecasts, and whether to believe them."""
    tune_for_the_pipeline()
    log = logging.getLogger("voidly")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)


def _open(data: Path) -> "Store":
    """A data folder, or a trial's workspace."""
    from voidly_assets.opening import open_store

    store = open_store(data)
    if open_folder(data).simulated:
        click.echo(SIMULATED, err=True)
    return store


@contextmanager
def _recording(data: Path, then_refresh: str) -> Iterator["Run"]:
    """For a person's entry in the records, which the tables and the report then follow."""
    from voidly_assets.pipeline.execution import refresh
    from voidly_assets.pipeline.graph import all_steps
    from voidly_assets.pipeline.runs import Request, locked_folder, plan

    _open(data)
    with locked_folder(data, Request()):
        yield (run := plan(data, Request()))
        if obstacle := refresh(all_steps(run.settings, data), run, then_refresh):
            click.echo(obstacle)


def _settings_to_try(assignments: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    tried: dict[str, dict[str, Any]] = {}
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        section, _, key = name.strip().partition(".")
        if not (key and text):
            raise click.BadParameter(f"{assignment!r} is not SECTION.KEY=VALUE", param_hint="--set")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except ValueError:
            value = text
        tried.setdefault(section, {})[key] = plain(value) if isinstance(value, date) else value
    return tried


@main.command()
@data_option
@click.option("--demo", is_flag=True, help="Simulate a world and run on it.")
@click.option(
    "--inbox", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Read files here."
)
@click.option("--live", is_flag=True, help="Fetch from the public services first.")
@click.option(
    "--as-of",
    type=DAY,
    help="Use nothing later. A day before the one that the folder has reached makes the run a trial. "
    "[default: the last complete day of evidence]",
)
@click.option("--set", "tried", multiple=True, metavar="SECTION.KEY=VALUE", help="Try a setting, in a trial.")
@click.option("--select", help="A Dagster asset selection, such as '*forecast_v1' or 'group:evidence'.")
@started_early()
def run(
    data: Path,
    demo: bool,
    inbox: Path | None,
    live: bool,
    as_of: datetime | None,
    tried: tuple[str, ...],
    select: str | None,
) -> None:
    """Materialize the assets through Dagster."""
    from voidly_assets.definitions.launch import launch
    from voidly_assets.pipeline.monitoring import reporting_failure
    from voidly_assets.pipeline.runs import Request, locked_folder
    from voidly_assets.pipeline.start import NotStarted, has_source
    from voidly_assets.terminal import print_results

    if demo + bool(inbox) + live > 1:
        raise click.UsageError("choose one of --demo, --inbox and --live")
    request = Request(demo, live, inbox, as_of and as_of.date(), settings=_settings_to_try(tried))
    with reporting_failure(data, request), locked_folder(data, request):
        if not has_source(data):
            raise NotStarted(open_folder(data).inbox_of(data))
        result = launch(data, select, request)
        if result.trial:
            click.echo(
                f"\nThis was a trial, and changed nothing official. Read it with --data {result.trial}"
            )
        elif result.materialized:
            click.echo(f"\nMaterialized {len(result.materialized)} assets in {data}")
        for warning in result.warnings:
            click.echo(f"Warning from {warning}")
        if result.errors:
            raise InputError("\n".join(result.errors))
        print_results(_open(result.trial or data), with_briefing="report" in result.materialized)


@main.command()
@data_option
@click.option("--on", type=DAY, help="The briefing of this earlier day.")
def brief(data: Path, on: datetime | None) -> None:
    """Print the briefing as Markdown: what is new, what is blocked, the watchlist."""
    from voidly_assets.publish.briefings import read_briefing

    click.echo(read_briefing(_open(data).published, on and on.date()), nl=False)


@main.command()
@data_option
def check(data: Path) -> None:
    """Verify the records and the raw files. Exits 0 only if they are whole."""
    from voidly_assets.pipeline.check import check as find_damage

    store = _open(data)
    if problems := find_damage(store):
        raise InputError("\n".join(problems))
    click.echo(
        f"The records are whole: {len(store.journal.files()):,} files, and every raw file that they name."
    )


@main.command()
@data_option
@click.argument("query")
def sql(data: Path, query: str) -> None:
    """Print a query's result as CSV. Every table is a view."""
    import duckdb

    from voidly_assets.opening import run_query
    from voidly_assets.publish.downloads import as_text

    try:
        result = run_query(_open(data), query)
        out = csv.writer(sys.stdout, lineterminator="\n")
        out.writerow(column for column, *_ in result.description or ())
        while rows := result.fetchmany(10_000):
            out.writerows(map(as_text, row) for row in rows)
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
    from voidly_assets.terminal import print_champions, print_decisions

    store = _open(data)
    ledger = Ledger(store)
    if decision_id:
        click.echo(words.explain(ledger, ledger.get(decision_id)))
    elif not (entries := ledger.entries()):
        click.echo("No decision has been recorded.")
    elif not on:
        click.echo(words.explain(ledger, ledger.get(entries[-1]["decision_id"])))
        print_decisions(entries)
    if on or not decision_id:
        print_champions(store, on and on.date())


@main.command()
@data_option
@click.option("--target", help="Needed only for two baselines, which every target has.")
@click.argument("a")
@click.argument("b")
def compare(data: Path, target: str | None, a: str, b: str) -> None:
    """The paired difference between two models or baselines of one target, by week and overall."""
    from voidly_assets.notebook import DataFolder
    from voidly_assets.pipeline.compare import as_table

    found = DataFolder(_open(data).work).compare(a, b, target)
    click.echo(f"a is {a} and b is {b}, on the {found.protocol} test. A lower Brier score is better.")
    click.echo(f"\n{as_table(found.by_week)}\n\n{as_table(found.overall)}\n\n{found.sentence}")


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
    from voidly_assets.pipeline.rollback import roll_back

    with _recording(data, then_refresh="champions") as run:
        entry = roll_back(run.store, target, reason, to)
        click.echo(f"{entry['decision_id']}  {headline(entry)}")


@main.command()
@data_option
@click.option("--confirm", is_flag=True, help="It is real: it counts as an incident from today on.")
@click.option("--dismiss", is_flag=True, help="It is not: it labels nothing from today on.")
@click.option("--reason", required=True, help="Why; it goes into the record, and the report shows it.")
@click.argument("incident_id", metavar="ID")
def review(data: Path, confirm: bool, dismiss: bool, reason: str, incident_id: str) -> None:
    """Record an analyst's verdict on an anomaly or incident."""
    from voidly_assets.pipeline.review import record_review
    from voidly_assets.tables.incidents import CONFIRMED, DISMISSED

    if confirm == dismiss:
        raise click.UsageError("choose one of --confirm and --dismiss")
    verdict = CONFIRMED if confirm else DISMISSED
    with _recording(data, then_refresh="incidents") as run:
        subject = record_review(run, incident_id, verdict, reason)
        click.echo(f"{subject['incident_id']} ({subject['what']}) is {verdict} as of {run.as_of}.")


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
