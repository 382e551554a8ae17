"""What OONI's probes would have counted each day.

Counts are arrays of place × day × series × outcome. The web is drawn once, by site, and then
summed by category or split by method, so the slicings agree.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.episodes import CATEGORIES, DOMAINS, METHODS, PLATFORMS, Plot
from voidly_assets.simulate.places import Places
from voidly_assets.simulate.volunteers import BROKEN, STOPPED, Mishap

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

OUTCOMES = ("anomaly_count", "confirmed_count", "failure_count", "ok_count")
TESTS = (*PLATFORMS, "psiphon", "torsf")
FAULTY_TEST = "torsf"
BLOCKING_TYPES = (*METHODS, "")
# A site is one watched domain, or the rest of a category.
SITES = (*CATEGORIES, *DOMAINS)
SITE_CATEGORIES = (*CATEGORIES, "GRP", "GRP", "MMED", "NEWS", "CULTR")
SITE_SHARES = np.array(
    [0.19, 0.09, 0.07, 0.1, 0.07, 0.09, 0.08, 0.1, 0.075, 0.03, 0.03, *[0.015] * len(DOMAINS)]
)
BLOCKED_OUTRIGHT = 0.9


@dataclass(frozen=True)
class Measurements:
    by_category: Counts
    by_domain: Counts
    by_method: Counts
    by_test: Counts


def measure(
    settings: DemoSettings,
    places: Places,
    plot: Plot,
    fault: slice,
    mishaps: list[Mishap],
    rng: np.random.Generator,
) -> Measurements:
    shape = (len(places.codes), settings.days)
    memory = 0.75 if settings.predictable else 0.0
    volume = _volume(places, plot, wander(rng, shape, memory), rng)
    tension = np.zeros(shape)
    for unrest in plot.unrest:
        tension[unrest.place, unrest.start :][: unrest.days] = np.linspace(0.3, 1, unrest.days)

    # False positives: a few percent, noisier where there are fewer probes.
    typical = rng.uniform(0.008, 0.035, (shape[0], 1)) if settings.predictable else 0.02
    roughness = np.interp(np.log10(places.volume), [2, 5], [0.65, 0.15])[:, None]
    noise = np.minimum(typical * np.exp(roughness * wander(rng, shape, memory)), 0.5)[..., None]

    sites, tests, methods = _blocks(settings, places, plot, rng)
    sites[..., : len(CATEGORIES)] += 0.02 * tension[..., None]
    sites[..., SITES.index("ANON")] += 0.05 * tension
    tests[..., TESTS.index("psiphon")] += 0.12 * tension
    tests[:, fault, TESTS.index(FAULTY_TEST)] = 0.97
    for mishap in mishaps:
        during = mishap.place, mishap.span
        if mishap.kind == STOPPED:
            volume[during] = 0
        else:
            failing = mishap.share * np.isin(SITE_CATEGORIES, mishap.categories)
            sites[during] += (1 - sites[during]) * failing
            tests[during] += (1 - tests[during]) * mishap.share * (mishap.kind == BROKEN)

    web = _outcomes(volume[..., None] * _tested_mix(settings, rng), sites, noise, 0.3, rng)
    use = np.where(np.isin(TESTS, ("tor", "psiphon", "torsf")), 1 + 1.5 * tension[..., None], 1)
    by_category = [web[:, :, np.equal(SITE_CATEGORIES, name)].sum(axis=2) for name in CATEGORIES]
    return Measurements(
        by_category=np.stack(by_category, axis=2),
        by_domain=web[:, :, len(CATEGORIES) :],
        by_method=_by_method(web.sum(axis=2), methods + noise / len(METHODS), rng),
        by_test=_outcomes(0.12 * volume[..., None] ** 0.8 * use, tests, noise, 0.0, rng),
    )


def wander(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> Floats:
    """Standard normal noise that keeps `memory` of its last value along the second axis."""
    noise = rng.standard_normal(shape)
    for step in range(1, shape[1]):
        noise[:, step] = memory * noise[:, step - 1] + np.sqrt(1 - memory**2) * noise[:, step]
    return noise


def _volume(places: Places, plot: Plot, noise: Floats, rng: np.random.Generator) -> Floats:
    spread = np.interp(np.log10(places.volume), [2, 5], [0.9, 0.25])[:, None]
    volume: Floats = places.volume[:, None] * np.exp(spread * noise)
    # With few volunteers, some days go unmeasured for no reason at all.
    gap_share = np.where(places.busy, 0, np.interp(places.volume, [20, 600], [0.2, 0.015]))
    volume[rng.random(volume.shape) < gap_share[:, None]] = 0
    for episode in plot.episodes:
        volume[episode.place, episode.span] *= 0 if episode.blackout else 1.3
    return volume


def _tested_mix(settings: DemoSettings, rng: np.random.Generator) -> Floats:
    """Each site's share of the day. Campaigns favour one category, moving the rate but no block."""
    mix = SITE_SHARES * rng.lognormal(0, 0.12, (settings.countries, settings.days, len(SITES)))
    if settings.predictable:
        for place, start in np.argwhere(rng.random(mix.shape[:2]) < 1 / 150):
            mix[place, start : start + rng.integers(2, 30), rng.integers(len(CATEGORIES))] *= 4
    return mix / mix.sum(axis=2, keepdims=True)


