import json
import re
import shutil

import pytest

from voidly_assets.files import read_json, write_json
from voidly_assets_tests.publish.reading import BY_COUNTRY, GENERAL, LISTS, client, every_path, get, rows_of
from voidly_assets_tests.support import query

BENCHMARK, MOST_UNCERTAIN = "/v1/atlas/baseline-benchmark", "/v1/atlas/uncertainty/most-uncertain"


@pytest.fixture(scope="module")
def api(demo):
    return client(demo)


def test_every_path_answers_and_says_that_it_is_simulated(api):
    paths = every_path(api, "IR")
    assert len(paths) == sum(path.startswith("/v1/") for path in get(api, "/openapi.json")["paths"])
    for path in paths:
        reply = get(api, path)
        assert (reply["simulated"], reply["as_of"]) == (True, "2025-12-31"), path
        assert api.post(path).status_code == 405


def test_the_forecast_is_the_champions_and_the_days_are_the_trajectorys(api, demo):
    reply = get(api, "/v1/forecast/NA/7day")
    (row,) = query(
        demo,
        "FROM forecasts JOIN champions USING (model, target) "
        "WHERE target = 'incident_7day' AND country = 'NA' AND day = '2025-12-31'",
    ).to_dict("records")
    assert (reply["country_name"], reply["model_version"]) == ("Namibia", row["model"])
    assert (reply["risk_7day"], reply["scope"]) == (row["p"], row["scope"])
    assert [reply["aci"][end] for end in ("lower", "upper")] == pytest.approx([row["lower"], row["upper"]])
    assert reply["track_record"]["forecasts"] >= reply["track_record"]["came_true"]
    assert reply["summary"]["key_drivers"] == json.loads(row["drivers"])
    days = query(demo, "FROM trajectories WHERE country = 'NA' AND lead <= 7 ORDER BY lead")
    assert [day["risk"] for day in reply["forecast"]] == days["p"].tolist()
    assert [day["date"] for day in reply["forecast"]] == [f"2026-01-0{day}" for day in range(1, 8)]
    assert reply["summary"]["max_risk"] == reply["forecast"][reply["summary"]["max_risk_day"] - 1]["risk"]
    assert reply["summary"]["max_risk"] == days["p"].max()
    assert len(reply["forecast_scope"]) == 2
    doubt = get(api, "/v1/atlas/uncertainty/NA")["models"][row["model"]]
    assert (reply["confidence"], doubt["scope"]) == (1 - doubt["score"], row["scope"])


def test_headline_figures_are_forward_ones(api, demo):
    info = get(api, "/v1/forecast/model/info")
    where = f"model = '{info['model']}' AND cut = 'all' AND metric = 'auc'"
    auc = query(demo, f"FROM scores WHERE {where}").set_index("protocol")["value"]
    assert info["metrics"]["auc"] == auc["rolling"] != auc["shuffled"] == info["shuffled_leaky"]["auc"]
    skill = get(api, "/v1/forecast/v2-momentum/info")["onset_skill"]
    assert set(skill) == {"forecast_v1", "forecast_v2_momentum"}


@pytest.mark.parametrize("path", BY_COUNTRY)
def test_a_country_is_found_in_either_case_or_the_cause_is_named(api, path):
    assert get(api, path.format("na")) == get(api, path.format("NA"))
    assert "unknown country 'ZZ'" in get(api, path.format("ZZ"), 404)["detail"]
    assert "Tuvalu (TV) is not among the watched" in get(api, path.format("tv"), 404)["detail"]


def test_benchmark_filters(api):
    rows = get(api, BENCHMARK)["rows"]
    assert {row["model_id"] for row in get(api, BENCHMARK, family="forecast")["rows"]} == {
        "forecast_v1",
        "incident_pooled",
        "forecast_v2_momentum",
    }
    for barely in (True, False):
        expected = [row for row in rows if row["barely_beats_baseline"] is barely]
        assert get(api, BENCHMARK, barely=barely)["rows"] == expected
    lifts = {r["model_id"]: r["lift_vs_predict_yesterday"][f"{r['barely_beats_metric']}_pp"] for r in rows}
    third = sorted(lift for lift in lifts.values() if lift is not None)[-3]
    kept = [row["model_id"] for row in get(api, BENCHMARK, min_lift_pp=third)["rows"]]
    assert kept == [model for model, lift in lifts.items() if lift is not None and lift >= third]
    assert get(api, BENCHMARK)["rows"] == rows


