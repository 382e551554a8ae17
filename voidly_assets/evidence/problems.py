"""Why a file, or one row of it, cannot be used."""

from dataclasses import dataclass


@dataclass
class Unreadable(Exception):
    reason: str
    line: int | None = None
