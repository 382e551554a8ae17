"""Keeping files, reading each once, and settling on the as-of day."""

import os
import shutil
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from voidly_assets.errors import InputError
from voidly_assets.evidence.intake import raw_files
from voidly_assets.pipeline.evidence import ALL_READABLE, STEPS
from voidly_assets.store import Store
from voidly_assets_tests.evidence.inboxes import WEB, Inbox, days

GOOD = days(("IR", "2022-03-02", 100, 10))
NEWER = days(("IR", "2022-03-02", 200, 20))


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path)


def test_a_cut_file_is_kept_and_set_aside_while_the_rest_loads(inbox):
    inbox.put(f"{WEB}/good.csv", GOOD).put(f"{WEB}/cut.csv", NEWER + "TR,2022")
    assert inbox.totals() == [("IR", "2022-03-02", 100, 10)]
    assert inbox.rows("rejected_files", "path, line") == [(f"{WEB}/cut.csv", 3)]
    finding = inbox.summaries["raw_ooni"].findings[ALL_READABLE.name]
    assert not finding.passed
    assert "cut.csv, line 3" in finding.detail
    kept = [inbox.run.store.raw_file(file.sha256).read_text() for file in raw_files(inbox.run.store)]
    assert kept == [NEWER + "TR,2022", GOOD]


def test_litter_is_ignored_and_misplaced_files_are_reported(inbox):
    for path in ("ooni/.DS_Store", "ooni/~$a.xlsx", "ooni/a.csv.partial", "ooni/.git/x", ".hidden"):
        inbox.put(path, "litter")
    inbox.put("loose.csv", GOOD).put("onni/a.csv", GOOD)
    (inbox.run.inbox / "ooni/loop").symlink_to(inbox.run.inbox / "ooni")
    (inbox.run.inbox / "ooni/broken.csv").symlink_to("nowhere")
    inbox.build("raw_evidence")
    assert inbox.rows("raw_files") == []
    assert inbox.rows("rejected_files", "path") == [("loose.csv",), ("onni/a.csv",), ("ooni/broken.csv",)]


def test_a_name_that_is_not_utf8_is_read(inbox):
    inbox.put(os.fsdecode(b"ooni/caf\xe9.csv"), GOOD).put(os.fsdecode(b"caf\xe9.txt"), "").build()
    assert inbox.rows("raw_files", "path") == [("ooni/caf\\xe9.csv",)]
    assert inbox.rows("rejected_files", "path") == [("caf\\xe9.txt",)]
    assert inbox.rows("country_day", "measured") == [(100,)]


def test_an_oversized_file_is_refused_unread(inbox):
    inbox.put("caida/small.txt", "1|2|0").put("caida/huge.txt", "")
    os.truncate(inbox.run.inbox / "caida/huge.txt", 3 * 10**9)
    inbox.build("raw_caida")
    assert inbox.rows("raw_files", "path") == [("caida/small.txt",)]
    assert "evidence.max_file_mb" in inbox.rows("rejected_files", "reason")[0][0]


def test_only_new_or_changed_files_are_read_and_old_rows_are_pruned(inbox):
    def newly_read():
        return inbox.build("raw_ooni").summaries["raw_ooni"].metrics["newly_read"]

    inbox.put(f"{WEB}/a.csv", GOOD).put(f"{WEB}/b.csv", GOOD)
    assert [newly_read(), newly_read()] == [2, 0]
    file = inbox.run.inbox / WEB / "b.csv"
    saved = file.stat().st_mtime_ns
    file.write_text(NEWER)  # The same size, and then the same time.
    os.utime(file, ns=(saved, saved))
    assert newly_read() == 1
    (inbox.run.inbox / WEB / "a.csv").unlink()
    assert inbox.totals() == [("IR", "2022-03-02", 200, 20)]
    assert len(list((inbox.run.store.data / "cache").rglob("*.parquet"))) == 1


def test_the_raw_store_is_enough_without_inbox_or_cache(inbox):
    inbox.put(f"{WEB}/a.csv", GOOD).build("raw_ooni")
    shutil.rmtree(inbox.run.inbox)
    shutil.rmtree(inbox.run.store.data / "cache")
    assert inbox.totals() == [("IR", "2022-03-02", 100, 10)]


