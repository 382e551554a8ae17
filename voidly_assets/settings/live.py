"""The live fetchers."""

from voidly_assets.settings.section import Section


class LiveSettings(Section):
    pass
