"""Fetching what is due from one source: most needed and newest first, with a checkpoint per window."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from voidly_assets.files import replacing
from voidly_assets.live import caida, censored_planet, ioda, ooni, wikidata
from voidly_assets.live.checkpoint import Checkpoint, checkpoint_file
from voidly_assets.live.client import Client, FetchError, Paused, Refused, connect
from voidly_assets.live.series import Series, Window
from voidly_assets.settings import Settings

SOURCES: dict[str, Callable[[Settings], list[Series]]] = {
    "ooni": ooni.series,
    "censored_planet": censored_planet.series,
    "ioda": ioda.series,
    "caida": caida.series,
    "wikidata": wikidata.series,
}
LOG_EVERY_WINDOWS = 25
log = logging.getLogger("voidly")


def fetch(source: str, settings: Settings, fetched: Path, now: datetime) -> Checkpoint:
    """Save `source`'s replies under `fetched`. Trouble at the source is recorded, not raised."""
    path = checkpoint_file(fetched, source)
    path.parent.mkdir(parents=True, exist_ok=True)
    base_url = getattr(settings.live, f"{source}_url")
    # A second run waits, and then finds little to do, instead of spending the same quota.
    with FileLock(path.with_suffix(".lock")), connect(base_url, settings.live) as http:
        checkpoint = Checkpoint.load(path)
        if checkpoint.not_before is None or checkpoint.not_before <= now:
            Fetch(
                Client(http, settings.live), SOURCES[source](settings), fetched, path, checkpoint, now
            ).run()
    return checkpoint


@dataclass
class Fetch:
    client: Client
    series: list[Series]
    fetched: Path
    checkpoint_path: Path
    checkpoint: Checkpoint
    now: datetime
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    queue: dict[str, list[date]] = field(default_factory=dict)
    """Days not yet tried in this run, by series."""
    shrunk: set[str] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)

    def run(self) -> None:
        checkpoint = self.checkpoint
        self.queue = {s.name: checkpoint.due(s, self.client.settings, self.now.date()) for s in self.series}
        checkpoint.remaining = {name: len(days) for name, days in self.queue.items()}
        checkpoint.state, checkpoint.detail, checkpoint.last_attempt = "interrupted", "", self.now
        try:
            self._work_through_queue()
            checkpoint.state = "complete"
        except Paused as pause:
            checkpoint.state, checkpoint.detail = "paused", str(pause)
            if pause.wait:
                elapsed = datetime.now(UTC) - self.started
                checkpoint.not_before = self.now + elapsed + timedelta(seconds=pause.wait)
        if self.failures:
            checkpoint.state, checkpoint.detail = "failed", self.failures[0]
        checkpoint.save(self.checkpoint_path)
        self._log(f"{checkpoint.state} {checkpoint.detail}".strip())

    def _work_through_queue(self) -> None:
        windows = failed_in_a_row = 0
        while failed_in_a_row < self.client.settings.max_failures:
            waiting = [series for series in self.series if self.queue[series.name]]
            if not waiting:
                return
            series = max(waiting, key=lambda series: (-series.priority, self.queue[series.name][-1]))
            window = self._next_window(series)
            try:
                self._fetch(series, window)
                failed_in_a_row, windows = 0, windows + 1
                if windows % LOG_EVERY_WINDOWS == 1:
                    self._log(f"fetched {series.name} back to {window.first}")
            except FetchError as error:
                if isinstance(error, Refused) and len(window.days) > 1:
                    self._shrink(series, window)
                    continue
                # Move on, so that one bad window does not hold up the history behind it for good.
                self.failures.append(f"{series.name}, {window.first} to {window.last}: {error}")
                failed_in_a_row += 1
                if series.priority == 0:
                    self._put_off_details(window)
            del self.queue[series.name][-len(window.days) :]

    def _put_off_details(self, window: Window) -> None:
        """Without a day's totals its categories would stand in for them, and those overlap."""
        for name in (series.name for series in self.series if series.priority > 0):
            self.queue[name] = [day for day in self.queue[name] if not window.first <= day <= window.last]

    def _next_window(self, series: Series) -> Window:
        """The newest run of consecutive days."""
        days = self.queue[series.name][-self.checkpoint.of(series).window_days :]
        first = next(day for at, day in enumerate(days) if (days[-1] - day).days == len(days) - 1 - at)
        return Window(first, days[-1])

    def _fetch(self, series: Series, window: Window) -> None:
        seconds = self._save(series, window)
        progress = self.checkpoint.of(series)
        progress.fetched_on |= dict.fromkeys(window.days, self.now.date())
        slow = self.client.settings.slow_query_seconds
        if seconds >= slow:
            self._shrink(series, window)
        elif (
            seconds < slow / 2 and series.name not in self.shrunk and len(window.days) == progress.window_days
        ):
            progress.window_days = min(2 * progress.window_days, series.longest)
        self.checkpoint.remaining[series.name] -= len(window.days)
        self.checkpoint.save(self.checkpoint_path)

    def _save(self, series: Series, window: Window) -> float:
        """Hold a window's pages back until all have come. Returns the server time that they took."""
        staging = self.checkpoint_path.with_suffix(".staging")
        shutil.rmtree(staging, ignore_errors=True)
        paths, seconds = [], 0.0
        for page in series.download(self.client, window):
            with replacing(staging / page.path) as partial:
                partial.write_bytes(page.body)
            paths.append(page.path)
            seconds += page.server_seconds
        for path in paths:
            (self.fetched / path).parent.mkdir(parents=True, exist_ok=True)
            (staging / path).replace(self.fetched / path)
        return seconds

    def _shrink(self, series: Series, window: Window) -> None:
        self.checkpoint.of(series).window_days = max(len(window.days) // 2, 1)
        self.shrunk.add(series.name)

    def _log(self, message: str) -> None:
        remaining = sum(self.checkpoint.remaining.values())
        log.info("%s: %s; %d series-days remain", self.checkpoint_path.stem, message, remaining)
