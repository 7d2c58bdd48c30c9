"""Inside-outside and CKY over a packed forest, whichever grammar built it."""

from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Array, Floats, Ints
from twigline.model.compiled import compiled

NOTHING = 0  # The item that stands for a missing child. It has no edges, and scores 0.
NO_SCORE = NO_LABEL = -1


class Forest(NamedTuple):
    """Every tree of one sentence, each by exactly one derivation.

    An item is a span in some state; an edge is one way to build it from up to two earlier
    items. The last item is the root. An edge adds the score that it names, and may put a
    labelled node over its item's span. A label below `NO_LABEL` stands for a tag.
    """

    edge_bounds: Array  # [items + 1]
    starts: Array  # [items]
    ends: Array  # [items]
    edges: Array  # [edges, 4]


LEFT, RIGHT, SCORE, LABEL = range(4)


@compiled
def edge_score(forest: Forest, scores: Floats, edge: int) -> float:
    index = forest.edges[edge, SCORE]
    return 0.0 if index == NO_SCORE else float(scores[index])


@compiled
def inside(forest: Forest, scores: Floats, summed: bool) -> tuple[Floats, Ints]:
    """Each item's best edge, and its best score or (`summed`) the log-sum over its derivations."""
    totals = np.zeros(len(forest.starts), np.float64)
    best_edges = np.zeros(len(forest.starts), np.int64)
    edges = forest.edges
    for item in range(1, len(totals)):
        best, mass = -np.inf, 0.0  # The mass is relative to the best.
        for edge in range(forest.edge_bounds[item], forest.edge_bounds[item + 1]):
            value = totals[edges[edge, LEFT]] + totals[edges[edge, RIGHT]]
            if edges[edge, SCORE] != NO_SCORE:
                value += scores[edges[edge, SCORE]]
            if value > best:
                if summed:
                    mass = mass * np.exp(best - value) + 1.0
                best, best_edges[item] = value, edge
            elif summed and value > -np.inf:
                mass += np.exp(value - best)
        totals[item] = best + np.log(mass) if summed else best
    return totals, best_edges


@compiled
def outside(forest: Forest, scores: Floats, totals: Floats) -> Floats:
    """The probability that each edge is in the tree, given the summed inside scores."""
    edges = forest.edges
    edge_marginals = np.zeros(len(edges), np.float64)
    item_marginals = np.zeros(len(totals), np.float64)
    item_marginals[-1] = 1.0
    for item in range(len(totals) - 1, 0, -1):
        if item_marginals[item] < 1e-12:
            continue
        for edge in range(forest.edge_bounds[item], forest.edge_bounds[item + 1]):
            left, right = edges[edge, LEFT], edges[edge, RIGHT]
            value = totals[left] + totals[right] + edge_score(forest, scores, edge)
            marginal = item_marginals[item] * np.exp(value - totals[item])
            edge_marginals[edge] = marginal
            item_marginals[left] += marginal
            item_marginals[right] += marginal
    return edge_marginals


def expected_counts(forest: Forest, scores: Floats) -> tuple[float, Floats]:
    """The log partition function, and its gradient: how often each score is used on average."""
    totals, _ = inside(forest, scores, True)
    marginals = outside(forest, scores, totals)
    counts = np.bincount(forest.edges[:, SCORE] + 1, marginals, len(scores) + 1)[1:]
    return float(totals[-1]), counts.astype(np.float64, copy=False)


@compiled
def best_nodes(forest: Forest, best_edges: Ints) -> Ints:
    """The labelled nodes of the best tree in pre-order, as rows of (label, start, end)."""
    nodes = np.empty((3 * forest.ends[-1], 3), np.int64)
    stack = np.empty(forest.ends[-1] + 2, np.int64)
    stack[0] = len(best_edges) - 1
    count, depth = 0, 1
    while depth:
        depth -= 1
        item = stack[depth]
        edge = forest.edges[best_edges[item]]
        if edge[LABEL] != NO_LABEL:
            nodes[count, 0] = edge[LABEL]
            nodes[count, 1], nodes[count, 2] = forest.starts[item], forest.ends[item]
            count += 1
        for child in (edge[RIGHT], edge[LEFT]):
            if child != NOTHING:
                stack[depth] = child
                depth += 1
    return nodes[:count]
