import pandas as pd
import pytest

from voidly_assets.pipeline.incidents import detector_score, incidents
from voidly_assets.tables import evidence, tables_in
from voidly_assets.tables.incidents import DETECTOR_SCORE, INCIDENTS
from voidly_assets_tests.detection.worlds import GRP, Plain, day
from voidly_assets_tests.support import scratch_run


def prepared(folder, listed, source="ooni", year=2020):
    """100 days with incidents in NA from day 40 and BR from day 70, and a list of shutdown starts."""
    world = Plain(days=100)
    world.rate[40:45, GRP, 0] = world.rate[70:75, GRP, 1] = 0.8
    tables = world.tables()
    tables["country_day"]["source"] = source
    tables["series_day"] = tables["series_day"][: None if source == "ooni" else 0]
    tables["as_of"] = pd.DataFrame({"as_of": [day(99)]})
    covered = pd.date_range(f"{year}-01-01", f"{year}-12-31")
    tables["curated_coverage"] = pd.DataFrame({"origin": "list", "day": covered, "known_at": day(99)})
    curated = pd.DataFrame([(code, day(start)) for code, start in listed], columns=["country", "start_day"])
    tables["curated_incidents"] = curated.assign(origin="list", known_at=day(99), kind="shutdown")
    run = scratch_run(folder)
    for table in tables_in(evidence):
        run.store.write(table, table.conform(tables.get(table.name, pd.DataFrame())))
    incidents.run(run)
    return run


def test_the_score_counts_starts_with_evidence_beside_chance(tmp_path):
    # A match listed twice, a miss by one day, a country without alarms, and two without evidence.
    run = prepared(tmp_path, [("NA", 43), ("NA", 43), ("BR", 66), ("DE", 10), ("FR", 40), ("NA", -20)])
    assert run.store.read(INCIDENTS)["origin"].value_counts().to_dict() == {"list": 6, "detected": 2}
    detector_score.run(run)
    score = run.store.read(DETECTOR_SCORE).set_index("measure")
    columns = ["starts", "matched", "matched_by_chance", "share", "share_by_chance"]
    assert list(score.loc["recall", columns]) == pytest.approx([3, 1, 0.14, 1 / 3, 0.14 / 3])
    assert list(score.loc["precision", columns]) == pytest.approx([2, 1, 0.14, 1 / 2, 0.07])


def test_recall_of_nothing_is_undefined(tmp_path):
    run = prepared(tmp_path, [])
    assert detector_score.run(run).metrics == {"list precision share": 0, "list precision share_by_chance": 0}
    assert pd.isna(run.store.read(DETECTOR_SCORE).set_index("measure").loc["recall", "share"])


def test_a_list_of_other_years_scores_nothing(tmp_path):
    assert "no shutdown list covers" in detector_score.run(prepared(tmp_path, [], year=2019)).skipped


def test_without_the_watched_source_only_curated_incidents_remain(tmp_path):
    run = prepared(tmp_path, [("NA", 40)], source="censored_planet")
    assert list(run.store.read(INCIDENTS)["origin"]) == ["list"]
    assert detector_score.run(run).skipped
