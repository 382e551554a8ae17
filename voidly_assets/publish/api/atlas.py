"""The baseline benchmark and the uncertainty score."""

import re
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from voidly_assets.publish import names
from voidly_assets.publish.api import fields
from voidly_assets.publish.api.published import CountryCode, Published, bad_filter, country_in, stamp
from voidly_assets.publish.api.replies import problems
from voidly_assets.publish.folder import Document, without

benchmark = APIRouter(prefix="/v1/atlas/baseline-benchmark", tags=["Benchmark"])
uncertainty = APIRouter(prefix="/v1/atlas/uncertainty", tags=["Uncertainty"])
GROUPS = ("rows", "skipped", "failed")


def _families(document: Document) -> list[str]:
    return sorted({row["family"] for group in GROUPS for row in document[group]})


def _judged_lift(row: Document) -> float:
    lift: float | None = row["lift_vs_predict_yesterday"][f"{row['barely_beats_metric']}_pp"]
    return float("-inf") if lift is None else lift


@benchmark.get("", response_model=fields.Benchmark)
def baseline_benchmark(
    published: Published,
    family: Annotated[str | None, Query(description="Only this family; `/info` lists them")] = None,
    barely: Annotated[bool | None, Query(description="Only rows with this `barely_beats_baseline`")] = None,
    min_lift_pp: Annotated[
        float | None,
        Query(allow_inf_nan=False, description="Least lift over predict_yesterday, in `barely_beats_metric`"),
    ] = None,
) -> Document:
    """Every model beside the baselines on the same forward rows. `predict_yesterday` sees the future."""
    document = published.read(names.BENCHMARK)
    if family is not None and family not in _families(document):
        raise bad_filter("family", family, f"unknown family; choose from {', '.join(_families(document))}")
    chosen = {group: [row for row in document[group] if family in (None, row["family"])] for group in GROUPS}
    rows = [
        row
        for row in chosen["rows"]
        if barely in (None, row["barely_beats_baseline"])
        and (min_lift_pp is None or _judged_lift(row) >= min_lift_pp)
    ]
    return document | chosen | {"rows": rows, "count": len(rows)}


@benchmark.get("/info", response_model=fields.BenchmarkInfo)
def baseline_benchmark_info(published: Published) -> Document:
    """The method and the families, without the rows."""
    document = published.read(names.BENCHMARK)
    counts = {group: len(document[group]) for group in GROUPS}
    return without(document, *GROUPS) | {"families": _families(document), "counts": counts}


@uncertainty.get("/info", response_model=fields.UncertaintyInfo)
def uncertainty_info(published: Published) -> Document:
    """The weights, the intervals' coverage, and whether the score has predicted error."""
    return without(published.read(names.UNCERTAINTY), "countries", "most_uncertain")


def _ranked_by(model: str, document: Document) -> list[Document]:
    rows = [
        {field: entry[field] for field in ("country", "country_name", "mean_score")}
        | {field: entry["models"][model][field] for field in ("score", "largest_contributor")}
        for entry in document["countries"].values()
    ]
    rows.sort(key=lambda row: (-row["score"], row["country"]))
    return [{"rank": rank} | row for rank, row in enumerate(rows, 1)]


@uncertainty.get("/most-uncertain", response_model=fields.MostUncertain)
def most_uncertain(
    published: Published,
    limit: Annotated[int, Query(ge=1, description="How many countries")] = 10,
    model: Annotated[str | None, Query(description="Rank by this model's score, not the mean")] = None,
) -> Document:
    """The countries whose forecasts most need a second look."""
    document = published.read(names.UNCERTAINTY)
    name = model and re.sub(r"[-.]", "_", model)  # Voidly writes classifier-v3.3.
    if model is not None and name not in document["models"]:
        raise bad_filter("model", model, f"unknown model; choose from {', '.join(document['models'])}")
    ranked = _ranked_by(name, document) if name else document["most_uncertain"]
    return stamp(document) | {"model": name, "most_uncertain": ranked[:limit], "caveats": document["caveats"]}


@uncertainty.get("/{cc}", response_model=fields.Uncertainty, responses=problems(404))
def country_uncertainty(cc: CountryCode, published: Published) -> Document:
    """One country's score and its five components, for each model and on average."""
    document, scored = published.read(names.UNCERTAINTY), published.read(names.ONSET_SKILL)["models"]
    if document["skipped"]:
        raise HTTPException(404, f"no uncertainty was scored: {document['skipped']}")
    entry = country_in(document, cc)
    models = {
        name: own | {"scope": scored.get(name, {}).get("scope")} for name, own in entry["models"].items()
    }
    return stamp(document) | entry | {"models": models, **{f: document[f] for f in ("weights", "caveats")}}
