from datetime import date

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from voidly_assets.asn.audit import SignalLeak, audited_features
from voidly_assets.asn.features import node_features, risk_tiers
from voidly_assets.asn.labels import label_networks, label_window
from voidly_assets.errors import Skipped
from voidly_assets.settings.asn import AsnSettings

AS_OF, SETTINGS = date(2024, 12, 31), AsnSettings()
LINKS = pd.DataFrame([(9, 1, -1), (1, 2, 0), (9, 8, 0), (8, 7, -1)], columns=["a", "b", "relation"])
NAMES = pd.DataFrame({"asn": [1, 9], "country": ["US", "IR"]})


def row(asn, measured, blocked, age=0, domain=None, source="s", country="NA"):
    day = pd.Timestamp(AS_OF) - pd.Timedelta(days=age)
    return source, country, day, asn, domain, measured, blocked


def evidence(*rows):
    return pd.DataFrame(rows, columns=["source", "country", "day", "asn", "domain", "measured", "blocked"])


def test_the_label_thresholds_are_inclusive():
    rows = evidence(row(1, 20, 12), row(2, 20, 11), row(3, 20, 6), row(4, 20, 5), row(5, 19, 19))
    np.testing.assert_array_equal(label_networks(rows, SETTINGS)["y"], [1, np.nan, np.nan, 0, np.nan])


def test_a_domain_counts_once_a_day_however_often_it_is_probed():
    half_blocked = [row(1, 2, 1, age, "a.example") for age in range(15)]
    busy_and_clean = [row(1, 1000, 499, age, "b.example") for age in range(5)]
    (label,) = label_networks(evidence(*half_blocked, *busy_and_clean), SETTINGS).itertuples()
    assert (label.measurements, label.blocked_share, label.y) == (20, 0.75, 1)


def test_a_network_measured_in_two_countries_is_one_network():
    (label,) = label_networks(evidence(row(1, 5, 0, country="IR"), row(1, 15, 0)), SETTINGS).itertuples()
    assert (label.country, label.y) == ("NA", 0)


def test_the_window_ends_on_the_last_day_with_a_result():
    rows = evidence(row(1, 0, 0), row(2, 1, 0, age=200), row(3, 1, 0, age=379), row(4, 1, 0, age=380))
    assert label_window(rows, AS_OF, SETTINGS)["asn"].tolist() == [2, 3]


def test_one_source_is_used_and_a_current_one_is_preferred_if_it_is_enough():
    def offer(source, networks, age=0):
        return [row(asn, 20, 0, age, source=source) for asn in range(1, networks + 1)]

    def chosen(*rows, **settings):
        return label_window(evidence(*rows), AS_OF, AsnSettings(**settings))["source"].unique().tolist()

    old = offer("old", 50, age=400)
    assert chosen(*old, *offer("small", 20), *offer("large", 30)) == ["large"]
    assert chosen(*old, *offer("tiny", 2)) == ["old"]
    assert chosen(*old, *offer("tiny", 2), source="tiny") == ["tiny"]
    with pytest.raises(Skipped, match="some from old"):
        chosen(*old, source="absent")


def test_overlapping_classes_are_refused():
    with pytest.raises(ValidationError, match="below positive_share"):
        AsnSettings(negative_share=0.7)


def test_tiers_count_only_recent_shutdowns_known_by_the_day():
    listed = [("IR", "shutdown", "2024-01-01", "2024-02-01")] * 3 + [
        ("NA", "shutdown", "2024-01-01", "2024-12-31"),
        ("DE", "shutdown", "2024-12-20", "2025-01-19"),
        ("FR", "shutdown", "2020-01-01", "2020-02-01"),
        ("IT", "report", "2024-01-01", "2024-02-01"),
    ]
    curated = pd.DataFrame(listed, columns=["country", "kind", "start_day", "known_at"])
    curated = curated.astype(dict.fromkeys(["start_day", "known_at"], "datetime64[us]"))
    assert risk_tiers(curated, AS_OF, SETTINGS) == {"IR": 2, "NA": 1}
    assert risk_tiers(curated, AS_OF, AsnSettings(risk_tiers={"Namibia": 4})) == {"NA": 4}


def test_nodes_are_the_measured_networks_and_their_neighbours():
    rows = evidence(row(1, 9, 9, 0, "a.example"), row(1, 4, 0, 30), row(5, 3, 0))
    features = audited_features(lambda window: node_features(window, LINKS, NAMES, {"IR": 3}), rows)
    assert features.fillna("").values.tolist() == [
        [1, "NA", 1, 5, 2, 1, 1, 2, 1, 1, 0],
        [2, "", 0, 0, 0, 0, 0, 1, 1, 0, 0],
        [5, "NA", 3, 3, 1, 0, 1, 0, 0, 0, 0],
        [9, "IR", 0, 0, 0, 0, 0, 2, 1, 0, 3],
    ]


def with_block_rate(window):
    rate = window.groupby("asn")["blocked"].sum() / window.groupby("asn")["measured"].sum()
    return node_features(window, LINKS, NAMES, {}).assign(innocent=lambda rows: rows["asn"].map(rate))


def with_measured_tier(window):
    totals = window.groupby("country")[["blocked", "measured"]].sum()
    return node_features(window, LINKS, NAMES, (4 * totals["blocked"] // totals["measured"]).to_dict())


def counting_only_blocks(window):
    return node_features(window.assign(measured=window["blocked"]), LINKS, NAMES, {})


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (with_block_rate, "innocent$"),
        (with_measured_tier, "risk_tier$"),
        (counting_only_blocks, "n_evidence"),
    ],
)
def test_the_audit_refuses_whatever_depends_on_the_signal(build, named):
    with pytest.raises(SignalLeak, match=f"refused: {named}"):
        audited_features(build, evidence(row(1, 20, 18), row(2, 20, 1, country="DE")))
