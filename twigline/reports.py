"""`twigline evaluate` and `twigline score`."""

from collections.abc import Sequence
from pathlib import Path

from twigline.model.cleaning import read_cleaned
from twigline.model.errors import InputError
from twigline.model.files import read_lines
from twigline.model.parser import Parser
from twigline.model.scoring import SHORT_SENTENCE_WORDS, Score, is_short
from twigline.model.tree import Tree
from twigline.model.treebank import numbered_trees

_ROWS = {
    "Sentences": "sentences",
    "Errors": "errors",
    "Skipped": "skipped",
    "Recall": "recall",
    "Precision": "precision",
    "F1": "f1",
    "Complete match": "complete_match",
    "Tagging": "tagging",
}


def evaluate_file(path: Path, model: str, encoding: str) -> str:
    """The gold trees are cleaned as the model's own training trees were."""
    parser = Parser(model)
    gold = [*read_cleaned(path, parser.manifest.recipe["data"]["conventions"], encoding)]
    if not gold:
        raise InputError(f"{path} holds no trees.")
    sentences = parser.parse_tokens(tree.words for tree in gold)
    return _table(gold, [each.tree for each in sentences if each.tree], by_gold_tags=True)


def score_files(gold_path: Path, test_path: Path, encoding: str) -> str:
    """Trees pair up in order. As in EVALB, a blank line may stand for a missing one."""
    gold, test = (
        list(numbered_trees(read_lines(path, encoding), str(path)))
        for path in (gold_path, test_path)
    )
    if not gold:
        raise InputError(f"{gold_path} holds no trees.")
    if len(gold) != len(test):
        by_line, gold_lines = dict(test), dict(gold).keys()
        if len(by_line) < len(test) or not by_line.keys() < gold_lines or not test:
            raise InputError(
                f"{gold_path} has {len(gold)} trees and {test_path} has {len(test)}. "
                "Write one tree a line in both, with a blank line for each missing parse."
            )
        test = [(line, by_line.get(line, Tree([], [], [], [], []))) for line, _ in gold]
    return _table([tree for _, tree in gold], [tree for _, tree in test], by_gold_tags=False)


def _table(gold: Sequence[Tree], test: Sequence[Tree], *, by_gold_tags: bool) -> str:
    every, short = Score(), Score()
    for wanted, found in zip(gold, test, strict=True):
        for score in (every, short) if is_short(wanted) else (every,):
            score.add(wanted, found, by_gold_tags=by_gold_tags)
    lines = [f"{'':16}{'All':>8}{f'<={SHORT_SENTENCE_WORDS} words':>12}"]
    for title, name in _ROWS.items():
        one, other = getattr(every, name), getattr(short, name)
        style = "d" if isinstance(one, int) else ".2f"
        lines.append(f"{title:16}{one:8{style}}{other:12{style}}")
    return "\n".join(lines)
