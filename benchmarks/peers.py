"""F1 and speed beside the Charniak-Johnson parser, on one core and the same gold tokens.

python benchmarks/peers.py CORPORA BLLIP_MODEL

It needs `bllipparser` (built with swig and flex), and `bllip_wsj_no_aux` from NLTK's data.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import sys
import time
from pathlib import Path

import spacy
from bllipparser import RerankingParser
from inputs import SERVER_CORE, row, seconds
from matplotlib import pyplot

import twigline
from twigline.model.folder import SHIPPED
from twigline.model.scoring import score_parses
from twigline.model.treebank import read_treebank

os.sched_setaffinity(0, {SERVER_CORE})
gold = [*read_treebank(Path(sys.argv[1], "gold", "mctb-dev.mrg"))][::8]
tokens = [tree.words for tree in gold]
words, points = sum(map(len, tokens)), {}

for model in SHIPPED:
    parser = twigline.load(model)
    f1 = score_parses(gold, [each.tree for each in parser.parse_tokens(tokens)]).f1
    points[model] = words / seconds(lambda p=parser: p.parse_tokens(tokens)), f1

bllip = RerankingParser.from_unified_model_dir(sys.argv[2])
began = time.perf_counter()
trees = [twigline.Tree.from_string(bllip.simple_parse(each)) for each in tokens]
for tree, own in zip(trees, tokens, strict=True):
    tree.words = own  # It respells some of them.
points["Charniak-Johnson"] = words / (time.perf_counter() - began), score_parses(gold, trees).f1

nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "parser"])
yardstick = words / seconds(lambda: [*nlp.pipe(spacy.tokens.Doc(nlp.vocab, t) for t in tokens)])

figure, axes = pyplot.subplots(figsize=(6.5, 3.7), layout="constrained")
for name, (rate, f1) in points.items():
    row(name, f"{f1:.1f} | {rate:,.0f}")
    axes.plot(rate, f1, "o", color="#166046" if name in SHIPPED else "grey")
    axes.annotate(name, (rate, f1), (0, 7), textcoords="offset points", ha="center")
axes.axvline(yardstick, color="grey", linestyle=":", label="spaCy small (dependencies)")
axes.set(xscale="log", xlabel="Words a second on one core", ylabel="F1 on a sample of MCTB dev")
axes.margins(0.17)
axes.legend(loc="lower right")
figure.savefig(Path(__file__).parents[1] / "docs" / "peers.png", dpi=110)