def test_other_saving_times_and_another_work_folder_give_the_same_bytes(tmp_path):
    first = Inbox(tmp_path / "first").put(f"{WEB}/z.csv", GOOD)
    first.put(f"fetched/{WEB}/a.csv", NEWER, root=first.run.store.data).build()
    assert first.rows("country_day", "measured") == [(200,)]
    later, backfill = Inbox(tmp_path / "later"), Inbox(tmp_path)
    later.put("ooni/.litter", "").put(f"{WEB}/z.csv", GOOD)
    later.put(f"fetched/{WEB}/a.csv", NEWER, root=later.run.store.data)
    backfill.run = replace(first.run, store=Store(first.run.store.data, tmp_path / "work"))
    assert stored(first) == stored(later.build()) == stored(backfill.build())


def stored(inbox):
    tables = (table for step in STEPS for table in step.tables if table.name != "raw_files")
    return [file.read_bytes() for table in tables for file in inbox.run.store.files(table)]


def month(countries=("IR", "TR", "RU"), last=date(2022, 3, 20)):
    return days(*((c, last - timedelta(back), 100, 0) for c in countries for back in range(20)))


def as_of(inbox):
    return inbox.build("evidence").run.as_of


@pytest.mark.parametrize(
    ("path", "later"),
    [
        (f"{WEB}/stray.csv", month(["DE"], date(2024, 1, 1))),
        (f"{WEB}/morning.csv", days(*((c, "2022-03-21", 20, 0) for c in ("IR", "TR", "RU")))),
        ("ooni/test_name=tor/a.csv", month(last=date(2022, 4, 1))),
        ("evidence/a.csv", "source,country,day,measured,blocked\nlab,IR,2023-01-01,9,0\n"),
    ],
    ids=["stray file", "partial day", "another test", "another source"],
)
def test_as_of_is_the_watched_sources_last_complete_day(inbox, path, later):
    assert as_of(inbox.put(f"{WEB}/a.csv", month()).put(path, later)) == date(2022, 3, 20)
    assert inbox.rows("evidence", "day", "day > '2022-03-20'") == []


def test_one_silent_country_does_not_hold_back_the_day_and_stays_unknown(inbox):
    inbox.put(f"{WEB}/a.csv", month() + days(("TR", "2022-03-21", 100, 0), ("RU", "2022-03-21", 100, 0)))
    assert [country for country, day, *_ in inbox.totals() if day == "2022-03-21"] == ["RU", "TR"]


def test_as_of_is_never_today(inbox):
    today = datetime.now(UTC).date()
    assert as_of(inbox.put(f"{WEB}/a.csv", month(last=today + timedelta(3)))) == today - timedelta(1)


@pytest.mark.parametrize("option", ["requested_as_of", "latest_as_of"])
def test_a_given_day_cuts_the_tables(tmp_path, option):
    inbox = Inbox(tmp_path, **{option: date(2022, 3, 5)}).put(f"{WEB}/a.csv", month())
    assert max(day for _, day, *_ in inbox.totals()) == "2022-03-05"


def test_nothing_usable_is_an_error_that_names_the_causes(inbox):
    with pytest.raises(InputError, match=r"(?s)no usable evidence.*cut\.csv, line 3: the row is cut off"):
        inbox.put(f"{WEB}/cut.csv", GOOD + "TR,2022").build("evidence")


@pytest.mark.parametrize("damaged", ["raw/*/*", "cache/ooni/*.parquet", "cache/ooni/index.json"])
@pytest.mark.parametrize("cache_deleted", [False, True])
def test_a_copy_or_cache_file_that_is_cut_short_is_made_again(tmp_path, damaged, cache_deleted):
    rows = "".join(f"IR,2022-01-0{day},1,0,0,9\n" for day in range(1, 5))
    header = "probe_cc,day,anomaly_count,confirmed_count,failure_count,measurement_count\n"
    inbox = Inbox(tmp_path).put("ooni/a.csv", header + rows)
    before, (file,) = inbox.totals(), tmp_path.glob(damaged)
    whole = file.read_bytes()
    file.write_bytes(whole[: -len("IR,2022-01-04,1,0,0,9\n")])
    if cache_deleted:
        shutil.rmtree(tmp_path / "cache")
    assert inbox.totals() == before and len(before) == 4
    assert file.read_bytes() == whole
