"""The application: the routes, the report, and a page of docs."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware

from voidly_assets.publish.api import atlas, decisions, forecast, health, networks, pages, situation
from voidly_assets.publish.api.replies import problems


def create_app(published: Path) -> FastAPI:
    """Each request sees the newest publication, so a run needs no restart."""
    app = FastAPI(
        title="Voidly assets API",
        version="1",
        description="Read-only access to what is blocked, the incidents, the forecasts and their scores.",
        docs_url=None,
        redoc_url=None,
        responses=problems(503),
    )
    app.state.published = published
    app.add_middleware(GZipMiddleware, compresslevel=1)
    answers = (situation.router, forecast.router, atlas.benchmark, networks.router, atlas.uncertainty)
    for router in (*answers, decisions.router, health.router, pages.router):
        app.include_router(router)
    return app
