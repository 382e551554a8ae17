from datetime import date

import pytest

from voidly_assets.detection.listed import listed_incidents
from voidly_assets.tables.evidence import CURATED_INCIDENTS
from voidly_assets_tests.evidence.inboxes import Inbox, read

HEADER = "country,start_date,end_date,area\n"


def built(tmp_path, as_of=None, **files):
    inbox = Inbox(tmp_path, requested_as_of=as_of)
    for name, content in files.items():
        inbox.put(f"incidents/{name}", content)
    return inbox.build("curated_incidents")


def covered(inbox, table="curated_coverage"):
    """The first and last day, and how many there are."""
    days = sorted(day for (day,) in inbox.rows(table, "day"))
    return days[0], days[-1], len(days)


def test_a_list_alone_runs_to_the_end_of_the_years_that_it_covers(tmp_path):
    rows = "PK,2016-06-12,Ongoing,\nMM,2019-06-22,2020-02-01,\nIN,2020-03-01,2020-03-02,\nTD,2020-07-22,,\n"
    inbox = Inbox(tmp_path).put("incidents/shutdowns_2020.csv", HEADER + rows).build()
    assert inbox.rows("as_of") == [("2020-12-31",)]
    assert covered(inbox) == ("2020-03-01", "2020-07-22", 144)
    assert len(inbox.rows("curated_incidents")) == 4
    assert inbox.rows("country_day") == []


def test_a_list_without_ends_covers_the_days_between_its_starts(tmp_path):
    inbox = built(tmp_path, a="country,start_date\nIR,2019-11-16\nIR,2020-07-16\nIN,2020-01-03\n")
    assert covered(inbox) == ("2019-11-16", "2020-07-16", 244)


def test_a_year_without_an_entry_is_not_covered(tmp_path):
    inbox = built(tmp_path, a="country,start_date\nIR,2019-12-30\nIR,2021-01-02\n")
    assert covered(inbox) == ("2019-12-30", "2021-01-02", 4)


YEARLY = """country,start_date,end_date,cause,count_year
NA,2020-12-05,,Exams,2020
NA,2020-12-05,2021-02-01,Protests,2021
IR,2021-03-01,2021-03-02,,2021
IR,2021-12-20,,,2021
"""


def test_an_edition_is_known_from_1_may_and_a_later_one_adds_only_the_end(tmp_path):
    columns = "country, known_at, cause, end_day, end_known_at"
    before, after = (
        built(tmp_path / str(day), day, a=YEARLY) for day in (date(2022, 4, 30), date(2022, 5, 1))
    )
    assert before.rows("curated_incidents", columns) == [("NA", "2021-05-01", "Exams", None, None)]
    assert after.rows("curated_incidents", columns, "country = 'NA'") == [
        ("NA", "2021-05-01", "Exams", "2021-02-01", "2022-05-01")
    ]
    assert covered(before) == ("2020-01-01", "2020-12-31", 366)
    assert covered(after) == ("2020-01-01", "2021-12-31", 731)


def test_a_yearly_list_alone_runs_to_its_last_publication(tmp_path):
    assert built(tmp_path, a=YEARLY).rows("as_of") == [("2022-05-01",)]


def test_hindsight_has_what_had_started_but_was_not_yet_published(tmp_path):
    inbox = built(tmp_path, date(2021, 6, 1), a=YEARLY)
    assert inbox.rows("hindsight_incidents", "country, known_at") == [
        ("IR", "2022-05-01"),
        ("NA", "2021-05-01"),
    ]
    assert covered(inbox, "hindsight_coverage")[:2] == ("2020-01-01", "2021-06-01")


def test_a_lists_own_known_at_stands_over_its_editions(tmp_path):
    inbox = built(tmp_path, a="country,start_date,year,known_at\nNA,2020-03-01,2020,2020-03-04\n")
    assert inbox.rows("curated_incidents", "known_at") == [("2020-03-04",)]


def test_the_lag_setting_dates_a_list_that_says_nothing(tmp_path):
    inbox = Inbox(tmp_path, {"targets": {"curated_lag_days": 3}}).put(
        "incidents/a.csv", HEADER + "NA,2020-03-01,,\n"
    )
    assert inbox.build("curated_incidents").rows("curated_incidents", "known_at") == [("2020-03-04",)]


