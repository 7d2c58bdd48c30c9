"""A model's tags and labels, and the merging of unary chains into single labels."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from twigline.model.arrays import Ints, bounds_of, ints
from twigline.model.brackets import BracketWriter, TreeArrays
from twigline.model.compiled import compiled
from twigline.model.tree import Tree

# No label can hold a space, whereas some treebanks use `+` inside theirs.
CHAIN_JOINER = " "


def merge_chains(tree: Tree) -> Tree:
    """(S (VP (VB Go))) -> (S VP (VB Go)), in which `S VP` is one label."""
    merged = Tree(tree.words, tree.tags, [], [], [])
    for label, start, end in zip(tree.labels, tree.starts, tree.ends, strict=True):
        if merged.labels and merged.starts[-1] == start and merged.ends[-1] == end:
            merged.labels[-1] += CHAIN_JOINER + label
        else:
            merged.labels.append(label)
            merged.starts.append(start)
            merged.ends.append(end)
    return merged


class Inventory:
    """Engines predict `chains`; users see `labels`."""

    def __init__(self, tags: Sequence[str], chains: Sequence[str]) -> None:
        self.tags = list(tags)
        self.chains = list(chains)
        links = [chain.split(CHAIN_JOINER) for chain in chains]
        self.labels = sorted({label for chain in links for label in chain})
        self.links = ints([self.labels.index(label) for chain in links for label in chain])
        self.link_bounds = bounds_of([len(chain) for chain in links])
        self._tag_names = np.array(self.tags, dtype=object)
        self._label_names = np.array(self.labels, dtype=object)

    @cached_property
    def _writer(self) -> BracketWriter:
        return BracketWriter(self.tags, self.labels)

    def expand(self, merged: TreeArrays) -> tuple[TreeArrays, Ints]:
        """Undo the merging. Also gives the merged node that each new node comes from."""
        node_bounds, labels, origins = _expand(
            merged.node_bounds, merged.labels, self.links, self.link_bounds
        )
        starts, ends = merged.starts[origins], merged.ends[origins]
        return TreeArrays(*merged[:3], node_bounds, labels, starts, ends), origins

    def trees(self, expanded: TreeArrays) -> list[Tree]:
        words = list(expanded.words)
        tags = self._tag_names[expanded.tags].tolist()
        labels = self._label_names[expanded.labels].tolist()
        starts, ends = expanded.starts.tolist(), expanded.ends.tolist()
        word_bounds, node_bounds = expanded.word_bounds.tolist(), expanded.node_bounds.tolist()
        return [
            Tree(words[span], tags[span], labels[nodes], starts[nodes], ends[nodes], line)
            for span, nodes, line in zip(
                map(slice, word_bounds, word_bounds[1:]),
                map(slice, node_bounds, node_bounds[1:]),
                self._writer.write(expanded),
                strict=True,
            )
        ]


@compiled
def _expand(
    node_bounds: Ints, chains: Ints, links: Ints, link_bounds: Ints
) -> tuple[Ints, Ints, Ints]:
    size = 0
    for chain in chains:
        size += link_bounds[chain + 1] - link_bounds[chain]
    labels, origins = np.empty(size, np.int64), np.empty(size, np.int64)
    bounds = np.zeros(len(node_bounds), np.int64)
    at = 0
    for tree in range(len(node_bounds) - 1):
        for node in range(node_bounds[tree], node_bounds[tree + 1]):
            for link in range(link_bounds[chains[node]], link_bounds[chains[node] + 1]):
                labels[at], origins[at] = links[link], node
                at += 1
        bounds[tree + 1] = at
    return bounds, labels, origins
