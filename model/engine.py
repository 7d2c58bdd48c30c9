"""What the parser needs from an engine, and what an engine needs from a model folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from twigline.model.arrays import Array, Floats, Ints, bounds_of
from twigline.model.brackets import TreeArrays
from twigline.model.labels import Inventory

# An ONNX session when serving, a torch module when training: the engines cannot tell.
Network = Callable[..., Sequence[Array]]
Constraints = Sequence[Sequence[int]]


@dataclass
class Parts:
    """A model in memory. In its folder, `networks` are ONNX, `arrays` NumPy and `tables` JSON."""

    inventory: Inventory
    networks: Mapping[str, Network]
    arrays: Mapping[str, Array] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)


class Candidate(NamedTuple):
    """One tree of one sentence."""

    log_probability: float
    tags: Ints
    nodes: Ints  # Rows of (chain, start, end), in pre-order.


def candidate_arrays(words: Sequence[str], candidates: Sequence[Candidate]) -> TreeArrays:
    tags, nodes = [one.tags for one in candidates], [one.nodes for one in candidates]
    word_bounds, node_bounds = bounds_of([*map(len, tags)]), bounds_of([*map(len, nodes)])
    columns = np.concatenate(nodes).T.copy()
    return TreeArrays(words, word_bounds, np.concatenate(tags), node_bounds, *columns)


class Parses(NamedTuple):
    """The best tree of each sentence, with chains still merged, and whatever else was asked for."""

    trees: TreeArrays
    approximate: Sequence[bool]
    node_confidence: Floats | None = None
    tree_confidence: Floats | None = None
    alternatives: Sequence[Sequence[Candidate]] | None = None


class Engine(Protocol):
    """Sentences are never empty. Only an engine with a chart is given `k` or `constraints`."""

    has_chart: bool

    def parse(
        self,
        words: Sequence[str],
        word_bounds: Ints,
        *,
        confidence: bool = False,
        k: int | None = None,
        constraints: Sequence[Constraints] | None = None,
    ) -> Parses: ...
