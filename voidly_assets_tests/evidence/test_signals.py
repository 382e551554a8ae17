"""Signals and Tor's exports, as people save them. All values are made up."""

from datetime import date

import pytest

from voidly_assets.sources import credits_for
from voidly_assets_tests.evidence.inboxes import WEB, Inbox, days, read
from voidly_assets_tests.support import REAL, needs_real

CLEAN = [("NA", "2024-03-13", "risk", 0.25), ("NA", "2024-03-13", "visits", 1060.0)]
BRIDGES = "#\n# The Tor Project\n#\ndate,country,users,frac\n" + "".join(
    f"2024-03-13,{code},{users},70\n"
    for code, users in (("", 90), ("??", 5), ("a1", 2), ("eu", 3), ("na", 12))
)


def values(tmp_path, content, path="signals/a.csv", **settings):
    rows, problems = read(tmp_path, path, content, **settings)
    return sorted((r["country"], str(r["day"]), r["name"], r["value"]) for r in rows), problems


@pytest.mark.parametrize(
    "content",
    [
        "country,day,visits,risk\nNA,2024-03-13,1060,0.25\n",
        "\ufeffMine\r\n\r\nDate;Country;Visits;Risk;Note\r\n13.03.2024;Namibia;1.060;0,25;ok\r\n;;;;\r\n",
        ',iso3,country,date,visits,risk\n0,NAM,Namibia,3/13/24,"1,060",25.0%\n',
        "country,day,visits,risk\nNA,2024-03-13,1 060,\nNA,2024-03-13,1.06e3,2.5E-1\nKE,2024-03-13,-,#N/A\n",
        "country,day,signal,value\nNA,2024-03-13,Visits,1060\nNA,2024-03-13,Risk,.25\n",
        [{"country": "NA", "day": "2024-03-13", "visits": 1060, "risk": 0.25, "region": "Africa"}],
    ],
)
def test_any_usual_form_gives_the_same_values(tmp_path, content):
    assert values(tmp_path, content) == (CLEAN, [])


def test_the_path_may_name_the_country_and_small_numbers_keep_their_digits(tmp_path):
    rows = [{"day": "2024-03-13", "Coût": -1.25e-9, "ratio": 1.234}]
    found, _ = values(tmp_path, rows, "signals/Kenya/a.json")
    assert found == [("KE", "2024-03-13", "cout", -1.25e-9), ("KE", "2024-03-13", "ratio", 1.234)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("country,day,x\nNA,2024-03-13,1.234\nNA,2024-03-14,7\n", "evidence.decimal_mark"),
        ("country,day,x\nNA,2024-01-01,1\nNA,2024-02-01,1\nNA,2024-03-01,1\n", "month's last day"),
        ("country,day,x\nNA,2024-03-04,1\nNA,2024-03-11,1\nNA,2024-03-18,1\n", "week's last day"),
        ("country,day,x\nNA,2024-03-13 01:00,1\nNA,2024-03-13 02:00,2\n", "one row for each"),
        ("country,day,x,known_at\nNA,2024-03-13,1,2024-03-12\n", "known_at is before"),
        ("country,day,note\nNA,2024-03-13,calm\n", "no column of numbers"),
        ("country,day,x,X\nNA,2024-03-13,1,2\n", "two columns are named x"),
        ("day,x\n2024-03-13,1\n", "no country"),
        (BRIDGES, "move the file to tor/"),
    ],
)
def test_what_would_mislead_is_refused_with_its_cause(tmp_path, content, message):
    found, (problem,) = values(tmp_path, content)
    assert not found and message in problem.reason


@pytest.mark.parametrize(("mark", "value"), [(".", 1.234), (",", 1234)])
def test_the_setting_settles_a_mark_that_the_file_does_not(tmp_path, mark, value):
    assert values(tmp_path, "country,day,x\nNA,2024-03-13,1.234\n", decimal_mark=mark)[0][0][-1] == value


def test_a_bad_row_costs_only_itself(tmp_path):
    content = "country,day,x\nNA,2024-03-13,1\nKE,2024-03-13,many\nUG,2024-03-13,2\n"
    found, (problem,) = values(tmp_path, content)
    assert ([row[0] for row in found], problem.line) == (["NA", "UG"], 3)


def test_the_table_keeps_revisions_takes_the_newer_file_and_stops_at_the_as_of_day(tmp_path):
    inbox = Inbox(tmp_path, requested_as_of=date(2024, 3, 15))
    inbox.put(f"{WEB}/a.csv", days(("NA", "2024-03-15", 100, 1))).put("tor/export.csv", BRIDGES)
    header = "country,day,known_at,x\n"
    inbox.put("signals/z.csv", header + "".join(f"NA,2024-03-13,2024-03-{n},{n}\n" for n in (14, 15, 16)))
    inbox.put("signals/a.csv", header + "NA,2024-03-13,2024-03-15,99\n")
    assert inbox.build("signals").rows("signals", "name, country, known_at, value") == [
        ("tor_bridge_users", "NA", "2024-03-15", 12),
        ("x", "NA", "2024-03-14", 14),
        ("x", "NA", "2024-03-15", 99),
    ]


@pytest.mark.parametrize(
    ("path", "columns", "cells", "name"),
    [
        ("tor/download.csv", ",lower,upper,frac", ",,,60", "tor_relay_users"),
        ("tor/userstats-relay-country.csv", ",frac", ",60", "tor_relay_users"),
        ("tor/bridges.csv", "", "", "tor_bridge_users"),
        ("tor/download.csv", "", "", None),
    ],
)
def test_relay_and_bridge_users_are_told_apart_or_refused(tmp_path, path, columns, cells, name):
    found, problems = values(tmp_path, f"date,country,users{columns}\n2024-03-13,na,12{cells}\n", path)
    assert (found, len(problems)) == (([("NA", "2024-03-13", name, 12)], 0) if name else ([], 1))


def test_tor_metrics_is_credited_for_its_folder_and_not_for_oonis_tor_test():
    assert [credit.source for credit in credits_for(["fetched/tor/a.csv"])] == ["tor"]
    assert [credit.source for credit in credits_for(["ooni/test_name=tor/a.csv"])] == ["ooni"]


@needs_real
def test_the_real_exports_load_as_saved(tmp_path):
    inbox = Inbox(tmp_path, inbox=REAL / "shutdowns").build("signals")
    assert not inbox.rows("rejected_files")
    iran = "name = 'tor_bridge_users' AND country = 'IR' AND day IN ('2019-11-15', '2019-11-18')"
    assert inbox.rows("signals", "value", iran) == [(79_292,), (590,)]
    kazakhstan = "name = 'protest_and_coercion' AND country = 'KZ' AND day = '2022-01-09'"
    assert inbox.rows("signals", "value", kazakhstan) == [(2_657,)]


def test_an_export_of_the_world_alone_says_so(tmp_path):
    _, (problem,) = values(tmp_path, "date,country,users,frac\n2024-03-13,,90,70\n", "tor/a.csv")
    assert "world's totals" in problem.reason
