"""Thresholds of the incident detector."""

from voidly_assets.settings.section import Section


class DetectorSettings(Section):
    pass
