"""Treebanks have few questions about a subject, so model-labelled ones often lack their VP."""

from twigline.model.tree import Tree
from twigline.model.words import normal_words

_FINITE_TAGS = ("VBD", "VBP", "VBZ")
# These may stand directly under SQ, before its subject.
_INVERTING = {
    *("am", "is", "are", "was", "were", "ai", "'m", "'s", "'re", "s", "r", "re"),
    *("do", "does", "did", "have", "has", "had", "'ve", "'d", "say", "said"),
}


def restore_verb_phrases(tree: Tree) -> Tree:
    """(SBARQ (WHNP Who) (SQ rang the bell)) -> (SBARQ (WHNP Who) (SQ (VP rang the bell)))"""
    if "SBARQ" not in tree.labels:
        return tree
    given = [*zip(tree.labels, tree.starts, tree.ends, strict=True)]
    words, nodes = normal_words(tree.words), []
    subject_ends = {end for label, _, end in given if label == "WHNP"}
    for node, (label, start, end) in enumerate(given):
        nodes.append((label, start, end))
        if (
            label == "SQ"
            and start in subject_ends
            and start not in tree.starts[node + 1 : node + 2]
            and tree.tags[start] in _FINITE_TAGS
            and words[start].islower()
            and words[start] not in _INVERTING
        ):
            nodes.append(("VP", start, end))
    labels, starts, ends = map(list, zip(*nodes, strict=True))
    return Tree(tree.words, tree.tags, labels, starts, ends)
