"""Simulated AS graphs, ready to train on."""

from datetime import date

import numpy as np
import pycountry

from voidly_assets.asn.features import node_features
from voidly_assets.asn.graph import Graph, build_graph
from voidly_assets.asn.labels import label_networks
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.simulate.networks import simulate_networks

COUNTRIES = sorted(country.alpha_2 for country in pycountry.countries)[:30]
LAST_DAY = date(2025, 12, 31)


def simulated_graph(seed: int, nodes: int, **options: float) -> Graph:
    world = simulate_networks(COUNTRIES, LAST_DAY, seed, nodes, **options)
    tiers = dict(zip(COUNTRIES, np.random.default_rng([seed, 1]).integers(0, 4, len(COUNTRIES)), strict=True))
    names = world.seats.rename_axis("asn").reset_index(name="country")
    features = node_features(world.evidence, world.links, names, tiers)
    return build_graph(features, world.links, label_networks(world.evidence, AsnSettings()))
