"""A request's input as pieces, each about one batch's worth, cut only when its turn comes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from twigline.model.engine import Constraints
from twigline.model.options import Options, check_chart_options
from twigline.model.segments import (
    Segments,
    check_sentences,
    check_tokens,
    segment_sentences,
    segment_text,
    segment_tokens,
    text_blocks,
)

_CHARACTERS_A_TOKEN = 5
_PIECE_CHARACTERS = 10_000


class Piece(NamedTuple):
    segments: Segments
    constraints: Sequence[Constraints] | None = None


class Work(NamedTuple):
    """`tokens` is an estimate, which costs the event loop next to nothing."""

    tokens: int
    pieces: Iterator[Piece]


def text_work(text: str, limit: int, *, at_spaces: bool = False) -> Work:
    segments = segment_text(text_blocks(text), limit, at_spaces=at_spaces)
    return Work(len(text) // _CHARACTERS_A_TOKEN + 1, map(Piece, segments))


def sentence_work(strings: Sequence[str], limit: int, *, at_spaces: bool = False) -> Work:
    def pieces() -> Iterator[Piece]:
        check_sentences(strings, limit)
        for share in _shares(map(len, strings)):
            yield Piece(segment_sentences(strings[share], at_spaces=at_spaces))

    return Work(sum(map(len, strings)) // _CHARACTERS_A_TOKEN + len(strings), pieces())


def token_work(
    lists: Sequence[Sequence[str]], limit: int, constraints: Sequence[Constraints] | None = None
) -> Work:
    def pieces() -> Iterator[Piece]:
        check_tokens(lists, limit)
        check_chart_options(True, Options(), [*map(len, lists)], constraints)
        for share in _shares(sum(map(len, tokens)) + len(tokens) for tokens in lists):
            yield Piece(segment_tokens(lists[share]), constraints and constraints[share])

    return Work(sum(map(len, lists)) + len(lists), pieces())


def _shares(characters: Iterable[int]) -> Iterator[slice]:
    first = size = 0
    for index, own in enumerate(characters):
        if size >= _PIECE_CHARACTERS:
            yield slice(first, index)
            first, size = index, 0
        size += own + _CHARACTERS_A_TOKEN
    yield slice(first, None)
