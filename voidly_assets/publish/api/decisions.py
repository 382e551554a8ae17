"""The decision ledger."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path

from voidly_assets.publish import names
from voidly_assets.publish.api import fields
from voidly_assets.publish.api.published import Published
from voidly_assets.publish.api.replies import problems
from voidly_assets.publish.folder import Document

router = APIRouter(prefix="/v1/decisions", tags=["Decisions"])


@router.get("", response_model=fields.Decisions)
def decisions(published: Published) -> Document:
    """Every decision and rollback, newest day first, and the champions that follow from them."""
    return published.read(names.DECISIONS)


@router.get("/{id}", response_model=fields.Decision, responses=problems(404))
def decision(
    id: Annotated[str, Path(description="A `decision_id`, or a start that only one has")],
    published: Published,
) -> Document:
    """One entry in full: rules, scores, split, settings, lineage, raw files, and `changes` since the last."""
    listed = (entry["decision_id"] for entry in published.read(names.DECISIONS)["decisions"])
    found = [known for known in listed if known.startswith(id.lower())]
    if len(found) != 1:
        raise HTTPException(404, f"{'several decisions match' if found else 'there is no decision'} {id!r}")
    plain, compressed = names.decision_file(found[0]), names.decision_file(found[0], compressed=True)
    return published.read_if_published(compressed) or published.read(plain)
