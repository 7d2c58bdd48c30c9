"""Reading Penn bracket files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from twigline.model.errors import InputError
from twigline.model.files import read_lines
from twigline.model.tree import Tree

ROOT_LABELS = frozenset({"", "TOP", "ROOT", "S1"})
TREEBANK_SUFFIXES = frozenset({".mrg", ".tree", ".trees", ".ptb", ".parse", ".psd"})

# Thin and no-break spaces occur inside CRAFT's words, but also indent one of MASC's files.
_PARTS = re.compile(r"[()]|[^\s()]+(?:[^\S \t\r\n]+[^\s()]+)*")
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")


def bare_label(label: str) -> str:
    """`NP-SBJ-1` -> `NP`, but `-NONE-` and `-LRB-` stay whole."""
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)


def read_treebank(path: Path, encoding: str = "utf-8") -> Iterator[Tree]:
    """The trees of a file, or of the treebank files under a folder in order of name."""
    files = [path]
    if path.is_dir():
        files = sorted(
            file
            for file in path.rglob("*")
            if file.suffix.lower() in TREEBANK_SUFFIXES and not file.name.startswith(".")
        )
        if not files:
            suffixes = ", ".join(sorted(TREEBANK_SUFFIXES))
            raise InputError(f"{path} holds no treebank files ({suffixes}).")
    for file in files:
        for _, tree in numbered_trees(read_lines(file, encoding), str(file)):
            yield tree


def numbered_trees(lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
    """Each tree as written, less its root wrappers, with the number of the line it starts on."""
    tree = Tree([], [], [], [], [])
    open_brackets: list[int] = []  # Indices into tree.labels; -1 for a wrapper.
    label: str | None = None  # Of the last bracket opened, until we know whether it is a tag.
    word: str | None = None
    first_line = 0

    def malformed(problem: str) -> InputError:
        where = (
            "" if first_line in (0, number) else f" in the tree that starts on line {first_line}"
        )
        return InputError(f"{source}, line {number}: {problem}{where}.")

    for number, line in enumerate(lines, 1):
        if not first_line and line.startswith("*x*"):  # The Penn Treebank's copyright banner.
            continue
        for part in _PARTS.findall(line):
            if part == "(":
                first_line = first_line or number
                if word is not None:
                    raise malformed("a word needs a tag and a closing bracket of its own")
                if label is None:
                    pass
                elif label in ROOT_LABELS and not tree.labels and not tree.words:
                    open_brackets.append(-1)
                elif label in ("", "TOP") and line.startswith("(") and number != first_line:
                    raise malformed("a new tree begins, but a bracket is still open")
                elif not label:  # MASC wraps one quotation as if it were a tree of its own.
                    open_brackets.append(-1)
                else:
                    open_brackets.append(len(tree.labels))
                    tree.labels.append(label)
                    tree.starts.append(len(tree.words))
                    tree.ends.append(0)
                label = ""
            elif part != ")":
                if label is None or word is not None:
                    raise malformed("expected a bracket, found a word")
                label, word = (label, part) if label else (part, None)
            elif label is not None:
                if word is not None:
                    tree.tags.append(label)
                    tree.words.append(word)
                elif label not in ROOT_LABELS or tree.labels:
                    raise malformed("a bracket is empty")
                label = word = None
            elif not open_brackets:
                raise malformed("a closing bracket has no opening one")
            else:
                if (index := open_brackets.pop()) >= 0:
                    tree.ends[index] = len(tree.words)
                if not open_brackets:
                    yield first_line, tree
                    tree, first_line = Tree([], [], [], [], []), 0
        if first_line and not open_brackets and label is None:  # A line of bare tagged words.
            yield first_line, tree
            tree, first_line = Tree([], [], [], [], []), 0
    if first_line:
        raise InputError(f"{source}, line {first_line}: the tree that starts here is never closed.")
