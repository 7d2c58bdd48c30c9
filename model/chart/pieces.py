"""Words as a transformer's subword pieces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from twigline.model.arrays import Ints, bounds_of, ints, ranges
from twigline.model.words import normal_words

SHAPES = 12  # Six kinds of word, on a first piece or a later one.
_LONGEST_WORD = 48
_EDGE_PIECES = 3  # The middle of an address or a gene name says nothing about syntax.


class Pieces(NamedTuple):
    """Sentences end to end, each between a start and an end mark, which count as words here."""

    ids: Ints  # [pieces]
    shapes: Ints  # [pieces]
    bounds: Ints  # [sentences + 1]
    word_edges: Ints  # [words + 2 * sentences, 2]: each word's first and last piece


class PieceSplitter:
    def __init__(self, tokenizer_json: str) -> None:
        tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._marks = [[mark] for mark in self._tokenizer.encode("").ids]
        self._placeholder = self._split("_")

    def _split(self, word: str) -> list[int]:
        if len(word) > _LONGEST_WORD:
            word = word[: _LONGEST_WORD // 2] + word[-_LONGEST_WORD // 2 :]
        word = " " + word.encode(errors="replace").decode()
        # A typed "[SEP]" is only text.
        ids = self._tokenizer.encode(word, add_special_tokens=False, encode_special_tokens=True).ids
        return ids if len(ids) <= 2 * _EDGE_PIECES else ids[:_EDGE_PIECES] + ids[-_EDGE_PIECES:]

    def __call__(self, words: Sequence[str], word_bounds: Ints) -> Pieces:
        types: dict[str, int] = {}
        word_types = ints([types.setdefault(word, len(types) + 2) for word in normal_words(words)])
        type_pieces = self._marks + [self._split(word) or self._placeholder for word in types]
        type_bounds = bounds_of([len(pieces) for pieces in type_pieces])
        type_ids = ints([piece for pieces in type_pieces for piece in pieces])
        type_shapes = np.repeat(ints([0, 0, *map(_shape, types)]), np.diff(type_bounds)) * 2 + 1
        type_shapes[type_bounds[:-1]] -= 1

        marked_bounds = word_bounds + 2 * np.arange(len(word_bounds))
        marked = np.zeros(marked_bounds[-1], np.int64)
        marked[marked_bounds[1:] - 1] = 1
        marked[word_positions(word_bounds)] = word_types
        chosen = ranges(type_bounds[marked], type_bounds[marked + 1])
        piece_bounds = bounds_of(np.diff(type_bounds)[marked])
        edges = np.stack([piece_bounds[:-1], piece_bounds[1:] - 1], axis=1)
        return Pieces(type_ids[chosen], type_shapes[chosen], piece_bounds[marked_bounds], edges)


def first_fences(word_bounds: Ints) -> Ints:
    """Where each sentence's start mark is. Fence `k` lies between marked words `k` and `k + 1`."""
    return word_bounds[:-1] + 2 * np.arange(len(word_bounds) - 1)


def word_positions(word_bounds: Ints) -> Ints:
    """Where the real words are among the marked ones."""
    first = first_fences(word_bounds) + 1
    return ranges(first, first + np.diff(word_bounds))


def _shape(word: str) -> int:
    """What an uncased encoder cannot see."""
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    return 4 if word.lower() != word else 5
