"""Reading files, and what counts as enough evidence."""

from typing import Literal

from pydantic import Field, PositiveInt

from voidly_assets.settings.section import Section

DateOrder = Literal["auto", "day_first", "month_first"]


class EvidenceSettings(Section):
    min_measurements: PositiveInt = 50
    """Measurements that a day needs before it has a rate."""
    complete_day_share: float = Field(default=0.5, ge=0, le=1)
    """Share of the usual countries, and of the usual volume, that the default as-of day must reach."""
    date_order: DateOrder = "auto"
    """How to read 01/02/2024 in a file whose other dates do not settle it. `auto` refuses it."""
    columns: dict[str, str] = Field(default={})
    """Your files' own headers, each with an accepted one that it stands for: `{Began = "start_date"}`."""
    max_file_mb: PositiveInt = 2_000
    """Size above which a file is refused unread."""
    max_unpacked_mb: PositiveInt = 4_000
    """Size to which a compressed file may unpack."""
    max_document_mb: PositiveInt = 250
    """Unpacked size of a JSON document or workbook, which must fit in memory whole."""
