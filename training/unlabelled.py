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

# The share of each source's sentences. Large sources of one genre would outweigh the rest.
SHARES = {
    "commonvoice/sentences": 1,
    "disflqa/questions": 1,
    "gap/sentences": 1,
    "litbank/fiction": 0.5,
    "nq-open/questions": 1,
    "ntrex/news": 1,
    "oanc/911report": 1,
    "oanc/biomed": 0.5,
    "oanc/government": 1,
    "oanc/non-fiction": 1,
    "oanc/plos": 1,
    "oanc/sense-sample-other": 1,
    "oanc/sense-sample-slate": 1,
    "oanc/sense-sample-spoken": 1,
    "oanc/travel_guides": 0.8,
    "onestop/news": 1,
    "sgd/user-turns": 0.2,
    "squality/stories": 1,
    "squality/summaries": 1,
    "wikisplit/sentences": 1,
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
