"""Days so far from the rest of their source's that a wrong clock or a typo must have made them."""

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.sql import literal, select

GAP_DAYS = 365
MOST_COUNTRY_DAYS = 10
STRAY = "these few rows lie over a year from all others of their source, so their dates look wrong"


def stray_days(counts: DuckDBPyRelation) -> DuckDBPyRelation:
    """Each stray `source`, `country`, `day` and `edition`."""
    query = f"""
        WITH gaps AS (
            SELECT source, day, day - lag(day) OVER (PARTITION BY source ORDER BY day) > {GAP_DAYS} AS apart
            FROM (SELECT DISTINCT source, day FROM dated)
        ), periods AS (
            SELECT source, day, count(*) FILTER (apart) OVER (PARTITION BY source ORDER BY day) AS period
            FROM gaps
            QUALIFY bool_or(apart) OVER (PARTITION BY source)
        ), placed AS MATERIALIZED (
            SELECT DISTINCT source, country, day, edition, period FROM dated JOIN periods USING (source, day)
        ), sizes AS (
            SELECT source, period, count(DISTINCT (country, day)) AS size FROM placed GROUP BY ALL
        ), small AS (
            SELECT source, period, period = max(period) OVER (PARTITION BY source) AS is_last FROM sizes
            QUALIFY size <= {MOST_COUNTRY_DAYS} AND size * 10 <= max(size) OVER (PARTITION BY source)
        )
        SELECT source, country, day, edition FROM placed JOIN small USING (source, period)
        -- The newest days in a file of their own are measuring taken up again.
        WHERE NOT is_last
            OR edition IN (SELECT edition FROM placed GROUP BY ALL HAVING min(period) < max(period))
        ORDER BY ALL"""
    return select(counts, "dated", query)


def without_strays(counts: DuckDBPyRelation) -> DuckDBPyRelation:
    strays = [
        f"(source = {literal(source)} AND day = '{day}' AND edition = {edition})"
        for source, _, day, edition in stray_days(counts).fetchall()
    ]
    return counts.filter(f"NOT ({' OR '.join(strays)})") if strays else counts
