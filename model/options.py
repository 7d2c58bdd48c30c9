"""What may be asked for beside the tree, and the limits on it."""

from collections.abc import Sequence
from typing import NamedTuple

from twigline.model.chart.spans import EXACT_WORDS
from twigline.model.engine import Constraints
from twigline.model.errors import InputError, LimitError

MAX_K = 50


class Options(NamedTuple):
    confidence: bool = False
    k: int | None = None


def check_chart_options(
    has_chart: bool,
    options: Options,
    lengths: Sequence[int],
    constraints: Sequence[Constraints] | None = None,
    first_number: int = 0,
    chart_model: str = "accurate",
) -> None:
    if options.k is None and constraints is None:
        return
    if not has_chart:
        name = "constraints" if options.k is None else "k"
        raise InputError(f"{name} needs a chart model, such as {chart_model}.")
    if options.k is not None and not 1 <= options.k <= MAX_K:
        raise InputError(f"k must be from 1 to {MAX_K}.")
    if constraints is not None and len(constraints) != len(lengths):
        raise InputError(f"constraints needs one list for each of the {len(lengths)} sentences.")
    for index, length in enumerate(lengths):
        number, spans = first_number + index, constraints[index] if constraints else ()
        if length > EXACT_WORDS and (options.k or spans):
            raise LimitError(
                f"k and constraints need an exact search, which reaches {EXACT_WORDS} tokens, "
                f"and sentence {number} has {length}. Split it, or leave them out."
            )
        _check_spans(spans, length, number)


def _check_spans(spans: Constraints, length: int, number: int) -> None:
    open_ends = [length]
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not 0 <= start < end <= length:
            raise InputError(
                f"constraints: each span of sentence {number} needs 0 <= start < end <= {length}."
            )
        while open_ends[-1] <= start:
            open_ends.pop()
        if end > open_ends[-1]:
            raise InputError(
                f"constraints: two spans of sentence {number} cross. Nest them or part them."
            )
        open_ends.append(end)
