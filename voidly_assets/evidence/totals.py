"""From overlapping exports to counts in which no measurement is there twice."""

from collections.abc import Sequence
from datetime import date

from duckdb import ColumnExpression, ConstantExpression, DuckDBPyRelation

from voidly_assets.evidence.counts import SLICES
from voidly_assets.evidence.ooni import OONI, WEB

METHODS = ("dns", "http-diff", "http-failure", "tcp_ip")

# Rows with the same number are one slicing: they may be added. A lower number is a better slicing:
# days before hours, unfiltered before filtered, and then the coarser. Sites come last, since an export
# by category or domain leaves out what was measured under none.
_SLICING = """(
    (hour IS NOT NULL)::INT * 32 + (filtered_by != '')::INT * 16 + (domain IS NOT NULL)::INT * 8
    + (category IS NOT NULL)::INT * 4 + (asn IS NOT NULL)::INT * 2 + (method IS NOT NULL)::INT)"""


def current(rows: DuckDBPyRelation, as_of: date) -> DuckDBPyRelation:
    """Drop what a newer file replaces: all that an older one says of the same country, test and period."""
    named = ", ".join(f"if(contains(speaks_for, '{name}'), {name}, NULL)" for name in SLICES)
    scope = f"hash(source, country, day, hour, test, filtered_by, {_SLICING}, {named})"
    return rows.query(
        "cached",
        f"""
        WITH ranked AS NOT MATERIALIZED (
            SELECT *, {scope} AS scope, edition * 65536 - sheet AS rank FROM cached WHERE day <= '{as_of}'
        ), contested AS (
            SELECT scope, max(rank) AS newest FROM ranked GROUP BY scope HAVING min(rank) < newest
        )
        SELECT ranked.* FROM ranked LEFT JOIN contested USING (scope) WHERE newest IS NULL OR rank = newest
        ORDER BY ALL""",
    )


def _once(keys: str, where: str) -> str:
    """Counts for each key and test, from the best slicing that has them."""
    return f"""
        SELECT {keys}, test, measured, blocked FROM (
            SELECT {keys}, test, {_SLICING} AS slicing, filtered_by,
                sum(measured)::BIGINT AS measured, sum(blocked)::BIGINT AS blocked
            FROM evidence WHERE {where} GROUP BY ALL)
        QUALIFY row_number() OVER (PARTITION BY {keys}, test ORDER BY slicing, filtered_by) = 1"""


def _across_tests(keys: str, where: str) -> str:
    """Counts for each key. OONI's are web_connectivity, or all tests in a country that has only those."""
    return f"""
        WITH by_test AS ({_once(keys, f"({where}) AND (source != '{OONI}' OR test = '{WEB}' OR test IS NULL)")})
        SELECT {keys}, sum(measured)::BIGINT AS measured, sum(blocked)::BIGINT AS blocked FROM (
            FROM by_test
            QUALIFY CASE WHEN source = '{OONI}'
                THEN (test IS NOT NULL) = bool_or(test IS NOT NULL) OVER (PARTITION BY source, country)
                ELSE (test IS NULL) = bool_or(test IS NULL) OVER (PARTITION BY {keys}) END)
        GROUP BY ALL"""


def country_days(evidence: DuckDBPyRelation, min_measurements: int) -> DuckDBPyRelation:
    return evidence.query(
        "evidence",
        f"""SELECT *, if(measured >= {min_measurements}, blocked / measured, NULL) AS rate
        FROM ({_across_tests("source, country, day", "filtered_by = ''")}) ORDER BY source, country, day""",
    )


def country_hours(evidence: DuckDBPyRelation) -> DuckDBPyRelation:
    where = f"source = '{OONI}' AND hour IS NOT NULL AND filtered_by = ''"
    return evidence.query(
        "evidence",
        f"""SELECT country, day + to_hours(hour) AS hour, measured, blocked
        FROM ({_across_tests("source, country, day, hour", where)}) ORDER BY ALL""",
    )


def series_days(evidence: DuckDBPyRelation, source: str, domains: Sequence[str]) -> DuckDBPyRelation:
    def by(column: str, where: str = "true") -> str:
        wanted = f"{column} != '' AND filtered_by IN ('', '{column}') AND {where}"
        return f"""SELECT country, day, '{column}' AS dimension, {column} AS name, measured, blocked
            FROM ({_across_tests(f"source, country, day, {column}", wanted)})"""

    watched = ", ".join(str(ConstantExpression(domain.lower())) for domain in domains) or "NULL"
    sliced_by_method = "method IS NOT NULL AND filtered_by = ''"
    return evidence.filter(ColumnExpression("source") == ConstantExpression(source)).query(
        "evidence",
        f"""
        WITH methods AS ({_across_tests("source, country, day, method", sliced_by_method)}),
            totals AS ({_across_tests("source, country, day", "filtered_by = ''")})
        SELECT country, day, 'test' AS dimension, test AS name, measured, blocked
        FROM ({_once("country, day", "test IS NOT NULL AND filtered_by = ''")})
        UNION ALL {by("category")}
        UNION ALL {by("domain", f"domain IN ({watched})")}
        UNION ALL
        SELECT country, day, 'method', method, totals.measured,
            least(coalesce(methods.blocked, 0), totals.measured)
        FROM (SELECT DISTINCT country, day FROM methods) JOIN totals USING (country, day)
        CROSS JOIN (SELECT unnest({list(METHODS)}) AS method) LEFT JOIN methods USING (country, day, method)
        ORDER BY country, day, dimension, name""",
    )


def asn_days(evidence: DuckDBPyRelation) -> DuckDBPyRelation:
    """Where a network's day is there both by domain and whole, the row without a domain is the remainder."""
    keys = "source, country, day, asn"
    by_domain = (
        "asn > 0 AND domain != '' AND filtered_by IN ('', 'asn', 'domain', 'domain+asn', 'asn+domain')"
    )
    return evidence.query(
        "evidence",
        f"""
        WITH domains AS ({_across_tests(f"{keys}, domain", by_domain)}),
            whole AS ({_across_tests(keys, "asn > 0 AND filtered_by IN ('', 'asn')")}),
            named AS (SELECT {keys}, sum(measured) AS measured, sum(blocked) AS blocked FROM domains GROUP BY ALL)
        FROM domains
        UNION ALL
        SELECT {keys}, NULL, whole.measured - coalesce(named.measured, 0) AS rest,
            least(greatest(whole.blocked - coalesce(named.blocked, 0), 0), rest)
        FROM whole LEFT JOIN named USING ({keys}) WHERE named.measured IS NULL OR rest > 0
        ORDER BY ALL""",
    )
