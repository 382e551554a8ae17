"""How far each source is fetched, and which are in trouble."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

import pandas as pd

from voidly_assets.live.checkpoint import Checkpoint, checkpoint_file
from voidly_assets.settings.live import LiveSettings
from voidly_assets.tables.live import SOURCE_STATUS


def status(fetched: Path, sources: Iterable[str], today: date) -> pd.DataFrame:
    rows = []
    for source in sorted(sources):
        checkpoint = Checkpoint.load(checkpoint_file(fetched, source))
        if checkpoint.last_attempt:
            attempt, newest = checkpoint.last_attempt.replace(tzinfo=None), checkpoint.newest_day
            age = max((today - newest).days, 0) if newest else None
            remaining = sum(checkpoint.remaining.values())
            rows.append((source, checkpoint.state, attempt, newest, age, remaining, checkpoint.detail))
    return pd.DataFrame(rows, columns=SOURCE_STATUS.names)


def troubles(statuses: pd.DataFrame, settings: LiveSettings) -> list[str]:
    """A line per source that failed or is stale. A quota pause behind fresh days is no trouble."""
    lines = []
    for row in statuses.itertuples():
        never = pd.isna(row.age_days)
        if never or row.state == "failed" or row.age_days > settings.stale_days:
            age = "nothing fetched yet" if never else f"{row.age_days:.0f} days old"
            lines.append(f"{row.source}: {row.state}, {age}. {row.detail}".strip())
    return lines
