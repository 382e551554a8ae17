"""Alerts that no step can raise, because no run gets that far."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from voidly_assets.alerts.news import stale_news
from voidly_assets.alerts.outbox import Outbox
from voidly_assets.errors import InputError, UsageError
from voidly_assets.folder import FORMAT, open_folder
from voidly_assets.pipeline.migration import migrate
from voidly_assets.pipeline.official_days import last_official_day
from voidly_assets.pipeline.runs import Request
from voidly_assets.pipeline.start import NotStarted
from voidly_assets.pipeline.step import log, yesterday
from voidly_assets.settings import load_settings
from voidly_assets.settings.alerts import AlertSettings
from voidly_assets.store import Store
from voidly_assets.tables.alerts import STALE


def _outbox(data: Path) -> Outbox:
    settings = AlertSettings()
    with suppress(InputError):  # Broken settings may be the very failure to tell of.
        settings = load_settings(data).alerts
    return Outbox(Store(data, data), settings, open_folder(data).simulated)


def _note_staleness(outbox: Outbox, today: date) -> None:
    reached = last_official_day(outbox.store)
    if reached and reached.measured and not outbox.simulated:
        news = partial(stale_news, reached.as_of, today, outbox.settings)
        outbox.look(STALE, reached.as_of, news, first_is_history=False)


def check_on(data: Path, today: date) -> list[str]:
    """Between runs: notice stale evidence, and send what is still owed. Returns any trouble."""
    if open_folder(data).format < FORMAT or not Store(data, data).journal.commits():
        return []
    _note_staleness(outbox := _outbox(data), today)
    return outbox.flush()


def report_failure(data: Path, request: Request, run: str, started_at: datetime, cause: str) -> None:
    """Unless the run was a trial. A fault in here is logged, and never hides the run's own."""
    try:
        if request.trial or request.settings or open_folder(data).trial:
            return
        migrate(data)
        outbox = _outbox(data)
        reached = last_official_day(outbox.store)
        if request.as_of and reached and request.as_of < reached.as_of:
            return
        outbox.run_failed(run, started_at, cause)
        if not request.as_of:
            _note_staleness(outbox, yesterday())
        for trouble in outbox.flush():
            log.warning("Alerts: %s", trouble)
    except Exception as error:
        log.warning("The alert about this failure could not be recorded: %s", error)


@contextmanager
def reporting_failure(data: Path, request: Request) -> Iterator[None]:
    """Around a command, which may fail before Dagster has a run to mark as failed."""
    started_at = datetime.now(UTC)
    try:
        yield
    except (UsageError, NotStarted):
        raise
    except Exception as error:
        report_failure(data, request, "`voidly run`", started_at, str(error) or type(error).__name__)
        raise
