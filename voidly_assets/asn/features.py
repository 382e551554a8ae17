"""What the GNN may see: how much a network is measured, how it is connected, and its country's tier."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from voidly_assets.asn.caida import PEER, PROVIDER
from voidly_assets.asn.labels import daily_cells, home_countries, measurements
from voidly_assets.settings.asn import AsnSettings

RECENT = pd.Timedelta(days=30)


def risk_tiers(curated: pd.DataFrame, as_of: date, settings: AsnSettings) -> dict[str, int]:
    """By country. Detected incidents and OONI's findings come from measurements, so they never count."""
    if settings.risk_tiers:
        return dict(settings.risk_tiers)
    day = pd.Timestamp(as_of)
    listed = curated[
        (curated["kind"] == "shutdown")
        & (curated["known_at"] <= day)
        & (curated["start_day"] > day - pd.DateOffset(years=settings.tier_years))
    ]
    return {
        country: sum(count >= needed for needed in settings.tier_shutdowns)
        for country, count in listed.groupby("country").size().items()
    }


def _degrees(links: pd.DataFrame, measured: pd.Series) -> pd.DataFrame:
    """By ASN, for the measured networks and their neighbours: degrees in the whole snapshot."""
    touching = links[links["a"].isin(measured) | links["b"].isin(measured)]
    nodes = pd.Index(pd.concat([measured, touching["a"], touching["b"]]).unique(), name="asn").sort_values()
    peers = links[links["relation"] == PEER]
    ends = {
        "degree": pd.concat([links["a"], links["b"]]),
        "n_peers": pd.concat([peers["a"], peers["b"]]),
        "n_providers": links.loc[links["relation"] == PROVIDER, "b"],
    }
    return pd.DataFrame(
        {name: asns.value_counts().reindex(nodes, fill_value=0) for name, asns in ends.items()}
    )


def node_features(
    window: pd.DataFrame, links: pd.DataFrame, names: pd.DataFrame, tiers: Mapping[str, int]
) -> pd.DataFrame:
    cells, degrees = daily_cells(window), _degrees(links, window["asn"].drop_duplicates())
    n = measurements(cells)
    density = (
        cells.assign(n=n, recent=n.where(cells["day"] > cells["day"].max() - RECENT, 0))
        .groupby("asn")
        .agg(
            n_evidence_30d=("recent", "sum"),
            n_evidence_window=("n", "sum"),
            n_unique_dates=("day", "nunique"),
            n_domains=("domain", "nunique"),
        )
        .assign(has_evidence=1)
        .reindex(degrees.index, fill_value=0)
    )
    country = home_countries(window).reindex(degrees.index).fillna(names.set_index("asn")["country"])
    tier = country.map(tiers).fillna(0).astype(int)
    return pd.concat([country, density, degrees, tier.rename("risk_tier")], axis=1).reset_index()
