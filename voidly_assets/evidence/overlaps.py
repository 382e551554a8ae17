"""Which counts stand where files speak of the same country, test and period."""

from datetime import date

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.counts import SLICES
from voidly_assets.evidence.ooni import OONI
from voidly_assets.evidence.sql import select

REPLACED = "replaced"
CONFLICTS = {
    "partial": "an older file has far more measurements, so this looks filtered or saved before the day "
    "ended. Name any filter in a folder, such as domain=x.com; for a correction, remove the older file",
    "unfiltered": "the counts are those of all tests together, so the export ignored its test_name filter",
}

# Rows with the same number are one slicing, and may be added. A lower number is a better slicing: days
# before hours, unfiltered before filtered, then the coarser. Sites come last, since an export by category
# or domain leaves out what was measured under none.
_NAMED = [f"if(contains(speaks_for, '{name}'), {name}, NULL)" for name in SLICES]
_LEAST_TO_MOST = (*_NAMED, "method", "asn", "category", "domain", "part", "nullif(filtered_by, '')", "hour")
_SLICING = " + ".join(f"({mark} IS NOT NULL)::INT * {2**bit}" for bit, mark in enumerate(_LEAST_TO_MOST))
# A scope is what a file speaks for at once. Its rank is its sheet's age: higher is newer.
_RANKED = f"""
    SELECT *, edition::BIGINT * 65536 - sheet AS rank, {_SLICING} AS slicing,
        hash(source, country, day, hour, test, slicing, {", ".join(_NAMED)},
            if(contains(speaks_for, 'domain'), part, NULL)) AS scope
    FROM counts"""

_CONTESTED_DAYS = (
    f"SELECT DISTINCT any_value(day) FROM ({_RANKED}) GROUP BY scope HAVING min(rank) < max(rank)"
)
_VERSIONS = f"""
    WITH ranked AS NOT MATERIALIZED ({_RANKED} WHERE day IN ({{days}})),
    ends AS (SELECT edition, max(day) AS last_day FROM counts GROUP BY ALL),
    versions AS MATERIALIZED (
        SELECT scope, rank, edition, country, day, last_day, sum(measured) AS measured,
            list(hash({", ".join(SLICES)}, part)) AS cells
        FROM ranked JOIN ends USING (edition)
        WHERE scope IN (SELECT scope FROM ranked GROUP BY scope HAVING min(rank) < max(rank)) GROUP BY ALL
    ), pairs AS MATERIALIZED (
        -- Files that share no cell are parts of one export, and add.
        SELECT scope, one.rank, one.edition, one.country, one.day, one.measured, other.rank AS other_rank,
            other.measured AS other_measured, list_has_any(one.cells, other.cells) AS rivals,
            one.day = one.last_day AND one.last_day < other.last_day AS ends_sooner
        FROM versions AS one JOIN versions AS other USING (scope) WHERE one.rank != other.rank
    ), partial AS (
        -- Counts grow as uploads arrive, and rescoring moves a few. They do not halve, and a file that
        -- stops on a day which an older one goes past has no reason to hold a tenth less of it.
        SELECT scope, rank, edition, country, day FROM pairs GROUP BY scope, rank, edition, country, day
        HAVING any_value(measured) + sum(if(rivals, 0, other_measured))
            < max(if(rivals AND other_rank < rank, other_measured * if(ends_sooner, 0.9, 0.5), 0))
    )
    SELECT *, 'partial' AS verdict FROM partial
    UNION ALL
    SELECT DISTINCT scope, rank, edition, country, day, '{REPLACED}' FROM pairs
    WHERE rivals AND other_rank > rank AND (scope, other_rank) NOT IN (SELECT (scope, rank) FROM partial)"""

_IGNORED_FILTERS = f"""
    WITH totals AS MATERIALIZED (
        SELECT scope, rank, edition, country, day, hour, slicing, test,
            sum(measured) AS measured, sum(blocked) AS blocked
        FROM ({_RANKED}) WHERE source = '{OONI}' AND filtered_by = '' GROUP BY ALL
    ), tests AS (
        FROM totals WHERE test IS NOT NULL AND measured > 0
        -- One test may be all that was run. Beside another, it cannot be.
        QUALIFY count(DISTINCT test) OVER (PARTITION BY country, day, hour, slicing) > 1
    )
    SELECT scope, rank, edition, country, day, 'unfiltered' AS verdict FROM tests
    WHERE hash(country, day, hour, slicing, measured, blocked)
        IN (SELECT hash(country, day, hour, slicing, measured, blocked) FROM totals WHERE test IS NULL)"""


def overruled(counts: DuckDBPyRelation) -> DuckDBPyRelation | None:
    """Each file's scopes that do not stand, with the verdict. None if nothing is contested."""
    queries = []
    several = counts.aggregate("min(edition) < max(edition) OR max(sheet) > 0").fetchall()[0][0]
    if several and (days := select(counts, "counts", _CONTESTED_DAYS).fetchall()):
        queries.append(_VERSIONS.format(days=", ".join(f"DATE '{day}'" for (day,) in days)))
    if counts.filter(f"test IS NULL AND source = '{OONI}'").limit(1).project("1").fetchall():
        queries.append(_IGNORED_FILTERS)
    return select(counts, "counts", " UNION ALL ".join(f"FROM ({q})" for q in queries)) if queries else None


def current(rows: DuckDBPyRelation, last: date) -> DuckDBPyRelation:
    """The counts that stand, up to `last`."""
    query = f"FROM ({_RANKED}) WHERE day <= '{last}'"
    if (fallen := overruled(rows)) is not None:
        keys = [key for (key,) in fallen.project("xor(scope, hash(rank))").fetchall()]
        listed = ",".join(map(str, keys))
        query += f" AND xor(scope, hash(rank)) NOT IN (SELECT unnest('[{listed}]'::UBIGINT[]))"
    return select(rows, "counts", query)
