"""What a user finds after `voidly run --demo`."""

import json

import pytest
from click.testing import CliRunner
from sklearn import metrics

from voidly_assets.cli import main
from voidly_assets.features.momentum import family_of
from voidly_assets.models.baselines import KNOWABLE
from voidly_assets_tests.support import query, voidly

SIDECARS = (
    "forecast_v2_momentum_baseline_gate",
    "forecast_v2_momentum_summary",
    "onset_skill",
    "baseline_benchmark",
    "gnn_asn_reeval_v2",
    "per_day_uncertainty_v1",
)


def sidecar(data, name):
    return json.loads((data / "published" / f"{name}.json").read_text(), parse_constant=pytest.fail)


def test_the_command_prints_both_verdicts_and_the_report(demo):
    output = (demo / "output.txt").read_text()
    assert "forecast_v2_momentum against baseline_incident_7day: verdict" in output
    assert "published verdict" in output
    assert all("(evidence_age)" in line for line in output.splitlines() if "Warning" in line)
    assert "labels" not in [line.split(" ")[0] for line in output.splitlines()], "no line for each asset"
    assert output.rstrip().endswith("published/report/index.html")


@pytest.mark.parametrize("name", SIDECARS)
def test_sidecars_are_strict_json_and_say_that_they_are_simulated(demo, name):
    document = sidecar(demo, name)
    assert (document["as_of"], document["simulated"]) == ("2025-12-31", True)


def test_v2_has_the_published_families(demo):
    summary = sidecar(demo, "forecast_v2_momentum_summary")
    families = list(map(family_of, summary["features"]))
    assert {family: families.count(family) for family in families} == {
        "v1_base": 39,
        "momentum": 10,
        "acceleration": 3,
        "volatility": 7,
        "event_anticipation": 5,
        "cross_country": 3,
        "contagion_chain": 2,
    }
    assert sum(summary["gain_by_family"].values()) == pytest.approx(1)
    assert (
        summary["shuffled_leaky"]["forecast_v1"]["auc"] > summary["forward"]["rolling"]["forecast_v1"]["auc"]
    )


def test_every_benchmark_row_can_be_recomputed_from_the_predictions(demo):
    benchmark = sidecar(demo, "baseline_benchmark")
    holdout = query(demo, "FROM predictions WHERE protocol = 'holdout'").groupby(["model", "target"])
    assert len(benchmark["rows"]) >= 23
    assert benchmark["failed"] == []
    assert {row["family"] for row in benchmark["rows"]} == {
        *("forecast", "spike", "onset", "multi_horizon", "classifier", "trajectory", "contagion", "duration"),
        *("per_platform", "per_domain", "per_method", "per_region", "hourly"),
    }
    for row in benchmark["rows"]:
        assert {*KNOWABLE, "predict_yesterday"} <= set(row["baseline_metrics"])
        for name, figures in {row["model_id"]: row["model_metrics"], **row["baseline_metrics"]}.items():
            rows = holdout.get_group((name, row["target"]))
            rows = rows[rows["country"].isin(holdout.get_group((row["model_id"], row["target"]))["country"])]
            assert figures["n"] == len(rows) == row["model_metrics"]["n"]
            assert figures["brier"] == pytest.approx(((rows["p"] - rows["y"]) ** 2).mean())
        own, yesterday = (
            holdout.get_group((row["model_id"], row["target"])),
            row["baseline_metrics"]["predict_yesterday"],
        )
        brier_lift = 100 * (yesterday["brier"] - row["model_metrics"]["brier"])
        assert row["lift_vs_predict_yesterday"]["brier_pp"] == pytest.approx(brier_lift)
        if own["y"].nunique() == 2:
            assert row["model_metrics"]["auc"] == pytest.approx(metrics.roc_auc_score(own["y"], own["p"]))
            assert row["model_metrics"]["f1"] == pytest.approx(
                metrics.f1_score(own["y"], own["p"] >= own["threshold"])
            )
        if own["y"].sum() < 30:
            assert any("positive, too few" in caveat for caveat in row["honest_caveats"])


@pytest.mark.parametrize("table", ["predictions", "latest_predictions"])
def test_a_longer_horizon_is_never_less_likely(demo, table):
    key = "country, day" + ", protocol" * (table == "predictions")
    for shorter, longer in (("forecast_1d", "forecast_7d"), ("forecast_7d", "forecast_30d")):
        pairs = query(
            demo,
            f"SELECT b.p - a.p AS rise FROM {table} a JOIN {table} b USING ({key}) "
            f"WHERE a.model = '{shorter}' AND b.model = '{longer}'",
        )
        assert len(pairs) and pairs["rise"].min() >= 0


