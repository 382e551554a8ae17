"""A file that is exported again each day costs little, and every version of it can still be read."""

from datetime import timedelta

import pandas as pd
import pytest

from voidly_assets.files import file_hash
from voidly_assets.raw_archive import copy_out, kept_as
from voidly_assets_tests.records.desk import FIRST, MEASUREMENTS, START, command

DAYS = 12


def export(desk, days, **request):
    """Over the first export, up to so many days after it. Returns its hash."""
    (path,) = desk.data.glob("inbox/evidence/*")
    last = pd.Timestamp(START + timedelta(days))
    MEASUREMENTS[MEASUREMENTS["day"].between(pd.Timestamp(FIRST), last)].to_csv(path, index=False)
    desk.refresh(upto="raw_evidence", **request)
    return file_hash(path)


@pytest.fixture
def versions(desk):
    return [export(desk, days) for days in range(DAYS)]


def test_earlier_exports_take_less_together_than_the_one_in_use(desk, versions, tmp_path):
    *earlier, in_use = (kept_as(desk.store, sha256) for sha256 in versions)
    assert not in_use.suffix and sum(path.stat().st_size for path in earlier) < in_use.stat().st_size / 2
    for sha256 in versions:
        copy_out(desk.store, sha256, tmp_path / "copy")
        assert file_hash(tmp_path / "copy") == sha256
    assert command(desk, "check")[0] == 0


def test_a_decision_replays_from_an_export_that_was_replaced(desk, versions):
    assert kept_as(desk.store, versions[0]).suffix
    assert command(desk, "replay", desk.ledger.entries()[-1]["decision_id"])[0] == 0


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("damage", [lambda p: p.unlink(), lambda p: p.write_bytes(p.read_bytes()[:-9])])
def test_check_names_a_damaged_base_or_difference(desk, version, damage):
    versions = [export(desk, days) for days in range(3)]
    damage(kept_as(desk.store, versions[version]))
    status, output = command(desk, "check")
    assert status == 1 and versions[version] in output and versions[2] not in output


def test_an_export_that_comes_back_is_read_and_a_trial_compresses_nothing(desk):
    first, second = export(desk, 0), export(desk, 1)
    assert export(desk, 0) == first and not kept_as(desk.store, first).suffix
    export(desk, 2, trial=True)
    assert not kept_as(desk.store, first).suffix and kept_as(desk.store, second).suffix
    assert command(desk, "check")[0] == 0
