"""The tree type. It is flat, so no operation recurses and depth is never a problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from typing import TYPE_CHECKING

from twigline.model.arrays import ints
from twigline.model.brackets import BracketWriter, TreeArrays
from twigline.model.heads import HEAD_RANKS, categories, heads_and_parents

if TYPE_CHECKING:
    import nltk


@dataclass(slots=True, repr=False)
class Tree:
    """Tagged words, and the constituents over them in pre-order. `TOP` is implied.

    (TOP (S (NP (NNS Birds)) (VP (VBP sing)))) has
        words  Birds sing      labels  S NP VP
        tags   NNS   VBP       starts  0 0  1
                               ends    2 1  2
    """

    words: list[str]
    tags: list[str]
    labels: list[str]
    starts: list[int]
    ends: list[int]
    _line: str = field(default="", compare=False)  # A parser writes a whole batch's at once.

    @classmethod
    def from_string(cls, brackets: str) -> "Tree":
        from twigline.model.treebank import numbered_trees

        ((_, tree),) = numbered_trees(brackets.splitlines(), "The string")
        return tree

    def __str__(self) -> str:
        """The tree on one line."""
        if self._line:
            return self._line
        arrays = TreeArrays(
            self.words,
            word_bounds=ints([0, len(self.words)]),
            tags=ints(range(len(self.tags))),
            node_bounds=ints([0, len(self.labels)]),
            labels=ints(range(len(self.labels))),
            starts=ints(self.starts),
            ends=ints(self.ends),
        )
        return BracketWriter(self.tags, self.labels).write(arrays)[0]

    def __repr__(self) -> str:
        return f"Tree.from_string({str(self)!r})"

    def pretty(self) -> str:
        """The tree indented, a constituent to a line."""
        root, *parts = str(self).split(" (")
        lines, depth, line_depth = [root], 1, 0
        for part in parts:
            is_word = " " in part
            if is_word and depth == line_depth + 1:  # Words that open a constituent share its line.
                lines[-1] += f" ({part}"
            else:
                lines.append(f"{'  ' * depth}({part}")
                line_depth = depth - is_word
            depth += 1 - part.count(")")
            if depth <= line_depth:
                line_depth = -2
        return "\n".join(lines)

    def to_nltk(self) -> "nltk.Tree":
        import nltk

        return nltk.Tree.fromstring(str(self))

    def svg(self, confidence: Sequence[float] | None = None) -> str:
        from twigline.model.drawing import draw

        return draw(self, confidence)

    def _repr_svg_(self) -> str:
        return self.svg()

    def heads_and_parents(self) -> tuple[list[int], list[int | None]]:
        """Each constituent's head word and parent, as indices."""
        columns = categories(self.tags), categories(self.labels), ints(self.starts), ints(self.ends)
        heads, parents = heads_and_parents(*columns, HEAD_RANKS)
        return heads.tolist(), [None if parent < 0 else parent for parent in parents.tolist()]

    def walk(self) -> Iterator[tuple[list[int], range]]:
        """For each word, the constituents over it: those begun earlier, and those it begins."""
        enclosing: list[int] = []
        node = 0
        for word in range(len(self.words)):
            while enclosing and self.ends[enclosing[-1]] <= word:
                enclosing.pop()
            first = node
            while node < len(self.starts) and self.starts[node] == word:
                node += 1
            yield enclosing, range(first, node)
            enclosing += range(first, node)

    def keeping(self, kept: Sequence[bool]) -> "Tree":
        """The tree over the words that are kept. Constituents left empty go too."""
        position = [0, *accumulate(map(int, kept))]
        starts = [position[start] for start in self.starts]
        ends = [position[end] for end in self.ends]
        tree = Tree(
            [*compress(self.words, kept)], [*compress(self.tags, kept)], self.labels, starts, ends
        )
        return tree.splicing([start == end for start, end in zip(starts, ends, strict=True)])

    def splicing(self, removed: Sequence[bool]) -> "Tree":
        """The tree with each removed constituent replaced by its children."""
        kept = [not gone for gone in removed]
        return Tree(
            self.words,
            self.tags,
            [*compress(self.labels, kept)],
            [*compress(self.starts, kept)],
            [*compress(self.ends, kept)],
        )
