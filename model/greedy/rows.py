"""The state of the greedy loop: each unfinished sentence's row of ancestors.

    Birds  sing   loudly          S-NP  O     S-ADVP
    NP     sing   ADVP            O     B-VP  E-VP
    NP     VP                     B-S   E-S
    S

Ancestors are numbered through the batch: the words, then the padding, then nodes as they are made.
"""

import numpy as np

from twigline.model.arrays import Array, Ints
from twigline.model.brackets import TreeArrays
from twigline.model.compiled import compiled
from twigline.model.greedy.bioes import Lattice, offsets, tag_count
from twigline.model.heads import HEAD_RANKS, categories, takes_over
from twigline.model.labels import CHAIN_JOINER, Inventory

# What is known of an ancestor. The first three are words, counted through the batch.
FIRST, LAST, HEAD, CHAIN, CATEGORY, PLACE = range(6)


class Grammar:
    """An inventory as the head rules see it."""

    def __init__(self, inventory: Inventory) -> None:
        links = [chain.split(CHAIN_JOINER) for chain in inventory.chains]
        self.tag_categories = categories(inventory.tags)
        self.top_categories = categories(chain[0] for chain in links)
        self.child_ranks = HEAD_RANKS[categories(chain[-1] for chain in links)]
        self.tag_count = tag_count(len(links))


class Rows:
    """Scores belong to an ancestor's first word, and stay good until its window changes."""

    def __init__(self, word_bounds: Ints, tags: Ints, grammar: Grammar, window: int) -> None:
        self.word_bounds, self.tags = word_bounds, tags
        self.padding = len(tags)
        self.count = self.first_new = len(tags) + 1
        self._grammar, self._window = grammar, window
        self.facts = np.empty((3 * len(tags) + 1, 6), np.int64)
        self.ancestors = np.arange(len(tags))
        self.facts[: len(tags), :CHAIN] = self.ancestors[:, None]
        self.facts[: len(tags), CATEGORY] = grammar.tag_categories[tags]
        self._look(word_bounds, 0)

    def _look(self, bounds: Ints, first_new: int) -> None:
        first_words, is_word, self.stale_words, self.stale_windows = _windows(
            self.ancestors, bounds, self.facts, first_new, self.padding, self._window
        )
        self.lattice = Lattice(first_words, is_word, bounds)

    @property
    def finished(self) -> bool:
        return not len(self.ancestors)

    def merge(self, path: Ints) -> None:
        """Make each chunk a node, and drop the rows that are down to one."""
        grammar, self.first_new = self._grammar, self.count
        self.ancestors, bounds, self.count = _merge(
            self.ancestors,
            self.lattice.bounds,
            path,
            self.facts,
            self.count,
            grammar.top_categories,
            grammar.child_ranks,
        )
        self._look(bounds, self.first_new)

    @property
    def nodes(self) -> Ints:
        return self.facts[self.padding + 1 : self.count]

    def trees(self, words: list[str]) -> tuple[TreeArrays, Ints]:
        """The finished trees, and which of `nodes` each of their nodes is."""
        order, *arrays = _pre_order(self.nodes, self.word_bounds)
        return TreeArrays(words, self.word_bounds, self.tags, *arrays), order

    def oracle(self, gold: TreeArrays) -> Ints:
        """Tag each gold node that can still be built and waits for no other, even after errors."""
        return _oracle(
            self.ancestors, self.lattice.bounds, self.facts, self._grammar.tag_count,
            gold.word_bounds, gold.node_bounds, gold.labels, gold.starts, gold.ends,
        )  # fmt: skip


@compiled
def _windows(
    ancestors: Ints, bounds: Ints, facts: Ints, first_new: int, padding: int, width: int
) -> tuple[Ints, Array, Ints, Ints]:
    first_words, is_word = np.empty(len(ancestors), np.int64), np.empty(len(ancestors), np.bool_)
    stale, windows = np.empty(len(ancestors), np.int64), np.empty((len(ancestors), width), np.int64)
    count = 0
    for row in range(len(bounds) - 1):
        for place in range(bounds[row], bounds[row + 1]):
            first_words[place] = stale[count] = facts[ancestors[place], FIRST]
            is_word[place] = ancestors[place] < padding
            newest = 0
            for column in range(width):
                near = place + column - width // 2
                inside = bounds[row] <= near < bounds[row + 1]
                windows[count, column] = ancestors[near] if inside else padding
                newest = max(newest, windows[count, column])
            count += newest >= first_new
    return first_words, is_word, stale[:count], windows[:count]


