"""A simulated world in memory, with the truth that was planted in it."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.episodes import Episode, Plot, draw_plot
from voidly_assets.simulate.hours import Hours, draw_hours
from voidly_assets.simulate.measurements import FAULTY_TEST, Measurements, measure
from voidly_assets.simulate.places import Places, draw_places
from voidly_assets.simulate.volunteers import Mishap, draw_mishaps

FAULT_DAYS = 6
TRUTH_COLUMNS = (
    *("country", "start_day", "end_day", "kind", "cause"),
    *("categories", "domains", "platforms", "methods"),
)


@dataclass(frozen=True)
class World:
    settings: DemoSettings
    places: Places
    plot: Plot
    fault: slice
    """Days on which one test is anomalous everywhere, through no act of any censor."""
    mishaps: list[Mishap]
    daily: Measurements
    hours: Hours

    @property
    def countries(self) -> tuple[str, ...]:
        return self.places.codes

    def day(self, index: int) -> date:
        return self.settings.last_day - timedelta(self.settings.days - 1 - index)

    @property
    def truth(self) -> pd.DataFrame:
        """A row per `block`, `blackout` and volunteer's mishap, and one of no country for the `test_fault`.

        `end_day` is inclusive, and lies after the last day for an episode that is still going on.
        """
        fault_days = self.day(self.fault.start), self.day(self.fault.stop - 1)
        fault = (None, *fault_days, "test_fault", "bug", "", "", FAULTY_TEST, "")
        mishaps = [
            (
                self.countries[m.place],
                self.day(m.start),
                self.day(m.span.stop - 1),
                m.kind,
                "volunteer",
                " ".join(m.categories),
                "",
                "",
                "",
            )
            for m in self.mishaps
        ]
        rows = pd.DataFrame(
            [*map(self._truth_row, self.plot.episodes), *mishaps, fault], columns=TRUTH_COLUMNS
        )
        return rows.astype({"start_day": "datetime64[us]", "end_day": "datetime64[us]"})

    def _truth_row(self, episode: Episode) -> tuple[object, ...]:
        return (
            self.countries[episode.place],
            self.day(episode.start),
            self.day(episode.span.stop - 1),
            "blackout" if episode.blackout else "block",
            episode.cause,
            *map(" ".join, (episode.categories, episode.domains, episode.platforms, episode.methods)),
        )


def simulate(settings: DemoSettings) -> World:
    rng = np.random.default_rng(settings.seed)
    places = draw_places(settings, rng)
    plot = draw_plot(settings, places, rng)
    fault_start = int(settings.days * rng.uniform(0.4, 0.7))
    fault = slice(fault_start, fault_start + FAULT_DAYS)
    mishaps = draw_mishaps(settings, places, rng)
    daily = measure(settings, places, plot, fault, mishaps, rng)
    hours = draw_hours(settings, places, plot, daily.by_category.sum(axis=2), rng)
    return World(settings, places, plot, fault, mishaps, daily, hours)
