"""An inbox to put files in, and the evidence steps to run on it."""

import json
import os
from itertools import count

from voidly_assets.evidence.readers import read_file
from voidly_assets.pipeline.evidence import STEPS
from voidly_assets.settings.evidence import EvidenceSettings
from voidly_assets.sources import READERS
from voidly_assets.tables import all_tables
from voidly_assets_tests.support import scratch_run

WEB = "ooni/test_name=web_connectivity"
COUNTS = "measurement_count,anomaly_count,confirmed_count,failure_count,ok_count"


def export(axes, *rows):
    """An OONI CSV. Each row is its axis values, then measured and blocked."""
    lines = [",".join(map(str, (*key, total, bad, 0, 0, total - bad))) for *key, total, bad in rows]
    return "\n".join([f"{axes},{COUNTS}", *lines, ""])


def days(*rows):
    return export("probe_cc,measurement_start_day", *rows)


def as_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def read(tmp_path, path, content, **settings):
    """One file's rows and problems, without the steps."""
    (file := tmp_path / "content").write_bytes(as_bytes(content))
    rows, problems = read_file(READERS[path.split("/")[0]], file, path, EvidenceSettings(**settings))
    return rows.to_pylist(), problems


class Inbox:
    def __init__(self, folder, settings=None, **options):
        self.run = scratch_run(folder, settings, **options)
        self.summaries = {}
        self._clock = count(1_700_000_000, 60)

    def put(self, path, content, root=None):
        """Each file is newer than the one before."""
        file = (root or self.run.inbox) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(as_bytes(content))
        os.utime(file, (saved := next(self._clock), saved))
        return self

    def build(self, *names):
        """Run the named steps and those upstream of them that have something to do."""
        roots = (self.run.inbox, self.run.store.data / "fetched")
        for step in STEPS:
            has_files = step.name.startswith("raw_") and any(
                (root / step.name[4:]).exists() for root in roots
            )
            upstream = step.name == "evidence" and not all(name.startswith("raw_") for name in names)
            if not names or step.name in names or has_files or upstream:
                self.summaries[step.name] = step.run(self.run)
        return self

    def rows(self, table, columns="*", where="true"):
        """Rows with their days and times as text."""
        (declared,) = (t for t in all_tables() if t.name == table)
        found = self.run.store.relation(declared)
        rows = found.filter(where).project(columns).fetchall()
        return [tuple(str(cell) if hasattr(cell, "year") else cell for cell in row) for row in rows]

    def totals(self):
        return self.build("country_day").rows("country_day", "country, day, measured, blocked")