@compiled
def _merge(
    ancestors: Ints,
    bounds: Ints,
    path: Ints,
    facts: Ints,
    count: int,
    top_categories: Ints,
    child_ranks: Ints,
) -> tuple[Ints, Ints, int]:
    single, outside, _, inside = offsets(4 * len(top_categories) + 1)
    merged, merged_bounds = np.empty(len(ancestors), np.int64), np.zeros(len(bounds), np.int64)
    size = rows = chain = best_rank = 0
    for row in range(len(bounds) - 1):
        for place in range(bounds[row], bounds[row + 1]):
            tag, child = path[place], ancestors[place]
            if tag == outside:
                merged[size] = child
                size += 1
                continue
            if tag < outside:
                chain, best_rank = tag % single, 1000
                facts[count, FIRST], facts[count, CHAIN] = facts[child, FIRST], chain
                facts[count, CATEGORY] = top_categories[chain]
            rank = child_ranks[chain, facts[child, CATEGORY]]
            if takes_over(rank, best_rank):
                facts[count, HEAD], best_rank = facts[child, HEAD], rank
            if single <= tag < inside:
                facts[count, LAST], facts[count, PLACE] = facts[child, LAST], place
                merged[size] = count
                size, count = size + 1, count + 1
        if size - merged_bounds[rows] == 1:
            size -= 1
        else:
            rows += 1
            merged_bounds[rows] = size
    return merged[:size], merged_bounds[: rows + 1], count


@compiled
def _pre_order(nodes: Ints, word_bounds: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Sort by first word. Of the nodes that share one, the last made is the outermost."""
    places = np.zeros(word_bounds[-1] + 1, np.int64)
    for node in range(len(nodes)):
        places[nodes[node, FIRST]] += 1
    for word in range(1, len(places)):
        places[word] += places[word - 1]
    order, chains = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    for node in range(len(nodes)):
        places[nodes[node, FIRST]] -= 1
        order[places[nodes[node, FIRST]]] = node
    starts, ends = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    node_bounds = np.zeros(len(word_bounds), np.int64)
    for tree in range(len(word_bounds) - 1):
        node_bounds[tree + 1] = places[word_bounds[tree + 1]]
        for at in range(node_bounds[tree], node_bounds[tree + 1]):
            chains[at] = nodes[order[at], CHAIN]
            starts[at] = nodes[order[at], FIRST] - word_bounds[tree]
            ends[at] = nodes[order[at], LAST] + 1 - word_bounds[tree]
    return order, node_bounds, chains, starts, ends


@compiled
def _oracle(
    ancestors: Ints,
    bounds: Ints,
    facts: Ints,
    tags: int,
    word_bounds: Ints,
    node_bounds: Ints,
    chains: Ints,
    starts: Ints,
    ends: Ints,
) -> Ints:
    single, outside, end, inside = offsets(tags)
    path = np.full(len(ancestors), outside)
    starting, ending = np.full(word_bounds[-1], -1), np.full(word_bounds[-1], -1)
    for place, ancestor in enumerate(ancestors):
        starting[facts[ancestor, FIRST]] = ending[facts[ancestor, LAST]] = place
    tree = 0
    for row in range(len(bounds) - 1):
        while word_bounds[tree] < facts[ancestors[bounds[row]], FIRST]:
            tree += 1
        taken_from = bounds[row + 1]
        # Backwards through pre-order, a node comes after all that it holds.
        for node in range(node_bounds[tree + 1] - 1, node_bounds[tree] - 1, -1):
            left = starting[word_bounds[tree] + starts[node]]
            right = ending[word_bounds[tree] + ends[node] - 1]
            if left < 0 or right < 0 or right >= taken_from:
                continue
            if left < right:
                path[left:right] = inside + chains[node]
                path[left], path[right] = chains[node], end + chains[node]
                taken_from = left
            elif ancestors[left] < word_bounds[-1]:
                path[left], taken_from = single + chains[node], left
    return path
