"""Past briefings: a page and its Markdown for each day."""

from datetime import date
from pathlib import Path

from voidly_assets.errors import InputError
from voidly_assets.publish import names

KEPT = 366


def briefing_days(published: Path) -> list[str]:
    """Newest first."""
    return sorted((path.stem for path in (published / names.BRIEFINGS).glob("[0-9]*.md")), reverse=True)


def read_briefing(published: Path, day: date | None = None) -> str:
    """As Markdown. Without a `day`, the newest."""
    if not (days := briefing_days(published)):
        raise InputError("no briefing is published yet: run `voidly run`")
    if day and str(day) not in days:
        raise InputError(f"no briefing is kept for {day}; those kept are from {days[-1]} to {days[0]}")
    return (published / names.BRIEFINGS / f"{day or days[0]}.md").read_text(encoding="utf-8")
