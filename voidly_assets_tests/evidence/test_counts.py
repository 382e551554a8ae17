"""What the counts mean, and that no measurement is counted twice."""

import json

import pytest

from voidly_assets_tests.evidence.inboxes import COUNTS, WEB, Inbox, days, export, read

DAY = "2022-03-02"
AXES = "probe_cc,measurement_start_day"
IR = f"{WEB}/probe_cc=IR"


def by(axis, *rows):
    return export(f"{AXES},{axis}", *(("IR", DAY, *row) for row in rows))


def hours(*rows):
    return days(*(("IR", f"{DAY}T{hour:02}:00:00Z", *counts) for hour, *counts in rows))


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path)


def test_rates(tmp_path):
    rows = [f"NA,{DAY},4,0,2,0,2", f"IR,{DAY},60,0,0,60,0", f"TR,{DAY},3,1,0,0,2", f"RU,{DAY},10,1,1,2,6"]
    inbox = Inbox(tmp_path, {"evidence": {"min_measurements": 4}})
    inbox.put(f"{WEB}/a.csv", "\n".join([f"{AXES},{COUNTS}", *rows])).build("country_day")
    assert inbox.rows("country_day", "country, measured, rate") == [
        ("IR", 0, None),  # Every measurement failed.
        ("NA", 4, 0.5),
        ("RU", 8, 0.25),
        ("TR", 3, None),  # Too few.
    ]


def test_old_counting_is_not_counted_twice(tmp_path):
    content = f"{AXES},{COUNTS}\nIR,{DAY},100,30,20,10,60\nIE,{DAY},100,88,0,90,12\n"
    rows, _ = read(tmp_path, f"{WEB}/a.csv", content)
    assert [(row["measured"], row["blocked"]) for row in rows] == [(90, 30), (10, 0)]


@pytest.mark.parametrize("counts", ["100,10,50,0,90", "100,30,20,0,57", "100,0,0,101,0"])
def test_an_excess_that_old_counting_cannot_explain_is_refused(tmp_path, counts):
    _, (problem,) = read(tmp_path, f"{WEB}/a.csv", f"{AXES},{COUNTS}\nIR,{DAY},{counts}\n")
    assert (problem.line, "more than" in problem.reason) == (2, True)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(["01-01", "02-01", "03-01"], "monthly"), (["01-02", "01-09", "01-16", "01-30"], "weekly")],
)
def test_long_buckets_are_refused_unless_the_path_says_days(tmp_path, labels, cause):
    content = days(*(("IQ", f"2022-{label}", 90, 9) for label in labels))
    assert cause in read(tmp_path, f"{WEB}/a.csv", content)[1][0].reason
    assert len(read(tmp_path, f"{WEB}/time_grain=day/a.csv", content)[0]) == len(labels)


@pytest.mark.parametrize(
    "path",
    [
        "probe_cc=NA/a.csv",
        "export_NA.csv",
        "export_NA (1).csv.gz",
        "country=Namibia/a_IR.csv",
        "Namibia/a.csv",
        "namibia_2022_NA.csv",
    ],
)
def test_the_path_can_give_the_country(tmp_path, path):
    (row,), _ = read(tmp_path, f"{WEB}/{path}", export("measurement_start_day", (DAY, 9, 1)))
    assert row["country"] == "NA"


@pytest.mark.parametrize(
    "path", ["by_AS.csv", "per_ID.csv", "IR_vs_RU.csv", "kenya_IT.csv", "Kenya/a_UG.csv", "at 9.30 PM.csv"]
)
def test_a_doubtful_path_gives_no_country(tmp_path, path):
    rows, (problem,) = read(tmp_path, f"{WEB}/{path}", export("measurement_start_day", (DAY, 9, 1)))
    assert (rows, problem.reason[:10]) == ([], "no country")


def test_weeks_before_days_cost_only_their_rows(tmp_path):
    weeks = [("IR", f"2022-01-{day:02}", 700, 0) for day in (2, 9, 16)]
    daily = [("IR", f"2022-01-{day}", 100, 0) for day in range(23, 29)]
    rows, problems = read(tmp_path, f"{WEB}/a.csv", days(*weeks, *daily))
    assert [row["measured"] for row in rows] == [100] * 6
    assert [(p.line, "weekly" in p.reason) for p in problems] == [(2, True), (3, True), (4, True)]


def test_the_path_can_give_the_day(inbox):
    inbox.put(f"{WEB}/measurement_start_day={DAY}/a.csv", export("probe_cc,probe_asn", ("IR", "AS1", 9, 1)))
    assert inbox.totals() == [("IR", DAY, 9, 1)]


