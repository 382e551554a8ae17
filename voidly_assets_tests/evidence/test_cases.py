"""Each folder in `cases/` is a made-up inbox, and gives what its `expected.txt` says."""

from pathlib import Path

import pytest

from voidly_assets_tests.evidence.inboxes import Inbox

CASES = Path(__file__).with_name("cases")
NEWER = ("february.csv", "ooni-aggregate-data (1).csv")
TOTALS = ("country_day", "country, day, measured, blocked")
LISTED = ("curated_incidents", "country, start_day, end_day")
ELECTIONS = ("elections", "*")
BASE = [("KE", "2024-03-05", 100, 5)]
THREE_DAYS = [("KE", f"2024-03-0{day}", 5000, 50) for day in (1, 2, 3)]
FORMAL = ["TR", "MM", "RW", "TN", "HK", "MM", *["KE"] * 6]

# The table to look at, its rows, and for each report the end of its path and some of its words.
EXPECTED = {
    "country-formal-names": (ELECTIONS, [(c, f"2023-05-{d}") for d, c in enumerate(FORMAL, 10)], []),
    "elections-cancelled": (
        ELECTIONS,
        [("KE", "2023-03-03")],
        [("calendar.csv", "Cancelled"), ("calendar.csv", "Postponed")],
    ),
    "elections-other-headers": (
        ELECTIONS,
        [("GH", "2020-12-07"), ("KE", "2022-08-09")],
        [("split_date.csv", "only to the month")],
    ),
    "hyperquack-split-file": (TOTALS, [("RU", "2024-03-05", 5, 3)], []),
    "ioda-dashboard-csv": (("ioda_signals", "*"), [], [("normalized.csv", "scaled by the window")]),
    "ioda-two-google-products": (("ioda_signals", "signal, value"), [("gtr", v) for v in (10, 10, 1)], []),
    "list-one-country": (LISTED, [("KE", "2023-06-01", "2023-06-03"), ("UG", "2023-07-01", None)], []),
    "list-start-datetime": (
        LISTED,
        [
            ("GH", "2023-05-08", "2023-05-09"),
            ("KE", "2023-06-01", "2023-06-03"),
            ("UG", "2023-07-01", "2023-07-04"),
        ],
        [],
    ),
    "ooni-1970-row": (TOTALS, [*BASE, ("UG", "2024-03-05", 100, 5)], [("x_UG.csv", "1970-01-01")]),
    "ooni-boundary-day-stub": (
        ("country_day", "measured, blocked", "country = 'KE' AND day = '2024-03-01'"),
        [(5000, 50)],
        [("february.csv", "KE 2024-03-01")],
    ),
    "ooni-filtered-replaces-total": (TOTALS, THREE_DAYS, [("(1).csv", "looks filtered")]),
    "ooni-months-then-days": (TOTALS, [], [("series.csv", "monthly")]),
    "ooni-name-ends-in-AS": (TOTALS, [], [("kenya_by_AS.csv", "no country")]),
    "ooni-single-finding": (
        ("curated_incidents", "origin, country, start_day, known_at, kind"),
        [("ooni_findings", "KE", "2023-06-01", "2023-06-05", "report")],
        [],
    ),
    "ooni-test-filter-ignored": (
        ("evidence", "country, day, measured, blocked"),
        THREE_DAYS,
        [(f"{test}/x_KE.csv", "ignored its test_name") for test in ("signal", "telegram", "connectivity")],
    ),
    "ooni-three-weeks-two-months": (TOTALS, [], [("months_UG.csv", "monthly"), ("weeks_KE.csv", "weekly")]),
    "wrong-kind-messages": (
        TOTALS,
        BASE,
        [
            ("satellite.json", "Satellite's DNS results: export"),
            ("v1.json", "Hyperquack v1 results"),
            ("measurements.json", "single OONI measurements: export"),
        ],
    ),
}


def filled(tmp_path, case):
    inbox = Inbox(tmp_path)
    files = [file for file in (CASES / case).glob("*/**/*") if file.is_file()]
    for file in sorted(files, key=lambda file: (file.name in NEWER, file)):
        inbox.put(file.relative_to(CASES / case), file.read_bytes())
    return inbox


@pytest.mark.parametrize("case", sorted({folder.name for folder in CASES.iterdir()} - {"no-incidents"}))
def test_case(tmp_path, case):
    query, rows, reports = EXPECTED[case]
    inbox = filled(tmp_path, case)
    if query is TOTALS and not rows:
        assert inbox.build("raw_ooni").summaries["raw_ooni"].metrics["rows_in_files"] == 0
    else:
        assert sorted(inbox.build().rows(*query), key=str) == sorted(rows, key=str)
    found = sorted(inbox.rows("rejected_files", "path, reason"))
    assert len(found) == len(reports), found
    for (path, reason), (ending, words) in zip(found, reports, strict=True):
        assert path.endswith(ending) and words in reason


def test_an_inbox_without_incidents_loads(tmp_path):
    inbox = filled(tmp_path, "no-incidents")
    assert inbox.totals()
    assert inbox.rows("rejected_files") == []
