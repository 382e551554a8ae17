"""Tor's user counts as a second witness, in a simulated world."""

import pytest

from voidly_assets.tables.incidents import ANOMALIES, INCIDENT_DAYS
from voidly_assets_tests.detection.test_witnesses import blocked
from voidly_assets_tests.detection.worlds import COUNTRIES, Plain, day, detector


def with_tor(world, factor, days=range(60, 70), where=("NA",), users=1000):
    rows = [
        {"name": "tor_bridge_users", "country": code, "day": day(n), "known_at": day(n + 2)}
        | {"value": users * (factor if n in days and code in where else 1)}
        for code in COUNTRIES
        for n in range(world.last + 1)
    ]
    return world.add("signals", rows)


def silent(days=5):
    world = Plain()
    world.volume[60 : 60 + days, :, 0] = 0
    return world


def weak_block():
    """Selective and repeated, but on too few measurements to stand alone."""
    world = blocked(0.3)
    world.volume[:] = 200
    return world


@pytest.mark.parametrize(("make", "factor", "said"), [(silent, 0.05, "fell"), (weak_block, 3, "doubled")])
def test_an_anomaly_becomes_an_incident_on_the_day_that_tor_publishes(make, factor, said):
    assert make().with_record().incidents().empty
    world = with_tor(make().with_record(), factor)
    (incident,) = world.incidents().itertuples()
    assert (incident.start_day, incident.known_at, incident.grade) == (day(60), day(62), "likely")
    assert f"Tor's users {said}" in incident.evidence

    tables, whole = world.tables(), world.detector().table(INCIDENT_DAYS)
    assert list(detector(tables, 61).table(ANOMALIES)["incident_id"]) == [incident.incident_id]
    for cut in (61, 62, 64):
        then = detector(tables, cut).table(INCIDENT_DAYS)
        assert then.to_numpy().tolist() == whole[whole["day"] <= day(cut)].to_numpy().tolist()


@pytest.mark.parametrize(("make", "factor"), [(silent, 0.05), (weak_block, 3)])
def test_it_is_no_witness_without_a_record_with_few_users_or_when_the_world_moves(make, factor):
    assert with_tor(make(), factor).incidents().empty
    assert with_tor(make().with_record(), factor, users=20).incidents().empty
    assert with_tor(make().with_record(), factor, where=COUNTRIES).incidents().empty


@pytest.mark.parametrize("factor", [0.01, 50])
def test_alone_it_is_not_even_an_anomaly(factor):
    assert with_tor(Plain().with_record(), factor).findings().empty


def test_a_surge_does_not_second_a_broken_network():
    world = Plain().with_record()
    world.rate[60:70, :, 0] = 0.3
    assert list(with_tor(world, 3).findings()["grade"]) == ["unconfirmed"]
