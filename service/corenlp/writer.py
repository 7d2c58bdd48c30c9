"""Sentences as CoreNLP writes them."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import orjson

from twigline.model.sentence import Sentence
from twigline.model.tokens import GAP
from twigline.model.tree import Tree
from twigline.service.corenlp.properties import Properties
from twigline.service.corenlp.protobuf import Document, fill_tree


class _Columns(NamedTuple):
    """A sentence's tokens. Java counts in UTF-16 units, in which an emoji takes two."""

    words: list[str]
    tags: list[str]
    befores: list[str]
    afters: list[str]
    unit_starts: list[int]
    unit_ends: list[int]
    starts: list[int]
    ends: list[int]


class Writer:
    """Called with each sentence of `text` in turn. `origins` gives where its offsets count from."""

    def __init__(self, text: str, origins: Iterator[int], properties: Properties) -> None:
        self._text, self._origins, self._wants = text, origins, properties
        self._sentences = self._tokens = self._end = self._unit_end = 0

    def __call__(self, sentence: Sentence) -> bytes:
        origin = next(self._origins)
        if not (tree := sentence.tree):
            return b""
        starts, ends = (sentence.token_starts + origin), (sentence.token_ends + origin)
        columns = self._columns(tree, starts.tolist(), ends.tolist())
        written = (self._protobuf if self._wants.serialized else self._json)(tree, columns)
        self._sentences, self._tokens = self._sentences + 1, self._tokens + len(starts)
        self._end, self._unit_end = columns.ends[-1], columns.unit_ends[-1]
        return written

    def _columns(self, tree: Tree, starts: list[int], ends: list[int]) -> _Columns:
        text, unit_starts, unit_ends = self._text, starts, ends
        befores = [text[end:start] for end, start in zip([self._end, *ends], starts, strict=False)]
        afters = [*befores[1:], gap[0] if (gap := GAP.match(text, ends[-1])) else ""]
        if self._unit_end + _units(text[self._end : ends[-1]]) != ends[-1]:
            parts = (part for pair in zip(befores, tree.words, strict=True) for part in pair)
            edges = [*accumulate(map(_units, parts), initial=self._unit_end)]
            unit_starts, unit_ends = edges[1::2], edges[2::2]
        return _Columns(
            tree.words, tree.tags, befores, afters, unit_starts, unit_ends, starts, ends
        )

    def _json(self, tree: Tree, columns: _Columns) -> bytes:
        rows = enumerate(zip(*columns, strict=True), 1)
        tokens = [
            {
                "index": index,
                "word": word,
                "originalText": word,
                "characterOffsetBegin": unit_start,
                "characterOffsetEnd": unit_end,
                "codepointOffsetBegin": start,
                "codepointOffsetEnd": end,
                "pos": tag,
                "before": before,
                "after": after,
            }
            for index, (word, tag, before, after, unit_start, unit_end, start, end) in rows
        ]
        for token in () if self._wants.tags else tokens:
            del token["pos"]
        parse = {"parse": "(ROOT" + str(tree).removeprefix("(TOP")} if self._wants.trees else {}
        return b"," + orjson.dumps({"index": self._sentences, **parse, "tokens": tokens})

    def _protobuf(self, tree: Tree, columns: _Columns) -> bytes:
        document = Document()
        message = document.sentence.add(
            tokenOffsetBegin=self._tokens,
            tokenOffsetEnd=self._tokens + len(tree.words),
            sentenceIndex=self._sentences,
            characterOffsetBegin=columns.unit_starts[0],
            characterOffsetEnd=columns.unit_ends[-1],
        )
        add_token = message.token.add
        for word, tag, before, after, unit_start, unit_end, start, end in zip(
            *columns, strict=True
        ):
            add_token(
                word=word,
                pos=tag if self._wants.tags else None,
                value=word,
                before=before,
                after=after,
                originalText=word,
                beginChar=unit_start,
                endChar=unit_end,
                codepointOffsetBegin=start,
                codepointOffsetEnd=end,
            )
        if self._wants.trees:
            fill_tree(message.parseTree, tree)
        written: bytes = document.SerializeToString()
        return written


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