def test_only_what_was_known_by_the_as_of_day_shows(tmp_path):
    rows = "IR,2020-01-01,2020-01-05,\nNA,2020-01-01,2020-02-20,\nTR,2020-02-15,,\nRU,2021-01-01,,\n"
    inbox = built(tmp_path, date(2020, 3, 1), a=HEADER + rows)
    assert inbox.rows("curated_incidents", "country, end_day, known_at") == [
        ("IR", "2020-01-05", "2020-01-31"),
        ("NA", None, "2020-01-31"),
    ]
    assert covered(inbox) == ("2020-01-01", "2020-01-01", 1)


def test_a_finding_is_known_when_it_was_written_and_covers_nothing(tmp_path):
    def finding(countries, end, created, updated):
        times = {"start_time": "01-01", "end_time": end, "create_time": created, "update_time": updated}
        return {"CCs": countries, "event_type": "incident"} | {
            name: f"2024-{day}T00:00:00.000000Z" for name, day in times.items()
        }

    findings = [
        finding(["NA", "IR"], "01-02", "01-03", "09-01"),
        finding(["TR"], "01-20", "01-03", "09-01"),
        finding(["RU"], "01-02", "08-01", "08-01"),
    ]
    inbox = built(tmp_path, date(2024, 6, 1), reply={"incidents": findings})
    assert inbox.rows("curated_incidents", "origin, kind, country, end_day, known_at") == [
        ("ooni_findings", "report", "IR", "2024-01-02", "2024-01-03"),
        ("ooni_findings", "report", "NA", "2024-01-02", "2024-01-03"),
        ("ooni_findings", "report", "TR", None, "2024-01-03"),
    ]
    assert inbox.rows("curated_coverage") == []


def test_two_editions_do_not_double_their_incidents(tmp_path):
    inbox = built(
        tmp_path,
        stop_2020=HEADER + "India,2020-03-01,,Pulwama\nIndia,2020-03-01,,Shopian\nChad,2020-07-22,,\n",
        stop_2021_final=HEADER + "IN,2020-03-01,2020-03-04,Pulwama district\nIN,2020-03-01,,Shopian\n",
    )
    assert inbox.rows("curated_incidents", "origin, country, end_day") == [
        ("stop", "IN", "2020-03-04"),
        ("stop", "IN", None),
        ("stop", "TD", None),
    ]


def test_a_corrected_date_is_not_a_second_incident(tmp_path):
    same = HEADER + "IN,2020-03-01,,\nIR,2020-07-16,,\n"
    inbox = built(tmp_path, stop_v1=same + "TD,2020-08-18,,\n", stop_v2=same + "TD,2020-08-04,,\n")
    assert inbox.rows("curated_incidents", "start_day") == [("2020-03-01",), ("2020-07-16",), ("2020-08-04",)]


@pytest.mark.parametrize("bad", ["IR,sometime,,", "IR,2020-01-05,April 2020,", "Atlantis,2020-01-05,,"])
def test_a_bad_row_costs_only_itself(tmp_path, bad):
    content = f'{HEADER}"Laos; Tanzania, United Republic of",2020-01-01,Unknown,\n{bad}\n'
    rows, (problem,) = read(tmp_path, "incidents/a.csv", content)
    assert [row["country"] for row in rows] == ["LA", "TZ"]
    assert (problem.line, problem.reason[:11]) == (3, "row dropped")


def test_a_list_whose_date_order_is_open_needs_the_setting(tmp_path):
    content = f"{HEADER}IR,01/02/2020,,\nIR,03/04/2020,,\nIR,05/05/2020,,\n"
    rows, (problem,) = read(tmp_path, "incidents/a.csv", content)
    assert rows == []
    assert "'01/02/2020'" in problem.reason
    rows, _ = read(tmp_path, "incidents/a.csv", content, date_order="day_first")
    assert [row["start_day"].month for row in rows] == [2, 4, 5]