def test_slicings_are_counted_once(inbox):
    inbox.put(f"{WEB}/categories.csv", by("category_code", ("NEWS", 60, 30), ("GRP", 40, 0)))
    inbox.put(f"{WEB}/networks.csv", by("probe_asn", ("AS1", 70, 30), (2, 30, 0)))
    inbox.put(f"{WEB}/hours.csv", hours((0, 50, 0), (13, 50, 30)))
    inbox.put("ooni/tests.csv", by("test_name", ("telegram", 20, 20)))
    assert inbox.totals() == [("IR", DAY, 100, 30)]
    inbox.build("series_day", "asn_day", "country_hour")
    assert sorted(inbox.rows("series_day", "dimension, name, measured, blocked")) == [
        ("category", "GRP", 40, 0),
        ("category", "NEWS", 60, 30),
        ("test", "telegram", 20, 20),
        ("test", "web_connectivity", 100, 30),
    ]
    assert inbox.rows("asn_day", "asn, measured") == [(1, 70), (2, 30)]
    assert inbox.rows("country_hour", "hour, blocked") == [(f"{DAY} 00:00:00", 0), (f"{DAY} 13:00:00", 30)]


def test_hours_sum_to_their_day_across_files(inbox):
    inbox.put(f"{WEB}/am.csv", hours((0, 10, 1), (5, 10, 1))).put(
        f"{WEB}/pm.csv", hours((5, 20, 2), (23, 5, 5))
    )
    assert inbox.totals() == [("IR", DAY, 35, 8)]


def test_a_newer_part_of_a_day_does_not_beat_its_total(inbox):
    inbox.put(f"{WEB}/day.csv", days(("IR", DAY, 100, 10))).put(f"{WEB}/hour.csv", hours((0, 4, 4)))
    assert inbox.totals() == [("IR", DAY, 100, 10)]


def test_a_newer_file_replaces_the_day_with_its_vanished_cells(inbox):
    older = by("category_code", ("NEWS", 60, 30), ("GRP", 40, 0)) + f"TR,{DAY},NEWS,7,0,0,0,7\n"
    inbox.put(f"{WEB}/z_older.csv", older).put(f"{WEB}/a_newer.csv", by("category_code", ("NEWS", 55, 5)))
    assert inbox.totals() == [("IR", DAY, 55, 5), ("TR", DAY, 7, 0)]


def test_filtered_exports_are_no_country_total(inbox):
    one_day = export("measurement_start_day", (DAY, 10, 9))
    for folder in ("domain=twitter.com,x.com", "domain=www.bbc.com", "category_code=NEWS", "probe_asn=AS7"):
        inbox.put(f"{IR}/{folder}/a.csv", one_day)
    inbox.put(f"{WEB}/few_sites.csv", by("domain", ("www.youtube.com", 10, 9), ("unwatched.org", 10, 9)))
    week = [("TR", f"2022-02-0{day}", 9, 10, 9) for day in range(1, 8)]
    inbox.put(f"{WEB}/one_network.csv", export(f"{AXES},probe_asn", *week))
    assert inbox.totals() == []
    inbox.build("series_day", "asn_day")
    names = ["NEWS", "twitter.com", "www.bbc.com", "www.youtube.com"]
    assert sorted(inbox.rows("series_day", "name, measured")) == [(name, 10) for name in names]
    assert inbox.rows("asn_day", "asn, measured", "country = 'IR'") == [(7, 10)]


def test_hosts_merged_under_one_domain_add_up(inbox):
    sites = [(f"site{n}.org", 10, 0) for n in range(30)]
    inbox.put(f"{WEB}/a.csv", by("domain", *sites, ("site0.org", 10, 0), ("site1.org", 5, 5)))
    assert inbox.totals() == [("IR", DAY, 315, 5)]


def test_all_tests_together_serve_only_a_country_without_web_connectivity(inbox):
    inbox.put("ooni/all.csv", days(("IR", "2022-03-01", 500, 0), ("IR", DAY, 500, 0), ("TR", DAY, 70, 7)))
    inbox.put(f"{WEB}/web.csv", days(("IR", DAY, 100, 10)))
    assert inbox.totals() == [("IR", DAY, 100, 10), ("TR", DAY, 70, 7)]


def test_methods_share_the_days_count_and_are_zero_filled(inbox):
    inbox.put(f"{WEB}/methods.csv", by("blocking_type", ("", 80, 0), ("dns", 15, 15), ("tcp_ip", 5, 5)))
    inbox.put(f"{WEB}/days.csv", days(("IR", "2022-03-01", 90, 9))).build("series_day")
    assert sorted(inbox.rows("series_day", "day, name, measured, blocked", "dimension = 'method'")) == [
        (DAY, "dns", 100, 15),
        (DAY, "http-diff", 100, 0),
        (DAY, "http-failure", 100, 0),
        (DAY, "tcp_ip", 100, 5),
    ]


def test_a_networks_domains_are_taken_out_of_its_total(inbox):
    inbox.put(f"{WEB}/networks.csv", by("probe_asn", (1, 100, 30), (0, 5, 5)))
    inbox.put(f"{WEB}/domain=a.org/networks.csv", by("probe_asn", (1, 20, 20)))
    inbox.put(f"{WEB}/probe_asn=1/sites.csv", by("domain", ("a.org", 20, 20))).build("asn_day")
    assert inbox.rows("asn_day", "asn, domain, measured, blocked") == [
        (1, "a.org", 20, 20),
        (1, None, 80, 10),
    ]


