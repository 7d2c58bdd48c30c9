"""An X-bar grammar, and the forest of its anchored rules over a pruned chart.

Symbols are tags, then chains, then an `@X` for each chain's last label, then `TOP` and `NONE`.
Children are read from the left:

    (NP DT JJ NN)      NP -> DT @NP      @NP -> JJ NN
    (NP PRP)           NP -> PRP NONE    PRP -> NONE NONE      TOP -> S NONE

An anchored rule is a row of (start, split, end, parent, left, right).
"""

from collections.abc import Sequence

import numpy as np

from twigline.model.arrays import Array, Ints, ints
from twigline.model.chart.forest import NO_LABEL, NOTHING, Forest
from twigline.model.chart.spans import SpanChart
from twigline.model.compiled import compiled
from twigline.model.labels import CHAIN_JOINER, Inventory

START, SPLIT, END, PARENT, RULE = range(5)
UNSEEN = 0


class RuleGrammar:
    def __init__(self, inventory: Inventory, keys: Sequence[int] | Ints = ()) -> None:
        last_labels = [chain.rpartition(CHAIN_JOINER)[2] for chain in inventory.chains]
        labels, numbers = np.unique(last_labels, return_inverse=True)
        self.first_chain = len(inventory.tags)
        self.first_rest = self.first_chain + len(inventory.chains)
        self.rest_of = ints(numbers + self.first_rest)
        self.top = self.first_rest + len(labels)
        self.none = self.top + 1
        self.keys = ints([-1, *keys])  # Sorted, so a rule's number is its place here.

    def key(self, rules: Ints) -> Ints:
        keys: Ints = (rules[:, 3] * (self.none + 1) + rules[:, 4]) * (self.none + 1) + rules[:, 5]
        return keys

    def numbered(self, rules: Ints) -> Ints:
        """Rows of (start, split, end, parent, rule)."""
        keys = self.key(rules)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.column_stack(
            [rules[:, :RULE], np.where(self.keys[places] == keys, places, UNSEEN)]
        )

    def derivation(self, tags: Ints, nodes: Ints) -> Ints:
        """The anchored rules of a tree, given its rows of (chain, start, end) in pre-order."""
        none, rules = self.none, []
        # Backwards through pre-order, each word's entry is the widest thing built from it so far.
        built = [(tag, word + 1) for word, tag in enumerate(tags.tolist())]
        rules += [(end - 1, end - 1, end, tag, none, none) for tag, end in built]
        for chain, start, end in nodes[::-1].tolist():
            parent, at = self.first_chain + chain, start
            if built[start][1] == end:
                rules.append((start, end, end, parent, built[start][0], none))
            while (split := built[at][1]) < end:
                right = built[split][0] if built[split][1] == end else int(self.rest_of[chain])
                rules.append((at, split, end, parent, built[at][0], right))
                parent, at = right, split
            built[start] = self.first_chain + chain, end
        return ints([*rules, (0, len(tags), len(tags), self.top, built[0][0], none)])

    def forest(self, chart: SpanChart, alive: Array, safe: Ints) -> tuple[Forest, Ints]:
        """The forest over the `alive` [span, symbol] pairs, and each edge's numbered rule.

        It holds the `safe` derivation, even if that needs rules which the grammar lacks.
        """
        state = alive.astype(np.int8)
        state[chart.find(safe[:-1, START], safe[:-1, END]), safe[:-1, PARENT]] = _SAFE
        spans, symbols = (ints(column).copy() for column in np.nonzero(state))
        item_bounds = np.searchsorted(spans, np.arange(len(state) + 1)) + 1
        edge_bounds, table = _edges(
            chart.starts, chart.ends, chart.table, item_bounds,
            np.append(self.none, symbols), np.append(False, state[spans, symbols] == _SAFE),
            self.keys, self.first_chain, self.first_rest, self.top,
        )  # fmt: skip
        rules, parents = table[:, 2:], table[:, 2 + PARENT]
        labels = np.where(parents < self.first_rest, parents - self.first_chain, NO_LABEL)
        labels = np.where(parents < self.first_chain, tag_label(parents), labels)
        edges = np.column_stack([table[:, :2], np.arange(len(table)), labels]).astype(np.int32)
        starts, ends = (
            np.concatenate([[0], edge[spans], edge[-1:]]).astype(np.int32)
            for edge in (chart.starts, chart.ends)
        )
        return Forest(edge_bounds, starts, ends, edges), rules


_SAFE = 2


def tag_label(tags: Ints) -> Ints:
    """Between tags and the labels that stand for them in a forest, either way."""
    return NO_LABEL - 1 - tags


@compiled
def _edges(
    starts: Ints,
    ends: Ints,
    index: Ints,
    item_bounds: Ints,
    symbols: Ints,
    is_safe: Array,
    keys: Ints,
    first_chain: int,
    first_rest: int,
    top: int,
) -> tuple[Array, Ints]:
    """Rows of (left item, right item, start, split, end, parent, rule), grouped by item."""
    edge_bounds = np.zeros(len(symbols) + 2, np.int32)
    usable = np.zeros(len(symbols), np.bool_)
    usable[NOTHING] = True
    rows = [(0, 0, 0, 0, 0, 0, 0)][:0]
    widest = index.shape[1] - 2

    def offer(
        parent: int, safe: bool, left: int, right: int, start: int, split: int, end: int
    ) -> None:
        if usable[left] and usable[right]:
            key = (parent * (top + 2) + symbols[left]) * (top + 2) + symbols[right]
            rule = min(np.searchsorted(keys, key), len(keys) - 1)
            if keys[rule] == key:
                rows.append((left, right, start, split, end, parent, rule))
            elif (
                safe and (is_safe[left] or left == NOTHING) and (is_safe[right] or right == NOTHING)
            ):
                rows.append((left, right, start, split, end, parent, UNSEEN))

    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        for item in range(item_bounds[span], item_bounds[span + 1]):
            parent, safe = symbols[item], is_safe[item]
            if parent < first_chain:
                offer(parent, safe, NOTHING, NOTHING, start, start, end)
            elif end - start == 1:
                for tag in range(item_bounds[span], item):
                    if symbols[tag] < first_chain:
                        offer(parent, safe, tag, NOTHING, start, end, end)
            for split in range(start + 1, min(end, start + widest + 1)):
                first, rest = (
                    index[start, split - start],
                    index[split, min(end - split, widest + 1)],
                )
                for left in range(item_bounds[first], item_bounds[first + 1]):
                    if symbols[left] < first_rest:
                        for right in range(item_bounds[rest], item_bounds[rest + 1]):
                            offer(parent, safe, left, right, start, split, end)
            edge_bounds[item + 1] = len(rows)
            usable[item] = edge_bounds[item + 1] > edge_bounds[item]
    for item in range(item_bounds[-2], item_bounds[-1]):
        if first_chain <= symbols[item] < first_rest:
            offer(top, True, item, NOTHING, 0, ends[-1], ends[-1])
    edge_bounds[-1] = len(rows)
    table = np.empty((len(rows), 7), np.int64)
    for edge, row in enumerate(rows):
        for column in range(7):
            table[edge, column] = row[column]
    return edge_bounds, table
