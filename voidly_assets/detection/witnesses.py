"""What other networks and other sources say of the same days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.detection.baseline import to_angle, to_rate, usual_and_noise
from voidly_assets.detection.counts import COUNTED, Counts, dense
from voidly_assets.detection.tor import tor_alarms
from voidly_assets.settings.detector import DetectorSettings

SCAN_BASELINE_DAYS = 90
"""Other sources may scan only once a week."""
DILUTED_SHARE = 1 / 3
"""Of `min_rise`. A witness sees all sites together, among which a block of a few shows less."""
MIN_AGREEING, MIN_DISSENTING = 2, 2
MIN_OUTAGE_HOURS = 2
WEEK_HOURS = 7 * 24
LOST_SIGNAL = 0.5
"""Share of its weekly median at or below which one of IODA's signals shows an outage."""


@dataclass(frozen=True)
class Witnesses:
    """Arrays by day and country."""

    networks: np.ndarray
    """How many networks rose, if they are enough to rule out one volunteer; else 0."""
    one_network: np.ndarray
    """One network rose, and others that were measured did not."""
    sources: dict[str, np.ndarray]
    """For each other source of counts, whether it rose."""
    outage_signals: np.ndarray
    """How many of IODA's signals show an outage."""
    tor_fell: np.ndarray
    tor_surged: np.ndarray
    """By the day on which Tor Metrics published it."""


def find_witnesses(
    counts: Counts,
    networks: pd.DataFrame,
    other_sources: pd.DataFrame,
    signals: pd.DataFrame,
    events: pd.DataFrame,
    tor_users: pd.DataFrame,
    record: np.ndarray,
    settings: DetectorSettings,
) -> Witnesses:
    """`networks` holds the watched source's rows of `asn_day`, and `other_sources` rows of `country_day`."""
    rose, judged = _networks_that_rose(counts, networks, settings)
    sparse = settings.model_copy(update={"baseline_days": max(SCAN_BASELINE_DAYS, settings.baseline_days)})
    sources = {
        str(source): _rises(rows, sparse, day=counts.days, country=counts.countries)[0]
        for source, rows in other_sources.groupby("source")
    }
    fell, surged = tor_alarms(tor_users, counts.days, counts.countries, settings)
    return Witnesses(
        networks=np.where((rose >= MIN_AGREEING) & (3 * rose >= judged), rose, 0),
        one_network=(rose == 1) & (judged - rose >= MIN_DISSENTING),
        sources=sources,
        outage_signals=_outage_signals(counts, signals, events),
        # Botnets and geolocation move Tor's counts in open countries too.
        tor_fell=fell & record,
        tor_surged=surged & record,
    )


def _rises(rows: pd.DataFrame, settings: DetectorSettings, **axes: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Whether each series is clearly above its own past, and whether it could be judged."""
    measured, blocked = dense(rows, *COUNTED, **axes)
    rate = blocked / np.maximum(measured, 1)
    usual, noise = usual_and_noise(to_angle(rate), measured, settings)
    judged = np.isfinite(noise) & (measured >= settings.min_measurements)
    clear = (to_angle(rate) - usual) / noise >= settings.deviations
    return judged & clear & (rate - to_rate(usual) >= DILUTED_SHARE * settings.min_rise), judged


def _networks_that_rose(counts: Counts, rows: pd.DataFrame, settings: DetectorSettings) -> np.ndarray:
    """How many rose, and how many could be judged."""
    found = np.zeros((2, *counts.volume.shape), int)
    rows = rows[rows["day"].isin(counts.days) & rows["country"].isin(counts.countries)]
    if len(rows):
        grouped = rows.groupby(["country", "asn"])
        home = counts.countries.get_indexer(grouped.size().index.get_level_values("country"))
        days = counts.days[counts.days >= rows["day"].min()]
        rows = rows.assign(network=grouped.ngroup())
        flags = _rises(rows, settings, day=days, network=pd.RangeIndex(len(home)))
        found[:, -len(days) :] = np.array(flags, np.float32) @ np.eye(len(counts.countries))[home]
    return found


def _outage_signals(counts: Counts, signals: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    hours = pd.concat([_hours_of(events, counts.days[-1]), _hours_lost(signals)]).drop_duplicates()
    hours = hours.assign(day=hours["hour"].dt.normalize(), hours=1)
    kinds = pd.Index(hours["signal"].unique())
    (lost,) = dense(hours, "hours", day=counts.days, country=counts.countries, signal=kinds)
    return np.asarray((lost >= MIN_OUTAGE_HOURS).sum(axis=2))


def _hours_of(events: pd.DataFrame, last_day: pd.Timestamp) -> pd.DataFrame:
    """The whole hours that lie inside an outage."""
    first, hour = events["start_time"].dt.ceil("h"), pd.Timedelta(hours=1)
    length = ((events["end_time"].fillna(last_day + 24 * hour) - first) // hour).clip(lower=0).to_numpy(int)
    rows = events[["country", "signal"]].assign(hour=first).iloc[np.arange(len(events)).repeat(length)]
    return rows.assign(
        hour=rows["hour"] + rows.groupby(level=0).cumcount().to_numpy() * hour.to_timedelta64()
    )


def _hours_lost(signals: pd.DataFrame) -> pd.DataFrame:
    if signals.empty:
        return signals[["country", "signal", "hour"]]
    level = signals.pivot(index="hour", columns=["country", "signal"], values="value").asfreq("h")
    usual = level.rolling(WEEK_HOURS, min_periods=24).median().shift()
    hour, series = np.nonzero(((level <= LOST_SIGNAL * usual) & (usual > 0)).to_numpy())
    return level.columns[series].to_frame(index=False).assign(hour=level.index[hour])
