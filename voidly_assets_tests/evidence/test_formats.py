import bz2
import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from voidly_assets_tests.evidence.inboxes import COUNTS, WEB, days, read

CSV = days(("NA", "2022-01-13", 1200, 30), ("IR", "2022-01-02", 80, 40))
HEADER, FIRST, SECOND = CSV.splitlines()
RECORDS = [
    {key: int(cell) if cell.isdigit() else cell for key, cell in row.items()}
    for row in csv.DictReader(CSV.splitlines())
]
PATH = f"{WEB}/export"


def parquet():
    pq.write_table(pa.Table.from_pylist(RECORDS), out := io.BytesIO())
    return out.getvalue()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes, on a sheet of their own"])
    sheet = book.create_sheet("data")
    for row in (["A title"], [], list(RECORDS[0])):
        sheet.append(row)
    for country, day, *counts in map(dict.values, RECORDS):
        sheet.append([country, date.fromisoformat(day), *counts])
    book.save(out := io.BytesIO())
    return out.getvalue()


SAME = {
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mixed line ends": CSV.replace("\n", "\r\n", 2),
    "no final newline": CSV.strip(),
    "header case and spaces": CSV.replace(HEADER, HEADER.replace("_", " ").title().replace(",", " , ")),
    "reordered": "\n".join(",".join(reversed(line.split(","))) for line in CSV.splitlines()),
    "extra column": f'note,{HEADER}\n"a, b\nc",{FIRST}\n,{SECOND}\n',
    "title rows": f'"Exported, by\nhand"\n\n{CSV}',
    "empty rows": f"{HEADER}\n\n{FIRST}\n,,,,,,\n{SECOND}\n\n",
    "a row of spaces": f"{HEADER}\n{FIRST}\n  \n{SECOND}\n",
    "joined downloads": f"{HEADER}\n{FIRST}\n{CSV}",
    "country names": CSV.replace("NA,", "Namibia,").replace("IR,", '"Iran, Islamic Republic of",'),
    "US dates": CSV.replace("2022-01-13", "1/13/2022").replace("2022-01-02", "1/2/2022"),
    "European dates": CSV.replace("2022-01-13", "13.01.2022").replace("2022-01-02", "02.01.2022"),
    "midnights": CSV.replace("-13,", "-13T00:00:00Z,").replace("-02,", "-02T00:00:00Z,"),
    "thousands": CSV.replace("1200", '"1,200"'),
    "a row from nowhere": CSV + "ZZ,2022-01-02,9,9,0,0,0\n",
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "reply": {"v": 0, "db_stats": {}, "result": RECORDS},
    "bare array": RECORDS,
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "parquet": parquet(),
    "workbook": workbook(),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_rows(tmp_path, form):
    rows, problems = read(tmp_path, PATH, SAME[form])
    assert problems == []
    assert [(r["country"], str(r["day"]), r["hour"], r["measured"], r["blocked"]) for r in rows] == [
        ("NA", "2022-01-13", None, 1200, 30),
        ("IR", "2022-01-02", None, 80, 40),
    ]


BY_TEST = f"probe_cc,measurement_start_day,{COUNTS},test_name\n" + "".join(
    f"IR,2022-01-0{day},9,0,0,0,9,psiphon\n" for day in range(1, 6)
)
REFUSED = {
    "cut mid-row": (CSV[:-9], 3, "cut off"),
    "cut in the last count": (CSV[:-2], 3, "cut off"),
    "cut in the last name": (BY_TEST[:-4], 6, "cut off"),
    "cut in quotes": (CSV + '"IR', 4, "cut off"),
    "a column too many": (CSV + FIRST + ",7\n", 4, "8 columns"),
    "mostly bad rows": (CSV.replace("2022-01", "2202-01"), 2, "2202"),
    "missing column": (CSV.replace("failure_count", "other"), None, "failure_count"),
    "no country": (CSV.replace("probe_cc", "other"), None, "probe_cc=IR"),
    "no day": (CSV.replace("measurement_start_day", "other"), None, "measurement_start_day"),
    "conflicting repeat": (CSV + "IR,2022-01-02,90,40,0,0,50\n", 4, "other counts"),
    "not UTF-8": (CSV.encode("utf-16"), None, "UTF-8"),
    "empty": ("", None, "empty"),
    "web page": ("<html>502</html>", None, "web page"),
    "error reply": ({"msg": "bad axis", "v": 0}, None, "bad axis"),
    "half a document": (json.dumps({"result": RECORDS})[:-30], 1, "cut off"),
    "half a line": (SAME["JSON Lines"][:-9], 2, "cut off"),
    "only brackets": (gzip.compress(b"[" + b"{}," * 10**6 + b"{}]"), None, "mostly brackets"),
    "a document": (b"%PDF-1.7 \xff", None, "PDF"),
    "not records": ([1, 2], None, "expected JSON records"),
    "deeply nested": ("[" * 100_000, None, "malformed"),
    "half a gzip": (SAME["gzip"][:-12], None, "damaged"),
    "half a parquet": (SAME["parquet"][:-12], None, "damaged"),
    "half a workbook": (SAME["workbook"][:900], None, "workbook"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_faulty_file_is_set_aside_whole_with_line_and_cause(tmp_path, fault):
    content, line, cause = REFUSED[fault]
    rows, (problem,) = read(tmp_path, PATH, content)
    assert rows == []
    assert problem.line == line
    assert cause in problem.reason


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("IR,2202-01-03,9,0,0,0,9", "2202"),
        ("IR,1970-01-01,9,0,0,0,9", "1970"),
        ("IR,01/02/2022,9,0,0,0,9", "day or the month"),
        ("XX,2022-01-03,9,0,0,0,9", "'XX'"),
        ("A1,2022-01-03,9,0,0,0,9", "'A1'"),
        (",2022-01-03,9,0,0,0,9", "country: the cell is empty"),
        ("IR,2022-01-02,-9,0,0,0,9", "'-9' is not a count"),
        ("IR,2022-01-03,9,0,0,0,90", "more than"),
    ],
)
def test_an_unusable_row_costs_only_itself(tmp_path, row, cause):
    rows, (problem,) = read(tmp_path, PATH, f"Title\n{HEADER}\n\n{FIRST}\n,,,,,,\n{row}\n{SECOND}")
    assert [(row["measured"], row["blocked"]) for row in rows] == [(1200, 30), (80, 40)]
    assert (problem.line, problem.reason[:11], cause in problem.reason) == (6, "row dropped", True)


def test_a_wrong_date_in_a_last_row_without_a_line_end_is_no_cut(tmp_path):
    rows, (problem,) = read(tmp_path, PATH, CSV + "IR,2202-01-03,9,0,0,0,9")
    assert (len(rows), problem.line) == (2, 4)


def test_a_fault_deep_in_a_large_file_is_found(tmp_path):
    rows, (problem,) = read(tmp_path, PATH, f"{HEADER}\n" + f"{FIRST}\n" * 300_000 + "IR,2022")
    assert (rows, problem.line) == ([], 300_002)


def test_a_reply_without_rows_is_no_fault(tmp_path):
    assert read(tmp_path, PATH, {"v": 0, "result": []}) == ([], [])


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (gzip.compress(CSV.encode() * 20_000), {"max_unpacked_mb": 1}, "evidence.max_unpacked_mb"),
        (json.dumps(RECORDS * 4_000, indent=1), {"max_document_mb": 1}, "evidence.max_document_mb"),
        (gzip.compress(bytes(10**7)) * 500, {}, "times its size"),
    ],
    ids=["unpacked", "document", "ratio"],
)
def test_size_limits(tmp_path, content, settings, cause):
    rows, (problem,) = read(tmp_path, PATH, content, **settings)
    assert rows == []
    assert cause in problem.reason
