import bz2
import gzip
from datetime import date

import pytest

from voidly_assets.asn.caida import LINKS, parse_links, parse_names, read_snapshots
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.settings.evidence import EvidenceSettings

GOOD = b"# comment\n64500|64501|-1\n"
ORGANISATIONS = """# name: AS Org
# format: org_id|changed|org_name|country|source
EX-RIPE||"Example" Net #1|NA|RIPE
# format:aut|changed|aut_name|org_id|opaque_id|source
64500|20200101|NEWER|EX-RIPE||RIPE
64500||OLDER|GONE||ARIN
64501||ORPHAN|GONE||ARIN
"""


def snapshots(folder, files, **limits):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    hashes = {f"caida/{name}": name for name in files}
    return read_snapshots(hashes, folder.joinpath, date(2024, 6, 15), EvidenceSettings(**limits))


def test_links_of_both_serials_are_read_once_each():
    text = "# top\n3|1|-1|bgp\n# middle\n\n1|4200000000|0\n4200000000|1|0|mlp\n7|7|0\n"
    assert parse_links(text).values.tolist() == [[1, 4200000000, 0], [3, 1, -1]]


@pytest.mark.parametrize("row", ["1|2", "1|2|1", "1|2|-", "1|x|0", "<html>", f"{'9' * 30}|2|0", "1|2|01"])
def test_a_bad_link_is_refused_with_its_line(row):
    with pytest.raises(Unreadable) as fault:
        parse_links(f"# top\n1|3|0\n{row}")
    assert fault.value.line == 3


def test_names_keep_namibia_and_the_newest_entry():
    names = parse_names(ORGANISATIONS).set_index("asn")
    assert names.loc[64500].tolist() == ["NEWER", '"Example" Net #1', "NA"]
    assert names.loc[64501].isna().tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("text", "line"),
    [(ORGANISATIONS + "64502||CUT", 8), (ORGANISATIONS + "x||A|B||C", 8), ("a|b", 1), ("", None)],
)
def test_bad_names_are_refused_with_their_line(text, line):
    with pytest.raises(Unreadable) as fault:
        parse_names(text)
    assert fault.value.line == line


@pytest.mark.parametrize(
    ("offered", "chosen", "age"),
    [
        (["20240101.as-rel2", "20240601.as-rel", "20240616.as-rel2"], "20240601.as-rel", 14),
        (["20240601.as-rel", "20240601.as-rel2"], "20240601.as-rel2", 14),
        (["20240701.as-rel", "20250101.as-rel2"], "20240701.as-rel", -16),
    ],
)
def test_the_newest_snapshot_not_after_the_day_is_used_or_else_the_oldest(tmp_path, offered, chosen, age):
    (used,) = snapshots(tmp_path, {f"{name}.txt": GOOD for name in offered}).used
    assert (used["path"], used["age_days"]) == (f"caida/{chosen}.txt", age)


def test_unreadable_files_give_way_to_the_next_best(tmp_path):
    files = {
        "latest.as-rel2.txt": GOOD,
        "20241340.as-rel2.txt": GOOD,
        "20240601.as-rel2.txt.bz2": bz2.compress(GOOD)[:-8],
        "20240501.as-rel2.txt.gz": gzip.compress(GOOD * 100_000),
        "20240401.as-rel2.txt": GOOD + b"64500|6",
        "20240301.as-rel2.txt": b"# nothing\n",
        "20240201.as-rel2.txt.bz2": bz2.compress(b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n")),
    }
    found = snapshots(tmp_path, files, max_unpacked_mb=1)
    assert found.rows[LINKS].values.tolist() == [[64500, 64501, -1]]
    faults = {rejection.path[6:12]: rejection for rejection in found.rejections}
    causes = {
        "latest": "name",
        "202413": "date",
        "202406": "cut off",
        "202405": "larger",
        "202403": "no links",
    }
    assert [cause in faults[file].reason for file, cause in causes.items()] == [True] * 5
    assert faults["202404"].line == 3
