"""From trees as published to trees as a parser should give them."""

from collections.abc import Iterator
from pathlib import Path

from twigline.model.scoring import TRACE_TAG
from twigline.model.tree import Tree
from twigline.model.treebank import bare_label, read_treebank

_CODED_BRACKETS = {
    "-LRB-": ("-LRB-", "-LRB-"),
    "-RRB-": ("-RRB-", "-RRB-"),
    "<bracket>": ("-LSB-", "-LRB-"),
    "<$$bracket>": ("-RSB-", "-RRB-"),
    "<curly>": ("-LCB-", "-LRB-"),
    "<$$curly>": ("-RCB-", "-RRB-"),
}
_MARKUP_TAGS = frozenset({"CODE", "SU"})
_LAYOUT_LABELS = frozenset({"CAPTION", "HEADING", "TITLE", "CIT", "REF", "EQUA"})
_TAG_SPELLINGS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-", "PRO$": "PRP$", "BES": "VBZ", "HVS": "VBZ"}
_QUOTE_TAGS = frozenset({'"', "'", "``", "''"})
_OPENING_QUOTES = frozenset({"``", "`", "“", "‘"})
_CLOSING_QUOTES = frozenset({"''", "”", "’"})


def strip_annotation(tree: Tree) -> Tree:
    """Remove traces and function tags, which is right for a treebank of any language."""
    tree = tree.keeping([tag != TRACE_TAG for tag in tree.tags])
    tree.labels = [bare_label(label) for label in tree.labels]
    return tree


def clean_english(tree: Tree) -> Tree:
    """Also mend the quirks of MASC and CRAFT, so that they follow one convention."""
    tree = strip_annotation(tree)
    for index, (word, tag) in enumerate(zip(tree.words, tree.tags, strict=True)):
        if tag == "CODE" and word in _CODED_BRACKETS:
            tree.words[index], tree.tags[index] = _CODED_BRACKETS[word]
        else:
            tree.tags[index] = _TAG_SPELLINGS.get(tag) or bare_label(tag)
    tree = tree.keeping([tag not in _MARKUP_TAGS for tag in tree.tags])
    tree = tree.splicing([label in _LAYOUT_LABELS for label in tree.labels])
    nodes = list(zip(tree.labels, tree.starts, tree.ends, strict=True))
    tree = tree.splicing(
        [index > 0 and node == nodes[index - 1] for index, node in enumerate(nodes)]
    )
    _direct_quotes(tree)
    _tag_prepositional_to(tree)
    return tree


def _direct_quotes(tree: Tree) -> None:
    """Straight quotes alternate, but one that ends a sentence closes a quotation."""
    is_open = {False: False, True: False}  # By whether the quote is single.
    last_word = max((at for at, word in enumerate(tree.words) if word[0].isalnum()), default=0)
    for index, (word, tag) in enumerate(zip(tree.words, tree.tags, strict=True)):
        if tag not in _QUOTE_TAGS:
            continue
        single = word in "'`‘’"
        opens = word in _OPENING_QUOTES or not (
            word in _CLOSING_QUOTES
            or is_open[single]
            or index > last_word
            or (index > 0 and tree.words[index - 1] in ".?!")
        )
        is_open[single] = opens
        tree.tags[index] = "``" if opens else "''"


def _tag_prepositional_to(tree: Tree) -> None:
    if "TO" in tree.tags:
        innermost = [""] * len(tree.words)
        for label, start, end in zip(tree.labels, tree.starts, tree.ends, strict=True):
            innermost[start:end] = [label] * (end - start)
        for index, parent in enumerate(innermost):
            if tree.tags[index] == "TO" and parent in ("PP", "WHPP"):
                tree.tags[index] = "IN"


def read_cleaned(path: Path, conventions: str, encoding: str) -> Iterator[Tree]:
    """The trees of a treebank that still have words once they are cleaned."""
    clean = {"english": clean_english, "generic": strip_annotation}[conventions]
    return (tree for tree in map(clean, read_treebank(path, encoding)) if tree.words)