def _blocks(
    settings: DemoSettings, places: Places, plot: Plot, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The share truly blocked of each site and test, and each method's share of the web."""
    shape = settings.countries, settings.days
    sites, tests, methods = (np.zeros((*shape, len(names))) for names in (SITES, TESTS, METHODS))
    for place in np.flatnonzero(places.standing):
        share: Floats = (rng.random(len(SITES)) < 0.25) * rng.uniform(0.1, 0.6, len(SITES))
        share *= ~np.isin(SITES, ("CULTR", "PUBH"))
        share[len(CATEGORIES) :] = (rng.random(len(DOMAINS)) < 0.12) * BLOCKED_OUTRIGHT
        sites[place] = share
        tests[place] = (rng.random(len(TESTS)) < 0.1) * BLOCKED_OUTRIGHT
        methods[place, :, rng.integers(len(METHODS))] = share @ SITE_SHARES
    for episode in plot.episodes:
        during = episode.place, episode.span
        share = np.where(np.isin(SITES, episode.categories), episode.strength, 0.0)
        share += BLOCKED_OUTRIGHT * np.isin(SITES, episode.domains)
        sites[during] += (1 - sites[during]) * share
        tests[during] += (1 - tests[during]) * BLOCKED_OUTRIGHT * np.isin(TESTS, episode.platforms)
        used = np.isin(METHODS, episode.methods)
        methods[during] += used * (share @ SITE_SHARES) / max(used.sum(), 1)
    return sites, tests, methods


def _outcomes(
    expected: Floats, blocked_share: Floats, noise: Floats, confirmable: float, rng: np.random.Generator
) -> Counts:
    total = rng.poisson(expected)
    failed = rng.binomial(total, noise / 2)
    false_share = noise * rng.gamma(8, 1 / 8, total.shape)
    share = np.minimum(blocked_share + (1 - blocked_share) * false_share, 0.99)
    blocked = rng.binomial(total - failed, share)
    confirmed = rng.binomial(blocked, confirmable * np.minimum(blocked_share / share, 1))
    return np.stack([blocked - confirmed, confirmed, failed, total - failed - blocked], axis=-1)


def _by_method(totals: Counts, weights: Floats, rng: np.random.Generator) -> Counts:
    counts = np.zeros((*totals.shape[:2], len(BLOCKING_TYPES), len(OUTCOMES)), dtype=np.int64)
    counts[:, :, :-1, :2] = split(totals[..., :2], weights, rng)
    counts[:, :, -1, 2:] = totals[..., 2:]
    return counts


def split(totals: Counts, weights: Floats, rng: np.random.Generator) -> Counts:
    """Deal place × day × outcome totals out over the last axis of `weights`, losing none."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    return rng.multinomial(totals, shares[:, :, None]).swapaxes(2, 3)
