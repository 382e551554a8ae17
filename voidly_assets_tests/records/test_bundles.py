"""A long record is read from bundles, and says just what its own files say."""

import os
import shutil
from datetime import timedelta

import pandas as pd
import pytest

from voidly_assets import bundles
from voidly_assets.errors import InputError
from voidly_assets.pipeline.upkeep import bundle_records
from voidly_assets.store import Store
from voidly_assets.tables import all_tables
from voidly_assets.tables.gate import DECISIONS
from voidly_assets.tables.runs import OFFICIAL_DAYS
from voidly_assets_tests.records.desk import START, command

DAYS = [START + timedelta(number) for number in range(7)]


@pytest.fixture(autouse=True)
def small_bundles(monkeypatch):
    monkeypatch.setattr(bundles, "FILES_IN_A_BUNDLE", 3)


def add(store, day, part=None):
    store.record(
        day, [(OFFICIAL_DAYS, part, pd.DataFrame([{"as_of": day, "source": None, "measured": True}]))]
    )


def days_in(store):
    return [day for day, *_ in store.relation(OFFICIAL_DAYS).fetchall()]


def bundles_in(store, table=OFFICIAL_DAYS):
    return sorted(store.bundles(table).folder.glob("*"))


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path, tmp_path)
    for day in DAYS:
        add(store, day)
    bundle_records(store)
    return store


def test_few_files_give_every_row_once_and_in_order(store):
    assert len(store.bundles(OFFICIAL_DAYS).instead_of(store.files(OFFICIAL_DAYS))) == 3
    assert days_in(store) == DAYS
    assert store.query("SELECT count(*) FROM official_days", [OFFICIAL_DAYS]).fetchall() == [(7,)]
    assert len(store.relation(OFFICIAL_DAYS, ["000002", "000003", "000004"])) == 3


def test_a_file_whose_name_sorts_first_leaves_the_bundles_as_they_are(store):
    before = bundles_in(store)
    add(store, START - timedelta(1), part="0")
    bundle_records(store)
    assert bundles_in(store) == before and sorted(days_in(store)) == [START - timedelta(1), *DAYS]


def test_a_bundle_hides_no_damage_to_its_files(store):
    (path := store.path(OFFICIAL_DAYS, "000002")).write_bytes(b"cut")
    for _ in ("before the next run", "after it"):
        with pytest.raises(InputError, match=f"{path} has been altered"):
            days_in(store)
        bundle_records(store)


def test_records_put_back_from_an_older_backup_lose_their_later_bundles(store, tmp_path):
    backup = shutil.copytree(store.journal.records, tmp_path / "backup")
    for later in range(7, 10):
        add(store, START + timedelta(later))
    bundle_records(store)
    shutil.rmtree(store.journal.records)
    for path in backup.rename(store.journal.records).rglob("*.parquet"):
        os.utime(path, (0, 0))
    assert days_in(store) == DAYS
    bundle_records(store)
    assert days_in(store) == DAYS and len(bundles_in(store)) == 2


def test_a_damaged_bundle_is_named_and_never_the_record(store):
    bundles_in(store)[0].write_bytes(b"cut")
    with pytest.raises(InputError, match="cache/records/official_days is damaged, so delete it"):
        days_in(store)
    shutil.rmtree(store.bundles(OFFICIAL_DAYS).folder)
    assert days_in(store) == DAYS


def test_runs_bundle_the_records_and_read_the_same_from_them(desk):
    for days, weekly in ((1, False), (7, True), (8, False)):
        desk.deliver_days(days)
        desk.run(weekly)
    assert len(bundles_in(desk.store, DECISIONS)) == 2 and command(desk, "check")[0] == 0

    def everything():
        tables = (table for table in all_tables() if table.record)
        return [command(desk, "sql", f"FROM {table.name} ORDER BY ALL") for table in tables]

    bundled = everything()
    shutil.rmtree(desk.data / "cache" / "records")
    assert bundled == everything() and {code for code, _ in bundled} == {0}
