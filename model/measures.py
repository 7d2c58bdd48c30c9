"""Measures of syntactic complexity. Punctuation is left out of all of them."""

from collections import Counter
from dataclasses import dataclass

from twigline.model.heads import MARK_TAGS
from twigline.model.tree import Tree

_CLAUSES = frozenset({"S", "SINV", "SQ"})
_SENTENCE_NODES = _CLAUSES | {"SBAR", "SBARQ"}


@dataclass
class Metrics:
    words: int
    depth: int
    yngve: float
    frazier: float
    clauses: int
    phrases: dict[str, int]


def measure(tree: Tree) -> Metrics:
    tree = tree.keeping([tag not in MARK_TAGS for tag in tree.tags])
    depth = yngve = 0
    for word, (enclosing, opened) in enumerate(tree.walk()):
        if enclosing:  # A child starts here: one more right sibling for its parent's earlier words.
            yngve += word - tree.starts[enclosing[-1]]
        depth = max(depth, len(enclosing) + len(opened))
    words = len(tree.words)
    # Each node is credited to its first word, so the mean needs only their sum.
    frazier = sum(1.5 if label in _SENTENCE_NODES else 1 for label in tree.labels)
    return Metrics(
        words,
        depth,
        yngve / max(words, 1),
        frazier / max(words, 1),
        sum(label in _CLAUSES for label in tree.labels),
        dict(Counter(tree.labels)),
    )
