"""The data folder's kind and format, its settings, and the store's checks."""

import pandas as pd
import pytest

from voidly_assets.errors import InputError
from voidly_assets.folder import claim_folder, open_folder
from voidly_assets.settings import load_settings
from voidly_assets.store import Store
from voidly_assets.tables.evidence import ELECTIONS
from voidly_assets_tests.support import voidly


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x")
    return path


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "folder.json").write_text('{"format": 3, "new": true}')
    with pytest.raises(InputError, match=r"format 3.*upgrade"):
        open_folder(tmp_path)


@pytest.mark.parametrize("file", ["inbox/ooni/mine.csv", "raw/ab/abcd"])
def test_the_demo_never_joins_real_data(tmp_path, file):
    touch(tmp_path / file)
    with pytest.raises(InputError, match="holds real data"):
        claim_folder(tmp_path, demo=True)


def test_real_data_never_joins_the_demo(tmp_path):
    claim_folder(tmp_path / "data", demo=True)
    with pytest.raises(InputError, match="holds simulated data"):
        claim_folder(tmp_path / "data", inbox=touch(tmp_path / "exports/ooni/mine.csv").parents[1])


def test_simulated_files_stay_simulated_in_another_folder(tmp_path):
    inbox = touch(tmp_path / "copied/ooni/simulated_tests.csv").parents[1]
    assert claim_folder(tmp_path / "data", inbox=inbox).simulated


def test_a_note_named_like_the_simulators_files_leaves_a_folder_real(tmp_path):
    touch(tmp_path / "inbox/ooni/simulated_notes.txt")
    assert not claim_folder(tmp_path).simulated


def test_a_later_run_remembers_the_inbox(tmp_path):
    claim_folder(tmp_path / "data", inbox=tmp_path)
    assert claim_folder(tmp_path / "data").inbox_of(tmp_path / "data") == tmp_path


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gate]\nmargin = 1", "gate.margin"),
        ("[watch]\ncountries = ['Atlantis']", "Atlantis"),
        ("[gate", "toml"),
        ("[gate]\nf1_margin = nan", "gate.f1_margin"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, message):
    (tmp_path / "voidly.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path)


def test_namibia_survives_settings_and_storage(tmp_path):
    (tmp_path / "voidly.toml").write_text("[watch]\ncountries = ['na', 'Iran']")
    countries, store = load_settings(tmp_path).watch.countries, Store(tmp_path, tmp_path)
    store.write(ELECTIONS, pd.DataFrame({"country": countries, "day": pd.Timestamp("2024-11-27")}))
    assert list(store.read(ELECTIONS)["country"]) == ["NA", "IR"]


def test_the_schema_check_names_nulls_repeats_and_wrong_types(tmp_path):
    store = Store(tmp_path, tmp_path)
    store.write(ELECTIONS, pd.DataFrame({"country": ["IR", "IR", None], "day": pd.Timestamp("2024-03-01")}))
    pd.DataFrame({"country": ["IR"], "day": [3]}).to_parquet(store.path(ELECTIONS, "odd"))
    assert store.problems(ELECTIONS, ["all", "odd", "absent"]) == [
        "elections.country has nulls",
        "elections repeats a key (country, day)",
        "elections.day is BIGINT, not DATE",
        "elections (absent) was not written",
    ]


def test_an_empty_inbox_is_a_clear_error(tmp_path):
    done = voidly("run", "--data", tmp_path, check=False)
    assert done.returncode == 1
    assert "Error: no usable evidence" in done.stderr
    assert "Traceback" not in done.stderr
