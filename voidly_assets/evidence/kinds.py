"""Files that people have and no reader takes: what each is, and what to bring instead."""

_SCANS = "export a reply of Censored Planet's dashboard query, or Hyperquack v2 results"
_COUNTS = "export counts from OONI's aggregation API (/api/v1/aggregation, time_grain=day)"

BY_FIRST_BYTES = {
    b"%PDF": "this is a PDF document: save its table as CSV",
    b"\x89PNG": "this is a picture: export the chart's data instead",
    b"\xff\xd8\xff": "this is a picture: export the chart's data instead",
    b"SQLite format": "this is an SQLite database: export its table as CSV",
    b"\x28\xb5\x2f\xfd": "this is a Zstandard archive: unpack it first",
    b"\x04\x22\x4d\x18": "this is an LZ4 archive: unpack it first",
    b"7z\xbc\xaf": "this is a 7-Zip archive: unpack it first",
    b"Rar!": "this is a RAR archive: unpack it first",
    b"version https://git-lfs": "this is a Git LFS pointer, not the data: run 'git lfs pull'",
}
# The first entry whose headers are all there names the file.
BY_HEADERS = {
    ("probe_cc", "measurement_start_time"): f"these are single OONI measurements: {_COUNTS}",
    ("probe_cc", "test_keys"): f"these are single OONI measurements: {_COUNTS}",
    ("measurement_count", "anomaly_count", "confirmed_count", "failure_count"): (
        "these are OONI's counts: move the file to ooni/"
    ),
    ("Server", "Keyword"): f"these are Hyperquack v1 results, which name no country: {_SCANS}",
    ("vp", "test_url", "service"): "these are Hyperquack v2 results: move the file to censored_planet/",
    ("vp", "test_url"): f"these are Satellite's DNS results: {_SCANS}",
    ("resolver", "query"): f"these are Satellite's DNS results: {_SCANS}",
    ("resolver_ip", "domain"): f"these are Satellite's DNS results: {_SCANS}",
    ("server_ip", "domain"): f"these are rows of Censored Planet's flattened scans: {_SCANS}",
    ("entityType", "datasource"): "these are IODA's signals: move the file to ioda/",
    ("location", "datasource"): "these are IODA's outage events: move the file to ioda/",
    ("url", "category_code", "date_added"): f"this is a list of sites to test, with no results: {_COUNTS}",
}
