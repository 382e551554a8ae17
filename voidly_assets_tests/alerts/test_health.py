from datetime import date

import pytest
from fastapi.testclient import TestClient

from voidly_assets.files import write_json, write_text
from voidly_assets.publish import names
from voidly_assets.publish.api import create_app
from voidly_assets.publish.api.health import health_on


@pytest.mark.parametrize(
    ("limit", "evidence", "published", "fresh"),
    [
        (3, 17, 17, [True, True]),
        (3, 20, 16, [True, False]),
        (3, 16, 16, [False, False]),
        (None, 2, 1, [True, False]),
    ],
)
def test_health_says_which_part_is_stale(limit, evidence, published, fresh):
    read = {"as_of": f"2022-09-{evidence:02}", "stale_days": limit, "simulated": False}
    found = health_on(date(2022, 9, 20), read, {"as_of": f"2022-09-{published:02}"})
    assert [found[part]["fresh"] for part in ("evidence", "publication")] == fresh
    assert found["status"] == ("ok" if all(fresh) else "stale")


def test_a_monitor_can_go_by_the_status_code(tmp_path):
    client = TestClient(create_app(tmp_path))
    assert client.get("/health").status_code == 503 and "/health" in client.get("/docs").text
    write_json(tmp_path / names.FORECASTS, {"as_of": "2001-01-01"})
    for limit, status in ((None, 200), (3, 503)):
        write_json(
            tmp_path / names.FRESHNESS, {"as_of": "2001-01-01", "stale_days": limit, "simulated": False}
        )
        assert client.get("/health").status_code == status
    write_text(tmp_path / names.FEED, "<feed/>")
    assert client.get("/feed.xml").headers["content-type"] == "application/atom+xml"
