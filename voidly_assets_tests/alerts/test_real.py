"""September 2022, a day at a time."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from voidly_assets.cli import main
from voidly_assets_tests.support import REAL, needs_real, query


@pytest.mark.slow
@needs_real
def test_iran_and_azerbaijan_are_sent_once_each_through_a_kill_and_an_outage(tmp_path, hook):
    def arguments(day):
        source = ["--data", str(tmp_path), "--inbox", str(REAL / "inbox")]
        return ["run", *source, "--as-of", f"2022-09-{day:02}", "--select", "*incident_alerts"]

    sent_on = {}
    for day in range(1, 31):
        if day == 14:  # Killed with the alert recorded, and on its way.
            hook.state = "silent"
            with subprocess.Popen([Path(sys.executable).with_name("voidly"), *arguments(day)]) as command:
                called = hook.called.wait(300)
                command.kill()
            assert called
        hook.state = "down" if day in (22, 23) else "up"
        done = CliRunner().invoke(main, arguments(day))
        assert done.exit_code == 0, done.output
        assert ("alerts kept for it: 1" in done.output) == (hook.state == "down")
        for title in hook.titles:
            sent_on.setdefault(title.partition(":")[0], day)

    assert sent_on == {"Azerbaijan": 14, "A run failed": 14, "Iran": 24}
    assert len(hook.messages) == 3
    assert list(query(tmp_path, "FROM alerts WHERE country NOTNULL ORDER BY 1")["country"]) == ["AZ", "IR"]
    feed = ElementTree.parse(tmp_path / "published" / "feed.xml")
    assert [title.text for title in feed.findall("{*}entry/{*}title")] == hook.titles[::-1]
