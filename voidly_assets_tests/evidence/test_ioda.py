from voidly_assets_tests.evidence.inboxes import WEB, Inbox, days, read

MIDNIGHT, HOUR = 1740787200, 3600  # 2025-03-01


def signals(values, start=MIDNIGHT, step=HOUR, name="bgp", **fields):
    series = {"entityType": "country", "entityCode": "NA", "datasource": name, "from": start, "step": step}
    series |= {"until": start + step * len(values), "values": values}
    return {"type": "signals", "error": None, "data": [[series | fields]]}


def event(start, duration):
    found = {"location": "country/NA", "datasource": "bgp", "method": "median"}
    return {"error": None, "data": [found | {"start": start, "duration": duration}]}


def built(tmp_path, *replies):
    inbox = Inbox(tmp_path).put(f"{WEB}/a.csv", days(("NA", "2025-03-01", 9, 0)))
    for number, reply in enumerate(replies):
        inbox.put(f"ioda/{9 - number}.json", reply)
    return inbox.build("ioda_signals")


def test_signals_are_hourly_means_without_gaps_the_future_or_older_values(tmp_path):
    inbox = built(
        tmp_path,
        signals([1, None, None]),
        signals([400, None, None]),
        signals([10, 20, 30, 40], MIDNIGHT + 23 * HOUR, 1800),
        signals([1, 1, 1], name="gtr-norm"),
        signals([1, 1, 1], entityType="asn", entityCode="64500"),
    )
    assert inbox.rows("ioda_signals") == [
        ("NA", "2025-03-01 00:00:00", "bgp", 400),
        ("NA", "2025-03-01 23:00:00", "bgp", 15),
    ]


def test_an_open_event_fetched_twice_is_one_and_stops_at_the_as_of_day(tmp_path):
    inbox = built(tmp_path, event(MIDNIGHT, HOUR), event(MIDNIGHT, 99 * HOUR), event(MIDNIGHT + 24 * HOUR, 1))
    assert inbox.rows("ioda_events", "start_time, end_time") == [
        ("2025-03-01 00:00:00", "2025-03-02 00:00:00")
    ]


def test_two_points_take_their_step_from_the_span(tmp_path):
    rows, _ = read(tmp_path, "ioda/a.json", signals([1, 2], step=300, until=MIDNIGHT + 2 * HOUR))
    assert [row["start_time"].hour for row in rows] == [0, 1]


def test_no_data_differs_from_a_failed_query(tmp_path):
    assert read(tmp_path, "ioda/a.json", {"type": "signals", "data": [[]]}) == ([], [])
    assert read(tmp_path, "ioda/a.json", {"type": "outages.events", "data": []}) == ([], [])
    assert "failed" in read(tmp_path, "ioda/a.json", {"type": "signals", "data": []})[1][0].reason


def test_points_coarser_than_an_hour_are_refused(tmp_path):
    assert "maxPoints" in read(tmp_path, "ioda/a.json", signals([1, 2, 3], step=86_400))[1][0].reason
