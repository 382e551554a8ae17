"""Conformal intervals, the drift monitor and the uncertainty score."""

from voidly_assets.settings.section import Section


class UncertaintySettings(Section):
    pass
