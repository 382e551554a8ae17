"""How often the logged intervals and sets held the outcome."""

import numpy as np
import pandas as pd

from voidly_assets.tables.uncertainty import SETS

ALL = "all"


def coverage(forecasts: pd.DataFrame) -> pd.DataFrame:
    """By model, country and outcome. A full range given for want of data cannot miss, so it is left out."""
    rows = forecasts[forecasts["y"].notna()]
    y, code = rows["y"].to_numpy(int), pd.Index(SETS).get_indexer(rows["prediction_set"])
    has_interval, has_set = rows["half_width"].notna(), code >= 0
    counts = rows[["model", "country"]].assign(
        outcome=y,
        n=1,
        intervals=has_interval,
        interval_coverage=has_interval & rows["y"].between(rows["lower"], rows["upper"]),
        interval_width=has_interval * (rows["upper"] - rows["lower"]),
        sets=has_set,
        set_coverage=has_set * (code >> y & 1),
        set_size=has_set * np.bitwise_count(code).astype(int),
    )
    key = ["model", "country", "outcome"]
    totals = counts.groupby(key, as_index=False).sum()
    totals["outcome"] = totals["outcome"].map({0: "negative", 1: "positive"})
    for pooled in ("country", "outcome"):
        totals = pd.concat([totals, totals.assign(**{pooled: ALL})])
    totals = totals.groupby(key, as_index=False).sum()
    for count, shares in (
        ("intervals", ["interval_coverage", "interval_width"]),
        ("sets", ["set_coverage", "set_size"]),
    ):
        totals[shares] = totals[shares].div(totals[count], axis=0)
    return totals
