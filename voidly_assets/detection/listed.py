"""A curated list's entries as incidents."""

import hashlib
import re

import pandas as pd

from voidly_assets.tables.incidents import CONFIRMED


def listed_incidents(curated: pd.DataFrame) -> pd.DataFrame:
    """Their curators have confirmed them."""
    rows = curated.reset_index(drop=True)
    texts = rows[["origin", "kind", "evidence", "area", "extent", "services"]].fillna("")
    repeat = rows.groupby(["origin", "country", "start_day"]).cumcount()
    ids = [
        f"{country}-{start:%Y%m%d}-{hashlib.sha256(f'{origin} {count}'.encode()).hexdigest()[:6]}"
        for country, start, origin, count in zip(
            rows["country"], rows["start_day"], rows["origin"], repeat, strict=True
        )
    ]
    what = [_what(*row[1:]) for row in texts.itertuples(index=False)]
    return rows.assign(incident_id=ids, grade=CONFIRMED, what=what)


def _what(kind: str, title: str, area: str, extent: str, services: str) -> str:
    """Claims no more than the list does: only a cut of the network is called one."""
    if kind != "shutdown":
        return title or "Listed report"
    slowed = re.search("throttl", extent, re.I)
    of_services = re.search("service|app|platform|social", extent, re.I)
    parts = []
    if re.search("full|mobile|broadband|blackout", extent, re.I):
        access = "Mobile internet" if re.match("mobile", extent, re.I) else "Internet"
        parts.append(f"{access} {'slowed' if slowed else 'cut off'}")
    if of_services or (services and not parts):
        parts.append(f"{services or 'Some services'} {'slowed' if slowed else 'blocked'}")
    said = "; ".join(parts) or ("Internet slowed" if slowed else "Listed shutdown")
    return f"{said} ({area})" if area else said
