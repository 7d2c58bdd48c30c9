"""A parser against gold trees, on the gold trees' own words."""

from collections.abc import Sequence

import numpy as np

from twigline.model.arrays import Array, Floats
from twigline.model.parser import Parser
from twigline.model.scoring import Score, right_nodes, score_parses
from twigline.model.tree import Tree


def evaluate(parser: Parser, gold: Sequence[Tree]) -> Score:
    sentences = parser.parse_tokens(tree.words for tree in gold)
    return score_parses(gold, (sentence.tree for sentence in sentences if sentence.tree))


def judge_confidence(parser: Parser, gold: Sequence[Tree]) -> dict[str, tuple[Floats, Array]]:
    """For constituents and for whole trees: each one's confidence, and whether it is right."""
    nodes: list[tuple[float, bool]] = []
    trees = []
    sentences = parser.parse_tokens((tree.words for tree in gold), confidence=True)
    for wanted, sentence in zip(gold, sentences, strict=True):
        assert sentence.tree and sentence.node_confidence is not None
        judged = zip(
            sentence.node_confidence.tolist(), right_nodes(wanted, sentence.tree), strict=True
        )
        nodes += [(confidence, right) for confidence, right in judged if right is not None]
        trees.append((sentence.confidence, score_parses([wanted], [sentence.tree]).complete))
    tables = {"nodes": np.array(nodes, float).reshape(-1, 2), "trees": np.array(trees, float)}
    return {name: (table[:, 0], table[:, 1]) for name, table in tables.items()}
