"""The surface features of anchored rules. Fence `k` of a sentence lies just before its word `k`."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Ints, ints
from twigline.model.chart.rules import END, PARENT, RULE, SPLIT, START
from twigline.model.compiled import compiled
from twigline.model.features import PADDING, SHAPE, SPELLING_COLUMNS, Vocabulary, mix
from twigline.model.words import normal_words

FREQUENT_SUFFIX = SPELLING_COLUMNS
BEFORE, AFTER = 1, 2  # Among a fence's four words.
LONGEST_SUFFIX = 20
_FEATURES = 10


class Fences(NamedTuple):
    features: Ints  # [fences, 4, 7]: the words at offsets -2, -1, 0 and +1
    bounds: Ints  # [sentences + 1]


class Surface:
    def __init__(self, vocabulary: Vocabulary, suffixes: Collection[str], buckets: int) -> None:
        self._vocabulary, self._buckets = vocabulary, buckets
        self._suffixes = {suffix: number for number, suffix in enumerate(suffixes, PADDING + 1)}

    def _longest_suffix(self, word: str) -> int:
        endings = (word[at:] for at in range(max(len(word) - LONGEST_SUFFIX, 0), len(word)))
        return next(filter(None, map(self._suffixes.get, endings)), 0)

    def fences(self, words: Sequence[str], word_bounds: Ints) -> Fences:
        suffixes = ints([*map(self._longest_suffix, normal_words(words))])
        features = np.column_stack([self._vocabulary.features(words), suffixes])
        bounds = word_bounds + np.arange(len(word_bounds))
        owner = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[:, None]
        near = np.arange(bounds[-1])[:, None] - owner + np.arange(-2, 2)
        inside = (word_bounds[owner] <= near) & (near < word_bounds[owner + 1])
        return Fences(np.where(inside[..., None], features[near * inside], PADDING), bounds)

    def rule_inputs(self, fences: Ints, rules: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """The distinct anchorings, each rule's anchoring, its labels, and its sparse weights."""
        keys = (rules[:, START] * len(fences) + rules[:, SPLIT]) * len(fences) + rules[:, END]
        _, firsts, anchoring_of = np.unique(keys, return_index=True, return_inverse=True)
        sparse = _sparse_weights(fences, np.ascontiguousarray(rules), self._buckets)
        return rules[firsts, :PARENT], anchoring_of, rules[:, PARENT:].copy(), sparse


@compiled
def _length_class(length: int) -> int:
    return length if length <= 5 else 6 if length <= 10 else 7 if length <= 20 else 8


@compiled
def _sparse_weights(fences: Ints, rules: Ints, buckets: int) -> Ints:
    """Each surface feature is paired with the rule and with its parent, and hashed."""
    weights = np.empty((len(rules), 2 * _FEATURES), np.int64)
    for row in range(len(rules)):
        start, split, end = rules[row, START], rules[row, SPLIT], rules[row, END]
        shape = mix(fences[start, AFTER, SHAPE], min(end - start, 3))
        features = (
            fences[start, BEFORE, FREQUENT_SUFFIX],
            fences[start, AFTER, FREQUENT_SUFFIX],
            fences[split, BEFORE, FREQUENT_SUFFIX],
            fences[split, AFTER, FREQUENT_SUFFIX],
            fences[end, BEFORE, FREQUENT_SUFFIX],
            fences[end, AFTER, FREQUENT_SUFFIX],
            _length_class(end - start),
            _length_class(split - start),
            _length_class(end - split),
            mix(shape, fences[end, BEFORE, SHAPE]),
        )
        for kind in range(2 * _FEATURES):
            label = rules[row, RULE if kind < _FEATURES else PARENT]
            weights[row, kind] = (
                mix(mix(mix(1 << 40, kind), features[kind % _FEATURES]), label) % buckets
            )
    return weights
