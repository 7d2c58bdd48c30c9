"""What can be told about a word from its spelling, as numbers. Nothing is cached."""

from collections.abc import Sequence

import numpy as np

from twigline.model.arrays import Bytes, Ints, utf8
from twigline.model.compiled import compiled
from twigline.model.words import normal_lines

WORD, SHAPE, PREFIX, SHORT_SUFFIX, SUFFIX, LONG_SUFFIX = range(6)
SPELLING_COLUMNS = 6
UNKNOWN, PADDING, FIRST_WORD = range(3)

_ZERO, _NINE, _CAPITAL_A, _CAPITAL_Z, _SMALL_A, _SMALL_Z, _NEWLINE = b"09AZaz\n"
_SHAPE_RUNS = 5


def spelling_hashes(words: Sequence[str]) -> Ints:
    """[words, 6]. Only the shape sees capitals, and all digits are alike."""
    lines = normal_lines(words)
    return _hash_lines(utf8(lines), utf8(lines.lower()), len(words))


@compiled
def mix(hashed: int, value: int) -> int:
    """One step of a hash that stays positive. Models depend on its exact values."""
    product = np.uint64(hashed ^ value) * np.uint64(0x2545F4914F6CDD1D)  # Unsigned, so it may wrap.
    return int(np.int64((product ^ (product >> np.uint64(29))) >> np.uint64(1)))


@compiled
def _hash_lines(cased: Bytes, lower: Bytes, count: int) -> Ints:
    hashes = np.empty((count, SPELLING_COLUMNS), np.int64)

    def hash_of(seed: int, start: int, end: int) -> int:
        for at in range(start, end):
            seed = mix(seed, _ZERO if _ZERO <= lower[at] <= _NINE else lower[at])
        return seed

    start = at = 0
    for word in range(count):
        end = start
        while lower[end] != _NEWLINE:
            end += 1
        hashes[word, WORD] = hash_of(1000, start, end)
        hashes[word, PREFIX] = hash_of(2000, start, min(start + 3, end))
        hashes[word, SHORT_SUFFIX] = hash_of(3000, max(end - 2, start), end)
        hashes[word, SUFFIX] = hash_of(4000, max(end - 3, start), end)
        hashes[word, LONG_SUFFIX] = hash_of(5000, max(end - 5, start), end)

        # "McDonald's" has the shape AaAa'. Beyond ASCII, a capital is what lower-casing changes.
        first, shape, previous, runs = at, 6000, -1, 0
        while cased[at] != _NEWLINE:
            kind = int(np.int64(cased[at]))
            if kind >= 0xC0:
                same = min(start + at - first, end - 1)
                changed = lower[same] != kind or lower[same + 1] != cased[at + 1]
                kind = kind if kind in (0xE2, 0xF0) else _CAPITAL_A if changed else _SMALL_A
            elif kind >= 0x80:
                kind = previous
            elif _SMALL_A <= kind <= _SMALL_Z:
                kind = _SMALL_A
            elif _CAPITAL_A <= kind <= _CAPITAL_Z:
                kind = _CAPITAL_A
            elif _ZERO <= kind <= _NINE:
                kind = _ZERO
            if kind != previous and runs < _SHAPE_RUNS:
                shape, previous, runs = mix(shape, kind), kind, runs + 1
            at += 1
        hashes[word, SHAPE] = mix(shape, min(at - first, 2))
        start, at = end + 1, at + 1
    return hashes


class Vocabulary:
    """Numbers the listed words from `FIRST_WORD`, and hashes the other columns into buckets."""

    def __init__(self, words: Sequence[str], buckets: int) -> None:
        self.words = words
        self.buckets = buckets
        self._table = _hash_table(spelling_hashes(words))

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def features(self, words: Sequence[str]) -> Ints:
        """[words, 6]. No word has the value `PADDING` in any column."""
        return _look_up(spelling_hashes(words), self._table, self.buckets)


@compiled
def _probe(table: Ints, hashed: int) -> int:
    place = hashed & (len(table) - 1)
    while table[place, 1] != UNKNOWN and table[place, 0] != hashed:
        place = (place + 1) & (len(table) - 1)
    return place


@compiled
def _hash_table(hashes: Ints) -> Ints:
    size = 2
    while size < 2 * len(hashes):
        size *= 2
    table = np.zeros((size, 2), np.int64)
    for word in range(len(hashes)):
        place = _probe(table, hashes[word, WORD])
        table[place, 0], table[place, 1] = hashes[word, WORD], FIRST_WORD + word
    return table


@compiled
def _look_up(hashes: Ints, table: Ints, buckets: int) -> Ints:
    for word in range(len(hashes)):
        hashes[word, WORD] = table[_probe(table, hashes[word, WORD]), 1]
        for column in range(1, SPELLING_COLUMNS):
            hashes[word, column] = FIRST_WORD + (
                ((hashes[word, column] >> 31) * (buckets - FIRST_WORD)) >> 32
            )
    return hashes
