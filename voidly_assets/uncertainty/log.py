"""The forecast log and its outcomes. Each run adds one commit, and nothing that is logged ever changes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import duckdb
import pandas as pd
import pyarrow as pa

from voidly_assets.database import connect
from voidly_assets.features.declaration import END_OF_DAY
from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.store import Store
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.forecast import FITS, FITS_IN_USE, LABELS, LATEST_PREDICTIONS, PREDICTIONS
from voidly_assets.tables.uncertainty import FORECASTS, OUTCOMES

QUESTION = "target, definition, country, day"
"""What a forecast and its outcome have in common."""
FORMAT_1 = "format 1"
"""Stands in joins for the definition that its rows lack."""


@dataclass(frozen=True)
class ForecastLog:
    store: Store
    as_of: date
    definitions: Mapping[str, str]
    """Each target's, today."""

    def read(self, models: Collection[str]) -> pd.DataFrame:
        """With the logged `y` (null until known), `known_at`, and whether the definition is `current`."""
        session = self._session(FORECASTS, OUTCOMES)
        query = f"""
            SELECT model, country, day, p, coalesce(own_p, p) AS own_p, lower, upper, half_width,
                prediction_set, threshold, y::DOUBLE AS y, known_at,
                (target, definition) IN (FROM definitions) AS current
            FROM forecasts LEFT JOIN outcomes USING ({QUESTION})
            WHERE model IN ? ORDER BY day, country, model, definition"""
        return _frame(session, query, list(models))

    def add_latest(
        self,
        featured: Collection[str],
        champions: Mapping[str, str],
        is_adaptive: Callable[[str, str], bool],
        simulated: bool,
        settings: UncertaintySettings,
    ) -> dict[str, int]:
        """Log today's predictions, the backtest of any new model, and the outcomes that have become known.

        The `featured` models bring their rolling folds, the others only their holdout. Returns the counts.
        """
        tables = (FORECASTS, OUTCOMES, FITS, FITS_IN_USE, LABELS, LATEST_PREDICTIONS)
        with self.store.journal.locked(), self._session(*tables) as session:
            session.execute(f"""
                CREATE TEMP TABLE unlogged AS {self._unlogged(session, featured)};
                -- A table, so that the planner sees how few they are and looks the labels up in them.
                CREATE TEMP TABLE unanswered AS
                FROM (SELECT {QUESTION} FROM forecasts UNION ALL SELECT {QUESTION} FROM unlogged)
                ANTI JOIN outcomes USING ({QUESTION});
                CREATE TEMP TABLE new_outcomes AS
                SELECT {QUESTION}, y, known_at FROM labels JOIN definitions USING (target)
                SEMI JOIN unanswered USING ({QUESTION})
                WHERE hour = {END_OF_DAY} AND y IS NOT NULL AND known_at <= '{self.as_of}';
                CREATE TEMP VIEW known AS FROM outcomes UNION ALL FROM new_outcomes""")
            new = _frame(
                session,
                f"""SELECT model, target, day, kind, p, y, known_at
                FROM unlogged LEFT JOIN known USING ({QUESTION}) ORDER BY unlogged.rowid""",
            ).astype(dict.fromkeys(("model", "target", "kind"), "category"))
            additions = {OUTCOMES: session.sql("FROM new_outcomes ORDER BY ALL")}
            if len(new):
                # Scopes are long sentences, so they join last, and as categories.
                scopes = dict(
                    session.execute("SELECT DISTINCT model, scope FROM latest_predictions").fetchall()
                )
                is_champion = new["target"].map(champions).astype("str") == new["model"].astype("str")
                added = self._intervals(session, new, is_adaptive, settings).assign(
                    champion=is_champion.astype("boolean").where(new["kind"] == "live"),
                    scope=new["model"].map(scopes).astype("category"),
                    simulated=simulated,
                )
                session.register("added", pa.Table.from_pandas(added, preserve_index=False))
                additions[FORECASTS] = session.sql("FROM unlogged POSITIONAL JOIN added")
                additions[FITS] = session.sql(
                    "FROM fits_in_use SEMI JOIN unlogged USING (fit_id) ANTI JOIN fits USING (fit_id)"
                ).order("model")
            counts = {table: len(rows) for table, rows in additions.items()}
            self.store.record(self.as_of, [(t, None, rows) for t, rows in additions.items() if counts[t]])
        kinds = {f"added_{kind}": int((new["kind"] == kind).sum()) for kind in ("live", "backtest")}
        return kinds | {"added_outcomes": counts[OUTCOMES]}

    def _session(self, *tables: Table) -> duckdb.DuckDBPyConnection:
        session = connect()
        for table in tables:
            rows = self.store.relation(table, connection=session)
            if table in (FORECASTS, OUTCOMES):
                rows = rows.project(f"* REPLACE (coalesce(definition, '{FORMAT_1}') AS definition)")
            session.register(table.name, rows)
        session.execute(
            "CREATE TEMP TABLE definitions (target, definition) AS "
            "SELECT unnest(?::VARCHAR[]), unnest(?::VARCHAR[])",
            [list(self.definitions), list(self.definitions.values())],
        )
        return session

    def _unlogged(self, session: duckdb.DuckDBPyConnection, featured: Collection[str]) -> str:
        session.execute(
            """CREATE TEMP TABLE newcomers AS
            SELECT DISTINCT model, target, definition, if(model IN ?, 'rolling', 'holdout') AS protocol
            FROM latest_predictions ANTI JOIN forecasts USING (model, target, definition)""",
            [list(featured)],
        )
        newcomers = [model for model, *_ in session.execute("FROM newcomers ORDER BY model").fetchall()]
        session.register(PREDICTIONS.name, self.store.relation(PREDICTIONS, newcomers, session))
        return f"""
            SELECT model, {QUESTION}, p, own_p, threshold, drivers, fit_id, 'live' AS kind
            FROM latest_predictions ANTI JOIN forecasts USING (model, {QUESTION})
            UNION ALL BY NAME
            SELECT model, {QUESTION}, p, threshold, 'backtest' AS kind
            FROM predictions JOIN newcomers USING (model, target, protocol)
            WHERE hour = {END_OF_DAY} AND day < '{self.as_of}'
            ORDER BY model, target, day, country"""

    def _intervals(
        self,
        session: duckdb.DuckDBPyConnection,
        new: pd.DataFrame,
        is_adaptive: Callable[[str, str], bool],
        settings: UncertaintySettings,
    ) -> pd.DataFrame:
        from voidly_assets.uncertainty.conformal import RECALIBRATE_DAYS, conformalize

        logged = _frame(
            session,
            f"""SELECT model, target, day, p, y::DOUBLE AS y, known_at, half_width, prediction_set,
                COLUMNS('^alpha')
            FROM forecasts LEFT JOIN known USING ({QUESTION}) SEMI JOIN definitions USING (target, definition)
            WHERE coalesce(known_at, day) >= ? ORDER BY day, country""",
            self.as_of - timedelta(settings.calibration_days + RECALIBRATE_DAYS),
        )
        positions = logged.groupby(["model", "target"]).indices
        logged = logged.drop(columns=["model", "target"]).astype({"prediction_set": "category"})
        found = pd.concat(
            conformalize(rows, logged.iloc[positions.get(key, [])], is_adaptive(*key), settings)
            for key, rows in new.astype({"y": float}).groupby(["model", "target"])
        )
        return found.drop(columns=new.columns).sort_index()


def _frame(session: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> pd.DataFrame:
    rows: pd.DataFrame = (
        session.sql(query, params=parameters).to_arrow_table().to_pandas(date_as_object=False)
    )
    return rows.astype({"day": "datetime64[us]", "known_at": "datetime64[us]"})