def test_most_uncertain_ranks_by_the_mean_or_by_one_model(api, demo):
    today = query(demo, "FROM uncertainty WHERE day = '2025-12-31'")
    means = [row["mean_score"] for row in get(api, MOST_UNCERTAIN, limit=3)["most_uncertain"]]
    assert means == pytest.approx(today.groupby("country")["score"].mean().nlargest(3).tolist())
    own = [row["score"] for row in get(api, MOST_UNCERTAIN, model="classifier-v3.3")["most_uncertain"]]
    assert own == today.loc[today["model"] == "classifier_v3_3", "score"].nlargest(10).tolist()


@pytest.mark.parametrize(
    ("path", "name", "value", "cause"),
    [
        (BENCHMARK, "family", "nonesuch", "per_domain"),
        (BENCHMARK, "barely", "maybe", "boolean"),
        (BENCHMARK, "min_lift_pp", "nan", "finite"),
        ("/v1/incidents", "country", "Atlantis", "unknown country"),
        ("/v1/forecasts", "family", "nonesuch", "hourly"),
        ("/v1/watchlist", "format", "xls", "csv"),
        (MOST_UNCERTAIN, "limit", "0", "greater than"),
        (MOST_UNCERTAIN, "model", "nonesuch", "classifier_v3_3"),
    ],
)
def test_a_bad_filter_is_named(api, path, name, value, cause):
    (problem,) = get(api, path, 422, **{name: value})["detail"]
    assert problem["loc"] == ["query", name]
    assert cause in problem["msg"]


def test_a_network_score_comes_with_how_the_model_fared(api, demo):
    scores = query(demo, "FROM asn_scores ORDER BY score DESC, asn")
    assert [row["asn"] for row in get(api, "/v1/forecast/asn-gnn/coverage")["asns"]] == scores["asn"].tolist()
    top = scores.iloc[0]
    reply = get(api, f"/v1/forecast/asn-gnn/as{top['asn']}")
    assert (reply["score"], reply["caveat"]) == (top["score"], top["caveat"])
    held_out = get(api, "/v1/forecast/asn-gnn/info")["leave_one_country_out"]
    assert reply["reeval_v2"]["leave_one_country_out"]["p_country"] == held_out["p_country"]
    assert "AS0 has no score" in get(api, "/v1/forecast/asn-gnn/0", 404)["detail"]
    assert get(api, "/v1/forecast/asn-gnn/telecom", 422)["detail"][0]["loc"] == ["path", "asn"]


def test_a_decision_is_found_by_the_start_of_its_id(api):
    listed = get(api, "/v1/decisions")["decisions"][0]
    entry = get(api, f"/v1/decisions/{listed['decision_id'][:8]}")
    assert entry.items() >= listed.items()
    assert entry["rules"] and entry["lineage"] and entry["raw_files"]
    assert "there is no decision 'xyz'" in get(api, "/v1/decisions/xyz", 404)["detail"]


def test_it_waits_for_a_publication_and_follows_the_next(demo, tmp_path):
    api = client(tmp_path)
    for path in (*GENERAL, *(path.format("IR") for path in BY_COUNTRY), "/v1/decisions/0", "/"):
        assert "not published yet" in get(api, path, 503)["detail"]
    assert "/v1/decisions" in api.get("/docs").text
    published = shutil.copytree(demo / "published", tmp_path / "published")
    assert get(api, "/v1/forecast/IR/7day")["as_of"] == "2025-12-31"
    write_json(
        published / "forecasts.json", read_json(published / "forecasts.json") | {"as_of": "2026-01-01"}
    )
    assert get(api, "/v1/forecast/IR/7day")["as_of"] == "2026-01-01"


def test_it_serves_the_report_and_nothing_beside_it(api):
    assert api.get("/").text == api.get("/report/").text
    for address in ("NA.html", "na.html", "Namibia"):
        assert "<h1>Namibia</h1>" in api.get(f"/report/countries/{address}").text
    assert api.get("/report/data/countries.csv").headers["content-type"].startswith("text/csv")
    for address in ("%2e%2e/forecasts.json", "%2e%2e/x.html", "countries", "%00", "countries/ZZ.html"):
        reply = api.get(f"/report/{address}")
        assert (reply.status_code, "has no page" in reply.text) == (404, True)
        assert reply.headers["content-type"].startswith("text/html")


