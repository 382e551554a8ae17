"""Choosing and reading CAIDA's AS relationship and AS organisation snapshots."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.evidence.containers import unpacked
from voidly_assets.evidence.intake import Rejection
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.result_cache import NO_CACHE, ResultCache
from voidly_assets.settings.evidence import EvidenceSettings

PROVIDER, PEER = -1, 0
LINKS, NAMES = "relationships", "organisations"
FILE_NAME = re.compile(r"(?P<day>\d{8})\.as-(?P<kind>rel2?|org2info)\.txt")
NOT_A_LINK = re.compile(r"^(?!#|$|\d{1,10}\|\d{1,10}\|(?:-1|0)(?:\||$))", re.MULTILINE | re.ASCII)


@dataclass
class Snapshots:
    rows: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By dataset; one without a readable file is absent."""
    used: list[dict[str, Any]] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)


def read_snapshots(
    hashes: Mapping[str, str],
    locate: Callable[[str], Path],
    as_of: date,
    limits: EvidenceSettings,
    cache: ResultCache = NO_CACHE,
) -> Snapshots:
    """Per dataset, the newest readable file not after `as_of`; failing that, the oldest."""
    found, offers = Snapshots(), []
    for path in sorted(hashes):
        try:
            kind, day = _identify(path)
            offers.append((day > as_of, abs(as_of - day), kind != "rel2", kind, day, path))
        except Unreadable as fault:
            found.rejections.append(Rejection(path, fault.line, fault.reason))
    for *_, kind, day, path in sorted(offers):
        dataset, parse = (NAMES, parse_names) if kind == "org2info" else (LINKS, parse_links)
        if dataset in found.rows:
            continue
        try:
            read = partial(_read, parse, locate(hashes[path]), path, limits)
            found.rows[dataset] = cache.get(partial(str, (path, hashes[path])), read)
        except Unreadable as fault:
            found.rejections.append(Rejection(path, fault.line, fault.reason))
        else:
            age = (as_of - day).days
            found.used.append(
                {"dataset": dataset, "path": path, "sha256": hashes[path], "day": day, "age_days": age}
            )
    return found


def _read(
    parse: Callable[[str], pd.DataFrame], kept: Path, path: str, limits: EvidenceSettings
) -> pd.DataFrame:
    with unpacked(kept, path, limits) as file:
        file.must_fit_in_memory()
        return parse(file.content.read_text("utf-8-sig", errors="replace"))


def _identify(path: str) -> tuple[str, date]:
    name = FILE_NAME.search(PurePosixPath(path).name)
    if name is None:
        raise Unreadable("its name must hold YYYYMMDD.as-rel.txt, .as-rel2.txt or .as-org2info.txt")
    try:
        return name["kind"], date.fromisoformat(name["day"])
    except ValueError:
        raise Unreadable(f"{name['day']} in its name is not a date") from None


def parse_links(text: str) -> pd.DataFrame:
    """Serial-1 or serial-2 rows; a pair listed twice keeps its first relation."""
    if bad := NOT_A_LINK.search(text):
        raise Unreadable("expected AS|AS|-1 or AS|AS|0", text.count("\n", 0, bad.start()) + 1)
    if not re.search(r"^\d", text, re.MULTILINE):
        raise Unreadable("holds no links")
    links = pd.read_csv(
        io.StringIO(text),
        sep="|",
        comment="#",
        quoting=csv.QUOTE_NONE,
        names=["a", "b", "relation"],
        usecols=range(3),
        dtype="int64",
    )
    pairs = pd.DataFrame(np.sort(links[["a", "b"]].to_numpy(), axis=1))
    return links[(links["a"] != links["b"]) & ~pairs.duplicated()].sort_values(["a", "b"], ignore_index=True)


def parse_names(text: str) -> pd.DataFrame:
    """An ASN listed by several registries keeps its most recently changed entry."""
    columns: list[str] = []
    organisations, networks = {}, []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith("# format:"):
            columns = line.removeprefix("# format:").strip().split("|")
            if "org_id" not in columns:
                raise Unreadable("this format has no org_id", number)
        elif line and not line.startswith("#"):
            values = line.split("|")
            if len(values) != len(columns):
                expected = f"the fields {'|'.join(columns)}" if columns else "a '# format:' line first"
                raise Unreadable(f"expected {expected}", number)
            row = dict(zip(columns, values, strict=True))
            if "aut" not in row:
                organisations[row["org_id"]] = (row.get("org_name") or None, row.get("country") or None)
            elif row["aut"].isdecimal() and len(row["aut"]) <= 10:
                networks.append(row)
            else:
                raise Unreadable("expected an AS number", number)
    if not networks:
        raise Unreadable("holds no networks")
    newest = {int(row["aut"]): row for row in sorted(networks, key=lambda row: row.get("changed", ""))}
    return pd.DataFrame(
        [
            (asn, row.get("aut_name") or None, *organisations.get(row["org_id"], (None, None)))
            for asn, row in sorted(newest.items())
        ],
        columns=["asn", "name", "organisation", "country"],
    )
