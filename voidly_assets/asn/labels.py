"""The label: whether a network blocked most of what one source tested there."""

from datetime import date

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.settings.asn import AsnSettings


def label_window(asn_day: pd.DataFrame, as_of: date, settings: AsnSettings) -> pd.DataFrame:
    """One source's rows, in the window that ends on its last day. Sources are never pooled."""
    usable = asn_day[asn_day["measured"] > 0]
    if usable.empty:
        raise Skipped("no evidence names a network (ASN)")
    length = pd.Timedelta(days=settings.window_days)
    recent = usable[usable["day"] > usable.groupby("source")["day"].transform("max") - length]
    windows = {str(source): rows for source, rows in recent.groupby("source")}
    if settings.source is not None:
        if settings.source not in windows:
            raise Skipped(
                f"no ASN evidence from {settings.source!r}; there is some from {', '.join(windows)}"
            )
        return windows[settings.source]

    def merit(rows: pd.DataFrame) -> tuple[bool, int]:
        enough = int((label_networks(rows, settings)["measurements"] >= settings.min_measurements).sum())
        current = rows["day"].max() > pd.Timestamp(as_of) - length
        return current and enough >= 2 * settings.min_per_class, enough

    return max(windows.values(), key=merit)


def measurements(window: pd.DataFrame) -> pd.Series:
    """What each row counts for: a tested domain counts once a day, however often it was probed."""
    return window["measured"].where(window["domain"].isna(), 1)


def label_networks(window: pd.DataFrame, settings: AsnSettings) -> pd.DataFrame:
    cells = daily_cells(window)
    strong = (cells["blocked"] / cells["measured"] >= settings.strong_signal).astype(int)
    totals = (
        cells.assign(n=measurements(cells), hits=cells["blocked"].where(cells["domain"].isna(), strong))
        .groupby("asn")[["n", "hits"]]
        .sum()
    )
    share = totals["hits"] / totals["n"]
    y = np.select([share >= settings.positive_share, share <= settings.negative_share], [1, 0], np.nan)
    return pd.DataFrame(
        {
            "country": home_countries(window),
            "source": window["source"].iloc[0],
            "known_at": window["day"].max(),
            "measurements": totals["n"],
            "blocked_share": share,
            "y": pd.Series(y, totals.index).where(totals["n"] >= settings.min_measurements),
        }
    ).reset_index()


def label_counts(labels: pd.DataFrame, settings: AsnSettings) -> dict[str, str | int]:
    thin = labels["measurements"] < settings.min_measurements
    return {
        "source": labels["source"].iloc[0],
        "window_end": f"{labels['known_at'].iloc[0]:%F}",
        "censors": int((labels["y"] == 1).sum()),
        "clean": int((labels["y"] == 0).sum()),
        "ambiguous": int((labels["y"].isna() & ~thin).sum()),
        "too_thin": int(thin.sum()),
    }


def daily_cells(window: pd.DataFrame) -> pd.DataFrame:
    """One row per network, day and domain, whichever countries it was measured from."""
    return window.groupby(["asn", "day", "domain"], dropna=False, as_index=False)[
        ["measured", "blocked"]
    ].sum()


def home_countries(window: pd.DataFrame) -> pd.Series:
    """By ASN, the country where it was measured most."""
    totals = window.groupby(["asn", "country"], as_index=False)["measured"].sum()
    return totals.loc[totals.groupby("asn")["measured"].idxmax()].set_index("asn")["country"]
