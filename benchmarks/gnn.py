"""The re-evaluation at the published size, beside PyG's per-fold loop on a sparse matrix."""

import time

import click
import numpy as np

from benchmarks.gnn_worlds import simulated_graph
from benchmarks.measure import peak_megabytes
from voidly_assets.asn import sage
from voidly_assets.asn.graph import HELD_OUT_BY, Graph
from voidly_assets.asn.predictions import out_of_fold
from voidly_assets.asn.reeval import evaluate
from voidly_assets.settings import Settings
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.simulate.networks import PUBLISHED_NODES


def pyg_loop(graph: Graph, trains_on: np.ndarray, settings: AsnSettings) -> np.ndarray:
    """Every node's score from PyG's model, trained in the usual way on the labelled networks in the mask."""
    with sage.reproducible(settings.seed):
        inputs, labelled = sage.pyg_inputs(graph), graph.labelled["node"].tolist()
        model, targets = sage.new_model(settings), sage.targets(graph, trains_on[None])
        optimiser = sage.adam(model.parameters(), settings)
        for _ in range(settings.epochs):
            optimiser.zero_grad()
            sage.loss(model(*inputs)[labelled].T, *targets).backward()
            optimiser.step()
        return sage.scores(model.eval()(*inputs)[:, 0])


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
        pyg_loop(graph, trains_on, settings.asn)
    loop = (time.perf_counter() - start) * len(folds) / len(timed)

    size = f"{len(graph.nodes):,} nodes, {graph.adjacency.nnz:,} directed edges, {len(folds)} folds"
    print(f"| Simulated graph: {size}, one thread | Seconds | Speed-up | Peak memory of the process |")
    print("|---|---|---|---|")
    print(f"| PyG's sparse loop, training only ({len(timed)} folds timed) | {loop:.1f} | | |")
    print(f"| Side by side, with rivals and both tests | {ours:.1f} | {loop / ours:.0f}× | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
