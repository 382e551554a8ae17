"""Curated lists as they could have been known on a day, with each incident once."""

from datetime import date

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.sql import select


def known_incidents(listed: DuckDBPyRelation, as_of: date, lag_days: int) -> DuckDBPyRelation:
    """Editions respell places, so the fullest, then newest, volume speaks for a country and start day."""
    return select(
        listed,
        "listed",
        f"""
        WITH dated AS (
            SELECT DISTINCT origin, country, start_day, end_day, kind, evidence, edition, volume,
                greatest(coalesce(reported, start_day + {lag_days}), start_day) AS known_at,
                CASE WHEN end_day <= reported THEN reported
                    ELSE greatest(end_day, coalesce(updated, end_day + {lag_days})) END AS end_known_at
            FROM listed
        ), sized AS (
            SELECT *, count(*) OVER (PARTITION BY origin, country, start_day, edition, volume) AS entries
            FROM dated WHERE known_at <= '{as_of}'
        )
        SELECT origin, country, start_day, if(end_known_at <= '{as_of}', end_day, NULL) AS end_day,
            known_at, kind, evidence
        FROM sized
        QUALIFY rank() OVER (
            PARTITION BY origin, country, start_day ORDER BY entries DESC, edition DESC, volume DESC) = 1
        ORDER BY ALL""",
    )


def covered_years(listed: DuckDBPyRelation, as_of: date) -> DuckDBPyRelation:
    return listed.filter(f"covers <= {as_of.year}").project("origin, covers AS year").distinct().order("ALL")


def end_of_coverage(listed: DuckDBPyRelation) -> date | None:
    (last,) = listed.aggregate("coalesce(make_date(max(covers), 12, 31), max(reported))").fetchall()[0]
    return last if isinstance(last, date) else None
