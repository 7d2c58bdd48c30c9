"""Sentence boundaries: blank lines, and a logistic classifier at the other plausible places."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from twigline.model.arrays import Array, Floats, Ints, ints
from twigline.model.compiled import compiled
from twigline.model.features import SHAPE, SHORT_SUFFIX, WORD, mix, spelling_hashes
from twigline.model.tokens import Tokens

WEIGHTS = Path(__file__).parent / "weights" / "boundaries" / "weights.npy"
BUCKETS = 1 << 17
FEATURES = 24
_PIECE_TOKENS = 60  # What a run past the limit is cut into; it is no sentence anyway.

# Too few training sentences end in an abbreviation for the classifier to learn these.
_OPENERS = """
    He She It We You They His Her Its Our Your Their My The This That These Those There Here
    But Yet However Then If When While Although Because After Before Since As In On At For
    What Why How Where Some Many Most Both Please
"""
_NEVER_LAST = "mr. mrs. ms. dr. prof. vs. v. cf. viz. e.g. i.e. p.s. n.b. a.k.a. incl. esp."

_LINE_END = r"(?:\r\n|[\n\r\x0b\x0c\x85\u2028])"
_BLANK_LINE = re.compile(
    rf"(?=[\n\r\x0b\x0c\x85\u2028\u2029])(?:(?>{_LINE_END})[^\S\r\n]*+{_LINE_END}|\u2029)"
)
_OTHER, _STOP, _CLOSER, _ABBREVIATION = range(4)
_KINDS = np.zeros(0x10000, np.uint8)
_KINDS[[*map(ord, ".!?…:。！？")]] = _STOP
_KINDS[[*map(ord, "\"'“”‘’»)]}*")]] = _CLOSER


@cache
def _weights() -> Floats:
    weights: Floats = np.load(WEIGHTS).astype(np.float32)
    return weights


@cache
def _listed() -> tuple[Ints, Ints]:
    return spelling_hashes(_OPENERS.split()), spelling_hashes(_NEVER_LAST.split())


def sentence_bounds(text: str, tokens: Tokens, settled: int, limit: int) -> Ints:
    """Where sentences start and end, as far as the first `settled` tokens decide it."""
    return _decide(*evidence(text, tokens), *_listed(), _weights(), settled, limit)


def evidence(text: str, tokens: Tokens) -> tuple[Ints, Array, Array, Array]:
    """Each token's hashes and kind, and whether a space or a blank line comes before it."""
    words, starts, ends = tokens
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = _KINDS.take(characters[ends - 1], mode="clip")
    spaced, breaks = np.ones(len(words) + 1, np.bool_), np.zeros(len(words) + 1, np.bool_)
    spaced[1:-1] = starts[1:] > ends[:-1]
    breaks[np.searchsorted(starts, ints([line.start() for line in _BLANK_LINE.finditer(text)]))] = (
        True
    )
    breaks[-1] = True
    _refine_kinds(characters, starts, ends, kinds, spaced)
    return spelling_hashes(words), kinds, spaced, breaks


@compiled
def _refine_kinds(characters: Array, starts: Ints, ends: Ints, kinds: Array, spaced: Array) -> None:
    for at in range(1, len(starts)):
        initial = characters[starts[at - 1]] | 0x20  # In lower case.
        if characters[ends[at - 1] - 1] == ord(".") and ord("a") <= initial <= ord("z"):
            kinds[at - 1] = _ABBREVIATION
        # Never split "Sept. 11." At the start of a sentence, its number would be a list marker.
        if (
            at + 1 < len(starts)
            and ends[at + 1] - starts[at] <= 3
            and ord("0") <= characters[starts[at]] <= ord("9")
            and characters[ends[at]] == ord(".")
            and spaced[at + 2]
        ):
            kinds[at - 1] = _OTHER


@compiled
def is_candidate(kinds: Array, spaced: Array, first: int, at: int) -> bool:
    """Whether a sentence may end before token `at`: at a space after a stop or a closing mark."""
    return bool(spaced[at] and at > first and kinds[at - 1] != _OTHER)


@compiled
def candidate_features(hashes: Ints, spaced: Array, breaks: Array, first: int, at: int) -> Ints:
    """Nothing before the sentence's `first` token counts, so text can be split as it arrives."""

    def before(distance: int, column: int) -> int:
        return int(hashes[at - distance, column]) if at - distance >= first else 1

    def after(distance: int, column: int) -> int:
        for step in range(1, distance + 1):
            if breaks[at + step]:
                return 1
        return int(hashes[at + distance, column])

    mark, shape, length = before(1, WORD), after(0, SHAPE), min(at - first, 6) + (at - first > 12)
    mark_shape, joined = before(1, SHAPE), at - 1 > first and not spaced[at - 1]
    pair = mix(mark_shape, shape)
    features = np.array(
        [
            0,
            mark,
            shape,
            pair,
            mix(mark, shape),
            after(0, WORD),
            mix(after(0, WORD), shape),
            mix(after(0, WORD), pair),
            mix(after(0, SHORT_SUFFIX), pair),
            mix(after(1, SHAPE), pair),
            mix(after(1, WORD), shape),
            mix(mix(after(1, SHAPE), after(2, SHAPE)), shape),
            mix(before(2, WORD), mark),
            mix(mix(before(2, WORD), mark), shape),
            mix(before(2, SHAPE), mark_shape),
            mix(before(2, SHAPE), pair),
            mix(mix(before(3, SHAPE), before(2, SHAPE)), mark_shape),
            mix(mix(before(3, SHAPE), before(2, SHAPE)), pair),
            mix(mix(before(3, WORD), before(2, SHAPE)), mark_shape),
            mix(length, mark_shape),
            mix(mix(length, before(2, SHAPE)), mark_shape),
            mix(mix(hashes[first, SHAPE], shape), 1 if joined else 0),
            mix(1 if joined else 0, pair),
            mix(1 if spaced[at + 1] else 0, pair),
        ]
    )
    for index in range(FEATURES):
        features[index] = mix(features[index], index) % BUCKETS
    return features


@compiled
def _decide(
    hashes: Ints,
    kinds: Array,
    spaced: Array,
    breaks: Array,
    openers: Ints,
    never_last: Ints,
    weights: Floats,
    settled: int,
    limit: int,
) -> Ints:
    bounds, count = np.zeros(len(hashes) + 1, np.int64), 0
    for at in range(1, settled + 1):
        first = bounds[count]
        ends = breaks[at]
        if not ends and is_candidate(kinds, spaced, first, at):
            ends = weights[candidate_features(hashes, spaced, breaks, first, at)].sum() > 0 or (
                kinds[at - 1] == _ABBREVIATION
                and at - first > 2  # Not a list's letter.
                and hashes[at, SHAPE] == openers[0, SHAPE]
                and hashes[at, WORD] in openers[:, WORD]
                and hashes[at - 1, WORD] not in never_last[:, WORD]
            )
        if not ends and at - first == limit:
            for cut in range(first + _PIECE_TOKENS, at - _PIECE_TOKENS // 2, _PIECE_TOKENS):
                count += 1
                bounds[count] = cut
            ends = True
        if ends:
            count += 1
            bounds[count] = at
    return bounds[: count + 1]
