"""The report, and a page of docs."""

import re
from contextlib import suppress

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from voidly_assets.countries import country_code
from voidly_assets.publish import names
from voidly_assets.publish.api.networks import asn_gnn_coverage
from voidly_assets.publish.api.published import Published, PublishedFiles
from voidly_assets.publish.report.rendering import render

router = APIRouter(include_in_schema=False)
REPORT_FILE = re.compile(r"([a-z]{1,20}/)?[\w-]{1,80}\.(html|csv|md)", re.ASCII)
"""No address of this form can reach outside the folder."""
MEDIA_TYPES = {"html": "text/html", "csv": "text/csv", "md": "text/plain"}


def _drawn(
    published: PublishedFiles, template: str, root: str, status: int = 200, **context: object
) -> HTMLResponse:
    stamp = published.read_if_published(names.FORECASTS)
    return HTMLResponse(render(template, root=root, stamp=stamp, has_feed=False, **context), status)


@router.get("/")
def front_page() -> RedirectResponse:
    return RedirectResponse(names.FRONT_PAGE)


@router.get("/report/{page:path}")
def report_page(page: str, published: Published) -> Response:
    folder, page = published.path(names.FRONT_PAGE).parent, page or "index.html"
    if named := REPORT_FILE.fullmatch(page):
        # Read at once, so that a run which replaces the file cannot split a reply between two versions.
        with suppress(FileNotFoundError):
            content = (folder / page).read_bytes()
            return Response(content, media_type=MEDIA_TYPES[named[2]], headers={"Cache-Control": "no-cache"})
    root = "../" * page.count("/")
    with suppress(ValueError):
        meant = f"countries/{country_code(page.removeprefix('countries/').removesuffix('.html'))}.html"
        if (folder / meant).is_file():
            return RedirectResponse(root + meant)
    return _drawn(published, "missing.html", root, 404)


def _examples(published: PublishedFiles) -> dict[str, str]:
    """For each path parameter, a value that this publication answers."""
    countries = published.read_if_published(names.FORECASTS).get("countries", {}).values()
    found = {
        "cc": [country["country"] for country in countries if country["classifier"] and country["champions"]],
        "id": [
            entry["decision_id"]
            for entry in published.read_if_published(names.DECISIONS).get("decisions", ())
        ],
    }
    with suppress(HTTPException):
        found["asn"] = [f"AS{network['asn']}" for network in asn_gnn_coverage(published, 1)["asns"]]
    return {name: values[0] for name, values in found.items() if values}


@router.get("/docs")
def docs(request: Request, published: Published) -> HTMLResponse:
    """Drawn here, since FastAPI's own docs pages load their scripts from another host."""
    return _drawn(published, "api.html", "report/", spec=request.app.openapi(), examples=_examples(published))
