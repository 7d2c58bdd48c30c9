"""The model card's tables and the reliability plot. F1 is measured through HTTP.

python benchmarks/accuracy.py CORPORA
"""

import sys
from collections import defaultdict
from pathlib import Path

import httpx
import numpy as np
from matplotlib import pyplot
from serving import serving

import twigline
from twigline.model.cleaning import clean_english
from twigline.model.evaluation import judge_confidence
from twigline.model.folder import SHIPPED
from twigline.model.scoring import score_parses
from twigline.model.treebank import read_treebank
from twigline.training.conllu import read_paragraphs

MCTB_DOMAINS = ["dialogue", "forum", "law", "literature", "review"]
LENGTHS = [(1, 10), (11, 20), (21, 40), (41, 999)]


def tagged_sentences(path):
    """As trees without constituents."""
    for paragraph in read_paragraphs(path):
        tagged = [*zip(paragraph.tokens, paragraph.tags, strict=True)]
        for first, last in paragraph.sentences:
            own = [(slice(*span), tag) for span, tag in tagged if first <= span[0] < last]
            words, tags = [paragraph.text[span] for span, _ in own], [tag for _, tag in own]
            yield twigline.Tree(words, tags, [], [], [])


def parses(server, model, gold):
    body = {"tokens": [tree.words for tree in gold], "model": model}
    reply = httpx.post(f"{server.url}/v1/parse", json=body, timeout=None).json()
    return [twigline.Tree.from_string(each["tree"]) for each in reply["sentences"]]


def subsets(corpora, name, gold):
    """The indices of the trees in each row of the table."""
    rows = defaultdict(list, {name: range(len(gold))})
    if name == "mctb-dev":
        for index in range(len(gold)):
            rows[f"MCTB {MCTB_DOMAINS[index // 200]}"].append(index)
    if name == "masc-test":
        for least, most in LENGTHS:
            own = [at for at, tree in enumerate(gold) if least <= len(tree.words) <= most]
            rows[f"MASC test, {least} to {most} words"] = own
        genres = {
            tuple(clean_english(tree).words): folder.name
            for folder in (corpora / "masc" / "test").iterdir()
            for tree in read_treebank(folder)
        }
        for index, tree in enumerate(gold):
            rows[f"MASC test, {genres.get(tuple(tree.words), 'unplaced')}"].append(index)
    return rows


def tables(corpora):
    with serving(timeout_seconds=1000) as server:
        for name in ["masc-dev", "masc-test", "craft-test", "mctb-dev"]:
            gold = [*read_treebank(corpora / "gold" / f"{name}.mrg")]
            found = [parses(server, model, gold) for model in SHIPPED]
            for title, own in subsets(corpora, name, gold).items():
                scores = [score_parses([gold[i] for i in own], [t[i] for i in own]) for t in found]
                cells = " | ".join(f"{score.f1:.1f} | {score.tagging:.1f}" for score in scores)
                print(f"| {title} | {len(own):,} | {cells} |", flush=True)
        for name in ["ewt", "gum"]:
            gold = [*tagged_sentences(corpora / "ud" / name / "dev.conllu")]
            scores = [score_parses(gold, parses(server, model, gold)) for model in SHIPPED]
            cells = " | ".join(f"| {score.tagging:.1f}" for score in scores)
            print(f"| {name} dev | {len(gold):,} | {cells} |", flush=True)


def reliability(corpora):
    gold = [*read_treebank(corpora / "gold" / "masc-test.mrg")]
    figure, panels = pyplot.subplots(1, 2, figsize=(7.5, 3.7), layout="constrained", sharey=True)
    for model in SHIPPED:
        judged = judge_confidence(twigline.load(model), gold).values()
        for panel, title, (claimed, right) in zip(
            panels, ["Constituents", "Whole trees"], judged, strict=True
        ):
            bins = np.minimum(claimed * 10, 9).astype(int)
            counts, said, was = (np.bincount(bins, each, 10) for each in (None, claimed, right))
            near = right[abs(claimed - 0.9) <= 0.025].mean()
            error = abs(said - was).sum() / len(bins)
            print(f"| `{model}` | {title} | {error:.3f} | {near:.1%} |")
            full = counts >= 20
            panel.plot(said[full] / counts[full], was[full] / counts[full], "o-", label=model)
            panel.set(title=title, xlabel="Confidence", xlim=(0, 1), ylim=(0, 1))
            panel.axline((0, 0), slope=1, color="grey", linewidth=0.5)
    panels[0].set_ylabel("Share that is right")
    panels[0].legend()
    figure.savefig(Path(__file__).parents[1] / "docs" / "reliability.png", dpi=110)


if __name__ == "__main__":
    tables(Path(sys.argv[1]))
    reliability(Path(sys.argv[1]))
