"""CAIDA's map of networks, which the ASN stage reads. Each dataset is credited by its files' names."""

from voidly_assets.live.caida import series
from voidly_assets.live.series import Fetcher
from voidly_assets.sources.declaration import Source

SOURCE = Source(
    "CAIDA's AS relationships and organisations",
    reader=None,
    fetchers=(Fetcher("caida", "https://publicdata.caida.org/datasets", series),),
)
