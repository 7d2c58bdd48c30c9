"""The three kinds of input, as sentences of tokens with offsets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Ints, bounds_of, ints
from twigline.model.boundaries import sentence_bounds
from twigline.model.errors import InputError, LimitError
from twigline.model.tokens import tokenise

MAX_SENTENCE_TOKENS = 2000
BLOCK_CHARACTERS = 12_000
# Nothing that decides a token or a boundary looks further ahead than this.
_SETTLED_TOKENS, _SETTLED_CHARACTERS = 4, 400
_BARRIER = " \0 "  # No token spans it or looks across it.


class Segments(NamedTuple):
    """Sentences end to end. An empty one keeps its place."""

    words: list[str]
    bounds: Ints  # [sentences + 1]
    starts: Ints  # [words], in the string that the user gave
    ends: Ints
    texts: list[str]  # [sentences], from first token to last

    @property
    def lengths(self) -> list[int]:
        lengths: list[int] = (self.bounds[1:] - self.bounds[:-1]).tolist()
        return lengths


def text_blocks(text: str) -> Iterator[str]:
    return (text[at : at + BLOCK_CHARACTERS] for at in range(0, len(text), BLOCK_CHARACTERS))


def segment_text(
    blocks: Iterable[str], limit: int = MAX_SENTENCE_TOKENS, *, at_spaces: bool = False
) -> Iterator[Segments]:
    """Running text, a few sentences at a time. Where the blocks were cut makes no difference."""
    held: list[str] = []
    offset = unsettled = size = 0
    for block in blocks:
        # Waiting for the text to double keeps a huge token linear.
        if size >= max(2 * unsettled, BLOCK_CHARACTERS):
            text = "".join(held)
            segments, used = _sentences(text, offset, limit, at_spaces, is_whole=False)
            yield segments
            held, offset = [text[used:]], offset + used
            unsettled = size = len(text) - used
        held.append(block)
        size += len(block)
    held.append("\n")  # So that a final newline makes no difference.
    yield _sentences("".join(held), offset, limit, at_spaces, is_whole=True)[0]


def _sentences(
    text: str, offset: int, limit: int, at_spaces: bool, *, is_whole: bool
) -> tuple[Segments, int]:
    """The sentences that no later text can change, and where the rest begins."""
    words, starts, ends = tokens = tokenise(text, at_spaces=at_spaces)
    settled, used = len(words), len(text)
    if not is_whole:
        settled = int(np.searchsorted(ends, len(text) - _SETTLED_CHARACTERS)) - _SETTLED_TOKENS
    bounds = sentence_bounds(text, tokens, settled, limit)
    count = bounds[-1]
    if count < len(words):
        used = int(starts[count])
    spans = map(slice, starts[bounds[:-1]].tolist(), ends[bounds[1:] - 1].tolist())
    texts = [text[span] for span in spans]
    return Segments(
        words[:count], bounds, starts[:count] + offset, ends[:count] + offset, texts
    ), used


def check_sentences(
    strings: Sequence[str], limit: int, first_number: int = 0, noun: str = "sentence"
) -> None:
    if isinstance(strings, str):
        raise InputError("Give a list of sentences. For one string of text, use parse().")
    for number, string in enumerate(strings, first_number):
        if len(string) > limit and len(tokenise(string, at_most=limit + 1).words) > limit:
            raise _too_long(f"{noun} {number}", limit)


def check_tokens(
    token_lists: Sequence[Sequence[str]], limit: int, first_number: int = 0, noun: str = "sentence"
) -> None:
    for number, tokens in enumerate(token_lists, first_number):
        if isinstance(tokens, str):
            raise InputError(f"tokens: {noun} {number} is a string. Give a list of its tokens.")
        if len(tokens) > limit:
            raise _too_long(f"{noun} {number}", limit)
        if "" in tokens:
            raise InputError(
                f"tokens: token {tokens.index('')} of {noun} {number} is empty. Leave it out."
            )


def _too_long(which: str, limit: int) -> LimitError:
    return LimitError(
        f"There are more than {limit} tokens in {which}. "
        "Split it, or give it as raw text, in which sentences are found for you."
    )


def segment_sentences(strings: Sequence[str], *, at_spaces: bool = False) -> Segments:
    text = _BARRIER.join([*strings, ""])  # The last string must end just as the others do.
    words, starts, ends = tokenise(text, at_spaces=at_spaces)
    if len(strings) == 1 and words:  # The commonest request, for which NumPy's calls cost most.
        return Segments(words, ints([0, len(words)]), starts, ends, [text[starts[0] : ends[-1]]])
    origins = bounds_of([len(string) + len(_BARRIER) for string in strings])
    bounds = np.searchsorted(starts, origins)
    texts = [
        text[starts[first] : ends[end - 1]] if first < end else ""
        for first, end in zip(bounds.tolist(), bounds[1:].tolist(), strict=False)
    ]
    shift = np.repeat(origins[:-1], bounds[1:] - bounds[:-1])
    return Segments(words, bounds, starts - shift, ends - shift, texts)


def segment_tokens(token_lists: Sequence[Sequence[str]]) -> Segments:
    """Offsets refer to each sentence's tokens joined by single spaces."""
    words = list(chain.from_iterable(token_lists))
    bounds = bounds_of([*map(len, token_lists)])
    edges = bounds_of(np.fromiter(map(len, words), np.int64, len(words)) + 1)
    shift = np.repeat(edges[bounds[:-1]], bounds[1:] - bounds[:-1])
    return Segments(
        words, bounds, edges[:-1] - shift, edges[1:] - 1 - shift, [*map(" ".join, token_lists)]
    )


def join(parts: Sequence[Segments]) -> Segments:
    if len(parts) == 1:
        return parts[0]
    words, bounds, starts, ends, texts = zip(*parts, strict=True)
    lengths = np.concatenate([each[1:] - each[:-1] for each in bounds])
    return Segments(
        [*chain.from_iterable(words)],
        bounds_of(lengths),
        np.concatenate(starts),
        np.concatenate(ends),
        [*chain.from_iterable(texts)],
    )
