"""The ASN GNN and its scores."""

from typing import Annotated

from duckdb import DuckDBPyRelation
from fastapi import APIRouter, HTTPException, Path, Query

from voidly_assets.database import connect
from voidly_assets.publish import names
from voidly_assets.publish.api import fields
from voidly_assets.publish.api.published import Published, PublishedFiles, stamp
from voidly_assets.publish.api.replies import problems
from voidly_assets.publish.folder import Document

router = APIRouter(prefix="/v1/forecast/asn-gnn", tags=["Networks"])
PROTOCOLS = ("leave_one_country_out", "leave_one_as_out")
HEADLINE = ("auc", "auc_interval", "n", "p_permutation", "p_country")
LAST_ASN = 2**32 - 1


def _scores(published: PublishedFiles) -> DuckDBPyRelation:
    return connect().read_parquet(str(published.path(names.NETWORKS)), hive_partitioning=False)


def _standing(sidecar: Document) -> Document:
    """No score goes out without how the model fared."""
    return {
        **stamp(sidecar),
        **{field: sidecar[field] for field in ("skipped", "passed_promote_floor", "caveats")},
        "reeval_v2": {name: {field: sidecar[name].get(field) for field in HEADLINE} for name in PROTOCOLS},
    }


@router.get("/info", response_model=fields.NetworksInfo)
def asn_gnn_info(published: Published) -> Document:
    """The whole re-evaluation: both protocols, the rivals, the null distributions and each fold's scores."""
    sidecar = published.read(names.GNN)
    return _standing(sidecar) | sidecar


@router.get("/coverage", response_model=fields.Networks)
def asn_gnn_coverage(
    published: Published,
    limit: Annotated[int | None, Query(ge=1, le=LAST_ASN, description="How many; by default, all")] = None,
) -> Document:
    """Every scored network, highest first. One whose `basis` is `unmeasured` is an extrapolation."""
    standing, scores = _standing(published.read(names.GNN)), _scores(published)
    ranked = scores.project("asn, name, country, score, basis, y").order("score DESC, asn")
    rows = ranked.limit(limit or LAST_ASN).to_arrow_table().to_pylist()
    return standing | {"total": len(scores), "asns": rows}


@router.get("/{asn}", response_model=fields.Network, responses=problems(404))
def asn_gnn_score(
    asn: Annotated[
        str,
        Path(pattern=r"^([Aa][Ss])?[0-9]{1,10}$", description="A scored network, with or without `AS`"),
    ],
    published: Published,
) -> Document:
    """One network's score, its inputs, and a `caveat` on how far to trust it."""
    standing, number = _standing(published.read(names.GNN)), int(asn.upper().removeprefix("AS"))
    rows = _scores(published).filter(f"asn = {number}").to_arrow_table().to_pylist()
    if not rows:
        cause = standing["skipped"] or "it is not among the scored networks"
        raise HTTPException(404, f"AS{number} has no score: {cause}")
    return {**rows[0], **standing}
