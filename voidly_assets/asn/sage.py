"""GraphSAGE: one model through PyTorch Geometric, and the same model for many folds side by side."""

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


def fit_one(graph: Graph, trains_on: np.ndarray, settings: AsnSettings) -> np.ndarray:
    """Every node's score from PyG's own model, trained on the labelled networks in the mask."""
    with _reproducible(settings.seed), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        matrix = graph.adjacency.sorted_indices()
        adjacency = torch.sparse_csr_tensor(
            torch.tensor(matrix.indptr, dtype=torch.int64),
            torch.tensor(matrix.indices, dtype=torch.int64),
            _floats(matrix.data),
            matrix.shape,
            check_invariants=True,
        )
        x, nodes = _floats(graph.inputs()), torch.tensor(graph.labelled["node"].to_numpy())
        y, weights = _targets(graph, trains_on[None])
        model = _model(settings)
        optimiser = _adam(model.parameters(), settings)
        for _ in range(settings.epochs):
            optimiser.zero_grad()
            _loss(model(x, adjacency)[nodes].T, y, weights).backward()
            optimiser.step()
        return _scores(model.eval()(x, adjacency)[:, 0])


def fit_folds(graph: Graph, trains_on: np.ndarray, settings: AsnSettings) -> np.ndarray:
    """What `fit_one` gives the labelled networks, for each row of a folds × networks mask.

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
    y, weights = _targets(graph, trains_on)

    def logits(folds: slice, keep: torch.Tensor) -> torch.Tensor:
        hidden = (first[folds] @ inputs).relu_() * keep  # folds × units × nodes
        sent, own = (second[folds] @ hidden).unbind(1)
        received = sent.gather(1, source.expand(len(sent), -1)) * share
        return own[:, : len(labelled)].scatter_add(1, target.expand_as(received), received) + bias[folds]

    with _reproducible(settings.seed):
        first, second, bias = (
            torch.stack([start] * len(trains_on)).requires_grad_() for start in _packed(_model(settings))
        )
        optimiser = _adam([first, second, bias], settings)
        everything = torch.ones(settings.hidden_units, len(field))
        for _ in range(settings.epochs):
            optimiser.zero_grad()
            keep = dropout(everything, settings.dropout)
            for folds in batches:
                _loss(logits(folds, keep), y, weights[folds]).backward()
            optimiser.step()
        with torch.no_grad():
            return np.concatenate([_scores(logits(folds, everything)) for folds in batches])


def _model(settings: AsnSettings) -> GraphSAGE:
    return GraphSAGE(
        len(INPUTS), settings.hidden_units, 2, out_channels=1, dropout=settings.dropout, aggr="mean"
    )


def _packed(model: GraphSAGE) -> list[torch.Tensor]:
    """Each layer's neighbour and own weights as one matrix, then the last bias."""
    one, two = model.convs
    first = torch.cat([one.lin_l.weight, one.lin_r.weight, one.lin_l.bias[:, None]], dim=1)
    return [p.detach() for p in (first, torch.cat([two.lin_l.weight, two.lin_r.weight]), two.lin_l.bias)]


def _adam(parameters: Iterable[torch.Tensor], settings: AsnSettings) -> torch.optim.Adam:
    return torch.optim.Adam(parameters, lr=settings.learning_rate, weight_decay=settings.weight_decay)


def _targets(graph: Graph, trains_on: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Labels, and per-fold weights that balance the classes.

    Unbalanced, a fold's base rate would move against the labels held out of it and bias the pooled AUC.
    """
    y = graph.labelled["y"].to_numpy()
    classes = [trains_on & (y == label) for label in (0, 1)]
    return _floats(y), _floats(sum(rows / rows.sum(axis=1, keepdims=True) for rows in classes) / 2)


def _loss(logits: torch.Tensor, y: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return binary_cross_entropy_with_logits(logits, y.expand_as(logits), weights, reduction="sum")


def _scores(logits: torch.Tensor) -> np.ndarray:
    return special.expit(logits.detach().double().numpy())


def _floats(values: object) -> torch.Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float32, order="C"))


@contextmanager
def _reproducible(seed: int) -> Iterator[None]:
    """Sums depend on the number of threads, and decisions hash these scores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
