"""Blackout episodes. Silence alone is a volunteer who stopped, and an outage alone may be a cut cable."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voidly_assets.detection.counts import Counts
from voidly_assets.detection.episodes import ANOMALY, LIKELY, Episode, Sign
from voidly_assets.detection.silence import Silence
from voidly_assets.detection.witnesses import Witnesses

SILENCE, OUTAGE = 0, 1
"""Stand for a series."""
AGREEING_SIGNALS = 2


@dataclass(frozen=True)
class Blackouts:
    counts: Counts
    silence: Silence
    witnesses: Witnesses
    kind = "blackout"

    def signs(self) -> dict[int, dict[int, list[Sign]]]:
        """By country and day."""
        # Tor's count is days old, so it only seconds a quiet that has lasted until it came.
        seen = self.witnesses.outage_signals + (self.witnesses.tor_fell & self.silence.quiet)
        silent, signals = self.silence.silent, np.minimum(seen, AGREEING_SIGNALS)
        agreed = signals == AGREEING_SIGNALS
        both = np.where(silent, ANOMALY + signals, LIKELY * (self.silence.quiet & agreed))
        weights = np.stack([both, np.maximum(both * (signals > 0), ANOMALY * agreed)], axis=1)
        signs: dict[int, dict[int, list[Sign]]] = defaultdict(lambda: defaultdict(list))
        for day, series, country in np.argwhere(weights).tolist():
            signs[country][day].append(Sign(series, int(weights[day, series, country]), day))
        return signs

    def lingers(self, country: int, series: int, joined: int, day: int) -> bool:
        return False

    def what(self, series: Sequence[int], weight: int) -> str:
        if weight >= LIKELY:
            return "Internet blackout"
        return "Measurements stopped" if SILENCE in series else "Outage of unknown cause"

    def evidence(self, country: int, episode: Episode, days: Sequence[int]) -> str:
        said = []
        if quiet := [day for day in episode.shown if SILENCE in episode.shown[day]]:
            day = min(quiet, key=lambda day: self.counts.volume[day, country])
            said.append(
                f"{self.counts.volume[day, country]:,.0f} measurements on {self.counts.days[day]:%Y-%m-%d}, "
                f"usually {self.silence.usual[quiet[0], country]:,.0f} a day."
            )
        shown = list(episode.shown)
        seconds = []
        if signals := self.witnesses.outage_signals[shown, country].max():
            seconds.append(f"IODA saw an outage in {signals} of its signals.")
        if self.witnesses.tor_fell[shown, country].any():
            seconds.append("Tor's users fell by half or more.")
        return " ".join([*said, *(seconds or ["No second witness."])])
