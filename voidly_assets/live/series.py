"""What a source offers: series that are fetched a window of days at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from voidly_assets.countries import country_codes
from voidly_assets.live.client import Client
from voidly_assets.settings import Settings


@dataclass(frozen=True)
class Window:
    first: date
    last: date
    """Inclusive."""

    @property
    def stop(self) -> date:
        return self.last + timedelta(1)

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(day) for day in range((self.stop - self.first).days)]

    def __str__(self) -> str:
        return f"{self.first}_{self.last}"


@dataclass(frozen=True)
class Page:
    path: str
    """Where it goes, as in an inbox."""
    body: bytes
    server_seconds: float = 0.0


@dataclass(frozen=True)
class Series:
    name: str
    download: Callable[[Client, Window], Iterator[Page]]
    """A window's replies, less the empty ones. They are saved together or not at all."""
    history_days: int = 0
    """0 for a snapshot, which has no history to fetch."""
    longest: int = 1
    """Days that one window may span."""
    every_days: int = 1
    """How long a recent day, or a snapshot, stays fresh."""
    priority: int = 0
    """Lower goes first. Series that share one advance together, newest day first."""
    scope: Sequence[str] = ()
    """Settings that shape its requests. When they change, the history is fetched anew."""
    country: str = ""
    """Where a source is asked country by country, each has its own series, and fails alone."""
    needed_days: int = 0
    """Days without which there is no forecast."""

    @property
    def key(self) -> str:
        return f"{self.name} {self.country}".strip()


def countries(settings: Settings) -> list[str]:
    """The watched countries, or all of them while the evidence is left to choose."""
    return sorted(set(settings.watch.countries or country_codes()))


def batches(names: Sequence[str], size: int = 10) -> list[Sequence[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
