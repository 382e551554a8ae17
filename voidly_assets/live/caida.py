"""CAIDA's newest AS relationships and AS organisations."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial

from voidly_assets.live.client import Client, FetchError, Reply, Transient
from voidly_assets.live.series import Page, Series, Window
from voidly_assets.settings import Settings

DATASETS = {
    "relationships": ("as-relationships/serial-2", "as-rel2.txt.bz2"),
    "organisations": ("as-organizations", "as-org2info.txt.gz"),
}


def series(_: Settings) -> list[Series]:
    return [Series(name, partial(_newest_file, *dataset), every_days=7) for name, dataset in DATASETS.items()]


def _newest_file(folder: str, suffix: str, client: Client, _: Window) -> Iterator[Page]:
    listing = client.ask(f"/{folder}/", Reply.content).body.decode(errors="replace")
    listed = re.findall(rf"\b(\d{{8}})\.{re.escape(suffix)}", listing)
    if not listed:
        raise FetchError(f"{folder}/ lists no dated {suffix} file")
    name = f"{max(listed)}.{suffix}"
    yield Page(f"caida/{name}", client.ask(f"/{folder}/{name}", partial(_check, name, client.limit)).body)


def _check(name: str, limit: int, reply: Reply) -> None:
    """A cut-off download must not displace the last good graph."""
    packed = io.BytesIO(reply.content())
    try:
        with bz2.open(packed) if name.endswith(".bz2") else gzip.open(packed) as file:
            size = len(file.read(limit + 1))
    except (OSError, EOFError, zlib.error) as error:
        raise Transient(f"{name}: {error}") from None
    if not 0 < size <= limit:
        raise FetchError(f"{name} unpacks to nothing, or to over {limit:,} bytes")
