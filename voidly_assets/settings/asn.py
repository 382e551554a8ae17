"""The ASN label, the GNN and its promote floor."""

from voidly_assets.settings.section import Section


class AsnSettings(Section):
    pass
