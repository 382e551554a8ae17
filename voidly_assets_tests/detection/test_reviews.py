"""An analyst's verdict lasts, and changes labels only from its day."""

import pandas as pd
import pytest

from voidly_assets.models.questions import INCIDENT_7DAY
from voidly_assets.tables.incidents import RETRACTIONS
from voidly_assets_tests.detection.worlds import GMB, GRP, Plain, day, history, spans, training_rows
from voidly_assets_tests.publish.reading import page
from voidly_assets_tests.support import query, voidly


def reviewed(series, *verdicts):
    """An incident if `series` is GRP, else an anomaly, on days 60 to 64."""
    world = Plain()
    world.rate[60:65, series, 0] = 0.8
    subject = world.findings().iloc[0].to_dict()
    for verdict, on in verdicts:
        world.review(subject, verdict, on)
    return world


@pytest.mark.parametrize(
    ("series", "verdicts", "positives"),
    [
        (GRP, [("dismissed", 100)], {99: 11, 100: 0}),
        (GMB, [("confirmed", 100)], {99: 0, 100: 11}),
        (
            GMB,
            [("confirmed", 100), ("dismissed", 110), ("confirmed", 120)],
            {99: 0, 105: 11, 115: 0, 149: 11},
        ),
    ],
)
def test_a_fold_trains_on_the_verdicts_of_its_own_day(series, verdicts, positives):
    labels = INCIDENT_7DAY.labels(history(reviewed(series, *verdicts).tables(), 149))
    folds = {n: training_rows(labels, day(n)) for n in positives}
    assert {n: rows["y"].sum() for n, rows in folds.items()} == positives
    assert all(len(rows) == 8 * (n - 9) for n, rows in folds.items())


def test_an_incident_that_is_dismissed_while_open_stays_dismissed_and_is_open_no_longer():
    world = reviewed(GRP)
    world.review(world.incidents().iloc[0].to_dict() | {"end_day": day(62)}, "dismissed", 62)
    assert world.incidents().empty
    assert list(world.anomalies()["grade"]) == ["dismissed"]
    assert list(world.detector().table(RETRACTIONS)["retracted_at"]) == [day(62)]
    is_open = history(world.tables(), 149).in_incident["NA"]
    assert list(is_open.index[is_open == 1]) == [day(60), day(61)]


def test_a_verdict_and_its_id_follow_an_episode_that_late_evidence_moves():
    world = reviewed(GRP, ("dismissed", 100))
    world.rate[57:60, GRP, 0] = 0.8
    (moved,) = world.findings().itertuples()
    assert (moved.incident_id, moved.start_day, moved.grade) == ("NA-20200301-blocking", day(57), "dismissed")


def test_a_confirmed_incident_outlives_the_evidence_that_first_showed_it():
    world = reviewed(GMB, ("confirmed", 100))
    world.rate[:] = 0.02
    assert spans(world.incidents()) == [("NA", day(60), day(64))]


@pytest.mark.slow
def test_the_command_records_a_verdict_that_the_report_and_the_next_refresh_follow(demo_copy):
    incident = query(demo_copy, "FROM incidents WHERE origin = 'detected' AND closed_at < '2025-11-01'").iloc[
        -1
    ]
    label = (
        "SELECT y, known_at FROM labels WHERE target = 'incident_today' "
        f"AND country = '{incident['country']}' AND day = '{incident['start_day']}'"
    )
    assert query(demo_copy, label)["y"].item() == 1
    voidly(
        "review", incident["incident_id"], "--dismiss", "--reason", "<i>one probe</i>", "--data", demo_copy
    )
    assert "&lt;i&gt;one probe" in page(demo_copy, f"countries/{incident['country']}")

    voidly("run", "--data", demo_copy, "--select", "*leakage_audit")
    assert list(query(demo_copy, label).iloc[0]) == [0, pd.Timestamp("2025-12-31")]
    assert list(query(demo_copy, "FROM anomalies WHERE grade = 'dismissed'")["incident_id"]) == [
        incident["incident_id"]
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["XX-1", "--confirm", "--reason", "why"], "there is no anomaly or incident"),
        (["", "--confirm", "--reason", "why"], "could mean"),
        (["NA", "--confirm", "--reason", " "], "needs a reason"),
        (["NA", "--reason", "why"], "choose one of"),
    ],
)
def test_a_mistaken_review_records_nothing(demo, arguments, message):
    done = voidly("review", *arguments, "--data", demo, check=False)
    assert done.returncode and message in done.stderr
    assert query(demo, "FROM reviews").empty
