"""What has been fetched from a source and when, and from that, what is due."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from voidly_assets.errors import InputError
from voidly_assets.files import write_text
from voidly_assets.live.series import Series, Window
from voidly_assets.settings.live import LiveSettings

MONTH = 30
LONGEST_REST_HOURS = 12


class SeriesProgress(BaseModel):
    scope: list[str]
    window_days: int
    """Kept between runs: finding it again could cost more than a run's quota."""
    fetched_on: dict[date, date] = {}
    failed_runs: int = 0
    """Runs in a row in which a window failed."""
    failure: str = ""
    retry_at: dict[date, datetime] = {}
    """When each day that failed may be asked for again."""

    @property
    def rest(self) -> timedelta:
        """None after one failed run, which may be chance; then about twice as long each time."""
        return timedelta(hours=min(2**self.failed_runs - 2, LONGEST_REST_HOURS))

    def resting(self, now: datetime) -> set[date]:
        return {day for day, moment in self.retry_at.items() if moment > now}


class Checkpoint(BaseModel):
    state: Literal["complete", "paused", "failed", "interrupted"] = "interrupted"
    detail: str = ""
    last_attempt: datetime | None = None
    not_before: datetime | None = None
    """When the source said to come back."""
    quota_back_at: datetime | None = None
    """When the quota that the last run spent will be whole again."""
    remaining: dict[str, int] = {}
    """Days still due, by series, the source's main series first."""
    series: dict[str, SeriesProgress] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise InputError(f"{path} is damaged: delete it to fetch that source anew") from None

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json())

    @property
    def newest_day(self) -> date | None:
        """How far the main series reaches; for a snapshot, when it was taken."""
        main = next(iter(self.remaining), None)
        parts = (progress for key, progress in self.series.items() if key.split()[0] == main)
        return max((day for progress in parts for day in progress.fetched_on), default=None)

    def of(self, series: Series) -> SeriesProgress:
        scope = sorted(series.scope)
        if series.key not in self.series or self.series[series.key].scope != scope:
            self.series[series.key] = SeriesProgress(scope=scope, window_days=series.longest)
        return self.series[series.key]

    def due(self, series: Series, settings: LiveSettings, today: date) -> list[date]:
        """The days to fetch, oldest first. A snapshot is fetched as today."""
        fetched_on = self.of(series).fetched_on
        if not series.history_days:
            return [today] if (today - max(fetched_on, default=date.min)).days >= series.every_days else []

        # New days and revisions wait for the series' turn, so that a weekly source is asked once a week.
        last_turn = fetched_on[max(fetched_on)] if fetched_on else date.min
        has_turn = (today - last_turn).days >= series.every_days
        month = MONTH - MONTH % series.every_days

        def is_due(day: date) -> bool:
            if day not in fetched_on:
                return has_turn or day < last_turn
            age_when_fetched, waited = (fetched_on[day] - day).days, (today - fetched_on[day]).days
            if age_when_fetched < settings.refetch_days:
                return waited >= series.every_days
            return age_when_fetched < settings.settle_days and waited >= month

        # Today is still being measured, and would look like a collapse in volume.
        last = min(settings.until or today, today - timedelta(1))
        first = settings.since or last - timedelta(series.history_days - 1)
        return [day for day in Window(first, last).days if is_due(day)]


def checkpoint_file(fetched: Path, source: str) -> Path:
    """Inside `fetched`, so that deleting the files also forgets that they were fetched."""
    return fetched / ".checkpoints" / f"{source}.json"
