"""One platform, domain or blocking method: whether it is blocked, and its features."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import Grid, History, cached_per_history, to_grid
from voidly_assets.features.windows import run_length, same_everywhere, steps_since, trailing

METHODS = ("dns", "tcp_ip", "http-failure", "http-diff")
SERIES_INPUTS = ("watched_countries", "series_day")


@dataclass(frozen=True)
class Series:
    kind: str
    """`platform`, `domain` or `method`."""
    name: str

    @property
    def id(self) -> str:
        return f"{self.kind}_{re.sub('[^a-z0-9]+', '_', self.name.lower())}"

    @cached_per_history
    def daily(self, history: History) -> tuple[Grid, Grid, Grid]:
        """Measurements, blocked share and the verdict, for every country with evidence, watched or not."""
        rule = history.settings.targets
        rows = history.series_rows.get(("test" if self.kind == "platform" else self.kind, self.name))
        if rows is None:
            raise Skipped(f"no daily evidence for the {self.kind} {self.name}")
        days, countries = (
            pd.date_range(rows["day"].min(), history.as_of, unit="us"),
            sorted(rows["country"].unique()),
        )
        measured, blocked = (to_grid(rows, count, days, countries) for count in ("measured", "blocked"))
        least, cut = (
            (history.settings.evidence.min_measurements, rule.method_share)
            if self.kind == "method"
            else (rule.series_min_measurements, rule.series_blocked_share)
        )
        share = (blocked / measured).where(measured >= least)
        return measured, share, (share >= cut).astype(float).where(share.notna())

    def _features(self, history: History) -> dict[str, Grid]:
        measured, share, blocked = self.daily(history)
        volume = np.log1p(measured.fillna(0.0))
        return {
            "share": share.ffill(limit=7),
            **{f"share_mean{n}": trailing(share, n).mean() for n in (3, 7, 28)},
            "share_max7": trailing(share, 7).max(),
            "share_std14": trailing(share, 14).std(),
            **{f"blocked_days{n}": trailing(blocked, n).mean() for n in (7, 28, 180)},
            "blocked_run": run_length(blocked.ffill(limit=7) == 1),
            "days_since_blocked": steps_since(blocked),
            "log_volume7": trailing(volume, 7).mean(),
            "volume_change": volume - trailing(volume, 28).mean(),
            "world_blocked": same_everywhere(blocked.mean(axis=1), share),
        }

    @property
    def features(self) -> FeatureSet:
        doc = "The recent record of each platform, domain and blocking method."
        return FeatureSet(self.id, self._features, doc, SERIES_INPUTS, asset="series")
