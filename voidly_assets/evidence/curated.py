"""Curated lists as they could have been known on a day, with each incident once."""

from datetime import date

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.sql import select

PUBLICATION_MONTH = 5
"""An edition of a yearly list counts as known on the first of this month in the next year."""


def dated(listed: DuckDBPyRelation, lag_days: int) -> DuckDBPyRelation:
    """Each entry with the days on which it and its end could first be known."""

    def published(day: str) -> str:
        return f"make_date(greatest(edition_year, year({day})) + 1, {PUBLICATION_MONTH}, 1)"

    return listed.project("*, edition_year IS NOT NULL AND reported IS NULL AS yearly").project(
        f"""*,
        CASE WHEN yearly THEN {published("start_day")}
            ELSE greatest(coalesce(reported, start_day + {lag_days}), start_day) END AS known_at,
        CASE WHEN end_day IS NULL THEN NULL WHEN yearly THEN {published("end_day")}
            WHEN end_day <= reported THEN reported
            ELSE greatest(end_day, coalesce(updated, end_day + {lag_days})) END AS end_known_at"""
    )


def known_incidents(listed: DuckDBPyRelation, as_of: date, lag_days: int) -> DuckDBPyRelation:
    query = f"""
        WITH known AS (
            SELECT DISTINCT origin, country, start_day, end_day, kind, evidence, edition, volume,
                area, extent, services, cause, status, known_at, end_known_at, year(start_day) AS year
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
            SELECT *, count(*) OVER volume AS entries, min(known_at) OVER volume AS volume_known_at
            FROM known LEFT JOIN starts USING (origin, country, start_day)
            WINDOW volume AS (PARTITION BY origin, country, start_day, edition, volume)
            -- Editions correct dates, so a file that mostly repeats the fullest one's year adds none to it.
            QUALIFY in_fullest
                OR avg((in_fullest IS NULL)::INT) OVER (PARTITION BY origin, year, edition) >= 0.5
        ), first_told AS (
            -- They respell places too, so one volume speaks for each country and start day.
            FROM sized QUALIFY rank() OVER (PARTITION BY origin, country, start_day
                ORDER BY volume_known_at, entries DESC, edition DESC, volume DESC) = 1
        ), later_ends AS (
            -- A later volume adds only the end of what was still running.
            SELECT origin, country, start_day, volume_known_at AS told_at,
                max(end_day) AS later_end, max(end_known_at) AS later_end_known_at
            FROM sized GROUP BY origin, country, start_day, told_at HAVING count(end_day) = count(*)
            QUALIFY row_number() OVER (PARTITION BY origin, country, start_day ORDER BY told_at) = 1
        ), ended AS (
            SELECT * REPLACE (
                coalesce(end_day, later_end) AS end_day,
                coalesce(end_known_at, later_end_known_at) AS end_known_at,
                if(end_day IS NULL AND later_end IS NOT NULL, 'Ended', status) AS status)
            FROM first_told LEFT JOIN later_ends USING (origin, country, start_day)
        )
        SELECT origin, country, start_day, if(end_known_at <= '{as_of}', end_day, NULL) AS end_day,
            if(end_known_at <= '{as_of}', end_known_at, NULL) AS end_known_at,
            known_at, kind, evidence, area, extent, services, cause,
            -- The list's status dates from its last edition, and so may tell of an end that was yet to come.
            CASE WHEN ended.end_day > '{as_of}' THEN 'Ongoing' WHEN ended.end_known_at > '{as_of}' THEN NULL
                ELSE status END AS status
        FROM ended ORDER BY ALL"""
    return select(dated(listed, lag_days), "listed", query)


def end_of_coverage(listed: DuckDBPyRelation) -> date | None:
    """The end of the list's last year, or the day on which its last edition is known."""
    year_end, published = "make_date(max(covers), 12, 31)", "max(known_at) FILTER (yearly)"
    query = f"coalesce(greatest({year_end}, {published}), max(reported))"
    (last,) = dated(listed, lag_days=0).aggregate(query).fetchall()[0]
    return last if isinstance(last, date) else None
