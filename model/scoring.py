"""Labelled bracket scores, by EVALB's rules with COLLINS.prm."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from twigline.model.heads import PUNCTUATION_TAGS
from twigline.model.tree import Tree
from twigline.model.treebank import bare_label

TRACE_TAG = "-NONE-"
SHORT_SENTENCE_WORDS = 40


@dataclass
class Score:
    sentences: int = 0
    errors: int = 0
    skipped: int = 0
    gold_brackets: int = 0
    test_brackets: int = 0
    matched: int = 0
    complete: int = 0
    words: int = 0
    right_tags: int = 0

    def add(self, gold: Tree, test: Tree, *, by_gold_tags: bool = False) -> None:
        """Count one pair. Deleting punctuation `by_gold_tags` lets every sentence be scored."""
        self.sentences += 1
        if not test.words:
            self.skipped += 1
            return
        test = test.keeping(_scored_words(gold if by_gold_tags else test))
        gold = gold.keeping(_scored_words(gold))
        if gold.words != test.words:
            self.errors += 1
            return
        wanted, found = _brackets(gold), _brackets(test)
        self.gold_brackets += wanted.total()
        self.test_brackets += found.total()
        self.matched += (wanted & found).total()
        self.complete += wanted == found
        self.words += len(gold.words)
        self.right_tags += sum(map(str.__eq__, gold.tags, test.tags))

    @property
    def recall(self) -> float:
        return _percent(self.matched, self.gold_brackets)

    @property
    def precision(self) -> float:
        return _percent(self.matched, self.test_brackets)

    @property
    def f1(self) -> float:
        return _percent(2 * self.matched, self.gold_brackets + self.test_brackets)

    @property
    def complete_match(self) -> float:
        return _percent(self.complete, self.sentences - self.errors - self.skipped)

    @property
    def tagging(self) -> float:
        return _percent(self.right_tags, self.words)


def score_parses(gold: Iterable[Tree], parses: Iterable[Tree]) -> Score:
    """Score a parser's trees for the gold trees' own words."""
    score = Score()
    for wanted, found in zip(gold, parses, strict=True):
        score.add(wanted, found, by_gold_tags=True)
    return score


def right_nodes(gold: Tree, test: Tree) -> list[bool | None]:
    """Whether each of a parse's constituents matches. Punctuation alone is not judged."""
    scored = _scored_words(gold)
    wanted, position = _brackets(gold.keeping(scored)), [0, *accumulate(scored)]
    verdicts: list[bool | None] = []
    for label, start, end in zip(test.labels, test.starts, test.ends, strict=True):
        bracket = scored_label(label), position[start], position[end]
        verdicts.append(wanted[bracket] > 0 if position[start] < position[end] else None)
        wanted[bracket] -= 1
    return verdicts


def is_short(gold: Tree) -> bool:
    return len(gold.tags) - gold.tags.count(TRACE_TAG) <= SHORT_SENTENCE_WORDS


def scored_label(label: str) -> str:
    label = bare_label(label)
    return "ADVP" if label == "PRT" else label


def _scored_words(tree: Tree) -> list[bool]:
    return [tag not in PUNCTUATION_TAGS and tag != TRACE_TAG for tag in tree.tags]


def _brackets(tree: Tree) -> Counter[tuple[str, int, int]]:
    return Counter(zip(map(scored_label, tree.labels), tree.starts, tree.ends, strict=True))


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
