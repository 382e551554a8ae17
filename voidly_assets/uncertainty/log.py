"""The append-only forecast log. Rows join the newest file until it is full, in one atomic write."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import duckdb
import pandas as pd
from filelock import FileLock

from voidly_assets.features.declaration import END_OF_DAY
from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.store import Store, connect
from voidly_assets.tables.forecast import LABELS, LATEST_PREDICTIONS, PREDICTIONS
from voidly_assets.tables.uncertainty import FORECASTS

FILE_ROWS = 50_000
"""About a month of forecasts: no run rewrites more than this."""


@dataclass(frozen=True)
class ForecastLog:
    """The log as it could be read on `as_of`, whatever later days it holds."""

    store: Store
    as_of: date

    def read(self, models: Collection[str]) -> pd.DataFrame:
        """With each forecast's `y`, null until known, and `known_at`."""
        columns = "model, country, day, p, lower, upper, half_width, prediction_set, threshold, y, known_at"
        query = f"SELECT {columns} FROM resolved WHERE model IN ? ORDER BY day, country, model"
        return _frame(self._session(), query, list(models))

    def add_latest(
        self,
        champions: Mapping[str, str],
        featured: Collection[str],
        is_adaptive: Callable[[str, str], bool],
        simulated: bool,
        settings: UncertaintySettings,
    ) -> pd.DataFrame:
        """Log the latest predictions that are not yet logged, and the backtest of any new model.

        The `featured` models bring their rolling folds, the others only their holdout. Returns what it added.
        """
        from voidly_assets.uncertainty.conformal import RECALIBRATE_DAYS, conformalize

        self.store.folder(FORECASTS).mkdir(parents=True, exist_ok=True)
        with FileLock(self.store.data / "records" / ".forecasts.lock"):
            session = self._session()
            new = self._unlogged(session, featured)
            if new.empty:
                return new
            logged = _frame(
                session,
                """SELECT model, target, day, p, y, known_at, half_width, prediction_set, COLUMNS('^alpha')
                FROM resolved WHERE coalesce(known_at, day) >= ? ORDER BY day, country""",
                self.as_of - timedelta(settings.calibration_days + RECALIBRATE_DAYS),
            )
            positions = logged.groupby(["model", "target"]).indices
            new = pd.concat(
                conformalize(rows, logged.iloc[positions.get(key, [])], is_adaptive(*key), settings).assign(
                    champion=champions.get(key[1]) == key[0]
                )
                for key, rows in new.groupby(["model", "target"])
            )
            self._append(session, new, simulated)
        return new

    def _session(self) -> duckdb.DuckDBPyConnection:
        session = connect()
        for table in (FORECASTS, LABELS, LATEST_PREDICTIONS, PREDICTIONS):
            session.register(table.name, self.store.relation(table, connection=session))
        session.execute(f"""
            CREATE TEMP VIEW outcomes AS
            SELECT target, country, day, y::DOUBLE AS y, known_at FROM labels
            WHERE hour = {END_OF_DAY} AND y IS NOT NULL AND known_at <= '{self.as_of}';
            CREATE TEMP VIEW resolved AS
            FROM forecasts LEFT JOIN outcomes USING (target, country, day) WHERE day <= '{self.as_of}'""")
        return session

    def _unlogged(self, session: duckdb.DuckDBPyConnection, featured: Collection[str]) -> pd.DataFrame:
        query = f"""
            WITH newcomers AS (
                SELECT DISTINCT model, target, if(model IN $1, 'rolling', 'holdout') AS protocol
                FROM latest_predictions ANTI JOIN forecasts USING (model, target)
            ), candidates AS (
                SELECT model, target, country, day, p, threshold,
                    if(day < (SELECT max(day) FROM forecasts), 'backtest', 'live') AS kind
                FROM latest_predictions ANTI JOIN forecasts USING (model, target, country, day)
                UNION ALL
                SELECT model, target, country, day, p, threshold, 'backtest'
                FROM predictions SEMI JOIN newcomers USING (model, target, protocol)
                WHERE hour = {END_OF_DAY} AND day < $2
            )
            FROM candidates LEFT JOIN outcomes USING (target, country, day)
            WHERE day <= $2 ORDER BY day, country"""
        return _frame(session, query, list(featured), self.as_of)

    def _append(self, session: duckdb.DuckDBPyConnection, new: pd.DataFrame, simulated: bool) -> None:
        number = max((int(path.stem) for path in self.store.files(FORECASTS)), default=1)
        kept = self.store.relation(FORECASTS, f"{number:06}", session)
        if len(kept) and len(kept) + len(new) > FILE_ROWS:
            number, kept = number + 1, kept.limit(0)
        session.register("kept", kept)
        session.register("added", new.drop(columns=["y", "known_at"]))
        rows = session.sql(f"""
            FROM kept UNION ALL BY NAME
            SELECT added.* REPLACE (added.day::DATE AS day, if(kind = 'live', champion, NULL) AS champion),
                drivers, scopes.scope, {simulated} AS simulated
            FROM added
            JOIN (SELECT model, target, min(scope) AS scope FROM latest_predictions GROUP BY ALL) scopes
                USING (model, target)
            LEFT JOIN latest_predictions USING (model, target, country, day)""")
        self.store.write(FORECASTS, rows.order("model, target, day, country"), f"{number:06}")


def _frame(session: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> pd.DataFrame:
    rows: pd.DataFrame = (
        session.sql(query, params=parameters).to_arrow_table().to_pandas(date_as_object=False)
    )
    return rows.astype({"day": "datetime64[us]", "known_at": "datetime64[us]"})