@pytest.mark.parametrize(
    "content",
    [
        "ISO3,Country,Begin time (UTC),Until\nNAM,Nowhere,2023-06-01 07:00,2023-06-03\n",
        "iso2,country,started_at,ended_at\n,Namibia,2023-06-01,2023-06-03\n",
        "country,start_year,start_month,start_day,end_year,end_month,end_day\nNA,2023,June,1,2023,6,3\n",
        {
            "ok": 1,
            "result": {"notes": [{"locations": ["NA"], "startDate": "2023-06-01", "endDate": "2023-06-03"}]},
        },
    ],
    ids=["code beats name", "name without a code", "split dates", "envelope"],
)
def test_other_peoples_lists(tmp_path, content):
    (row,), problems = read(tmp_path, "incidents/a", content)
    assert (row["country"], row["start_day"].day, row["end_day"], problems) == ("NA", 1, date(2023, 6, 3), [])


def test_a_refusal_lists_the_headers_and_the_setting_maps_them(tmp_path):
    content = "Pays,Début,Fin\nNA,2023-06-01,2023-06-03\n"
    _, (problem,) = read(tmp_path, "incidents/a.csv", content)
    assert all(words in problem.reason for words in ("Pays, Début, Fin", "start_date", "evidence.columns"))
    columns = {"Pays": "country", "Début": "start_date", "Fin": "end_date"}
    (row,), _ = read(tmp_path, "incidents/a.csv", content, columns=columns)
    assert (row["country"], row["end_day"]) == ("NA", date(2023, 6, 3))


@pytest.mark.parametrize(
    "vague", ["2024,", "May 2024,", "2024-05,", "2024-05-01,10", "2024-01-01T00:00:00Z,"]
)
def test_an_election_known_only_to_the_month_or_year_has_no_day(tmp_path, vague):
    content = f"country,date,precision\nKE,2022-08-09,11\nGH,{vague}\nSN,{vague}\n"
    rows, problems = read(tmp_path, "elections/a.csv", content)
    assert [row["country"] for row in rows] == ["KE"]
    assert ["known only to" in problem.reason for problem in problems] == [True, True]


def test_elections_merge_calendars_and_keep_the_future(tmp_path):
    binding = {"iso": {"type": "literal", "value": "NA"}, "date": {"value": "2024-11-27T00:00:00Z"}}
    inbox = Inbox(tmp_path).put("incidents/a.csv", HEADER + "IR,2020-01-01,,\n")
    inbox.put("elections/wikidata.json", {"head": {}, "results": {"bindings": [binding, binding]}})
    inbox.put("elections/mine.csv", "Country;Date\nNamibia;27.11.2024\nIran;18.06.2061\n").build("elections")
    assert inbox.rows("elections") == [("IR", "2061-06-18"), ("NA", "2024-11-27")]


@pytest.mark.parametrize(
    ("entry", "what"),
    [
        ("Service-based,Shutdown,Yes,Grindr; and Signal", "Twitter, Grindr, Signal blocked (Nationwide)"),
        ("Service-based,Throttle,Yes,N/A", "Twitter slowed (Nationwide)"),
        ("Service-based,Shutdown,No,", "Some services blocked (Nationwide)"),
        ("Full network,Shutdown,Yes,", "Internet cut off (Nationwide)"),
        ('"Full network, Service-based",Shutdown,No,TikTok', "Internet cut off; TikTok blocked (Nationwide)"),
        (",,,", "Listed shutdown (Nationwide)"),
    ],
)
def test_only_a_cut_of_the_network_is_called_one(tmp_path, entry, what):
    header = "country,start_date,area_name,shutdown_extent,shutdown_type,twitter_affected,other_affected"
    inbox = built(tmp_path, a=f"{header}\nTR,2020-02-27,Nationwide,{entry}\n")
    assert list(listed_incidents(inbox.run.store.read(CURATED_INCIDENTS))["what"]) == [what]


def test_a_status_does_not_tell_of_an_end_that_was_yet_to_come(tmp_path):
    rows = "IR,2020-01-01,2020-01-05,Ended,Exams\nNA,2020-01-01,2020-06-20,Ended,\nTR,2020-01-01,Ongoing,,\n"
    inbox = built(tmp_path, date(2020, 3, 1), a="country,start_date,end_date,status,cause\n" + rows)
    assert inbox.rows("curated_incidents", "status, cause") == [
        ("Ended", "Exams"),
        ("Ongoing", None),
        ("Ongoing", None),
    ]
