"""Dagster's own SQLite event log, written through connections that stay open."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.instance.config import dagster_instance_config
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from dagster._serdes import ConfigurableClassData


class PooledEventLog(SqliteEventLogStorage):
    """Dagster's opens the file and compiles its SQL anew for each event: a tenth of a second per asset."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)
        for question in ("has_table", "has_asset_key_col", "has_secondary_index"):
            setattr(self, question, cache(getattr(self, question)))

    @classmethod
    def from_config_value(
        cls, inst_data: ConfigurableClassData | None, config_value: Any
    ) -> "PooledEventLog":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        if shard not in self._engines:
            with super()._connect(shard):  # It creates the tables.
                self._engines[shard] = _engine(self.conn_string_for_shard(shard))
        with self._engines[shard].begin() as connection:
            yield connection

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()


def open_instance(home: Path) -> dg.DagsterInstance:
    """Storage that its `dagster.yaml` chooses is left as it is."""
    if any("storage" in key for key in dagster_instance_config(str(home))[0]):
        return dg.DagsterInstance.from_config(str(home))
    pooled = {
        "module": __name__,
        "class": PooledEventLog.__name__,
        "config": {"base_dir": f"{home}/history/runs"},
    }
    return dg.DagsterInstance.local_temp(str(home), overrides={"event_log_storage": pooled})


def _engine(url: str) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS})
    # With a write-ahead log, a power cut can then lose the last events, but cannot damage the file.
    sqlalchemy.event.listen(
        engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous = NORMAL")
    )
    return engine
