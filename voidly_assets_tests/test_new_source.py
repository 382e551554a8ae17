"""The example in docs/sources.md, added to a copy of the package: one module and one line."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import voidly_assets
from voidly_assets.sources.declaration import Loader
from voidly_assets.tables.evidence import SIGNALS
from voidly_assets_tests.evidence.inboxes import WEB, days

PAGE = (Path(__file__).parents[1] / "docs" / "sources.md").read_text(encoding="utf-8")
MODELS = """
from sklearn.dummy import DummyClassifier

from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import count_events
from voidly_assets.models.declaration import Model
from voidly_assets.models.questions import SPIKE_7DAY
from voidly_assets.sources.decrees import DECREES


def counted_by(column):
    return FeatureSet(f"by_{column}", lambda h: {column + "s": count_events(h.read(DECREES), column, h.rate)})


MODELS = [Model("mine", SPIKE_7DAY, (counted_by("published"), counted_by("signed")), DummyClassifier)]
"""


@pytest.mark.slow
def test_a_new_source_is_read_queried_credited_and_audited(tmp_path):
    package = shutil.copytree(Path(voidly_assets.__file__).parent, tmp_path / "voidly_assets")
    (package / "sources" / "decrees.py").write_text(re.findall(r"```python\n(.*?)```", PAGE, re.S)[0])
    listed = package / "evidence" / "inbox.py"
    listed.write_text(listed.read_text().replace("FOLDERS = (\n", 'FOLDERS = (\n    "decrees",\n'))

    calendar = pd.date_range("2024-01-01", periods=90).date
    decrees = "".join(f"NA,{calendar[n]},{calendar[n + 10]}\n" for n in range(0, 80, 4))
    files = {
        f"inbox/{WEB}/a.csv": days(*(("NA", day, 500, 10) for day in calendar)),
        "inbox/decrees/a.csv": f"country,signed,published\n{decrees}",
        "mine.py": MODELS,
        "voidly.toml": '[run]\nmodel_files = ["mine.py"]\n',
    }
    for path, text in files.items():
        (tmp_path / "data" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / path).write_text(text)

    def python(code, *arguments):
        """Python looks for the package in the working folder first."""
        command = [sys.executable, "-c", code, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.split()

    def voidly(*arguments):
        return python("from voidly_assets.cli import main; main()", *arguments, "--data", "data")

    voidly("run", "--select", "*leakage_audit")
    assert voidly("sql", "SELECT count(*) AS n FROM decrees, as_of") == ["n", "20"]
    audited = voidly("sql", "SELECT name, passed FROM leakage_audit WHERE name LIKE 'by_%' ORDER BY name")
    assert audited == ["name,passed", "by_published,True", "by_signed,False"]
    credit = "from voidly_assets.sources import credits_for; print(credits_for(['decrees/a.csv'])[0].source)"
    assert python(credit) == ["gazette"]


def test_a_table_that_the_audit_could_not_cut_is_refused():
    with pytest.raises(ValueError, match="signals must declare known_at"):
        Loader((replace(SIGNALS, known_at=None),), lambda rows, *_: [rows])
