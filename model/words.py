"""The three spellings of a word: as typed, as a leaf of a tree, and as a model sees it."""

import re
import unicodedata
from collections.abc import Sequence

PENN_ESCAPES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}

# Each function takes a batch as one string, a word to a line, to keep Python off the words.
_BLANK = r"\x00-\x09\x0b-\x20\x7f-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_UNFIT_FOR_LEAF = re.compile(rf"[{_BLANK}()\[\]{{}}]")
_PLAIN_SPELLINGS = (
    {escape: bracket for bracket, escape in PENN_ESCAPES.items()}
    | dict.fromkeys(["``", "''", "“", "”", "„", "‟", "«", "»"], '"')
    | dict.fromkeys(["`", "‘", "’", "‚", "‛", "ʼ", "´"], "'")
    | dict.fromkeys(["‐", "‑", "–", "−"], "-")
    | dict.fromkeys(["—", "―"], "--")
    | dict.fromkeys(["\xad", "\u200b", "\u2060", "\ufeff"], "")
    | {"…": "...", "\\/": "/", "\\*": "*"}
)


def _lines(words: Sequence[str]) -> str:
    text = "\n".join(words)
    if text.count("\n") >= len(words):
        text = "\n".join(word.replace("\n", "_") for word in words)
    return text + "\n" if words else ""


def leaf_lines(words: Sequence[str]) -> str:
    """Words as leaves, each ending in a newline: `form(s)` becomes `form-LRB-s-RRB-`."""
    return _UNFIT_FOR_LEAF.sub(lambda match: PENN_ESCAPES.get(match[0], "_"), _lines(words))


def normal_lines(words: Sequence[str]) -> str:
    """Words as models see them, each ending in a newline.

    Spellings that differ only by keyboard or convention fall together. Quotes lose their
    direction, which the tagger works out again.
    """
    text = _lines(words)
    for spelling, plain in _PLAIN_SPELLINGS.items():
        if spelling in text:
            text = text.replace(spelling, plain)
    return unicodedata.normalize("NFC", text.replace("''", '"'))


def normal_words(words: Sequence[str]) -> list[str]:
    return normal_lines(words).split("\n")[:-1]
