"""Lists that people keep: shutdowns, OONI Findings and elections. A bad row costs only itself."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from voidly_assets.countries import country_code
from voidly_assets.evidence import headers, values
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.event_days import NoDay, event_day, joined
from voidly_assets.evidence.formats import sheets
from voidly_assets.evidence.paths import path_filters
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Record, Sheet

Row = dict[str, Any]
Day = Callable[[str], date]

LISTED = pa.schema(
    {
        "origin": pa.string(),
        "country": pa.string(),
        "start_day": pa.date32(),
        "end_day": pa.date32(),
        "reported": pa.date32(),
        "updated": pa.date32(),
        "kind": pa.string(),
        "evidence": pa.string(),
        **dict.fromkeys(("area", "extent", "services", "cause", "status"), pa.string()),
        "covers": pa.int32(),  # The year that this row shows the list to cover, if any.
        "edition_year": pa.int32(),  # In a yearly list, the year of the edition that holds this row.
        "volume": pa.string(),  # Sheet and year: lists repeat a running shutdown in each year's volume.
    }
)
ELECTION_DAYS = pa.schema({"country": pa.string(), "day": pa.date32()})
# #KeepItOn gives each of these a column of Yes or No.
_FLAGGED_SERVICES = ("Facebook", "Twitter", "WhatsApp", "Instagram", "Telegram")


def _unnested(record: Record) -> Record:
    """SPARQL wraps every value in an object, and some services a country."""
    return {
        key: cell.get("value", cell.get("code", cell.get("name", cell))) if isinstance(cell, dict) else cell
        for key, cell in record.items()
    }


INCIDENT_FORM = Form(
    required={"start": headers.START, "country": headers.COUNTRY},
    optional={
        "country_name": headers.COUNTRY_NAME,
        "start_month": ("start_month", "month"),
        "start_year": ("start_year", "year"),
        "precision": headers.PRECISION,
        "end": headers.END,
        "end_month": ("end_month",),
        "end_year": ("end_year",),
        "reported": ("create_time", "known_at"),
        "updated": ("update_time",),
        "year": ("count_year", "year"),
        "evidence": ("title", "area_name", "area", "cause", "description"),
        "area": ("area_name", "area"),
        "extent": ("shutdown_extent", "full or service-based", "shutdown_type_group", "extent"),
        "restriction": ("shutdown_type_new", "shutdown_type"),
        "services": ("other_affected", "other_service_details (specify)", "service_details", "services"),
        **{service: (f"{service}_affected",) for service in _FLAGGED_SERVICES},
        "cause": ("actual_cause", "cause"),
        "status": ("shutdown_status", "status"),
        "finding": ("event_type",),
        "asns": ("ASNs",),
        "keepiton": ("geo_scope",),
    },
    flatten=_unnested,
)
_NOT_STATED = re.compile(r"\W*(unkn?own|n/?a|nat|nan|null|none|tbd)?\W*", re.I)
_ONGOING = re.compile(r"\W*(ongoing|on-going|present|open)\W*", re.I)
_EDITION_WORDS = re.compile(r"v?\d+|copy|of|final|new|old|latest|updated?|revised|edition|export")


ELECTION_FORM = Form(
    required={"day": headers.ELECTION_DAY, "country": headers.COUNTRY},
    optional={
        "country_name": headers.COUNTRY_NAME,
        "day_month": ("election_month", "elec_month", "month"),
        "day_year": ("election_year", "elec_year", "year"),
        "precision": headers.PRECISION,
        "status": ("status", "election_status", "date_status"),
    },
    flatten=_unnested,
)


def read_elections(file: File, dropped: list[Unreadable]) -> pa.Table:
    rows = []
    for sheet in _sheets(file, ELECTION_FORM):
        rows += _rows(sheet, ELECTION_FORM, file, _election, dropped)
    return pa.Table.from_pylist(rows, ELECTION_DAYS)


def read_incidents(file: File, dropped: list[Unreadable]) -> pa.Table:
    rows = []
    for number, sheet in enumerate(_sheets(file, INCIDENT_FORM)):
        findings = "reported" in sheet and ("finding" in sheet or "asns" in sheet)
        known = "ooni_findings" if findings else "keepiton" if "keepiton" in sheet else _list_name(file.path)
        shared = {
            "origin": path_filters(file.path).get("origin", known),
            "kind": "report" if findings else "shutdown",
        }
        found = _rows(sheet, INCIDENT_FORM, file, _incident, dropped)
        years = set() if findings else _covered_years(found)
        for row in found:
            covers = row["year"] if row["year"] in years else None
            if years and (row["year_stated"] or known == "keepiton"):
                row["edition_year"] = max(row["year"], min(years))
            rows.append(row | shared | {"covers": covers, "volume": f"{number:03} {row['year']}"})
    return pa.Table.from_pylist(rows, LISTED)


def _sheets(file: File, form: Form) -> list[Sheet]:
    """A list of one country needs no column for it."""
    if "country" in path_filters(file.path):
        required = {name: spellings for name, spellings in form.required.items() if name != "country"}
        form = replace(form, required=required, optional={**form.optional, "country": headers.COUNTRY})
    return sheets(file, form)


def _rows(
    sheet: Sheet,
    form: Form,
    file: File,
    convert: Callable[[Mapping[str, str], Day], Row],
    dropped: list[Unreadable],
) -> list[Row]:
    """One row for each country that a line names."""
    dates = [text for name in ("day", "start", "end", "reported") for text in sheet.distinct(name)]
    parse = values.time_parser(dates, file.settings.date_order)
    columns = {name: sheet.texts(name) for name in (*form.required, *form.optional)}
    rows: list[Row] = []
    in_path = path_filters(file.path).get("country", "")
    problems, faults = [], []
    for place in range(len(sheet)):
        cells = {name: texts[place] for name, texts in columns.items()}
        try:
            row = convert(cells, lambda text: parse(text).date())
            rows += [row | {"country": country} for country in _countries_of(cells, in_path)]
        except NoDay as error:
            problems.append(sheet.problem(place, str(error)))
        except ValueError as error:
            problems.append(sheet.problem(place, str(error)))
            faults.append(problems[-1])
    if len(faults) > len(sheet) / 2:  # What is left would pass for a list of a quiet time.
        raise faults[0]
    dropped += [problem.of_one_row() for problem in problems]
    return rows


def _countries_of(cells: Mapping[str, str], in_path: str) -> list[str]:
    """By the row's code, else by its name, else by the path."""
    with suppress(ValueError):
        return _countries(cells["country"])
    return _countries(cells["country_name"] or cells["country"] or in_path)


