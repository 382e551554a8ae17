"""Joins a country's daily signs into episodes, one day after another. Days are indices."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from voidly_assets.settings.detector import DetectorSettings

ANOMALY, LIKELY, CONFIRMED = 1, 2, 3
"""Weights of evidence. A weak sign is worth 1, a strong one 2, and each further witness 1."""


@dataclass(frozen=True)
class Sign:
    """What one series, or a silence, shows on one day."""

    series: int
    weight: int
    first_day: int
    """Of the alarms that led up to it."""


@dataclass
class Episode:
    start: int
    noticed: int
    end: int
    closed: int
    """The day on which it is known to be over, unless it shows again by then."""
    promoted: int | None = None
    """The day on which it became an incident."""
    opened_by: dict[int, int] = field(default_factory=dict)
    """Each series that belongs to it, and the day on which it joined."""
    shown: dict[int, list[int]] = field(default_factory=dict)
    """By day, the series that showed."""
    weights: dict[int, int] = field(default_factory=dict)
    """By the same days, the most that it has weighed so far."""

    @property
    def weight(self) -> int:
        return max(self.weights.values(), default=0)


Lingers = Callable[[int, int, int], bool]
"""Whether a series that joined on one day is still raised on a later one."""


def episodes(
    signs: dict[int, list[Sign]], lingers: Lingers, days: int, settings: DetectorSettings
) -> Iterator[Episode]:
    """No later sign changes what an episode was on a day. They never overlap."""
    free_from = next_day = 0
    for first in sorted(signs):
        if first < next_day:
            continue
        start = max(min(sign.first_day for sign in _weightiest(signs[first])), free_from)
        episode = Episode(start, first, first, first + settings.settle_days)
        day = first
        while day < days and day <= episode.closed and day < start + settings.max_days:
            if _is_something_else(episode, signs.get(day, ())):
                episode.closed = day
                break
            _observe(episode, day, signs.get(day, []), lingers, settings)
            day += 1
        yield episode
        free_from, next_day = episode.end + 1, episode.closed


def _weightiest(signs: list[Sign]) -> list[Sign]:
    return [sign for sign in signs if sign.weight >= LIKELY] or signs


def _is_something_else(episode: Episode, signs: Iterable[Sign]) -> bool:
    """An incident does not inherit the start, or the review, of an unrelated anomaly."""
    strong = {sign.series for sign in signs if sign.weight >= LIKELY}
    return episode.weight == ANOMALY and bool(strong) and strong.isdisjoint(episode.opened_by)


def _observe(
    episode: Episode, day: int, signs: list[Sign], lingers: Lingers, settings: DetectorSettings
) -> None:
    weight = max([episode.weight, *(sign.weight for sign in signs)])
    if weight >= LIKELY:
        # Only strong signs belong to an incident, so that noise neither prolongs it nor is named in it.
        if episode.promoted is None:
            episode.promoted, episode.opened_by = day, {}
        signs = [sign for sign in signs if sign.weight >= LIKELY or sign.series in episode.opened_by]
    for sign in signs:
        episode.opened_by.setdefault(sign.series, day)
    today = {sign.series for sign in signs}
    shown = [s for s, joined in episode.opened_by.items() if s in today or lingers(s, joined, day)]
    if shown:
        episode.shown[day], episode.weights[day] = shown, weight
        episode.end, episode.closed = day, day + settings.settle_days
