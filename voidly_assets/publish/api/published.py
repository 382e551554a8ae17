"""The published files, as requests see them."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi import Path as InPath

from voidly_assets.countries import country_code, country_name
from voidly_assets.files import read_json
from voidly_assets.publish.downloads import as_csv
from voidly_assets.publish.folder import Document

STAMP = ("as_of", "simulated", "credits")


@lru_cache(maxsize=32)
def _parsed(path: Path, *version: int) -> Document:
    document: Document = read_json(path)
    return document


class PublishedFiles:
    def __init__(self, request: Request) -> None:
        self.folder: Path = request.app.state.published

    def path(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise HTTPException(503, f"{name} is not published yet: run `voidly run`")
        return self.folder / name

    def read(self, name: str) -> Document:
        """Parsed once for each publication and shared between requests, so never change it."""
        path = self.path(name)
        file = path.stat()
        return _parsed(path, file.st_ino, file.st_mtime_ns, file.st_size)

    def read_if_published(self, name: str) -> Document:
        return self.read(name) if (self.folder / name).is_file() else {}


Published = Annotated[PublishedFiles, Depends()]
CountryCode = Annotated[str, InPath(description="ISO 3166 alpha-2 code in either case, or a usual name")]
CountryFilter = Annotated[str | None, Query(description="Only this country, by its code or a usual name")]
Format = Annotated[Literal["json", "csv"], Query(description="`csv` gives the list alone, for a spreadsheet")]


def stamp(document: Document) -> Document:
    return {field: document[field] for field in STAMP}


def listing(document: Document, name: str, rows: list[Document], format: str) -> Document | Response:
    """`document` with `rows` under `name`, or the rows alone as CSV."""
    if format == "json":
        return document | {name: rows}
    attachment = f'attachment; filename="{name}-{document["as_of"]}.csv"'
    return Response(
        as_csv(rows, document), media_type="text/csv", headers={"Content-Disposition": attachment}
    )


def country_filter(text: str | None) -> str | None:
    try:
        return None if text is None else country_code(text)
    except ValueError as error:
        raise bad_filter("country", str(text), str(error)) from None


def country_in(document: Document, text: str) -> Document:
    try:
        code = country_code(text)
    except ValueError as error:
        raise HTTPException(404, str(error)) from None
    if code not in document["countries"]:
        raise HTTPException(404, f"{country_name(code)} ({code}) is not among the watched countries")
    entry: Document = document["countries"][code]
    return entry


def bad_filter(name: str, value: str, cause: str) -> HTTPException:
    """In the shape of FastAPI's own 422, so that a client reads both alike."""
    return HTTPException(422, [{"type": "value_error", "loc": ["query", name], "msg": cause, "input": value}])