def _countries(text: str) -> list[str]:
    codes = []
    for part in text.split(";"):
        try:
            codes.append(country_code(part))
        except ValueError:  # A comma is part of some names, and otherwise parts them.
            codes += [country_code(name.strip()) for name in part.split(",")]
    return codes


def _election(cells: Mapping[str, str], day: Day) -> Row:
    if re.fullmatch(r"\d{4}-01-01T00:00:00Z", cells["day"]) and not cells["precision"]:
        raise NoDay(f"{cells['day']!r} is how Wikidata writes a date known only to the year")
    return {"day": day(event_day(cells, "day"))}


def _incident(cells: Mapping[str, str], day: Day) -> Row:
    start = day(event_day(cells, "start"))
    ongoing = _ONGOING.fullmatch(cells["end"])
    end = day(joined(cells, "end")) if _stated(cells["end"]) and not ongoing else None
    stated = re.fullmatch(r"(\d{4})(\.0)?", cells["year"])
    return {
        "start_day": start,
        "end_day": end if end and end >= start else None,
        "reported": day(cells["reported"]) if cells["reported"] else None,
        "updated": day(cells["updated"]) if cells["updated"] else None,
        **{name: _stated(cells[name]) for name in ("evidence", "area", "cause")},
        "extent": _extent(cells),
        "services": _services(cells),
        "status": _stated(cells["status"]) or ("Ongoing" if ongoing else None),
        "year": int(stated[1]) if stated else start.year,
        "year_stated": bool(stated),
    }


def _stated(text: str) -> str | None:
    return None if _NOT_STATED.fullmatch(text) else " ".join(text.split())


def _extent(cells: Mapping[str, str]) -> str | None:
    """#KeepItOn says in a column apart that access was only slowed."""
    extent = _stated(cells["extent"])
    if cells["restriction"].lower() == "throttle":
        return f"{extent}, throttled" if extent else "Throttled"
    return extent


def _services(cells: Mapping[str, str]) -> str | None:
    flagged = [service for service in _FLAGGED_SERVICES if cells[service].lower() == "yes"]
    others = (_stated(name.strip().removeprefix("and ")) for name in re.split("[,;]", cells["services"]))
    named = [name for name in others if name and name.lower() not in ("yes", "no")]
    return ", ".join(dict.fromkeys([*flagged, *named])) or None


def _covered_years(rows: Iterable[Row]) -> set[int]:
    """Years before the list's first own year hold only shutdowns that were still running when it began."""
    rows = list(rows)
    entries = Counter(row["year"] for row in rows)
    if not entries:
        return set()
    own = {r["year"] for r in rows if r["year_stated"] or (r["end_day"] and r["end_day"].year == r["year"])}
    # Where few ends are recorded, only its size can show a year to be the list's own.
    enough = max(max(entries.values()) / 4, 3 if own else 1)
    first = min(own | {year for year, count in entries.items() if count >= enough})
    return {year for year in entries if year >= first}


def _list_name(path: str) -> str:
    """The file's name without what tells its editions apart."""
    words = values.identifier(PurePosixPath(path).name.partition(".")[0]).split("_")
    name = "_".join(re.sub(r"\d{4,}$", "", word) for word in words if not _EDITION_WORDS.fullmatch(word))
    return name if name not in ("", "detected") else "list"
