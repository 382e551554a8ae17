"""Totals of real files, each against a plain sum made without the readers."""

import json
from datetime import date

import pandas as pd
import pytest

from voidly_assets.evidence.readers import read_file
from voidly_assets.settings.evidence import EvidenceSettings
from voidly_assets.sources import READERS
from voidly_assets_tests.evidence.inboxes import Inbox
from voidly_assets_tests.support import REAL, needs_real

pytestmark = needs_real
SAMPLES = REAL / "samples"
TELEGRAM = "ooni/probe_cc=IN/test_name=telegram"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return Inbox(tmp_path_factory.mktemp("samples"), inbox=SAMPLES, requested_as_of=date(2026, 6, 23)).build()


def read(path):
    rows, problems = read_file(READERS[path.split("/")[0]], SAMPLES / path, path, EvidenceSettings())
    return rows.to_pandas(), problems


def reply(path):
    document = json.loads((SAMPLES / path).read_bytes())
    return pd.DataFrame(document["result"] if isinstance(document, dict) else document)


def sums(rows):
    measured, blocked = rows.measurement_count - rows.failure_count, rows.anomaly_count + rows.confirmed_count
    return [(measured.sum(), blocked.sum())]


def total(inbox, table, where):
    return [tuple(map(sum, zip(*inbox.rows(table, "measured, blocked", where), strict=True)))]


@pytest.mark.slow
def test_the_inbox_gives_its_check_values(tmp_path):
    inbox = Inbox(tmp_path, inbox=REAL / "inbox").build("country_day", "curated_incidents")
    assert inbox.run.as_of == date(2022, 12, 30)
    assert len(inbox.rows("country_day", "1", "source = 'ooni'")) == 26_559
    assert total(inbox, "country_day", "source = 'ooni'") == [(320_154_521, 19_033_411)]
    iran = "source = 'ooni' AND country = 'IR' AND day = '2022-09-22'"
    assert total(inbox, "country_day", iran) == [(37_447, 18_351)]
    assert inbox.rows("rejected_files", "path[-6:], line") == [("UG.csv", 4531)]
    assert set(inbox.rows("curated_coverage", "year(day)")) == {(year,) for year in range(2016, 2022)}


def test_only_the_monthly_file_and_two_free_text_dates_are_set_aside(samples):
    assert samples.rows("rejected_files", "path, line") == [
        ("incidents/keepiton_2016-2022.xlsx", 155),
        ("incidents/keepiton_2016-2022.xlsx", 172),
        ("ooni/monthly_IQ.csv", 2),
    ]
    assert "monthly" in samples.rows("rejected_files", "reason")[-1][0]


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_the_workbook_counts_once_despite_its_country_sheet(samples):
    sheet = pd.read_excel(SAMPLES / "ooni/messengers_2023-2024.xlsx", "all", engine="calamine")
    its_rows = "dimension = 'test' AND name != 'web_connectivity' AND year(day) < 2026"
    assert len(samples.rows("series_day", "1", its_rows)) == 26_201
    assert total(samples, "series_day", its_rows) == sums(sheet)


def test_three_slicings_of_one_block_count_once(samples):
    assert total(samples, "series_day", "year(day) = 2026") == sums(reply(f"{TELEGRAM}/daily.json"))
    assert total(samples, "evidence", "asn IS NOT NULL AND hour IS NULL") == sums(
        reply(f"{TELEGRAM}/daily_per_asn.json")
    )
    hourly = reply(f"{TELEGRAM}/hourly_20260616_per_asn.json")
    assert total(samples, "evidence", "hour IS NOT NULL") == sums(hourly)


def test_domains_sum_to_their_country(samples):
    by_domain = reply("ooni/probe_cc=DE/test_name=web_connectivity/by_domain.json")
    assert total(samples, "country_day", "source = 'ooni' AND country = 'DE'") == sums(by_domain)


def test_old_counting_takes_confirmed_as_part_of_anomaly():
    rows, old = read("ooni/old_counting_2021.json")[0], reply("ooni/old_counting_2021.json")
    old = old[~old.probe_cc.isin(["ZZ", "EU", "AP"])].reset_index()
    assert rows.measured.tolist() == (old.measurement_count - old.failure_count).tolist()
    apart = old.anomaly_count <= rows.measured
    assert rows.blocked[apart].tolist() == old.anomaly_count[apart].tolist()
    assert (rows.blocked <= rows.measured).all()


def test_hyperquack_results(samples):
    lines = [
        json.loads(line)
        for path in SAMPLES.glob("censored_planet/*")
        for line in path.read_bytes().splitlines()
    ]
    valid = [line["anomaly"] for line in lines if not line["controls_failed"]]
    assert total(samples, "country_day", "source = 'censored_planet'") == [(len(valid), sum(valid))]


def test_one_years_edition():
    rows, problems = read("incidents/keepiton_2020.csv")
    assert (len(rows), problems, set(rows.covers.dropna())) == (155, [], {2020})
    assert rows.start_day.min() == date(2016, 6, 12)


def test_editions_and_findings(samples):
    workbook = read("incidents/keepiton_2016-2022.xlsx")[0]
    assert len(workbook) == 187 + 182 + 159 + 213 + 377 - 2
    in_2020 = samples.rows("curated_incidents", "1", "origin = 'keepiton' AND year(start_day) = 2020")
    assert len(in_2020) == 155  # The workbook alone gives 154, and the CSV alone 151.
    assert set(samples.rows("curated_coverage", "origin, year(day)")) == {
        ("keepiton", y) for y in range(2016, 2023)
    }
    assert len(samples.rows("curated_incidents", "1", "origin = 'ooni_findings'")) == 33
