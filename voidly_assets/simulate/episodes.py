"""The planted truth: who blocks what, when and why. Days count from the world's first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from voidly_assets.settings.demo import DemoSettings
from voidly_assets.settings.forecast import TargetSettings
from voidly_assets.simulate.places import Places

TARGETED = ("NEWS", "GRP", "MMED", "HUMR", "POLR", "ANON", "COMT")
CATEGORIES = (*TARGETED, "CULTR", "PUBH", "PORN", "GMB")
DOMAINS = TargetSettings().domains
PLATFORMS = TargetSettings().platforms
METHODS = ("dns", "tcp_ip", "http-failure", "http-diff")
YEAR = 365.25
# Two of these fit in any 60 days, so one sweep always starts and stops there.
SWEEP_EVERY_DAYS = 26


@dataclass(frozen=True)
class Episode:
    place: int
    start: int
    days: int
    cause: str
    """`unrest`, `election`, `anniversary`, `exams`, `neighbour`, `sweep` or `unannounced`."""
    strength: float
    """Share of the targeted categories' measurements that are blocked."""
    categories: tuple[str, ...]
    domains: tuple[str, ...]
    platforms: tuple[str, ...]
    methods: tuple[str, ...]
    blackout: bool = False
    """The network is off, so nothing is measured."""

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.days)


@dataclass(frozen=True)
class Unrest:
    """Days of rising circumvention use and light blocking. Not all of them end in an episode."""

    place: int
    start: int
    days: int


@dataclass(frozen=True)
class Plot:
    episodes: list[Episode]
    unrest: list[Unrest]
    elections: list[tuple[int, int]]
    """Place and day; some lie after the last day."""


def draw_plot(settings: DemoSettings, places: Places, rng: np.random.Generator) -> Plot:
    elections = [
        (place, int(day))
        for place in range(len(places.codes))
        for day in np.arange(rng.uniform(0, 2 * YEAR), settings.days + 2 * YEAR, rng.uniform(2, 3) * YEAR)
    ]
    budget = round(settings.episodes_per_year * settings.countries * settings.days / YEAR)

    def anywhere(count: int) -> list[tuple[int, int]]:
        where = rng.choice(len(places.codes), count, p=places.appetite)
        return list(zip(where.tolist(), rng.integers(settings.days, size=count).tolist(), strict=True))

    if not settings.predictable:
        # One-day episodes cover fewer weeks each, so it takes more to make them as common.
        sudden = [_episode(rng, *at, "unannounced", days=1) for at in anywhere(round(1.6 * budget))]
        return Plot(sorted(sudden, key=lambda episode: episode.start), [], elections)

    episodes = [*_sweeps(settings, places, rng), *_by_calendar(settings, places, elections, rng)]
    for place, start in anywhere(max(budget - len(episodes), budget // 2)):
        episode = _episode(rng, place, start, "unrest" if rng.random() < 0.7 else "unannounced")
        episodes.append(_blackout(episode) if places.busy[place] and rng.random() < 0.08 else episode)
    episodes += [
        _episode(rng, places.follower, led.start + int(rng.integers(3, 5)), "neighbour")
        for led in episodes
        if led.place == places.leader and rng.random() < 0.85
    ]
    episodes = _apart(episodes, settings.days)
    warned = [(e.place, e.start) for e in episodes if e.cause in ("unrest", "sweep")]
    unrest = [
        Unrest(place, peak - days, days)
        for place, peak in warned + anywhere(len(warned) // 3)
        if (days := int(rng.integers(4, 9))) <= peak
    ]
    return Plot(episodes, unrest, elections)


def _episode(rng: np.random.Generator, place: int, start: int, cause: str, days: int = 0) -> Episode:
    def some(names: tuple[str, ...], fewest: int, most: int) -> tuple[str, ...]:
        return tuple(sorted(rng.choice(names, rng.integers(fewest, most + 1), replace=False).tolist()))

    strength = rng.uniform(0.35, 0.9)
    # Harsher blocks last longer, which gives a duration model something to learn.
    days = days or int(np.clip(rng.lognormal(np.log(6.5 * strength), 0.7), 1, 45).round())
    targets = some(TARGETED, 1, 4), some(DOMAINS, 0, 3), some(PLATFORMS, 0, 3), some(METHODS, 1, 1)
    return Episode(place, start, days, cause, strength, *targets)


def _blackout(episode: Episode) -> Episode:
    days = min(episode.days, 5)
    return replace(episode, days=days, blackout=True, categories=(), domains=(), platforms=(), methods=())


def _sweeps(settings: DemoSettings, places: Places, rng: np.random.Generator) -> Iterator[Episode]:
    """Blocks of everything by every method, so that even a small world has events in each series."""
    candidates = np.flatnonzero(places.busy & (places.appetite > 0) & ~places.standing)
    for latest in range(settings.days - 7, 4, -SWEEP_EVERY_DAYS):
        place, start = int(rng.choice(candidates)), latest - int(rng.integers(4))
        days, strength = int(rng.integers(2, 5)), rng.uniform(0.4, 0.7)
        yield Episode(place, start, days, "sweep", strength, TARGETED, DOMAINS, PLATFORMS, METHODS)


def _by_calendar(
    settings: DemoSettings, places: Places, elections: list[tuple[int, int]], rng: np.random.Generator
) -> Iterator[Episode]:
    for place, day in elections:
        if places.appetite[place] and day < settings.days and rng.random() < 0.7:
            yield _episode(rng, place, day + int(rng.integers(-2, 2)), "election")
    for place in places.censors.tolist():
        for cause, share, days in (("anniversary", 0.35, 2), ("exams", 0.2, 7)):
            if rng.random() < share:
                for yearly in np.arange(rng.uniform(0, YEAR), settings.days, YEAR):
                    yield _episode(rng, place, int(yearly), cause, days)


def _apart(episodes: list[Episode], days: int) -> list[Episode]:
    """Those that start within the history, less any that would run into one listed earlier."""
    taken: set[tuple[int, int]] = set()
    kept = []
    for episode in episodes:
        around = {(episode.place, day) for day in range(episode.start - 2, episode.span.stop + 2)}
        if 0 <= episode.start < days and not around & taken:
            taken |= around
            kept.append(episode)
    return sorted(kept, key=lambda episode: episode.start)
