"""The re-evaluation at the published size, beside PyG's per-fold loop on a sparse matrix."""

import time

import click
import numpy as np

from benchmarks.gnn_worlds import simulated_graph
from benchmarks.measure import peak_megabytes
from voidly_assets.asn.graph import HELD_OUT_BY
from voidly_assets.asn.predictions import out_of_fold
from voidly_assets.asn.reeval import evaluate
from voidly_assets.asn.sage import fit_one
from voidly_assets.settings import Settings
from voidly_assets.simulate.networks import PUBLISHED_NODES


@click.command(help=__doc__)
@click.option(
    "--loop-folds", type=click.IntRange(1), help="Time only this many of PyG's folds, and scale up."
)
def main(loop_folds: int | None) -> None:
    settings, graph = Settings(), simulated_graph(0, PUBLISHED_NODES)
    folds = np.concatenate([graph.folds(protocol)[1] for protocol in HELD_OUT_BY])

    start = time.perf_counter()
    predictions = out_of_fold(graph, settings.asn)
    for protocol in HELD_OUT_BY:
        evaluate(predictions, protocol, settings)
    ours = time.perf_counter() - start
    peak = peak_megabytes()

    timed, start = folds[:loop_folds], time.perf_counter()
    for trains_on in timed:
        fit_one(graph, trains_on, settings.asn)
    loop = (time.perf_counter() - start) * len(folds) / len(timed)

    size = f"{len(graph.nodes):,} nodes, {graph.adjacency.nnz:,} directed edges, {len(folds)} folds"
    print(f"| Simulated graph: {size}, one thread | Seconds | Speed-up | Peak memory of the process |")
    print("|---|---|---|---|")
    print(f"| PyG's sparse loop, training only ({len(timed)} folds timed) | {loop:.1f} | | |")
    print(f"| Side by side, with rivals and both tests | {ours:.1f} | {loop / ours:.0f}× | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
