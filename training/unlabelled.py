"""Chooses the text that a strong model labels for a small one.

python -m twigline.training.unlabelled CORPORA
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from twigline.model.files import read_lines
from twigline.model.treebank import read_treebank
from twigline.model.words import normal_words
from twigline.training.conllu import read_paragraphs

# The share of each source's sentences. Questions, news and the web are scarce, so all are kept.
SHARES = {
    "commonvoice/sentences": 0.9,
    "disflqa/questions": 1,
    "gap/sentences": 0.5,
    "litbank/fiction": 0.2,
    "nq-open/questions": 1,
    "ntrex/news": 1,
    "oanc/911report": 0.4,
    "oanc/biomed": 0.05,
    "oanc/government": 0.5,
    "oanc/non-fiction": 0.5,
    "oanc/plos": 0.15,
    "oanc/sense-sample-other": 1,
    "oanc/sense-sample-slate": 0.7,
    "oanc/sense-sample-spoken": 0.7,
    "oanc/travel_guides": 0.2,
    "onestop/news": 0.8,
    "sgd/user-turns": 0.15,
    "squality/stories": 0.6,
    "squality/summaries": 0.3,
    "wikisplit/sentences": 0.2,
}
_MAX_WORDS = 70


def choose(corpora: Path) -> None:
    """Leaves out repeats, and any sentence that a model will be measured on."""
    seen = {_letters("".join(normal_words(tree.words))) for tree in read_treebank(corpora / "gold")}
    (corpora / "unlabelled").mkdir(exist_ok=True)
    for name, sentences in _sources(corpora):
        with (corpora / "unlabelled" / f"{name}.txt").open("w", encoding="utf-8") as file:
            for sentence in sentences:
                if (key := _letters(sentence)) not in seen and len(sentence.split()) <= _MAX_WORDS:
                    seen.add(key)
                    print(sentence, file=file)


def _sources(corpora: Path) -> Iterator[tuple[str, list[str]]]:
    for name, share in SHARES.items():
        lines = enumerate(read_lines(corpora / "text" / f"{name}.txt"))
        yield name.replace("/", "-"), [line for number, line in lines if number * share % 1 < share]
    for name in ("ewt", "gum"):
        paragraphs = read_paragraphs(corpora / "ud" / name / "train.conllu")
        yield name, [each.text[start:end] for each in paragraphs for start, end in each.sentences]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


if __name__ == "__main__":
    choose(Path(sys.argv[1]))
