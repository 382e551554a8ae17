"""What a file is, told by its first bytes, and unpacking it within the limits."""

import bz2
import gzip
import lzma
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from voidly_assets.evidence.kinds import BY_FIRST_BYTES
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.settings.evidence import EvidenceSettings

MB = 1_000_000
MAX_RATIO = 500
Format = Literal["csv", "json", "parquet", "workbook"]
_COMPRESSED: dict[bytes, Callable[[BinaryIO], Any]] = {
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
        if kind := next((kind for magic, kind in BY_FIRST_BYTES.items() if head.startswith(magic)), None):
            raise Unreadable(kind)
        if head[257:263] in (b"ustar\0", b"ustar "):
            raise Unreadable("this is a tar archive: unpack it first")
        text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
        if not text:
            raise Unreadable("the file is empty: the query found nothing, or the download failed")
        if text.startswith(b"<"):
            raise Unreadable("this is a web page or XML, not data: the download may have failed")
        return "json" if text.startswith((b"{", b"[")) else "csv"

    @property
    def ends_mid_line(self) -> bool:
        with self.content.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return self.format == "csv" and file.read() not in b"\r\n"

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
        with content.open("rb") as raw, opener(raw) as packed, plain.open("wb") as out:
            while block := _block(packed):
                check_size(out.tell() + len(block), settings, "max_unpacked_mb")
                if out.tell() > max(50 * MB, MAX_RATIO * raw.tell()):
                    raise Unreadable(f"it unpacks to over {MAX_RATIO} times its size, as no real export does")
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
