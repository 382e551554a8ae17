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


class SeriesProgress(BaseModel):
    scope: list[str]
    window_days: int
    """Kept between runs: finding it again could cost more than a run's quota."""
    fetched_on: dict[date, date] = {}


class Checkpoint(BaseModel):
    state: Literal["complete", "paused", "failed", "interrupted"] = "interrupted"
    detail: str = ""
    last_attempt: datetime | None = None
    not_before: datetime | None = None
    """When the source said to come back."""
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
        return max(
            (day for main in list(self.remaining)[:1] for day in self.series[main].fetched_on), default=None
        )

    def of(self, series: Series) -> SeriesProgress:
        scope = sorted(series.scope)
        if series.name not in self.series or self.series[series.name].scope != scope:
            self.series[series.name] = SeriesProgress(scope=scope, window_days=series.longest)
        return self.series[series.name]

    def due(self, series: Series, settings: LiveSettings, today: date) -> list[date]:
        """The days to fetch, oldest first. A snapshot is fetched as today."""
        fetched_on = self.of(series).fetched_on
        if not series.history_days:
            return [today] if (today - max(fetched_on, default=date.min)).days >= series.every_days else []

        def is_due(day: date) -> bool:
            if day not in fetched_on:
                return True
            age_when_fetched, waited = (fetched_on[day] - day).days, (today - fetched_on[day]).days
            if age_when_fetched < settings.refetch_days:
                return waited >= series.every_days
            return age_when_fetched < settings.settle_days and waited >= MONTH

        # Today is still being measured, and would look like a collapse in volume.
        last = min(settings.until or today, today - timedelta(1))
        first = settings.since or last - timedelta(series.history_days - 1)
        return [day for day in Window(first, last).days if is_due(day)]


def checkpoint_file(fetched: Path, source: str) -> Path:
    """Inside `fetched`, so that deleting the files also forgets that they were fetched."""
    return fetched / ".checkpoints" / f"{source}.json"
