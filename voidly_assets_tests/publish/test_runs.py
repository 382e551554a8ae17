"""The publication through whole runs: over weeks, while it is served, and with little to say."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from voidly_assets_tests.evidence.test_cases import CASES
from voidly_assets_tests.publish.reading import (
    GENERAL,
    broken_links,
    client,
    download,
    get,
    page,
    publish_again,
    report,
    rows_of,
    text,
)
from voidly_assets_tests.support import SMALL_WORLD, query, voidly

pytestmark = pytest.mark.slow
WEEKS = ("2025-12-17", "2025-12-24", "2025-12-31")


def test_three_weeks_and_a_rollback(tmp_path):
    (tmp_path / "voidly.toml").write_text(SMALL_WORLD)
    briefs = {}
    for day in WEEKS:
        voidly("run", "--demo", "--as-of", day, "--data", tmp_path)
        briefs[day] = voidly("brief", "--data", tmp_path).stdout
    assert len(set(briefs.values())) == 3
    assert voidly("brief", "--data", tmp_path, "--on", WEEKS[0]).stdout == briefs[WEEKS[0]]
    assert "Internet censorship, 17 Dec 2025 This is the briefing as it stood" in text(
        tmp_path, f"briefings/{WEEKS[0]}"
    )
    assert all(f"briefings/{day}.html" in page(tmp_path, "briefings") for day in WEEKS)

    assert "Brier skill in each benchmark" in page(tmp_path, "benchmark")
    assert {row["as_of"] for row in download(tmp_path, "data/benchmark_history")} == set(WEEKS)
    judged = query(tmp_path, "FROM decisions WHERE challenger = 'forecast_v2_momentum' ORDER BY as_of")
    *_, before, last = judged["decision_id"]
    assert f"Since decision {before}" in text(tmp_path, f"decisions/{last}")
    assert f"as_of: {WEEKS[1]} → {WEEKS[2]}" in text(tmp_path, f"decisions/{last}")

    api = client(tmp_path)
    target, removed = query(tmp_path, "SELECT target, model FROM champions WHERE since IS NOT NULL").iloc[0]
    entry = voidly("rollback", target, "--reason", "<b>noisy</b>", "--data", tmp_path).stdout.split()[0]
    assert f"Someone rolled {target} back from {removed}" in text(tmp_path, f"decisions/{entry}")
    assert "Reason <b>noisy</b>" in text(tmp_path, f"decisions/{entry}")
    answers = {
        row["model"] for row in get(api, "/v1/forecasts", target=target)["forecasts"] if row["answers"]
    }
    assert get(api, f"/v1/decisions/{entry}")["challenger"] in answers
    assert broken_links(tmp_path) == []


def test_every_reply_is_whole_while_it_is_published_again(demo_copy):
    api, rounds = client(demo_copy), 0
    with ThreadPoolExecutor(1) as pool:
        publishing = pool.submit(lambda: [publish_again(demo_copy) for _ in range(3)])
        while not (rounds and publishing.done()):
            assert all(get(api, path)["as_of"] == "2025-12-31" for path in GENERAL)
            for name in ("index", "countries/IR", "briefings/2025-12-31"):
                assert api.get(f"/report/{name}.html").text.endswith("</html>")
            assert len(rows_of(api.get("/report/data/countries.csv").content)) == 250
            rounds += 1
        publishing.result()


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    """No incident at all, one file cut off, and one with a bad row."""
    data = tmp_path_factory.mktemp("quiet")
    shutil.copytree(CASES / "no-incidents", data / "inbox", ignore=shutil.ignore_patterns("expected.txt"))
    header = "probe_cc,measurement_start_day,measurement_count,anomaly_count,confirmed_count,failure_count\n"
    (data / "inbox" / "ooni" / "counts_UG.csv").write_text(f"{header}UG,never,9,0,0,0\n")
    (data / "inbox" / "elections").mkdir()
    (data / "inbox" / "elections" / "KE.csv").write_text(
        "country,date\nKE,2022-08-09\nKE,2017-08-08\nKE,soon\n"
    )
    voidly("run", "--data", data)
    return data


@pytest.mark.xdist_group("quiet")
def test_an_inbox_without_incidents_has_a_report(quiet):
    assert query(quiet, "FROM incidents").empty
    assert "No incident is open" in text(quiet, "index")
    assert all(get(client(quiet), path)["credits"] for path in GENERAL)
    assert (report(quiet) / "countries" / "TV.html").exists()
    assert broken_links(quiet) == []


@pytest.mark.xdist_group("quiet")
def test_a_file_set_aside_is_told_from_a_row_and_names_what_it_costs(quiet):
    assert "1 whole file could not be read, so measurements are missing for Uganda" in text(quiet, "index")
    assert "The whole file ooni/counts_UG.csv was set aside" in text(quiet, "evidence")
    assert "Part of elections/KE.csv was left out" in text(quiet, "evidence")
    assert "ooni/counts_UG.csv could not be read" in text(quiet, "countries/UG")
    assert "could not be read" not in text(quiet, "countries/KE")
