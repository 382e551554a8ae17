"""A simulated AS graph and per-network measurements, in CAIDA's formats and the plain evidence form.

The planted effect is one that only message passing can see: networks that censor tend to peer with small
networks rather than with hubs, while their own degree and measurement counts say nothing.
"""

import bz2
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

PUBLISHED_NODES, PUBLISHED_LINKS = 7060, 420_500
MEASURED_NETWORKS, MEASURED_COUNTRIES, DAYS = 112, 30, 180
FEWEST_NODES = 20
FIRST_ASN = 4_200_000_000  # Reserved for private use, so no real network is called a censor.
PROVIDER, PEER = -1, 0


@dataclass(frozen=True)
class Networks:
    links: pd.DataFrame
    """`a`, `b`, `relation`."""
    seats: pd.Series
    """Country by ASN."""
    evidence: pd.DataFrame


def write_networks(inbox: Path, countries: Sequence[str], last_day: date, seed: int, nodes: int) -> None:
    world = simulate_networks(countries, last_day, seed, nodes)
    links = world.links.assign(source="bgp").to_csv(sep="|", header=False, index=False, lineterminator="\n")
    organisations = [
        "# format:org_id|changed|org_name|country|source",
        *(f"SIM-{asn}||Simulated network {asn}|{country}|SIM" for asn, country in world.seats.items()),
        "# format:aut|changed|aut_name|org_id|opaque_id|source",
        *(f"{asn}||SIMULATED-{asn}|SIM-{asn}||SIM" for asn in world.seats.index),
    ]
    month = f"{last_day:%Y%m}01"
    for path, content in {
        f"caida/{month}.as-rel2.txt.bz2": bz2.compress(f"# simulated\n{links}".encode(), compresslevel=1),
        f"caida/{month}.as-org2info.txt.gz": gzip.compress("\n".join(organisations).encode(), mtime=0),
        "evidence/simulated_networks.csv": world.evidence.to_csv(index=False, lineterminator="\n").encode(),
    }.items():
        (inbox / path).parent.mkdir(parents=True, exist_ok=True)
        (inbox / path).write_bytes(content)


def simulate_networks(
    countries: Sequence[str], last_day: date, seed: int, nodes: int, effect: float = 3.0
) -> Networks:
    """With `effect=0` no model can have skill, yet labels and features still cluster by country."""
    if nodes < FEWEST_NODES:
        raise ValueError(f"a simulated AS graph needs at least {FEWEST_NODES} nodes")
    rng = np.random.default_rng(seed)
    measured = min(MEASURED_NETWORKS, nodes // 3)
    codes = np.array(countries[:MEASURED_COUNTRIES])
    weights = rng.lognormal(0, 0.8, len(codes))
    home = rng.choice(len(codes), nodes, p=weights / weights.sum())
    home[: min(measured, len(codes))] = np.arange(min(measured, len(codes)))

    def trait(shared: float) -> np.ndarray:
        """A standard normal per measured network, with `shared` of its variance common to the country."""
        common = rng.normal(size=len(codes))[home[:measured]]
        return np.sqrt(shared) * common + np.sqrt(1 - shared) * rng.normal(size=measured)

    size, insularity, attention = np.exp(0.5 * trait(0.7)), trait(0.5), trait(0.7)
    censors = (effect * insularity + trait(0.8)) / np.hypot(effect, 1) > -0.3
    evidence = _measurements(rng, censors, attention, last_day)
    evidence.insert(0, "country", codes[home[evidence["asn"] - FIRST_ASN]])
    evidence.insert(0, "source", "censored_planet")
    seats = pd.Series(codes[home], index=FIRST_ASN + np.arange(nodes))
    return Networks(_links(rng, home, size, insularity), seats, evidence)


def _links(
    rng: np.random.Generator, home: np.ndarray, size: np.ndarray, insularity: np.ndarray
) -> pd.DataFrame:
    """The measured networks come first, and every other network is a customer of one of them."""
    nodes, measured = len(home), len(size)
    others = np.arange(measured, nodes)
    reach = np.minimum(1 + rng.pareto(1.1, len(others)), len(others) / 20 + 5)

    def draw(weights: np.ndarray, count: int, replace: bool = True) -> np.ndarray:
        return rng.choice(len(weights), count, replace=replace, p=weights / weights.sum())

    def block(a: np.ndarray | int, b: np.ndarray | int, relation: int) -> np.ndarray:
        return np.column_stack(np.broadcast_arrays(a, b, relation))

    blocks = [block(draw(size, len(others)), others, PROVIDER)]
    for network in range(measured):
        peers = min(round(size[network] * max(8, nodes / 100)) + 1, len(others) // 2)
        compatriots = np.flatnonzero(home[:network] == home[network])
        blocks += [
            block(others[draw(reach**2, int(rng.integers(1, 4)), replace=False)], network, PROVIDER),
            block(network, others[draw(reach ** (0.5 - insularity[network]), peers, replace=False)], PEER),
            block(compatriots[-2:], network, PEER),
        ]
    links = _distinct(np.concatenate(blocks), nodes)
    wanted = len(links) + 2 * len(others)
    wanted = max(
        wanted, round(PUBLISHED_LINKS * min(nodes / PUBLISHED_NODES, (nodes / PUBLISHED_NODES) ** 2))
    )
    while len(links) < wanted:
        more = block(others[draw(reach, wanted)], others[draw(reach, wanted)], PEER)
        links = _distinct(np.concatenate([links, more]), nodes)
    links[:, :2] += FIRST_ASN
    return pd.DataFrame(links[:wanted], columns=["a", "b", "relation"]).sort_values(["a", "b"])


def _distinct(links: np.ndarray, nodes: int) -> np.ndarray:
    low, high = links[:, :2].min(axis=1), links[:, :2].max(axis=1)
    return links[(low != high) & ~pd.Index(low * nodes + high).duplicated()]


def _measurements(
    rng: np.random.Generator, censors: np.ndarray, attention: np.ndarray, last_day: date
) -> pd.DataFrame:
    """Some networks are measured too thinly to label, and some block too little to call."""
    count = len(censors)
    share = np.where(censors, rng.uniform(0.7, 0.95, count), rng.uniform(0.0, 0.15, count))
    share[rng.random(count) < 0.07] = 0.42
    days = np.clip(np.round(16 * np.exp(0.6 * attention)), 1, DAYS).astype(int)
    days[rng.random(count) < 0.04] = 1
    cells = [
        (network, age, domain)
        for network, domains in enumerate(rng.integers(4, 9, count))
        for age in sorted(rng.choice(DAYS, days[network], replace=False), reverse=True)
        for domain in range(domains)
    ]
    network, age, domain = np.array(cells).T
    probes = rng.integers(3, 12, len(cells))
    interfered = rng.random(len(cells)) < share[network]
    return pd.DataFrame(
        {
            "day": pd.Timestamp(last_day) - pd.to_timedelta(age, unit="D"),
            "domain": [f"site{number}.example" for number in domain],
            "asn": FIRST_ASN + network,
            "measured": probes,
            "blocked": rng.binomial(probes, np.where(interfered, 0.95, 0.02)),
        }
    )
