"""MASC tags years, *which* and much punctuation in its own way, and a model would learn that."""

import re
from dataclasses import replace

from twigline.model.tree import Tree
from twigline.model.words import normal_words

_PUNCTUATION = {
    ",": ",",
    **dict.fromkeys([".", "?", "!"], "."),
    **dict.fromkeys([":", ";", "-", "--", "..."], ":"),
}
_PENN_TAGS = {
    ("WP", "which"): "WDT",
    **{("FW", word): "NN" for word in ("am", "pm", "a.m.", "p.m.", "a.m", "p.m")},
    **{(tag, mark): wanted for tag in ",.:" for mark, wanted in _PUNCTUATION.items()},
}
_NUMBER = re.compile(r"\d+([.,:/]\d+)*")


def restore_penn_tags(tree: Tree) -> Tree:
    """(NN 1999) (. ,) (WP which) -> (CD 1999) (, ,) (WDT which)"""
    return replace(tree, tags=[*map(_penn_tag, tree.tags, normal_words(tree.words))])


def _penn_tag(tag: str, word: str) -> str:
    if tag == "NN" and _NUMBER.fullmatch(word):
        return "CD"
    return _PENN_TAGS.get((tag, word.lower()), tag)
