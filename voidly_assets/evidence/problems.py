"""Why a file, or one row of it, cannot be used."""

from dataclasses import dataclass


@dataclass
class Unreadable(Exception):
    reason: str
    line: int | None = None

    def of_one_row(self) -> "Unreadable":
        return Unreadable(f"row dropped: {self.reason}", self.line)


MOST_REPORTED = 100  # Dropped rows of one sheet that are each given their own line.
