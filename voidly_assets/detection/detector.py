"""From the evidence to levels, incidents and anomalies, each as it could be known on its day."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import pandas as pd

from voidly_assets.detection import episodes, standing
from voidly_assets.detection.alarms import find_alarms
from voidly_assets.detection.blackouts import Blackouts
from voidly_assets.detection.blocks import Blocks
from voidly_assets.detection.counts import Counts, dense_counts
from voidly_assets.detection.episodes import Episode
from voidly_assets.detection.levels import Levels, find_levels
from voidly_assets.detection.listed import listed_incidents
from voidly_assets.detection.reviews import Detected, apply_reviews
from voidly_assets.detection.silence import find_silence
from voidly_assets.detection.weighing import has_record, weigh
from voidly_assets.detection.witnesses import find_witnesses
from voidly_assets.settings import Settings
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import (
    ASN_DAY,
    COUNTRY_DAY,
    CURATED_INCIDENTS,
    IODA_EVENTS,
    IODA_SIGNALS,
    SERIES_DAY,
    SIGNALS,
)
from voidly_assets.tables.incidents import (
    ANOMALIES,
    BLOCKING_LEVELS,
    CONFIRMED,
    INCIDENT_DAYS,
    INCIDENTS,
    LIKELY,
    RETRACTIONS,
    REVIEWS,
    STANDING_BLOCKS,
    UNCONFIRMED,
)

GRADES = {episodes.ANOMALY: UNCONFIRMED, episodes.LIKELY: LIKELY, episodes.CONFIRMED: CONFIRMED}
LEVEL_TABLES = (BLOCKING_LEVELS, STANDING_BLOCKS)
INCIDENT_TABLES = (INCIDENTS, ANOMALIES, RETRACTIONS, INCIDENT_DAYS)


@dataclass(frozen=True)
class Detector:
    """It reads and works out only what the tables that are asked for need."""

    read: Callable[[Table], pd.DataFrame]
    as_of: date
    settings: Settings

    def table(self, table: Table) -> pd.DataFrame:
        if table is BLOCKING_LEVELS:
            return table.conform(standing.blocking_levels(self._counts, self._levels))
        if table is STANDING_BLOCKS:
            return table.conform(standing.standing_blocks(self._counts, self._levels))
        return table.conform(self._incident_tables[table])

    def _watched(self, table: Table) -> pd.Series:
        return self.read(table)["source"] == self.settings.watch.source

    @cached_property
    def _counts(self) -> Counts:
        days = self.read(COUNTRY_DAY)
        return dense_counts(days[self._watched(COUNTRY_DAY)], self.read(SERIES_DAY), self.as_of)

    @cached_property
    def _levels(self) -> Levels:
        return find_levels(self._counts, self.settings.detector)

    def _kinds(self) -> tuple[Blocks, Blackouts]:
        read, counts, settings = self.read, self._counts, self.settings.detector
        record = has_record(counts, self._levels.score, read(CURATED_INCIDENTS), settings.record_years)
        witnesses = find_witnesses(
            counts,
            read(ASN_DAY)[self._watched(ASN_DAY)],
            read(COUNTRY_DAY)[~self._watched(COUNTRY_DAY)],
            read(IODA_SIGNALS),
            read(IODA_EVENTS),
            read(SIGNALS),
            record,
            settings,
        )
        alarms, silence = find_alarms(counts, settings), find_silence(counts, settings)
        weighing = weigh(counts, alarms, record, silence.usual, settings)
        return Blocks(counts, alarms, weighing, witnesses, settings), Blackouts(counts, silence, witnesses)

    def _episodes(self) -> Iterator[tuple[Blocks | Blackouts, int, Episode]]:
        for kind in self._kinds() if len(self._counts.countries) else ():
            for country, signs in kind.signs().items():
                lingers = partial(kind.lingers, country)
                for episode in episodes.episodes(
                    signs, lingers, len(self._counts.days), self.settings.detector
                ):
                    yield kind, country, episode

    @cached_property
    def _incident_tables(self) -> dict[Table, pd.DataFrame]:
        found, days, settle_days = [], [], self.settings.detector.settle_days
        calendar = list(self._counts.days)
        for kind, country, episode in self._episodes():
            found.append(one := _describe(kind, country, episode, calendar, settle_days))
            days += [
                (
                    one.incident_id,
                    one.country,
                    calendar[day],
                    GRADES[weight],
                    kind.what(episode.shown[day], weight),
                )
                for day, weight in episode.weights.items()
            ]
        reviewed, retractions = apply_reviews(
            found, self.read(REVIEWS), pd.Timestamp(self.as_of), settle_days
        )
        renamed = {
            before.incident_id: after.incident_id for before, after in zip(found, reviewed, strict=False)
        }
        daily = pd.DataFrame([(renamed[row[0]], *row[1:]) for row in days], columns=INCIDENT_DAYS.names)
        listed = INCIDENTS.conform(listed_incidents(self.read(CURATED_INCIDENTS)))
        return {
            INCIDENTS: pd.concat([_frame(INCIDENTS, [one for one in reviewed if one.is_incident]), listed]),
            ANOMALIES: _frame(ANOMALIES, [one for one in reviewed if not one.is_incident]),
            RETRACTIONS: _frame(RETRACTIONS, retractions),
            INCIDENT_DAYS: daily.sort_values(["incident_id", "day"]),
        }


def _frame(table: Table, rows: Sequence[Detected]) -> pd.DataFrame:
    return table.conform(pd.DataFrame(map(vars, sorted(rows, key=lambda one: one.incident_id))))


def _describe(
    kind: Blocks | Blackouts, country: int, episode: Episode, calendar: list[pd.Timestamp], settle_days: int
) -> Detected:
    is_open, known = episode.closed >= len(calendar), episode.promoted or episode.noticed
    told_from = max(known, episode.end - settle_days + 1) if is_open else known
    days = [day for day in episode.shown if day >= told_from]
    series = [one for one in episode.opened_by if any(one in episode.shown[day] for day in days)]
    code, start = kind.counts.countries[country], calendar[episode.start]
    return Detected(
        incident_id=f"{code}-{start:%Y%m%d}-{kind.kind}",
        country=code,
        kind=kind.kind,
        start_day=start,
        end_day=calendar[episode.end],
        noticed_at=calendar[episode.noticed],
        known_at=calendar[known],
        closed_at=None if is_open else calendar[episode.closed],
        grade=GRADES[episode.weight],
        what=kind.what(series, episode.weight),
        evidence=kind.evidence(country, episode, days),
    )
