"""The documented example, beside a model that leaks and one that breaks."""

import json
import re
import shutil
from pathlib import Path

import pytest

from voidly_assets_tests.support import query, voidly

pytestmark = [pytest.mark.xdist_group("own_model"), pytest.mark.slow]
GUIDE = (Path(__file__).parents[1] / "docs" / "your-own-model.md").read_text()
MISBEHAVING = """
from voidly_assets.features.spikes import find_spikes

def next_week(history):
    return {"peek": find_spikes(history).happened.rolling(7, min_periods=1).max().shift(-7)}

def broken():
    raise RuntimeError("out of ideas")

MODELS += [
    Model("cheat", SPIKE_7DAY, (FORTNIGHT, FeatureSet("next_week", next_week)), learner),
    Model("broken", SPIKE_7DAY, (WITHIN_COUNTRY,), broken),
]
"""
SELECTION = "*decision_spike_7day,*baseline_benchmark"


@pytest.fixture(scope="module")
def data(demo, tmp_path_factory):
    data = shutil.copytree(demo, tmp_path_factory.mktemp("own") / "data")
    (data / "my_models.py").write_text(
        "\n".join([*re.findall(r"```python\n(.*?)```", GUIDE, re.S), MISBEHAVING])
    )
    with (data / "voidly.toml").open("a") as settings:
        settings.write(re.findall(r"```toml\n(.*?)```", GUIDE, re.S)[0] + '[gate]\npolicy = "published"\n')
    (data / "output.txt").write_text(voidly("run", "--data", data, "--select", SELECTION).stdout)
    return data


def test_the_example_is_benchmarked_and_gated(data):
    rows = json.loads((data / "published" / "baseline_benchmark.json").read_text())["rows"]
    assert next(row for row in rows if row["model_id"] == "my_logistic")["model_metrics"]["n"] > 0
    assert len(query(data, "FROM decisions WHERE challenger = 'my_logistic'")) == 1


def test_a_leak_that_passes_every_other_rule_is_not_promoted(data):
    (decision,) = query(data, "FROM decisions WHERE challenger = 'cheat'").itertuples()
    rules = json.loads(decision.record)["rules"]
    assert [rule["id"] for rule in rules if not rule["passed"]] == ["E"]
    assert (decision.verdict, decision.published_verdict, decision.promotes) == ("reject", "promote", False)
    assert "no_custom_leak): next_week: peek changed" in (data / "output.txt").read_text()


def test_a_model_that_breaks_costs_only_its_own_row(demo, data):
    before, after = (
        json.loads((d / "published" / "baseline_benchmark.json").read_text()) for d in (demo, data)
    )
    assert after["failed"] == [
        {"model_id": "broken", "family": "custom", "reason": "RuntimeError: out of ideas"}
    ]
    assert len(after["rows"]) == len(before["rows"]) + 2


def test_only_the_honest_model_forecasts(data):
    voidly("run", "--data", data, "--select", "*latest_predictions")
    models = set(query(data, "FROM latest_predictions")["model"])
    assert models & {"my_logistic", "cheat", "broken"} == {"my_logistic"}
