"""What the parser needs from an engine, and what an engine needs from a model folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from twigline.model.arrays import Array, Floats, Ints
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


class Parses(NamedTuple):
    """The best tree of each sentence, with chains still merged, and whatever else was asked for."""

    trees: TreeArrays
    approximate: Sequence[bool]
    node_confidence: Floats | None = None
    tree_confidence: Floats | None = None
    # For each sentence, (log probability, rows of (chain, start, end)), best first.
    alternatives: Sequence[Sequence[tuple[float, Ints]]] | None = None


class Engine(Protocol):
    def parse(
        self,
        words: Sequence[str],
        word_bounds: Ints,
        *,
        confidence: bool = False,
        k: int | None = None,
        constraints: Sequence[Constraints] | None = None,
    ) -> Parses: ...
