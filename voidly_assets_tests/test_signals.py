"""From a signal to features, a model and an answer. All data here is simulated."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from voidly_assets.countries import country_codes
from voidly_assets.errors import Skipped
from voidly_assets.evaluation.audit import Subject, audit
from voidly_assets.features.history import History
from voidly_assets.features.signals import MOST_SURGE, known_values, signal
from voidly_assets.models.catalog import load_catalog
from voidly_assets.settings import Settings
from voidly_assets.tables.evidence import SIGNALS
from voidly_assets_tests.detection import worlds
from voidly_assets_tests.detection.worlds import Plain, day
from voidly_assets_tests.support import query

PAGE = (Path(__file__).parents[1] / "docs" / "signals.md").read_text(encoding="utf-8")


def table(rows):
    """From country, day, value and known_at, with days as numbers."""
    rows = [("x", code, day(n), float(value), day(known)) for code, n, value, known in rows]
    return pd.DataFrame(rows, columns=SIGNALS.names)


def history(rows, as_of):
    return History(lambda _: table(rows), day(as_of), (), Settings())


def test_a_day_sees_the_newest_value_published_by_then_until_it_is_stale():
    rows = [("NA", 0, 1, 2), ("NA", 7, 2, 9), ("NA", 7, 3, 11), ("NA", 3, 99, 12)]
    values = known_values(history(rows, 30), "x")["NA"]
    assert [values[day(n)] for n in (2, 8, 9, 10, 11, 12, 25)] == [1, 1, 2, 2, 3, 3, 3]
    assert values[day(26) :].isna().all()


def test_a_surge_is_over_the_countrys_own_past_and_not_the_worlds():
    def surges(rising):
        rows = [
            (code, n, 10 * (at + 1) * (8 if n == 60 and code in rising else 1 + n % 2 / 10), n)
            for at, code in enumerate(codes)
            for n in range(61)
        ]
        found = signal("x").rows(history(rows, 60))
        return found[found["day"] == day(60)].set_index("country")["x_surge"]

    codes = country_codes()[:30]
    alone = surges(codes[:1])
    assert alone[codes[0]] == MOST_SURGE and alone[codes[1:]].abs().max() < 1
    assert alone.drop(codes).isna().all()
    assert surges(codes)[codes].abs().max() < 1


def test_late_and_revised_values_pass_the_audit():
    draws = np.random.default_rng(0).integers(1, 9, (150, 2))
    rows = [("NA", n, value, n + lag) for n, (value, lag) in enumerate(draws)]
    rows += [("NA", n, 50, n + 9) for n in range(0, 150, 5)]
    past, features = worlds.history(Plain().tables() | {"signals": table(rows)}, 149), signal("x")
    results = audit(past, [Subject("features", features.name, partial(features.rows, past), features.rows)])
    assert results["passed"].tolist() == [True], results["detail"].tolist()


def test_a_missing_signal_is_named_beside_those_there_are():
    with pytest.raises(Skipped, match=r"no signal named y .* are x$"):
        signal("y").rows(history([("NA", 0, 1, 0)], 5))


def test_the_setting_and_the_model_file_make_variants_and_a_wrong_name_costs_only_itself(tmp_path):
    (tmp_path / "mine.py").write_text(re.findall(r"```python\n(.*?)```", PAGE, re.S)[0])
    signals = {"spike_v2": ["Protests"], "onset_v9": ["protests"]}
    settings = Settings.model_validate({"run": {"model_files": ["mine.py"], "signals": signals}})
    catalog = load_catalog(settings, tmp_path)
    assert {model.name: model.variant_of for model in catalog.custom} == {
        "onset_with_unrest": "onset_v1",
        "spike_v2_signals": "spike_v2",
    }
    assert all(signal("protests") in model.features for model in catalog.custom)
    assert catalog.broken_files == ("run.signals: onset_v9 is not a model that learns from features",)


@pytest.mark.slow
def test_the_tutorial_finds_that_a_planted_signal_helps(tmp_path):
    rng, weeks = np.random.default_rng(0), pd.date_range("2022-01-02", "2023-12-31", freq="W")
    rows = pd.MultiIndex.from_product([["KZ", "NA", "UG", "TD"], weeks], names=["country", "day"])
    rows = rows.to_frame(index=False)
    unrest = rng.random(len(rows)) < 0.2
    starts = rows[unrest].assign(start_date=rows["day"] + pd.Timedelta(days=7)).drop(columns="day")
    for folder, content in (
        ("signals", rows.assign(protests=rng.poisson(10 + 200 * unrest))),
        ("incidents", starts),
    ):
        (tmp_path / "data" / "inbox" / folder).mkdir(parents=True)
        content.to_csv(tmp_path / "data" / "inbox" / folder / "simulated_rows.csv", index=False)
    (tmp_path / "data" / "voidly.toml").write_text("[backtest]\nfolds = 2\ndraws = 200\n")

    commands = re.findall(r"```sh\n(.*?)```", PAGE, re.S)[0].splitlines()
    environment = dict(os.environ)
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    assert len(commands) == 3
    for command in commands:
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[-1].startswith(
        "shutdown_onset_v1_signals is better than shutdown_onset_v1"
    )
    assert query(tmp_path / "data", "FROM leakage_audit WHERE name = 'signal_protests'")["passed"].item()