def test_plain_files_add_across_tests_and_networks_but_not_sources(inbox):
    header = "source,country,day,test,asn,measured,blocked\n"
    inbox.put("evidence/a.csv", f"{header}lab,NA,{DAY},http,1,10,1\nlab,NA,{DAY},dns,1,10,1\n")
    inbox.put("evidence/b.csv", f"{header}lab,NA,{DAY},http,2,5,5\nlab,NA,{DAY},dns,1,20,2\n")
    inbox.put("evidence/c.csv", f"{header}other,NA,{DAY},http,1,3,0\nother,NA,{DAY},http,,8,0\n")
    inbox.build("country_day")
    assert inbox.rows("country_day", "source, measured, blocked") == [("lab", 35, 8), ("other", 8, 0)]


def test_more_blocked_than_measured_is_refused(tmp_path):
    _, (problem,) = read(tmp_path, "evidence/a.csv", f"source,country,day,measured,blocked\nlab,IR,{DAY},1,2")
    assert (problem.line, problem.reason) == (2, "blocked is more than measured")


def dashboard(*outcomes, domain="bbc.com"):
    shared = {"date": DAY, "country": "Ivory Coast", "source": "HTTPS", "domain": domain, "subNetwork": None}
    return {"data": {"dashboard": [shared | {"outcome": name, "count": count} for name, count in outcomes]}}


def test_censored_planet_drops_invalid_tests_and_controls(tmp_path):
    inbox = Inbox(tmp_path, {"evidence": {"min_measurements": 10}})
    outcomes = [("❔dial/timeout", 10), ("✅match", 5), ("❗\ufe0fread/tcp.reset", 5)]
    inbox.put("censored_planet/a.json", dashboard(*outcomes))
    inbox.put("censored_planet/b.json", dashboard(("✅match", 99), domain="CONTROL")).build("country_day")
    assert inbox.rows("country_day") == [("censored_planet", "CI", DAY, 10, 5, 0.5, False)]


def test_censored_planet_adds_identical_rows_and_batches_of_domains(inbox):
    inbox.put("censored_planet/old.json", dashboard(("✅match", 9)))
    inbox.put("censored_planet/a.json", dashboard(("✅match", 5), ("✅match", 5), ("❓http/http.empty", 2)))
    inbox.put("censored_planet/b.json", dashboard(("❗\ufe0f\ufe0fip.empty", 3), domain="x.com"))
    assert inbox.totals() == [("CI", DAY, 15, 3)]
    assert inbox.rows("evidence", "inconclusive", "inconclusive > 0") == [(2,)]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(dashboard(("⭐new", 1)), "⭐new"), ({"errors": [{"message": "too long"}], "data": None}, "too long")],
)
def test_censored_planet_faults_are_reported(tmp_path, reply, cause):
    rows, (problem,) = read(tmp_path, "censored_planet/a.json", reply)
    assert rows == []
    assert cause in problem.reason


def test_a_failed_handshake_is_blocking(inbox):
    outcomes = [("✅match", 5), ("❓tls/timeout", 2), ("❓tls/tls.failed", 1), ("✅tls.validcert", 1)]
    assert inbox.put("censored_planet/a.json", dashboard(*outcomes)).totals() == [("CI", DAY, 9, 3)]


def test_hyperquack_lines_count_once_each_on_their_utc_day(inbox):
    shared = {"location": {"country_code": "CN"}, "service": "http", "test_url": "a.org"}
    retries = [{"start_time": "2022-03-01T23:01:09.618480787-04:00"}] * 4
    flags = [(False, False), (True, False), (True, True)]
    lines = [shared | {"response": retries, "anomaly": a, "controls_failed": c} for a, c in flags]
    assert inbox.put("censored_planet/a.json", "\n".join(map(json.dumps, lines))).totals() == [
        ("CN", DAY, 2, 1)
    ]


def test_a_sum_over_categories_is_no_rate_beside_true_totals(tmp_path):
    header = "source,country,day,test,measured,blocked\n"
    inbox = Inbox(tmp_path).put("evidence/a.csv", header + "ooni,AE,2022-03-01,web_connectivity,100,12\n")
    rows = [
        f"AE,{day},{code},80,0,0,300"
        for day in ("2022-03-01", "2022-03-02", "2022-05-01")
        for code in ("NEWS", "GRP")
    ]
    header = "probe_cc,day,category_code,anomaly_count,confirmed_count,failure_count,measurement_count"
    inbox.put("ooni/by_category.csv", "\n".join([header, *rows, ""])).build("country_day")
    assert inbox.rows("country_day", "measured, round(rate, 2), by_category") == [
        (100, 0.12, False),
        (600, None, True),
        (600, 0.27, True),
    ]
