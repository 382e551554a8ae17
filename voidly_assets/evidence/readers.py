"""Which reader each inbox folder has."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from voidly_assets.evidence.censored_planet import read_censored_planet
from voidly_assets.evidence.containers import File, unpacked
from voidly_assets.evidence.counts import COUNTS
from voidly_assets.evidence.ioda import READINGS, read_ioda
from voidly_assets.evidence.lists import ELECTION_DAYS, LISTED, read_elections, read_incidents
from voidly_assets.evidence.ooni import read_ooni
from voidly_assets.evidence.plain import read_plain
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.settings.evidence import EvidenceSettings

VERSION = 6
"""Raise it when any reader would give other rows for the same file, so that cached rows are not reused."""


@dataclass(frozen=True)
class Reader:
    schema: pa.Schema
    read: Callable[[File, list[Unreadable]], pa.Table]
    """It adds to the list any single rows that it drops."""


READERS = {
    "ooni": Reader(COUNTS, read_ooni),
    "censored_planet": Reader(COUNTS, read_censored_planet),
    "evidence": Reader(COUNTS, read_plain),
    "ioda": Reader(READINGS, read_ioda),
    "incidents": Reader(LISTED, read_incidents),
    "elections": Reader(ELECTION_DAYS, read_elections),
}
COUNT_FOLDERS = tuple(folder for folder, reader in READERS.items() if reader.schema is COUNTS)


def read_file(
    folder: str, content: Path, path: str, settings: EvidenceSettings
) -> tuple[pa.Table, list[Unreadable]]:
    """A file's rows, and what was wrong with it. A file that is set aside has no rows."""
    reader = READERS[folder]
    dropped: list[Unreadable] = []
    try:
        with unpacked(content, path, settings) as file:
            return reader.read(file, dropped), dropped
    except Unreadable as error:
        problem = error
    except UnicodeError:
        problem = Unreadable('the text is not UTF-8: save it as "CSV UTF-8" or as a workbook')
    except RecursionError:
        problem = Unreadable("the file is malformed: it is nested far deeper than any export")
    except zipfile.BadZipFile:
        problem = Unreadable("the workbook or archive is damaged or cut off")
    return reader.schema.empty_table(), [problem]
