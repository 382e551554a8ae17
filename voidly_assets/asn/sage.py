"""PyTorch Geometric's GraphSAGE, trained for many folds side by side."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from scipy import sparse, special
from torch.nn.functional import binary_cross_entropy_with_logits, dropout
from torch_geometric.nn import GraphSAGE

from voidly_assets.asn.graph import Graph
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.tables.asn import INPUTS

ACTIVATIONS_PER_BATCH = 2**20  # Folds go in batches that fit the processor's cache, which also bounds memory.


def score_every_network(graph: Graph, settings: AsnSettings) -> np.ndarray:
    """From PyG's own model, with the weights of a fit on all the labelled networks."""
    _, (first, second, bias) = _train(graph, np.ones((1, len(graph.labelled)), bool), settings)
    with reproducible(settings.seed), torch.no_grad():
        model = new_model(settings).eval()
        learned = (*first[0].split(len(INPUTS), dim=1), *second[0], bias[0])
        for parameter, value in zip(_parameters(model), learned, strict=True):
            parameter.copy_(value.view_as(parameter))
        return scores(model(*pyg_inputs(graph))[:, 0])


def pyg_inputs(graph: Graph) -> tuple[torch.Tensor, torch.Tensor]:
    matrix = graph.adjacency.sorted_indices()
    rows, columns = (torch.tensor(part, dtype=torch.int64) for part in (matrix.indptr, matrix.indices))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        adjacency = torch.sparse_csr_tensor(
            rows, columns, _floats(matrix.data), matrix.shape, check_invariants=True
        )
    return _floats(graph.inputs()), adjacency


def fit_folds(graph: Graph, trains_on: np.ndarray, settings: AsnSettings) -> np.ndarray:
    """The labelled networks' scores, for each row of a folds × networks mask."""
    return _train(graph, trains_on, settings)[0]


def _train(
    graph: Graph, trains_on: np.ndarray, settings: AsnSettings
) -> tuple[np.ndarray, list[torch.Tensor]]:
    """Each fold's scores and `_packed` weights, as PyG's model would learn them.

    The inputs never change, so the first layer's aggregation is done once; only the labelled networks and
    their neighbours reach the loss; and the second layer is linear, so it can project before it averages.
    Folds share their first weights and their dropout masks, as they would if each were seeded alike.
    """
    x, labelled = graph.inputs().to_numpy(), graph.labelled["node"].to_numpy()
    mean = sparse.diags_array(1 / np.maximum(graph.adjacency.sum(axis=1), 1)) @ graph.adjacency
    field = np.concatenate([labelled, np.setdiff1d(mean[labelled].indices, labelled)])
    inputs = _floats(np.column_stack([mean[field] @ x, x[field], np.ones(len(field))]).T)
    edges = mean[labelled][:, field].tocoo()
    target, source = torch.tensor(edges.row).long(), torch.tensor(edges.col).long()
    share = _floats(edges.data)
    size = max(1, ACTIVATIONS_PER_BATCH // (settings.hidden_units * len(field)))
    batches = [slice(start, start + size) for start in range(0, len(trains_on), size)]
    y, weights = targets(graph, trains_on)

    def logits(folds: slice, keep: torch.Tensor) -> torch.Tensor:
        hidden = (first[folds] @ inputs).relu_() * keep  # folds × units × nodes
        sent, own = (second[folds] @ hidden).unbind(1)
        received = sent.gather(1, source.expand(len(sent), -1)) * share
        return own[:, : len(labelled)].scatter_add(1, target.expand_as(received), received) + bias[folds]

    with reproducible(settings.seed):
        first, second, bias = (
            torch.stack([start] * len(trains_on)).requires_grad_() for start in _packed(new_model(settings))
        )
        optimiser = adam([first, second, bias], settings)
        everything = torch.ones(settings.hidden_units, len(field))
        for _ in range(settings.epochs):
            optimiser.zero_grad()
            keep = dropout(everything, settings.dropout)
            for folds in batches:
                loss(logits(folds, keep), y, weights[folds]).backward()
            optimiser.step()
        with torch.no_grad():
            found = np.concatenate([scores(logits(folds, everything)) for folds in batches])
    return found, [first, second, bias]


def new_model(settings: AsnSettings) -> GraphSAGE:
    return GraphSAGE(
        len(INPUTS), settings.hidden_units, 2, out_channels=1, dropout=settings.dropout, aggr="mean"
    )


def _parameters(model: GraphSAGE) -> list[torch.Tensor]:
    one, two = model.convs
    return [
        one.lin_l.weight,
        one.lin_r.weight,
        one.lin_l.bias,
        two.lin_l.weight,
        two.lin_r.weight,
        two.lin_l.bias,
    ]


def _packed(model: GraphSAGE) -> list[torch.Tensor]:
    """Each layer's neighbour and own weights as one matrix, then the last bias."""
    *first, sent, own, bias = (parameter.detach() for parameter in _parameters(model))
    return [torch.column_stack(first), torch.cat([sent, own]), bias]


def adam(parameters: Iterable[torch.Tensor], settings: AsnSettings) -> torch.optim.Adam:
    return torch.optim.Adam(parameters, lr=settings.learning_rate, weight_decay=settings.weight_decay)


def targets(graph: Graph, trains_on: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Labels, and per-fold weights that balance the classes.

    Unbalanced, a fold's base rate would move against the labels held out of it and bias the pooled AUC.
    """
    y = graph.labelled["y"].to_numpy()
    classes = [trains_on & (y == label) for label in (0, 1)]
    return _floats(y), _floats(sum(rows / rows.sum(axis=1, keepdims=True) for rows in classes) / 2)


def loss(logits: torch.Tensor, y: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return binary_cross_entropy_with_logits(logits, y.expand_as(logits), weights, reduction="sum")


def scores(logits: torch.Tensor) -> np.ndarray:
    return special.expit(logits.detach().double().numpy())


def _floats(values: object) -> torch.Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float32, order="C"))


@contextmanager
def reproducible(seed: int) -> Iterator[None]:
    """Sums depend on the number of threads, and decisions hash these scores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
