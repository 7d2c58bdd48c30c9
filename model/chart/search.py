"""The best trees of a forest, under constraints."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, islice
from typing import Any

import numpy as np

from twigline.model.arrays import Floats, Ints, ints, ranges
from twigline.model.chart.forest import (
    LABEL,
    LEFT,
    NO_LABEL,
    NOTHING,
    RIGHT,
    SCORE,
    Forest,
    best_nodes,
    inside,
)

_REWARD = 1e6  # For a required node: more than any two trees' scores differ by.


def best_trees(
    forest: Forest, scores: Floats, k: int = 1, required: Sequence[Sequence[int]] = ()
) -> list[tuple[float, Ints]]:
    """Up to `k` (score, nodes), best first, of the trees with a node over each required span."""
    spans = {(start, end) for start, end in required}
    scores = scores.astype(np.float64)
    for start, end in spans:
        items = np.flatnonzero((forest.starts == start) & (forest.ends == end))
        edges = forest.edges[
            ranges(ints(forest.edge_bounds[items]), ints(forest.edge_bounds[items + 1]))
        ]
        scores[edges[edges[:, LABEL] > NO_LABEL, SCORE]] += _REWARD
    totals, best_edges = inside(forest, scores, False)
    found = [(float(totals[-1]), best_nodes(forest, best_edges))]
    if k > 1:
        found = list(islice(_in_order(forest, scores, totals), k))
    found = [(score - _REWARD * len(spans), nodes) for score, nodes in found]
    return [(score, nodes) for score, nodes in found if score > -_REWARD / 2]


def _in_order(forest: Forest, scores: Floats, totals: Floats) -> Iterator[tuple[float, Ints]]:
    """Every derivation, best first.

    Each is built from the top, taking the best edge of every item still pending. Each choice
    leaves its runner-up on a heap, with the exact score of the best tree that makes it.
    """
    padded = np.append(scores, 0)  # An edge with no score has the index -1.

    @cache
    def ranked(item: int) -> tuple[list[float], list[list[int]]]:
        edges = forest.edges[forest.edge_bounds[item] : forest.edge_bounds[item + 1]]
        values = totals[edges[:, LEFT]] + totals[edges[:, RIGHT]] + padded[edges[:, SCORE]]
        order = np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]
        return values[order].tolist(), edges[order].tolist()

    # Pending items and finished nodes are linked lists, so that derivations share them.
    ties = count()
    heap: list[tuple[float, int, int, Any, Any]] = [
        (-totals[-1], 0, 0, (len(totals) - 1, None), None)
    ]
    while heap:
        cost, _, rank, pending, nodes = heapq.heappop(heap)
        while pending:
            item = pending[0]
            values, edges = ranked(item)
            if rank + 1 < len(values):
                loss = values[rank] - values[rank + 1]
                heapq.heappush(heap, (cost + loss, next(ties), rank + 1, pending, nodes))
            edge, pending, rank = edges[rank], pending[1], 0
            if edge[LABEL] != NO_LABEL:
                nodes = ((edge[LABEL], forest.starts[item], forest.ends[item]), nodes)
            for child in (edge[RIGHT], edge[LEFT]):
                if child != NOTHING:
                    pending = (child, pending)
        rows = []
        while nodes:
            row, nodes = nodes
            rows.append(row)
        yield -float(cost), ints(rows[::-1])
