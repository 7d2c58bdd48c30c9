"""F1 and one-core speed of any model folders, and what pruning costs a model of anchored rules.

python benchmarks/recipes.py GOLD FOLDER...
"""

import sys
import time
from pathlib import Path

from inputs import row

import twigline
from twigline.model.chart.rule_engine import RuleEngine
from twigline.model.scoring import score_parses
from twigline.model.treebank import read_treebank

gold = [*read_treebank(Path(sys.argv[1]))]
tokens = [tree.words for tree in gold]


def measure(title, parser):
    parser.parse_tokens(tokens[:10])
    began = time.process_time()
    trees = [each.tree for each in parser.parse_tokens(tokens)]
    rate = sum(map(len, tokens)) / (time.process_time() - began)
    row(title, f"{score_parses(gold, trees).f1:.2f} | {rate:,.0f}")


for folder in sys.argv[2:]:
    parser = twigline.load(folder)
    measure(parser.name, parser)
    if (
        isinstance(parser.engine, RuleEngine)
        and parser.manifest.recipe["network"]["features"] == "both"
    ):
        for parser.engine.pruning in (5, 13):
            measure(f"{parser.name}, pruned at e^-{parser.engine.pruning}", parser)
