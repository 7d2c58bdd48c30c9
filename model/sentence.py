"""What a parser returns. Tokens and constituents are built only when asked for."""

from dataclasses import dataclass
from typing import NamedTuple

from twigline.model.arrays import Floats, Ints
from twigline.model.errors import LimitError
from twigline.model.measures import Metrics, measure
from twigline.model.phrases import Level, select
from twigline.model.tree import Tree

MAX_CONSTITUENT_CHARACTERS = 20_000_000  # Their text grows with depth times length.


@dataclass
class Token:
    text: str
    tag: str
    start: int
    end: int


@dataclass
class Constituent:
    """`head` is a token's index. `parent` is an index into the sentence's constituents."""

    label: str
    text: str
    start: int
    end: int
    token_start: int
    token_end: int
    head: int
    parent: int | None


@dataclass
class RatedConstituent(Constituent):
    confidence: float


class Alternative(NamedTuple):
    tree: Tree
    log_probability: float


@dataclass(slots=True, repr=False, eq=False)
class Sentence:
    """Offsets count code points of the string as given. An empty item has no tree."""

    tree: Tree | None
    text: str
    token_starts: Ints
    token_ends: Ints
    approximate: bool = False
    confidence: float | None = None
    node_confidence: Floats | None = None
    alternatives: list[Alternative] | None = None

    def __repr__(self) -> str:
        return f"<Sentence {self.tree}>"

    @property
    def start(self) -> int:
        return self.token_starts.item(0) if self.tree else 0

    @property
    def end(self) -> int:
        return self.token_ends.item(-1) if self.tree else 0

    @property
    def tokens(self) -> list[Token]:
        if not self.tree:
            return []
        offsets = self.token_starts.tolist(), self.token_ends.tolist()
        return [*map(Token, self.tree.words, self.tree.tags, *offsets)]

    @property
    def constituents(self) -> list[Constituent]:
        """In pre-order. They have a `confidence` if the sentence has one."""
        if not (tree := self.tree):
            return []
        token_starts, token_ends = self.token_starts.tolist(), self.token_ends.tolist()
        starts = [token_starts[start] for start in tree.starts]
        ends = [token_ends[end - 1] for end in tree.ends]
        if sum(ends) - sum(starts) > MAX_CONSTITUENT_CHARACTERS:
            raise LimitError(
                f"The constituents of the sentence at offset {self.start} would hold more than "
                f"{MAX_CONSTITUENT_CHARACTERS:,} characters. Split it, or ask only for its tree."
            )
        text, origin = self.text, token_starts[0]
        texts = [
            text[start - origin : end - origin] for start, end in zip(starts, ends, strict=True)
        ]
        columns = (
            tree.labels,
            texts,
            starts,
            ends,
            tree.starts,
            tree.ends,
            *tree.heads_and_parents(),
        )
        if self.node_confidence is None:
            return [*map(Constituent, *columns)]
        return [*map(RatedConstituent, *columns, self.node_confidence.tolist())]

    def phrases(self, *labels: str, level: Level = "all") -> list[Constituent]:
        """The constituents with any of these labels, or with any label if none is given."""
        return select(self.constituents, labels, level)

    @property
    def metrics(self) -> Metrics | None:
        return measure(self.tree) if self.tree else None

    def _repr_svg_(self) -> str | None:
        return self.tree.svg() if self.tree else None
