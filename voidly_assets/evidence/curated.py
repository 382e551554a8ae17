"""Curated lists as they could have been known on a day, with each incident once."""

from datetime import date

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.sql import select


def known_incidents(listed: DuckDBPyRelation, as_of: date, lag_days: int) -> DuckDBPyRelation:
    query = f"""
        WITH known AS (
            SELECT DISTINCT origin, country, start_day, end_day, kind, evidence, edition, volume,
                area, extent, services, cause, status,
                year(start_day) AS year,
                greatest(coalesce(reported, start_day + {lag_days}), start_day) AS known_at,
                CASE WHEN end_day <= reported THEN reported
                    ELSE greatest(end_day, coalesce(updated, end_day + {lag_days})) END AS end_known_at
            FROM listed WHERE known_at <= '{as_of}'
        ),
        sizes AS (
            SELECT origin, year, edition, count(DISTINCT (country, start_day)) AS size FROM known GROUP BY ALL
        ), fullest AS (
            SELECT origin, year, arg_max(edition, (size, edition)) AS edition FROM sizes GROUP BY ALL
        ), starts AS (
            SELECT DISTINCT origin, country, start_day, true AS in_fullest
            FROM known JOIN fullest USING (origin, year, edition)
        ), sized AS (
            SELECT *, count(*) OVER (PARTITION BY origin, country, start_day, edition, volume) AS entries
            FROM known LEFT JOIN starts USING (origin, country, start_day)
            -- Editions correct dates, so a file that mostly repeats the fullest one's year adds none to it.
            QUALIFY in_fullest
                OR avg((in_fullest IS NULL)::INT) OVER (PARTITION BY origin, year, edition) >= 0.5
        )
        SELECT origin, country, start_day, if(end_known_at <= '{as_of}', end_day, NULL) AS end_day,
            if(end_known_at <= '{as_of}' AND sized.end_day IS NOT NULL, end_known_at, NULL) AS end_known_at,
            known_at, kind, evidence, area, extent, services, cause,
            -- The list's status dates from its last edition, and so may tell of an end that was yet to come.
            CASE WHEN sized.end_day > '{as_of}' THEN 'Ongoing' WHEN sized.end_known_at > '{as_of}' AND
                sized.end_day IS NOT NULL THEN NULL ELSE status END AS status
        FROM sized
        -- They respell places too, so one volume speaks for each country and start day.
        QUALIFY rank() OVER (
            PARTITION BY origin, country, start_day ORDER BY entries DESC, edition DESC, volume DESC) = 1
        ORDER BY ALL"""
    return select(listed, "listed", query)


def covered_years(listed: DuckDBPyRelation, as_of: date) -> DuckDBPyRelation:
    return listed.filter(f"covers <= {as_of.year}").project("origin, covers AS year").distinct().order("ALL")


def end_of_coverage(listed: DuckDBPyRelation) -> date | None:
    (last,) = listed.aggregate("coalesce(make_date(max(covers), 12, 31), max(reported))").fetchall()[0]
    return last if isinstance(last, date) else None
