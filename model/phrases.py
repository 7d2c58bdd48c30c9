"""Choosing constituents by label and by nesting."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Literal, get_args

from twigline.model.errors import InputError

if TYPE_CHECKING:
    from twigline.model.sentence import Constituent

Level = Literal["all", "outermost", "innermost"]


def check_labels(labels: Collection[str], known: Collection[str]) -> None:
    """A mistyped label would otherwise look like a text without such phrases."""
    if not set(labels).issubset(known):
        raise InputError(f"labels: this model has only {', '.join(sorted(known))}.")


def select(
    constituents: Sequence["Constituent"], labels: Collection[str], level: Level
) -> list["Constituent"]:
    """`outermost` keeps the matches inside no other match; `innermost`, those that hold none.

    Each one's `parent` is changed to point into the list returned.
    """
    if level not in get_args(Level):
        raise InputError(f"level must be one of: {', '.join(get_args(Level))}.")
    matches = [each for each in constituents if not labels or each.label in labels]
    kept: list[Constituent] = []
    for match in matches:  # In pre-order, a match can lie only within one that came before.
        is_nested = bool(kept) and match.token_start < kept[-1].token_end
        if level == "innermost" and is_nested:
            kept[-1] = match
        elif level != "outermost" or not is_nested:
            kept.append(match)
    enclosing: list[int] = []
    for index, match in enumerate(kept):
        while enclosing and kept[enclosing[-1]].token_end <= match.token_start:
            enclosing.pop()
        match.parent = enclosing[-1] if enclosing else None
        enclosing.append(index)
    return kept
