"""Reading files, and what counts as enough evidence."""

from pydantic import PositiveInt

from voidly_assets.settings.section import Section


class EvidenceSettings(Section):
    min_measurements: PositiveInt = 50
    """Measurements that a day needs before it has a rate."""
