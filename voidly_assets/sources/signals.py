"""Any numeric series of the user's."""

from datetime import date

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.readers import Reader
from voidly_assets.evidence.signals import SIGNAL_ROWS, read_signals
from voidly_assets.settings import Settings
from voidly_assets.sources.declaration import Loader, Source
from voidly_assets.tables.evidence import SIGNALS


def _newest(rows: DuckDBPyRelation, as_of: date, _: Settings) -> list[DuckDBPyRelation]:
    known = rows.filter(f"known_at <= '{as_of}'")
    return [known.aggregate("name, country, day, known_at, arg_max(value, edition) AS value").order("ALL")]


INTO_SIGNALS = Loader((SIGNALS,), _newest)
SOURCE = Source("Numeric series of your own", Reader(SIGNAL_ROWS, read_signals), loaders=(INTO_SIGNALS,))
