"""Files that add to each other, replace each other or conflict, and days that stray."""

import json
from datetime import date, timedelta

import pytest

from voidly_assets_tests.evidence.inboxes import WEB, Inbox, days, export

DAY = "2022-03-02"


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path)


def categories(**measured):
    rows = (("IR", DAY, code, count, 0) for code, count in measured.items())
    return export("probe_cc,measurement_start_day,category_code", *rows)


def reported(inbox):
    return [path.rpartition("/")[2] for (path,) in inbox.rows("rejected_files", "path")]


@pytest.mark.parametrize(("newer", "stands"), [(5200, 5200), (4000, 4000), (2000, 5000)])
def test_a_revision_replaces_and_a_fraction_does_not(inbox, newer, stands):
    inbox.put(f"{WEB}/a.csv", days(("IR", DAY, 5000, 0))).put(f"{WEB}/b.csv", days(("IR", DAY, newer, 0)))
    assert inbox.totals() == [("IR", DAY, stands, 0)]
    assert reported(inbox) == ([] if newer == stands else ["b.csv"])


def test_most_of_a_day_at_a_files_end_is_still_a_stub(inbox):
    inbox.put(f"{WEB}/a.csv", days(("IR", DAY, 5000, 0), ("IR", "2022-03-03", 5000, 0)))
    inbox.put(f"{WEB}/b.csv", days(("IR", "2022-03-01", 5000, 0), ("IR", DAY, 3500, 0)))
    assert [measured for _, _, measured, _ in inbox.totals()] == [5000] * 3


def test_parts_of_one_export_add_and_together_replace_an_older_whole(inbox):
    inbox.put(f"{WEB}/whole.csv", categories(GRP=30, NEWS=70))
    inbox.put(f"{WEB}/part1.csv", categories(GRP=31)).put(f"{WEB}/part2.csv", categories(NEWS=72))
    assert (inbox.totals(), reported(inbox)) == ([("IR", DAY, 103, 0)], [])


def test_a_sites_urls_add_but_not_to_its_total(inbox):
    def site():
        return inbox.build("series_day").rows("series_day", "measured", "name = 'twitter.com'")

    inbox.put(f"{WEB}/input=https%3A%2F%2Ftwitter.com%2F/a.csv", days(("IR", DAY, 40, 0)))
    inbox.put(f"{WEB}/input=http%3A%2F%2Ftwitter.com%2Fhome/a.csv", days(("IR", DAY, 30, 0)))
    assert site() == [(70,)]
    inbox.put(f"{WEB}/domain=twitter.com/a.csv", days(("IR", DAY, 75, 0)))
    assert site() == [(75,)]


def test_a_scans_line_that_is_in_two_files_counts_once(inbox):
    shared = {"location": {"country_code": "RU"}, "service": "http", "test_url": "a.org", "anomaly": True}
    lines = [json.dumps(shared | {"vp": n, "response": [{"start_time": DAY}]}) for n in range(5)]
    inbox.put("censored_planet/a.json", "\n".join(lines[:3])).put(
        "censored_planet/b.json", "\n".join(lines[2:])
    )
    assert inbox.totals() == [("RU", DAY, 5, 5)]


def run_of(first, count):
    return [("IR", first + timedelta(n), 100, 0) for n in range(count)]


@pytest.mark.parametrize(("year", "path"), [(2005, "a.csv"), (2005, "b.csv"), (2024, "a.csv")])
def test_a_few_rows_years_from_the_rest_are_left_out(inbox, year, path):
    usual, strays = run_of(date(2022, 1, 4), 40), run_of(date(year, 6, 2), 3)
    inbox.put(f"{WEB}/a.csv", days(*usual))
    inbox.put(f"{WEB}/{path}", days(*strays, *(usual if path == "a.csv" else [])))
    assert [day for _, day, *_ in inbox.totals()] == [str(day) for _, day, *_ in usual]
    assert reported(inbox) == [path]


def test_an_earlier_study_and_a_fresh_start_are_no_strays(inbox):
    for year, count in ((2019, 14), (2022, 200), (2025, 2)):
        inbox.put(f"{WEB}/{year}.csv", days(*run_of(date(year, 1, 4), count)))
    assert (len(inbox.totals()), reported(inbox)) == (216, [])
