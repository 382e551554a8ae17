"""The simulated world."""

from voidly_assets.settings.section import Section


class DemoSettings(Section):
    pass
