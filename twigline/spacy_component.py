"""`nlp.add_pipe("twigline")`: trees over spaCy's own tokens and sentences.

The span attributes are benepar's: `parse_string`, `labels`, `constituents`, `parent`, `children`.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from twigline.model.arrays import ints
from twigline.model.boundaries import sentence_bounds
from twigline.model.errors import InputError
from twigline.model.parser import Parser
from twigline.model.segments import MAX_SENTENCE_TOKENS
from twigline.model.tokens import Tokens
from twigline.model.tree import Tree

_KEY = "twigline"


@Language.factory("twigline", default_config={"model": "fast"})
def make_component(nlp: Language, name: str, model: str) -> "Component":
    return Component(model)


class Component:
    """Keeps only lists and strings in `Doc.user_data`, so documents can be saved and sent."""

    def __init__(self, model: str) -> None:
        self._parser = Parser(model)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):  # type: ignore[no-untyped-call]
            sentences = [_sentences(doc) for doc in batch]
            words = ([token.text for token in tokens] for own in sentences for _, tokens in own)
            parsed = iter(self._parser.parse_tokens(words))
            for doc, own in zip(batch, sentences, strict=True):
                doc.user_data[_KEY] = [
                    (span.start, span.end, [token.i for token in tokens], *_columns(each.tree))
                    for (span, tokens), each in zip(own, islice(parsed, len(own)), strict=True)
                ]
                yield doc


def _columns(tree: Tree | None) -> tuple[object, ...]:
    if not tree:
        return [], [], [], [], [], ""
    return tree.words, tree.tags, tree.labels, tree.starts, tree.ends, str(tree)


def _sentences(doc: Doc) -> list[tuple[Span, list[Token]]]:
    """Each sentence, and its tokens less white space. A pipeline without sentences gets ours."""
    if not doc.has_annotation("SENT_START"):
        visible = [token for token in doc if not token.is_space]
        words, starts = [token.text for token in visible], ints([token.idx for token in visible])
        found = Tokens(words, starts, starts + ints([*map(len, words)]))
        bounds = sentence_bounds(doc.text, found, len(words), MAX_SENTENCE_TOKENS)
        firsts = {0, *(visible[at].i for at in bounds[1:-1])}
        for token in doc:
            token.is_sent_start = token.i in firsts
    return [(span, [token for token in span if not token.is_space]) for span in doc.sents]


class _Place(NamedTuple):
    """A span's place in its sentence's tree. `nodes` are those over exactly its words."""

    sentence: Span
    indices: list[int]  # Of each word in the document.
    tree: Tree
    start: int
    end: int
    nodes: list[int]

    def span(self, start: int, end: int) -> Span:
        if end - start == len(self.indices):
            return self.sentence
        return self.sentence.doc[self.indices[start] : self.indices[end - 1] + 1]


def _place(item: Span | Token) -> _Place:
    span = item.doc[item.i : item.i + 1] if isinstance(item, Token) else item
    if not (stored := span.doc.user_data.get(_KEY)):
        raise InputError("This document has no trees. Add the twigline component to the pipeline.")
    first, last, indices, *columns = stored[bisect_right(stored, span.start, key=itemgetter(0)) - 1]
    tree = Tree(*columns)
    start, end = bisect_left(indices, span.start), bisect_left(indices, span.end)
    opened = range(bisect_left(tree.starts, start), bisect_right(tree.starts, start))
    nodes = [node for node in opened if tree.ends[node] == end]
    if span.end > last or (end - start > 1 and not nodes):
        raise InputError(f"Tokens {span.start} to {span.end} are not a constituent.")
    return _Place(span.doc[first:last], indices, tree, start, end, nodes)


def _labels(item: Span | Token) -> tuple[str, ...]:
    place = _place(item)
    return tuple(place.tree.labels[node] for node in place.nodes)


def _parse_string(item: Span | Token) -> str:
    _, indices, tree, start, end, _ = _place(item)
    if start == end:
        return ""
    if end - start < len(indices):
        above = [
            first < start or last > end for first, last in zip(tree.starts, tree.ends, strict=True)
        ]
        tree = tree.splicing(above).keeping([start <= at < end for at in range(len(indices))])
    return str(tree).removeprefix("(TOP ").removesuffix(")")


def _within(place: _Place) -> list[tuple[int, int]]:
    """The distinct spans of nodes and words, in pre-order."""
    spans = {*zip(place.tree.starts, place.tree.ends, strict=True)}
    spans.update((at, at + 1) for at in range(place.start, place.end))
    inside = (span for span in spans if place.start <= span[0] and span[1] <= place.end)
    return sorted(inside, key=lambda span: (span[0], -span[1]))


def _constituents(item: Span | Token) -> Iterator[Span]:
    place = _place(item)
    return (place.span(*span) for span in _within(place))


def _children(item: Span | Token) -> Iterator[Span]:
    place = _place(item)
    reached = place.start
    for start, end in _within(place)[1:]:
        if start >= reached:
            reached = end
            yield place.span(start, end)


def _parent(item: Span | Token) -> Span | None:
    place = _place(item)
    for start, end in zip(reversed(place.tree.starts), reversed(place.tree.ends), strict=True):
        if start <= place.start < place.end <= end and end - start > place.end - place.start:
            return place.span(start, end)
    return None


for _getter in (_parse_string, _labels, _constituents, _children, _parent):
    for _kind in (Span, Token):
        _kind.set_extension(_getter.__name__.removeprefix("_"), getter=_getter, force=True)
