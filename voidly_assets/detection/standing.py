"""The levels as tables, in words."""

import numpy as np
import pandas as pd

from voidly_assets.detection.counts import CATEGORY_SUM, Counts
from voidly_assets.detection.levels import Levels
from voidly_assets.detection.topics import CIRCUMVENTION, FILTERED, SENSITIVE, capitalized, in_words, topic
from voidly_assets.tables.incidents import UNKNOWN

LEVELS = {"none": 0.0, "low": 0.015, "moderate": 0.04, "high": 0.10, "severe": 0.25}
"""The score at which each begins."""
LOW = 1
"""The least for a country in which something can be named as blocked, and the most if nothing can."""
MOST_NAMED = 8


def standing_blocks(counts: Counts, levels: Levels) -> pd.DataFrame:
    day, series, country = cells = np.nonzero(levels.blocked)
    names = pd.DataFrame(counts.series, columns=["dimension", "name"]).assign(
        topic=list(map(topic, counts.series))
    )
    return names.iloc[series].assign(
        country=counts.countries[country],
        day=counts.days[day],
        share=levels.share[cells],
        since=counts.days[levels.since[cells]],
        from_the_start=levels.from_the_start[cells],
    )


def blocking_levels(counts: Counts, levels: Levels) -> pd.DataFrame:
    day, country = cells = np.nonzero(
        np.maximum.accumulate(counts.measured.any(axis=1) | (counts.volume > 0))
    )
    score, blocked = levels.score[cells], levels.blocked[day, :, country]
    named = blocked.any(axis=1)
    step = np.digitize(score, list(LEVELS.values())) - 1
    by_topic = np.maximum.accumulate(counts.measured[:, CATEGORY_SUM])[cells] > 0
    step = np.where(named, np.maximum(step, LOW), np.where(by_topic, np.minimum(step, LOW), step))
    since = np.where(blocked, levels.since[day, :, country], len(counts.days) - 1).min(axis=1)
    return pd.DataFrame(
        {
            "country": counts.countries[country],
            "day": counts.days[day],
            "score": score,
            "level": pd.Index([*LEVELS, UNKNOWN])[np.where(np.isnan(score), -1, step)],
            "what": _in_words(counts, blocked),
            "since": counts.days[since].where(named),
        }
    )


def _in_words(counts: Counts, blocked: np.ndarray) -> pd.Index:
    """Apps and sites come first, then topics of speech. Few days differ, so each list is worded once."""
    order = sorted(range(len(counts.series)), key=lambda index: _rank(counts.series[index]))
    packed = np.ascontiguousarray(np.packbits(blocked[:, order], axis=1))
    _, firsts, which = np.unique(
        packed.view(f"S{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    lists = ([topic(counts.series[index]) for index in order if blocked[row, index]] for row in firsts)
    return pd.Index(
        [capitalized(in_words(names, MOST_NAMED)) if names else None for names in lists], dtype="str"
    )[which]


def _rank(series: tuple[str, str]) -> tuple[int, int]:
    dimension, name = series
    if dimension != "category":
        return (2 if name in CIRCUMVENTION else 0), 0
    return (
        (3, list(FILTERED).index(name)) if name in FILTERED else (1, list(SENSITIVE | {name: ""}).index(name))
    )
