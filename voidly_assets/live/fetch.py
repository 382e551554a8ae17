"""Fetching what is due from one source: most needed and newest first, with a checkpoint per window."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from voidly_assets.files import replacing
from voidly_assets.live import caida, censored_planet, ioda, ooni, wikidata
from voidly_assets.live.checkpoint import Checkpoint, checkpoint_file
from voidly_assets.live.client import Client, FetchError, Paused, Refused, Unreachable, connect
from voidly_assets.live.clock import Clock
from voidly_assets.live.series import Series, Window
from voidly_assets.settings import Settings

SOURCES: dict[str, Callable[[Settings], list[Series]]] = {
    "ooni": ooni.series,
    "censored_planet": censored_planet.series,
    "ioda": ioda.series,
    "caida": caida.series,
    "wikidata": wikidata.series,
}
LOG_EVERY = timedelta(seconds=10)
QUOTA_PERIOD = timedelta(hours=1, seconds=1)  # Each charge expires an hour after it was made.
log = logging.getLogger("voidly")


def fetch(
    source: str, settings: Settings, fetched: Path, now: datetime, clock: Clock | None = None
) -> Checkpoint:
    """Save `source`'s replies under `fetched`. Trouble at the source is recorded, not raised."""
    path = checkpoint_file(fetched, source)
    path.parent.mkdir(parents=True, exist_ok=True)
    base_url = getattr(settings.live, f"{source}_url")
    # A second run waits, and then finds little to do, instead of spending the same quota.
    with FileLock(path.with_suffix(".lock")), connect(base_url, settings.live) as http:
        checkpoint = Checkpoint.load(path)
        if checkpoint.not_before is None or checkpoint.not_before <= now:
            if source == "wikidata" and not settings.live.contact:
                log.warning("wikidata throttles clients that give no address: set contact under [live]")
            client, series = Client(http, settings.live), SOURCES[source](settings)
            Fetch(client, series, fetched, path, checkpoint, now, clock or Clock(now)).run()
    return checkpoint


