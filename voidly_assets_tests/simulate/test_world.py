"""The simulated world has what real data has, and what was planted can be found in it."""

import numpy as np
import pandas as pd
import pytest

from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.episodes import CATEGORIES
from voidly_assets.simulate.measurements import FAULTY_TEST, TESTS
from voidly_assets.simulate.world import simulate


@pytest.fixture(scope="module")
def world():
    return simulate(DemoSettings(days=730))


def measured(counts):
    return counts.sum(axis=-1) - counts[..., 2]


def rate(counts, fewest=5):
    enough = np.where(measured(counts) >= fewest, measured(counts), np.nan)
    return counts[..., :2].sum(axis=-1) / enough


def active(world):
    days = np.zeros((len(world.countries), world.settings.days))
    for episode in world.plot.episodes:
        days[episode.place, episode.span] = 1
    return days


def in_a_week(days):
    return pd.DataFrame(days.T).rolling(7).max().mean().mean()


def test_the_slicings_agree(world):
    web = world.daily.by_category.sum(axis=2)
    assert (world.daily.by_method.sum(axis=2) == web).all()
    assert (world.hours.counts.sum(axis=2) == web[:, -56:]).all()
    twitter_and_facebook = world.daily.by_domain[:, :, :2].sum(axis=2)
    assert (twitter_and_facebook <= world.daily.by_category[:, :, CATEGORIES.index("GRP")]).all()


def test_volumes_span_four_orders_of_magnitude_with_gaps_and_overdispersion(world):
    web = measured(world.daily.by_category.sum(axis=2))
    assert web.mean(axis=1).max() > 5000 * web.mean(axis=1).min()
    assert 45 <= ((web >= 100).mean(axis=1) >= 0.88).sum() < 60
    assert ((web == 0) & (active(world) == 0)).any()
    assert (web.var(axis=1) > 5 * web.mean(axis=1)).all()
    assert "NA" in world.countries


def test_episodes_and_spikes_are_rare_but_not_too_rare(world):
    rates = pd.DataFrame(rate(world.daily.by_category.sum(axis=2), 50).T)
    before = rates.shift().rolling(28, min_periods=14)
    spikes = rates - before.mean() >= np.maximum(0.05, 2 * before.std())
    assert 0.07 < in_a_week(active(world)) < 0.12
    assert 0.05 < in_a_week(spikes.to_numpy().T) < 0.12
    assert set(world.truth["cause"]) >= {
        "unrest",
        "election",
        "anniversary",
        "exams",
        "neighbour",
        "unannounced",
    }


def test_what_was_planted_shows_in_the_counts(world):
    seen = [episode for episode in world.plot.episodes if world.places.busy[episode.place]]
    for episode in seen:
        counts = world.daily.by_category[episode.place, episode.start]
        targeted = counts[np.isin(CATEGORIES, episode.categories)].sum(axis=0)
        assert counts.sum() == 0 if episode.blackout else rate(targeted) > episode.strength / 2
    assert {episode.blackout for episode in seen} == {True, False}
    faulty = rate(world.daily.by_test[:, :, TESTS.index(FAULTY_TEST)])
    assert np.nanmedian(faulty[:, world.fault]) > 0.9 > 0.1 > np.nanmedian(faulty[:, : world.fault.start])


def test_circumvention_rises_before_unrest_and_not_before_a_surprise(world):
    share = world.daily.by_test.sum(axis=-1) / np.maximum(world.daily.by_test.sum(axis=(2, 3)), 1)[..., None]

    def on_the_eve(cause):
        episodes = [episode for episode in world.plot.episodes if episode.cause == cause]
        return np.median([share[e.place, e.start - 1, TESTS.index("psiphon")] for e in episodes])

    assert on_the_eve("unrest") > 1.3 * on_the_eve("unannounced")


@pytest.mark.parametrize("seed", range(3))
def test_even_a_small_world_has_events_in_every_series_and_window(seed):
    small = simulate(DemoSettings(countries=12, days=400, seed=seed))
    daily = small.daily
    web = np.maximum(measured(daily.by_method.sum(axis=2)), 1)[..., None]
    methods = daily.by_method[:, :, :4, :2].sum(axis=-1) / web >= 0.05
    blocked = np.dstack([rate(daily.by_test[:, :, :5]) >= 0.5, rate(daily.by_domain) >= 0.5, methods])
    for change in (1, -1):
        changes = (np.diff(blocked.astype(int), axis=1) == change).sum(axis=0)
        assert pd.DataFrame(changes).rolling(60).sum().min().min() >= 1
    assert small.hours.offline[:, -14 * 24 : -7 * 24].any() and small.hours.offline[:, -7 * 24 :].any()


def test_in_an_unpredictable_world_the_past_says_nothing(world):
    def memory(days):
        return np.corrcoef(days[:, 1:].ravel(), days[:, :-1].ravel())[0, 1]

    def spread(days):
        counts = days.sum(axis=1)
        return counts.var() / counts.mean()

    null = simulate(world.settings.model_copy(update={"predictable": False}))
    rates = rate(null.daily.by_category.sum(axis=2))
    assert abs(memory(active(null))) < 0.02 < 0.5 < memory(active(world))
    assert abs(memory(rates)) < 0.02
    assert spread(active(null)) < 1.5 < spread(active(world))
    assert 0.07 < in_a_week(active(null)) < 0.12


@pytest.mark.parametrize("countries", [2, 3, 240])
def test_the_smallest_and_widest_worlds_exist(countries):
    assert len(set(simulate(DemoSettings(countries=countries, days=60)).countries)) == countries
