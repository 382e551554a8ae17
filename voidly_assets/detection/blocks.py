"""Blocking episodes: which signs make them, and what they say."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voidly_assets.detection.alarms import Alarms
from voidly_assets.detection.counts import Counts, or_lately
from voidly_assets.detection.episodes import ANOMALY, CONFIRMED, LIKELY, Episode, Sign
from voidly_assets.detection.topics import capitalized, in_words, source_name, topic
from voidly_assets.detection.weighing import Weighing
from voidly_assets.detection.witnesses import Witnesses
from voidly_assets.settings.detector import DetectorSettings

NAMED_SERIES = 3


@dataclass(frozen=True)
class Blocks:
    counts: Counts
    alarms: Alarms
    weighing: Weighing
    witnesses: Witnesses
    settings: DetectorSettings
    kind = "blocking"

    def signs(self) -> dict[int, dict[int, list[Sign]]]:
        """By country and day."""
        alarms, weighing, witnesses, back = (
            self.alarms,
            self.weighing,
            self.witnesses,
            self.settings.settle_days - 1,
        )
        # Another source may scan a day or two apart from ours.
        others = sum((or_lately(rose, back) for rose in witnesses.sources.values()), 0 * witnesses.networks)
        # A surge in Tor's users names no site, so it seconds only what already looks like a block.
        like_a_block = weighing.notable | (weighing.selective & alarms.unusual)
        by_tor = or_lately(witnesses.tor_surged, back)[:, None] & like_a_block
        seconded = (others + (witnesses.networks > 0))[:, None] + by_tor
        strong = weighing.strong & ~witnesses.one_network[:, None]
        own = np.where(strong, LIKELY, weighing.suspect & (seconded > 0))
        weight = np.where(own > 0, np.minimum(own + seconded, CONFIRMED), ANOMALY * alarms.unusual)
        # One sharp day in what censors go for is worth showing, even where it is not enough.
        weight = np.maximum(weight, ANOMALY * weighing.notable)
        # What rises while the rest stays still belongs to an incident that something else has opened.
        opened = (weight >= LIKELY).any(axis=1, keepdims=True)
        weight = np.where(opened & weighing.selective, weight.max(axis=1, keepdims=True), weight)

        signs: dict[int, dict[int, list[Sign]]] = defaultdict(lambda: defaultdict(list))
        for day, series, country in np.argwhere(weight).tolist():
            earliest = max(day - back, 0)
            first = earliest + int(np.append(alarms.raised[earliest:day, series, country], True).argmax())
            signs[country][day].append(Sign(series, int(weight[day, series, country]), first))
        return signs

    def lingers(self, country: int, series: int, joined: int, day: int) -> bool:
        """The baseline goes on learning, so a block is held against the level from before it."""
        rate, usual = self.alarms.rate[:, series, country], self.alarms.usual[joined, series, country]
        return bool(self.alarms.judged[day, series, country] and rate[day] >= (rate[joined] + usual) / 2)

    def what(self, series: Sequence[int], weight: int) -> str:
        named = [self.counts.series[index] for index in series]
        named = [one for one in named if one[0] != "total"] or named
        topics = in_words([topic(one) for one in named])
        return f"Blocking of {topics}" if weight >= LIKELY else f"Unusual failures of {topics}"

    def evidence(self, country: int, episode: Episode, days: Sequence[int]) -> str:
        """Each series on the worst of `days`, against its level before the episode."""
        rate, findings = self.alarms.rate[:, :, country], {}
        for series, joined in episode.opened_by.items():
            if shown := [day for day in days if series in episode.shown[day]]:
                usual, measured = (
                    self.alarms.usual[joined, series, country],
                    self.counts.measured[:, series, country],
                )
                day = max(shown, key=lambda day: (rate[day, series] - usual) * measured[day])
                findings[topic(self.counts.series[series])] = (
                    f"{rate[day, series]:.0%} of {measured[day]:,.0f} tests blocked on "
                    f"{self.counts.days[day]:%Y-%m-%d}, usually {usual:.0%}"
                )
        parts = [f"{name}: {finding}" for name, finding in findings.items()]
        if len(parts) > NAMED_SERIES:
            parts[NAMED_SERIES:] = [f"and {len(parts) - NAMED_SERIES} more"]
        return " ".join([capitalized("; ".join(parts)) + ".", *self._witnessed(country, episode)])

    def _witnessed(self, country: int, episode: Episode) -> list[str]:
        span, witnesses = slice(episode.start, episode.end + 1), self.witnesses
        earlier = slice(max(episode.start - self.settings.settle_days + 1, 0), episode.end + 1)
        said = [
            f"{source_name(name)} saw a rise too."
            for name, rose in witnesses.sources.items()
            if rose[earlier, country].any()
        ]
        if witnesses.tor_surged[earlier, country].any():
            said.append("Tor's users doubled or more.")
        if networks := witnesses.networks[span, country].max():
            said.append(f"It shows on {networks} networks.")
        elif witnesses.one_network[span, country].any():
            said.append("It shows on one network only.")
        if self.weighing.selective[span, :, country].any():
            said.append("Other sites did not rise with it.")
        return said