@dataclass
class Fetch:
    client: Client
    series: list[Series]
    fetched: Path
    checkpoint_path: Path
    checkpoint: Checkpoint
    now: datetime
    clock: Clock
    queue: dict[str, list[date]] = field(default_factory=dict)
    """Days not yet tried in this run, by series."""
    shrunk: Counter[str] = field(default_factory=Counter)
    failed: set[str] = field(default_factory=set)
    logged_at: datetime | None = None

    def run(self) -> None:
        checkpoint = self.checkpoint
        is_first = checkpoint.last_attempt is None or checkpoint.state == "interrupted"
        checkpoint.state, checkpoint.detail, checkpoint.last_attempt = "interrupted", "", self.now
        self._fill_queue()
        try:
            self._spend_quota(timedelta(minutes=self.client.settings.first_run_minutes if is_first else 0))
            checkpoint.state = "complete"
        except Paused as pause:
            checkpoint.state, checkpoint.detail = "paused", str(pause)
            if pause.wait:
                checkpoint.not_before = self.clock.now() + timedelta(seconds=pause.wait)
        if failures := self._failures():
            checkpoint.state, checkpoint.detail = "failed", failures[0]
        checkpoint.save(self.checkpoint_path)
        self._log(f"{checkpoint.state} {checkpoint.detail}".strip())

    def _fill_queue(self) -> None:
        checkpoint = self.checkpoint
        checkpoint.series = {series.key: checkpoint.of(series) for series in self.series}
        checkpoint.remaining = {series.name: 0 for series in self.series}
        for series in self.series:
            self.queue[series.key] = checkpoint.due(series, self.client.settings, self.now.date())
            checkpoint.remaining[series.name] += len(self.queue[series.key])
        for series in self.series:
            progress, due = checkpoint.of(series), set(self.queue[series.key])
            self._put_off(series, progress.resting(self.now))
            progress.retry_at = {day: moment for day, moment in progress.retry_at.items() if day in due}

    def _failures(self) -> list[str]:
        """This run's first, then those of earlier runs that still stand."""
        failing = [(key, progress) for key, progress in self.checkpoint.series.items() if progress.retry_at]
        return [progress.failure for _, progress in sorted(failing, key=lambda f: f[0] not in self.failed)]

    def _spend_quota(self, patience: timedelta) -> None:
        """Work until the quota is spent, or for up to `patience` if a forecast needs more days."""
        # An hourly run starts just before the last one's charges expire.
        deadline = self.now + timedelta(minutes=self.client.settings.quota_wait_minutes)
        if any(self.queue.values()):
            self._wait_for_quota(deadline)
        while True:
            try:
                return self._work_through_queue()
            except Paused:
                if self.client.quota_spent:
                    self.checkpoint.quota_back_at = self.clock.now() + QUOTA_PERIOD
                if not (self._lacks_forecast() and self._wait_for_quota(self.now + patience)):
                    raise

    def _wait_for_quota(self, deadline: datetime) -> bool:
        back_at = self.checkpoint.quota_back_at
        if back_at is None or not self.clock.now() < back_at <= deadline:
            return False
        self._log(f"waiting for the quota until {back_at:%H:%M} UTC")
        self.clock.sleep_until(back_at)
        self.client.quota_spent = False
        return True

    def _lacks_forecast(self) -> bool:
        have = {series.key: len(self.checkpoint.of(series).fetched_on) for series in self.series}
        return any(have[s.key] < s.needed_days <= have[s.key] + len(self.queue[s.key]) for s in self.series)

    def _work_through_queue(self) -> None:
        failed_in_a_row, most = 0, self.client.settings.max_failures
        while failed_in_a_row < most and (waiting := [s for s in self.series if self.queue[s.key]]):
            series = max(waiting, key=self._urgency)
            window = self._next_window(series)
            try:
                self._fetch(series, window)
                failed_in_a_row = 0
            except FetchError as error:
                if isinstance(error, Refused) and len(window.days) > 1:
                    self._shrink(series, window)
                    # One slow country must not take up the run.
                    if not series.country or self.shrunk[series.key] < most:
                        continue
                self._fail(series, window, error)
                failed_in_a_row += 1

    def _urgency(self, series: Series) -> tuple[int, int, date]:
        return -series.priority, -self.checkpoint.of(series).failed_runs, self.queue[series.key][-1]

    def _next_window(self, series: Series) -> Window:
        """The newest run of consecutive days."""
        days = self.queue[series.key][-self.checkpoint.of(series).window_days :]
        first = next(day for at, day in enumerate(days) if (days[-1] - day).days == len(days) - 1 - at)
        return Window(first, days[-1])

    def _fail(self, series: Series, window: Window, error: FetchError) -> None:
        """Move on, so that one bad window holds up nothing else, and ask for it ever less often."""
        progress = self.checkpoint.of(series)
        retry_at = self.now
        if not isinstance(error, Unreachable):
            progress.failed_runs += series.key not in self.failed
            retry_at += progress.rest
        if series.key not in self.failed:
            progress.failure = f"{series.key}, {window.first} to {window.last}: {error}"
        self.failed.add(series.key)
        days = self.queue[series.key] if series.country else window.days
        progress.retry_at |= dict.fromkeys(days, retry_at)
        self._put_off(series, set(days))
        self.checkpoint.save(self.checkpoint_path)

    def _put_off(self, series: Series, days: set[date]) -> None:
        """Without a day's totals its categories would stand in for them, so they wait too."""
        details = [other for other in self.series if other.priority > 0 == series.priority]
        for key in (waiting.key for waiting in (series, *details)):
            self.queue[key] = [day for day in self.queue[key] if day not in days]

    def _fetch(self, series: Series, window: Window) -> None:
        seconds = self._save(series, window)
        del self.queue[series.key][-len(window.days) :]
        progress = self.checkpoint.of(series)
        progress.fetched_on |= dict.fromkeys(window.days, self.now.date())
        for day in window.days:
            progress.retry_at.pop(day, None)
        if not progress.retry_at:
            progress.failed_runs = 0
        slow = self.client.settings.slow_query_seconds
        if seconds >= slow:
            self._shrink(series, window)
        elif seconds < slow / 2 and not self.shrunk[series.key] and len(window.days) == progress.window_days:
            progress.window_days = min(2 * progress.window_days, series.longest)
        self.checkpoint.remaining[series.name] -= len(window.days)
        self.checkpoint.save(self.checkpoint_path)
        if self.logged_at is None or self.clock.now() - self.logged_at >= LOG_EVERY:
            self._log(f"fetched {series.key} back to {window.first}")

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
        self.shrunk[series.key] += 1

    def _log(self, message: str) -> None:
        self.logged_at = self.clock.now()
        remaining = ", ".join(f"{name} {days:,}" for name, days in self.checkpoint.remaining.items() if days)
        log.info("%s: %s; days to fetch: %s", self.checkpoint_path.stem, message, remaining or "none")
