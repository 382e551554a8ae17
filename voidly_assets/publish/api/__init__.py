"""The read-only HTTP API over `published/`, with the report."""

from voidly_assets.publish.api.app import create_app

__all__ = ["create_app"]
