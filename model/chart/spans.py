"""The forest of all labelled bracketings, in which a tree scores the sum of its spans' scores.

A node's children are read from the left, so each tree has one derivation:

    Node(i, j)     -> Children(i, j), with a label
    Children(i, j) -> Node(i, k) Rest(k, j)
    Rest(i, j)     -> Node(i, j) | Children(i, j)

Over one word, a Node may also be the bare word.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Array, Floats, Ints
from twigline.model.chart.forest import (
    LABEL,
    LEFT,
    NO_LABEL,
    NO_SCORE,
    NOTHING,
    RIGHT,
    SCORE,
    Forest,
    inside,
    outside,
)
from twigline.model.compiled import compiled

EXACT_WORDS = 280
_MAX_SPANS = EXACT_WORDS * (EXACT_WORDS + 1) // 2
_CACHED_WORDS = 64


class SpanChart(NamedTuple):
    """Span `s` has `choices` scores, from `s * choices` on. An edge's label indexes its score."""

    forest: Forest
    starts: Ints  # [spans]
    ends: Ints  # [spans]
    table: Array  # [start, width] -> span, through `find`

    def find(self, starts: Ints, ends: Ints) -> Ints:
        spans: Ints = self.table[starts, np.minimum(ends - starts, self.table.shape[1] - 1)]
        return spans


def span_chart(length: int, choices: int = 1) -> SpanChart:
    """Past `EXACT_WORDS`, a span is either narrow or runs to the end, which bounds the memory."""
    return (_cached if length <= _CACHED_WORDS and choices == 1 else _latest)(length, choices)


def span_marginals(chart: SpanChart, potentials: Floats) -> tuple[Floats, Floats]:
    """For each span, the probability that it is a node, and that it is a node's later children."""
    forest, scores = chart.forest, potentials.astype(np.float64)
    of_edges = outside(forest, scores, inside(forest, scores, True)[0])
    as_rest = np.append(of_edges[forest.edge_bounds[4::3] - 1], 0)
    return of_edges[forest.edge_bounds[2:-1:3]], as_rest * (chart.ends - chart.starts > 1)


def _make(length: int, choices: int) -> SpanChart:
    widest = length if length <= EXACT_WORDS else max(_MAX_SPANS // length, 2)
    *forest, starts, ends, index = _build(length, widest, choices)
    return SpanChart(Forest(*forest), starts, ends, index)


_cached = lru_cache(maxsize=None)(_make)
_latest = lru_cache(maxsize=1)(_make)  # A sentence asks for its chart more than once.


@compiled
def _build(length: int, widest: int, choices: int) -> tuple[Array, ...]:
    span_count = edge_count = 0
    for width in range(1, length + 1):
        spans = length - width + 1 if width <= widest else 1
        span_count += spans
        edge_count += spans * (max(min(width - 1, widest), 1) + choices + 2)
    starts, ends = np.empty(span_count, np.int64), np.empty(span_count, np.int64)
    index = np.zeros((length, widest + 2), np.int64)  # The last column is for wider spans.
    edges = np.empty((edge_count, 4), np.int32)
    # Span s has the items 3s + 1 (Children), 3s + 2 (Node) and 3s + 3 (Rest). The root has no Rest.
    edge_bounds = np.zeros(3 * span_count + 2, np.int32)
    item_starts = np.zeros(3 * span_count + 1, np.int32)
    item_ends = np.zeros(3 * span_count + 1, np.int32)

    def add(at: int, left: int, right: int, score: int, label: int) -> int:
        edges[at, LEFT], edges[at, RIGHT] = left, right
        edges[at, SCORE], edges[at, LABEL] = score, label
        return at + 1

    span = at = 0
    for width in range(1, length + 1):
        for start in range(0 if width <= widest else length - width, length - width + 1):
            starts[span], ends[span] = start, start + width
            index[start, min(width, widest + 1)] = span
            children, node = 3 * span + 1, 3 * span + 2
            for item in range(children, children + 3):
                item_starts[item], item_ends[item] = start, start + width
            for first in range(1, min(width - 1, widest) + 1):
                rest = index[start + first, min(width - first, widest + 1)]
                at = add(at, 3 * index[start, first] + 2, 3 * rest + 3, NO_SCORE, NO_LABEL)
            if width == 1:
                at = add(at, NOTHING, NOTHING, NO_SCORE, NO_LABEL)
            edge_bounds[children + 1] = at
            for choice in range(span * choices, (span + 1) * choices):
                at = add(at, children, NOTHING, choice, choice)
            if width == 1 and length > 1:
                at = add(at, children, NOTHING, NO_SCORE, NO_LABEL)
            edge_bounds[node + 1] = at
            if width < length:
                at = add(at, node, NOTHING, NO_SCORE, NO_LABEL)
                if width > 1:
                    at = add(at, children, NOTHING, NO_SCORE, NO_LABEL)
            edge_bounds[node + 2] = at
            span += 1
    return edge_bounds[:-1], item_starts[:-1], item_ends[:-1], edges[:at], starts, ends, index
