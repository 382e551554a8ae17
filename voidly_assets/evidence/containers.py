"""What a file is, told by its first bytes, and unpacking it within the limits."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from voidly_assets.evidence.problems import Unreadable
from voidly_assets.settings.evidence import EvidenceSettings

MB = 1_000_000
Format = Literal["csv", "json", "parquet", "workbook"]
_COMPRESSED: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True)
class File:
    """An uncompressed file, with the name that it had in the inbox."""

    content: Path
    path: str
    settings: EvidenceSettings

    @property
    def format(self) -> Format:
        head = _head(self.content)
        if head.startswith(b"PAR1"):
            return "parquet"
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return "workbook"
        text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
        if not text:
            raise Unreadable("the file is empty")
        if text.startswith(b"<"):
            raise Unreadable("this is a web page or XML, not data: the download may have failed")
        return "json" if text.startswith((b"{", b"[")) else "csv"

    def must_fit_in_memory(self) -> None:
        size = self.content.stat().st_size
        if zipfile.is_zipfile(self.content):
            with zipfile.ZipFile(self.content) as archive:
                size = sum(member.file_size for member in archive.infolist())
        check_size(size, self.settings, "max_document_mb")


def check_size(size: int, settings: EvidenceSettings, limit: str) -> None:
    if size > (megabytes := getattr(settings, limit)) * MB:
        raise Unreadable(f"larger than {megabytes:,} MB: split it, or raise evidence.{limit}")


@contextmanager
def unpacked(content: Path, path: str, settings: EvidenceSettings) -> Iterator[File]:
    head = _head(content)
    opener = next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None)
    if opener is None:
        yield File(content, path, settings)
        return
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "unpacked"
        with opener(content) as packed, plain.open("wb") as out:
            while block := _block(packed):
                check_size(out.tell() + len(block), settings, "max_unpacked_mb")
                out.write(block)
        yield File(plain, path, settings)


def _block(packed: Any) -> bytes:
    try:
        return bytes(packed.read(MB))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise Unreadable(f"the compressed file is damaged or cut off: {error}") from None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
