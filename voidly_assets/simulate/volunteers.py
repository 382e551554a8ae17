"""What befalls volunteers, and looks like censorship without being any."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.episodes import CATEGORIES, YEAR
from voidly_assets.simulate.places import Places

FILTERED, BROKEN, STOPPED = "filtered_network", "broken_network", "volunteer_stopped"
MISHAPS_PER_YEAR = 3
VOLUNTEER_VOLUME = 1_500
"""Measurements a day of a keen volunteer, who is most of a small country's evidence."""
FILTER_BLOCKS = {"PORN": 0.9, "GMB": 0.8, "ANON": 0.7, "GRP": 0.5, "MMED": 0.3}
"""The chance that a school's or an office's filter covers each category."""


@dataclass(frozen=True)
class Mishap:
    place: int
    start: int
    days: int
    kind: str
    share: float
    """Of the country's measurements of these categories, how many fail."""
    categories: tuple[str, ...]

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.days)


def draw_mishaps(settings: DemoSettings, places: Places, rng: np.random.Generator) -> list[Mishap]:
    """They strike censors and open countries alike."""
    count = round(MISHAPS_PER_YEAR * settings.countries * settings.days / YEAR) if settings.predictable else 0
    mishaps = []
    for place, start in rng.integers([settings.countries, settings.days], size=(count, 2)).tolist():
        kind, days = str(rng.choice([FILTERED, BROKEN, STOPPED])), int(rng.geometric(0.25))
        own_volume = VOLUNTEER_VOLUME * rng.lognormal(0, 0.7)
        share = rng.uniform(0.4, 0.95) * own_volume / (own_volume + places.volume[place])
        filtered = tuple(name for name, chance in FILTER_BLOCKS.items() if rng.random() < chance)
        categories = {FILTERED: filtered, BROKEN: CATEGORIES, STOPPED: ()}[kind]
        # Only a country that rests on a few volunteers goes quiet with them.
        if kind != STOPPED or places.volume[place] < 3 * own_volume:
            mishaps.append(Mishap(place, start, days, kind, share, categories))
    return mishaps
