"""Anyone's counts."""

from voidly_assets.evidence.counts import COUNTS
from voidly_assets.evidence.plain import read_plain
from voidly_assets.evidence.readers import Reader
from voidly_assets.sources.declaration import Source

SOURCE = Source("Counts from any source, in the plain form", Reader(COUNTS, read_plain))