def test_the_docs_name_every_field_and_their_examples_answer(api):
    spec, docs = get(api, "/openapi.json"), api.get("/docs").text
    examples = re.findall(r'<a href="(v1/[^"]*)"', docs)
    paths = {path: own["get"] for path, own in spec["paths"].items() if path.startswith("/v1/")}
    assert len(examples) == len(paths)
    for example, operation in zip(examples, paths.values(), strict=True):
        name = operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        described, reply = spec["components"]["schemas"][name]["properties"], get(api, f"/{example}")
        assert all(field["description"] for field in described.values())
        assert len(described) > 3, example
        # These pass on whole records, of which the main fields are described.
        if name not in ("Decision", "Network", "SevenDays", "Classified"):
            assert reply.keys() == described.keys(), example


def test_countries_are_all_there_with_the_most_blocking_first(api, demo):
    levels = query(demo, "FROM blocking_levels WHERE day = '2025-12-31' AND score IS NOT NULL")
    listed = get(api, "/v1/countries")["countries"]
    assert len(listed) == 250
    assert [row["score"] for row in listed[: len(levels)]] == sorted(levels["score"], reverse=True)
    blocks = query(
        demo, f"FROM standing_blocks WHERE day = '2025-12-31' AND country = '{listed[0]['country']}'"
    )
    own = get(api, f"/v1/countries/{listed[0]['country'].lower()}")["blocks"]
    assert {block["topic"] for block in own} == set(blocks["topic"]) != set()
    unmeasured = get(api, "/v1/countries/Turkey")
    assert (unmeasured["country"], unmeasured["level"], unmeasured["score"]) == ("TR", "unknown", None)
    assert "no OONI measurements" in unmeasured["why_unknown"]
    assert "unknown country" in get(api, "/v1/countries/ZZ", 404)["detail"]


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        ({}, "incidents"),
        ({"country": "iq"}, "incidents WHERE country = 'IQ'"),
        ({"open": True}, "incidents WHERE origin = 'detected' AND closed_at IS NULL"),
        (
            {"origin": "detected", "since": "2025-11-01"},
            "incidents WHERE origin = 'detected' AND start_day >= '2025-11-01'",
        ),
        ({"grade": "unconfirmed"}, "anomalies"),
    ],
)
def test_incidents_leave_out_anomalies_unless_asked(api, demo, filters, rows):
    expected = query(demo, f"FROM {rows} ORDER BY start_day DESC, incident_id DESC")["incident_id"].tolist()
    assert [row["incident_id"] for row in get(api, "/v1/incidents", **filters)["incidents"]] == expected != []


def test_the_watchlist_is_the_tables_and_says_how_far_to_trust_it(api, demo):
    expected = query(demo, "FROM watchlist ORDER BY rank, country LIMIT 5")
    reply = get(api, "/v1/watchlist", limit=5)
    for field in ("country", "p", "reasons"):
        assert [row[field] for row in reply["watchlist"]] == expected[field].tolist()
    assert reply["model"]["warnings"]["sentence"] in reply["notes"]


def test_every_scored_family_is_reachable(api, demo):
    forecasts = query(demo, "FROM latest_predictions JOIN model_runs USING (model)")
    assert {"hourly", "per_domain", "per_method", "duration"} <= set(forecasts["family"])
    for family, expected in forecasts.groupby("family"):
        rows = get(api, "/v1/forecasts", family=family)["forecasts"]
        assert sorted(row["p"] for row in rows) == sorted(expected["p"])
        assert all(row["scope"] and row["question"] for row in rows)
    (row,) = get(api, "/v1/forecasts", country="Iran", model="hourly_6h")["forecasts"]
    assert row["country"] == "IR"


@pytest.mark.parametrize("path", LISTS)
def test_a_list_is_also_csv(api, path):
    reply = api.get(path, params={"format": "csv"})
    rows, expected = rows_of(reply.content), get(api, path)[path.removeprefix("/v1/")]
    assert reply.headers["content-type"].startswith("text/csv")
    assert [row["country"] for row in rows] == [row["country"] for row in expected]
    assert {(row["as_of"], row["simulated"]) for row in rows} == {("2025-12-31", "true")}