def test_todays_forecasts_carry_shap_drivers_and_their_scope(demo):
    rows = query(demo, "FROM forecasts WHERE model = 'forecast_v1' AND kind = 'live'")
    assert set(rows["country"]) == set(query(demo, "FROM watched_countries")["country"])
    assert {driver["method"] for text in rows["drivers"] for driver in json.loads(text)} == {"shap"}
    assert set(rows["scope"]) == {sidecar(demo, "onset_skill")["models"]["forecast_v1"]["scope"]}


def test_duration_is_scored_against_kaplan_meier(demo):
    figures = sidecar(demo, "onset_skill")["models"]["duration_rsf"]["all"]
    assert figures["concordance"] > 0.5
    assert figures["brier_skill_vs_duration_kaplan_meier"] > -0.25


def test_each_target_has_one_promotion_at_most_and_only_for_clear_skill(demo):
    promoted = query(demo, "FROM decisions WHERE verdict = 'promote' AND target != 'asn_censors'")
    assert promoted["target"].is_unique and "spike_v2" in set(promoted["challenger"])
    for record in map(json.loads, promoted["record"]):
        assert all(rule["lower"] > 0 for rule in record["rules"] if rule["id"] in ("baseline", "incumbent"))


def test_no_alert_rule_always_fires_and_no_model_is_certain(demo):
    rows = query(
        demo,
        """SELECT model, min(threshold) AS lowest, max(p) AS surest FROM predictions
        WHERE model IN ('forecast_v1', 'forecast_v2_momentum', 'spike_v2')
            AND protocol != 'shuffled' GROUP BY model""",
    )
    assert len(rows) == 3 and (rows["lowest"] > 0).all() and (rows["surest"] < 0.999).all()


def test_sql_prints_csv_in_which_text_stays_text(demo):
    done = voidly("sql", "--data", demo, "SELECT 'NA' AS c, '=1+1' AS t, -2 AS n, count(*) > 0 FROM labels")
    assert done.stdout.splitlines()[1] == "NA,'=1+1,-2,True"
    assert "Simulated" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "FROM nowhere"], "nowhere does not exist"),
        (["explain", "zzz"], "there is no decision 'zzz'"),
        (["run", "--select", "nothing_like_it"], "nothing_like_it"),
        (["run", "--live"], "holds simulated data"),
        (["run", "--as-of", "2999-01-01"], "is not over yet"),
        (["run", "--set", "gate.margin=1"], "margin"),
        (["run", "--set", "gate.interval=2"], "gate.interval"),
    ],
)
def test_mistakes_get_a_message_and_no_traceback(demo_copy, arguments, message):
    done = CliRunner().invoke(main, [*arguments, "--data", str(demo_copy)], catch_exceptions=False)
    assert done.exit_code == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_no_horizon_or_day_of_the_trajectory_contradicts_the_champion(demo):
    rows = query(
        demo,
        """SELECT week.p AS week, columns('^forecast_'), max(path.p) FILTER (lead <= 7) AS peak,
            sum(path.p) FILTER (lead <= 7) AS total, max(path.p) AS month_peak,
            min(path.p) FILTER (lead = 1) AS first
        FROM (FROM latest_predictions SEMI JOIN champions USING (model, target)
            WHERE target = 'incident_7day') week
        JOIN (PIVOT (SELECT country, model, p FROM latest_predictions)
            ON model IN ('forecast_1d', 'forecast_7d', 'forecast_30d') USING min(p)) USING (country)
        JOIN trajectories path USING (country) GROUP BY ALL""",
    )
    assert len(rows) >= 8
    assert rows.eval("first == forecast_1d <= peak <= week + 1e-12 <= total + 2e-12").all()
    assert rows.eval("forecast_7d == week <= forecast_30d and month_peak <= forecast_30d + 1e-12").all()


def test_the_pooled_model_also_forecasts_the_countries_that_are_measured_too_thinly_to_watch(demo):
    pooled = set(query(demo, "FROM latest_predictions WHERE model = 'incident_pooled'")["country"])
    assert len(pooled) == 12 > len(query(demo, "FROM watched_countries"))
