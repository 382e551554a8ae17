import pandas as pd
import pytest

from voidly_assets_tests.detection.worlds import GRP, Plain, day

BLOCK = range(60, 70)


def blocked(rate):
    """At 0.13, one source alone makes it an anomaly."""
    world = Plain()
    world.rate[BLOCK, GRP, 0] = rate
    return world


def test_a_weekly_scan_promotes_an_anomaly_on_its_own_day_and_keeps_its_id_and_start():
    (anomaly,) = blocked(0.13).anomalies().itertuples()
    world = blocked(0.13).with_counts("country_day", BLOCK, every=11, source="censored_planet")
    (incident,) = world.incidents().itertuples()
    assert (incident.incident_id, incident.start_day) == (anomaly.incident_id, day(60))
    assert (incident.grade, incident.known_at) == ("likely", day(66))
    assert "Censored Planet saw a rise too" in incident.evidence
    assert world.anomalies().empty


def test_a_second_source_confirms_what_was_likely():
    world = blocked(0.8).with_counts("country_day", BLOCK, source="censored_planet")
    assert list(world.incidents()["grade"]) == ["confirmed"]


@pytest.mark.parametrize(
    ("rate", "rising", "grade", "said"),
    [
        (0.13, 3, "likely", "on 3 networks"),
        (0.8, 2, "confirmed", "on 2 networks"),
        (0.8, 1, "unconfirmed", "one network only"),
    ],
)
def test_networks_that_agree_are_a_witness_and_one_alone_is_a_volunteer(rate, rising, grade, said):
    world = blocked(rate)
    for asn in range(4):
        world.with_counts("asn_day", BLOCK if asn < rising else (), source="ooni", asn=asn + 1)
    (found,) = world.findings().itertuples()
    assert found.grade == grade
    assert said in found.evidence


@pytest.mark.parametrize(
    ("left", "signals", "grade", "what"),
    [
        (0, ["bgp"], "likely", "Internet blackout"),
        (0, ["bgp", "ping"], "confirmed", "Internet blackout"),
        (0.1, ["bgp", "ping"], "likely", "Internet blackout"),
        (1, ["bgp", "ping"], "unconfirmed", "Outage of unknown cause"),
    ],
)
def test_silence_and_an_outage_together_are_a_blackout(left, signals, grade, what):
    world = Plain().with_outage(60, 2, signals)
    world.volume[60:62, :, 0] *= left
    (found,) = world.findings().itertuples()
    assert (found.kind, found.grade, found.what) == ("blackout", grade, what)
    assert (found.start_day, found.end_day) == (day(60), day(61))


def test_a_signal_that_collapses_is_an_outage_without_any_event():
    world = Plain()
    world.volume[60, :, 0] = 0
    hours = pd.date_range(day(50), day(70), freq="h")
    level = {"country": "NA", "signal": "bgp"}
    world.add(
        "ioda_signals", [level | {"hour": h, "value": 5 if h.normalize() == day(60) else 90} for h in hours]
    )
    assert list(world.incidents()["what"]) == ["Internet blackout"]
