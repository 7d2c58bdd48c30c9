"""The parser: any input, through either engine, to sentences with trees."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from twigline.model.arrays import bounds_of
from twigline.model.calibration import UNCHANGED, calibrated
from twigline.model.engine import Constraints, Engine, Parts, candidate_arrays
from twigline.model.errors import ModelError
from twigline.model.folder import SHIPPED, Manifest, locate, read_folder
from twigline.model.options import Options, check_chart_options
from twigline.model.segments import (
    MAX_SENTENCE_TOKENS,
    Segments,
    check_sentences,
    check_tokens,
    segment_sentences,
    segment_text,
    segment_tokens,
    text_blocks,
)
from twigline.model.sentence import Alternative, Sentence

_ITEMS_AT_ONCE = 2048
_WORDS_AT_ONCE = 2500  # Enough to spread each call's fixed cost, and few enough to stay in cache.


def make_engine(kind: str, parts: Parts) -> Engine:
    """Imported on demand, so that a process pays only for the engine that it uses."""
    if kind == "greedy":
        from twigline.model.greedy.engine import GreedyEngine

        return GreedyEngine(parts)
    if kind == "spans":
        from twigline.model.chart.span_engine import SpanEngine

        return SpanEngine(parts)
    if kind == "rules":
        from twigline.model.chart.rule_engine import RuleEngine

        return RuleEngine(parts)
    raise ModelError(f"This release has no {kind!r} engine. Upgrade Twigline.")


class Parser:
    """Safe to share between threads. A sentence's result never depends on what it is parsed with.

    `confidence` adds a probability to each sentence and constituent. With a chart model, `k` adds
    the k best trees as `alternatives`.
    """

    def __init__(self, model: str | PathLike[str] = "fast") -> None:
        self._source = str(model if model in SHIPPED else Path(model).resolve())
        try:
            self._use(*read_folder(locate(model)))
        except KeyError as error:
            raise ModelError(
                f"The manifest in {locate(model)} is damaged: it lists no {error}."
            ) from None

    @classmethod
    def from_parts(cls, manifest: Manifest, parts: Parts) -> "Parser":
        parser = cls.__new__(cls)
        parser._use(manifest, parts)
        return parser

    def _use(self, manifest: Manifest, parts: Parts) -> None:
        self.manifest, self.name, self.version = manifest, manifest.name, manifest.version
        self.inventory = parts.inventory
        self.engine = make_engine(manifest.engine, parts)
        self._calibration = parts.tables.get(
            "calibration", {"nodes": UNCHANGED, "trees": UNCHANGED}
        )

    def __reduce__(self) -> tuple[type["Parser"], tuple[str]]:
        """Another process loads the model for itself."""
        return Parser, (self._source,)

    def __repr__(self) -> str:
        return f"<Parser {self.name} {self.version}>"

    def parse(self, text: str, *, confidence: bool = False, k: int | None = None) -> list[Sentence]:
        """Find the sentences of raw text, and parse them."""
        return self._parse_all(segment_text(text_blocks(text)), Options(confidence, k))

    def parse_sentences(
        self, sentences: Iterable[str], *, confidence: bool = False, k: int | None = None
    ) -> list[Sentence]:
        """Exactly one result for each string."""
        strings = sentences if isinstance(sentences, str) else list(sentences)
        check_sentences(strings, MAX_SENTENCE_TOKENS)
        return self._parse_all(map(segment_sentences, _shares(strings)), Options(confidence, k))

    def parse_tokens(
        self,
        token_lists: Iterable[Sequence[str]],
        *,
        confidence: bool = False,
        k: int | None = None,
        constraints: Sequence[Constraints] | None = None,
    ) -> list[Sentence]:
        """Exactly one result for each list. `constraints` gives spans that must become nodes."""
        lists = list(token_lists)
        check_tokens(lists, MAX_SENTENCE_TOKENS)
        options = Options(confidence, k)
        if constraints is None:
            return self._parse_all(map(segment_tokens, _shares(lists)), options)
        check_chart_options(self.engine.has_chart, options, [*map(len, lists)], constraints)
        return self.parse_segments(segment_tokens(lists), options, constraints)

    def __call__(self, batch: Mapping[str, Any], column: str = "text") -> dict[str, Any]:
        """Add a `tree` column to a table of sentences, as Ray Data's `map_batches` expects."""
        sentences = self.parse_sentences(
            text if isinstance(text, str) else "" for text in batch[column]
        )
        return {
            **batch,
            "tree": np.array([str(each.tree or "") for each in sentences], dtype=object),
        }

    def _parse_all(self, parts: Iterable[Segments], options: Options) -> list[Sentence]:
        sentences: list[Sentence] = []
        check_chart_options(self.engine.has_chart, options, [])
        for segments in parts:
            check_chart_options(True, options, segments.lengths, None, len(sentences))
            sentences += self.parse_segments(segments, options)
        return sentences

    def parse_segments(
        self, segments: Segments, options: Options, constraints: Sequence[Constraints] | None = None
    ) -> list[Sentence]:
        """The one way into the engine. The input and the options have been checked."""
        words, bounds, starts, ends, texts = segments
        edges = bounds.tolist()
        spans = [*map(slice, edges, edges[1:])]
        sentences = [
            Sentence(None, text, starts[span], ends[span])
            for text, span in zip(texts, spans, strict=True)
        ]
        if options.k:
            for sentence in sentences:
                sentence.alternatives = []
        for chosen in self._batches([span.stop - span.start for span in spans]):
            batch = [words[spans[index]] for index in chosen]
            required = constraints and [constraints[index] for index in chosen]
            self._fill([sentences[index] for index in chosen], batch, options, required)
        return sentences

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Sentences of like length go together: they need about as many iterations, or pieces."""
        batch: list[int] = []
        size = 0
        for index in sorted(range(len(lengths)), key=lengths.__getitem__):
            if size >= _WORDS_AT_ONCE:
                yield batch
                batch, size = [], 0
            if lengths[index]:
                batch.append(index)
                size += lengths[index]
        if batch:
            yield batch

    def _fill(
        self,
        sentences: list[Sentence],
        batch: list[list[str]],
        options: Options,
        constraints: Sequence[Constraints] | None,
    ) -> None:
        words, bounds = [*chain.from_iterable(batch)], bounds_of([*map(len, batch)])
        parses = self.engine.parse(
            words, bounds, confidence=options.confidence, k=options.k, constraints=constraints
        )
        expanded, origins = self.inventory.expand(parses.trees)
        for sentence, tree, approximate in zip(
            sentences, self.inventory.trees(expanded), parses.approximate, strict=True
        ):
            sentence.tree, sentence.approximate = tree, approximate
        if parses.node_confidence is not None and parses.tree_confidence is not None:
            of_nodes = calibrated(parses.node_confidence, self._calibration["nodes"])[origins]
            of_trees = calibrated(parses.tree_confidence, self._calibration["trees"]).tolist()
            for index, sentence in enumerate(sentences):
                sentence.node_confidence = of_nodes[slice(*expanded.node_bounds[index : index + 2])]
                sentence.confidence = of_trees[index]
        for sentence, own, found in zip(sentences, batch, parses.alternatives or (), strict=False):
            arrays, _ = self.inventory.expand(candidate_arrays(own * len(found), found))
            scores = [candidate.log_probability for candidate in found]
            sentence.alternatives = [*map(Alternative, self.inventory.trees(arrays), scores)]


def _shares(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[at : at + _ITEMS_AT_ONCE] for at in range(0, len(items), _ITEMS_AT_ONCE))
