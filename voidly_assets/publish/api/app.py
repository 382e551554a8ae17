"""The application: the routes, the report, and a page of docs."""

from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from voidly_assets.publish import names
from voidly_assets.publish.api import atlas, decisions, forecast, health, networks
from voidly_assets.publish.api.replies import problems
from voidly_assets.publish.api.shelf import Published
from voidly_assets.publish.report.rendering import render

pages = APIRouter(include_in_schema=False)


@pages.get("/")
def front_page() -> RedirectResponse:
    return RedirectResponse(names.FRONT_PAGE)


@pages.get("/report/{page:path}")
def report_page(page: str, shelf: Published) -> FileResponse:
    folder = shelf.path(names.FRONT_PAGE).parent
    # Matched against what is there, so that no address can reach outside the folder.
    known = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.html")}
    if (page or "index.html") not in known:
        raise HTTPException(404, f"the report has no page {page!r}")
    return FileResponse(known[page or "index.html"], headers={"Cache-Control": "no-cache"})


@pages.get("/docs")
def docs(request: Request, shelf: Published) -> HTMLResponse:
    """Drawn here, since FastAPI's own docs pages load their scripts from another host."""
    stamp = shelf.read_if_published(names.FORECASTS)
    return HTMLResponse(render("api.html", root="report/", stamp=stamp, spec=request.app.openapi()))


def create_app(published: Path) -> FastAPI:
    """Each request sees the newest publication, so a run needs no restart."""
    app = FastAPI(
        title="Voidly assets API",
        version="1",
        description="Read-only access to the published forecasts, scores and decisions.",
        docs_url=None,
        redoc_url=None,
        responses=problems(503),
    )
    app.state.published = published
    app.add_middleware(GZipMiddleware, compresslevel=1)
    routers = (forecast.router, atlas.benchmark, networks.router, atlas.uncertainty, decisions.router, pages)
    for router in routers:
        app.include_router(router)
    app.include_router(health.router)
    return app
