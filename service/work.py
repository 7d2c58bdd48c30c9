"""A request's input as pieces, each about one batch's worth, cut only when its turn comes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, cast

from twigline.model.engine import Constraints
from twigline.model.options import Options, check_chart_options
from twigline.model.segments import (
    Segments,
    check_sentences,
    check_tokens,
    join,
    segment_sentences,
    segment_text,
    segment_tokens,
    text_blocks,
)

_CHARACTERS_A_TOKEN = 5
_PIECE_CHARACTERS = 10_000


class Piece(NamedTuple):
    """Strings, each a sentence, wait for their batch: tokenising them together costs less."""

    sentences: Segments | list[str]
    constraints: Sequence[Constraints] | None = None

    @property
    def texts(self) -> list[str]:
        return self.sentences if isinstance(self.sentences, list) else self.sentences.texts

    @property
    def tokens(self) -> int:
        if isinstance(self.sentences, list):
            return _estimate(self.sentences)
        return len(self.sentences.words) + len(self.sentences.texts)


def joined(pieces: Iterable[Piece]) -> Segments:
    parts: list[Segments] = []
    for are_strings, run in groupby(pieces, lambda piece: isinstance(piece.sentences, list)):
        if are_strings:
            parts.append(segment_sentences([text for piece in run for text in piece.texts]))
        else:
            parts += (cast(Segments, piece.sentences) for piece in run)
    return join(parts)


class Work(NamedTuple):
    """`tokens` is an estimate, which costs the event loop next to nothing."""

    tokens: int
    pieces: Iterator[Piece]


def text_work(text: str, limit: int, *, at_spaces: bool = False) -> Work:
    segments = segment_text(text_blocks(text), limit, at_spaces=at_spaces)
    return Work(len(text) // _CHARACTERS_A_TOKEN + 1, map(Piece, segments))


def sentence_work(strings: list[str], limit: int, *, at_spaces: bool = False) -> Work:
    def pieces() -> Iterator[Piece]:
        check_sentences(strings, limit)
        for share in _shares(map(len, strings)):
            own = strings[share]
            yield Piece(segment_sentences(own, at_spaces=True) if at_spaces else own)

    return Work(_estimate(strings), pieces())


def token_work(
    lists: Sequence[Sequence[str]], limit: int, constraints: Sequence[Constraints] | None = None
) -> Work:
    def pieces() -> Iterator[Piece]:
        check_tokens(lists, limit)
        check_chart_options(True, Options(), [*map(len, lists)], constraints)
        for share in _shares(sum(map(len, tokens)) + len(tokens) for tokens in lists):
            yield Piece(segment_tokens(lists[share]), constraints and constraints[share])

    return Work(sum(map(len, lists)) + len(lists), pieces())


def _estimate(strings: list[str]) -> int:
    return sum(map(len, strings)) // _CHARACTERS_A_TOKEN + len(strings)


def _shares(characters: Iterable[int]) -> Iterator[slice]:
    first = size = 0
    for index, own in enumerate(characters):
        if size >= _PIECE_CHARACTERS:
            yield slice(first, index)
            first, size = index, 0
        size += own + _CHARACTERS_A_TOKEN
    yield slice(first, None)
