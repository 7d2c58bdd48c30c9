"""A batch of trees as arrays, and bracket strings written straight from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Bytes, Ints, bounds_of, utf8
from twigline.model.compiled import compiled
from twigline.model.words import leaf_lines

_CLOSE, _NEWLINE = b")\n"


class TreeArrays(NamedTuple):
    """Many trees end to end. Nodes are in pre-order, and count words from their tree's first."""

    words: Sequence[str]
    word_bounds: Ints
    tags: Ints
    node_bounds: Ints
    labels: Ints
    starts: Ints
    ends: Ints


class BracketWriter:
    def __init__(self, tags: Sequence[str], labels: Sequence[str]) -> None:
        openings = ["(TOP", *(f" ({label}" for label in labels), *(f" ({tag} " for tag in tags)]
        self._openings = utf8("".join(openings))
        self._bounds = bounds_of([len(utf8(opening)) for opening in openings])
        self._first_tag = 1 + len(labels)

    def write(self, trees: TreeArrays) -> list[str]:
        text = _write(
            # NLTK takes a backslash to escape a closing bracket, unless a space comes between.
            utf8(leaf_lines(trees.words).replace("\\\n", "\\ \n")),
            trees.word_bounds,
            trees.tags + self._first_tag,
            trees.node_bounds,
            trees.labels + 1,
            trees.starts,
            trees.ends,
            self._openings,
            self._bounds,
        )
        return str(text.data, "utf-8", "surrogatepass").split("\n")[:-1]


@compiled
def _write(
    leaves: Bytes,
    word_bounds: Ints,
    tags: Ints,
    node_bounds: Ints,
    labels: Ints,
    starts: Ints,
    ends: Ints,
    openings: Bytes,
    opening_bounds: Ints,
) -> Bytes:
    size = len(leaves) + len(labels) + (opening_bounds[1] + 2) * len(word_bounds)
    for names in (tags, labels):
        for name in names:
            size += opening_bounds[name + 1] - opening_bounds[name]
    out = np.empty(size, np.uint8)
    closing = np.zeros(len(tags), np.int64)  # How many constituents end with each word.

    def opened(name: int, at: int) -> int:
        for source in range(opening_bounds[name], opening_bounds[name + 1]):
            out[at] = openings[source]
            at += 1
        return at

    at = read = 0
    for tree in range(len(word_bounds) - 1):
        at = opened(0, at)
        first, node = word_bounds[tree], node_bounds[tree]
        for word in range(first, word_bounds[tree + 1]):
            while node < node_bounds[tree + 1] and first + starts[node] == word:
                at = opened(labels[node], at)
                closing[first + ends[node] - 1] += 1
                node += 1
            at = opened(tags[word], at)
            while leaves[read] != _NEWLINE:
                out[at] = leaves[read]
                at, read = at + 1, read + 1
            read += 1
            for _ in range(closing[word] + 1):
                out[at] = _CLOSE
                at += 1
        out[at], out[at + 1] = _CLOSE, _NEWLINE
        at += 2
    return out[:at]
