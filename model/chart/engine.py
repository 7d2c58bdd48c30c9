"""What both chart engines share: from each sentence's chart to a batch of parses."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from twigline.model.arrays import Floats, Ints, log_sum_exp
from twigline.model.chart.forest import expected_counts
from twigline.model.chart.search import best_trees
from twigline.model.chart.spans import EXACT_WORDS, span_chart
from twigline.model.engine import Candidate, Constraints, Network, Parses, candidate_arrays

_SPANS_AT_ONCE = 2048  # Keeps the hidden layer in the processor's cache.


class Chart(Protocol):
    """A distribution over one sentence's trees."""

    def best(self, k: int, required: Constraints) -> list[Candidate]:
        """With scores in place of log probabilities."""

    def marginals(self, nodes: Ints) -> tuple[float, Floats]:
        """The log partition function, and the probability of each of these nodes."""


class ChartEngine(ABC):
    has_chart = True

    @abstractmethod
    def charts(
        self, words: Sequence[str], word_bounds: Ints, constraints: Sequence[Constraints]
    ) -> Iterator[Chart]: ...

    def parse(
        self,
        words: Sequence[str],
        word_bounds: Ints,
        *,
        confidence: bool = False,
        k: int | None = None,
        constraints: Sequence[Constraints] | None = None,
    ) -> Parses:
        constraints = constraints or [()] * (len(word_bounds) - 1)
        ranked, node_confidence = [], []
        for chart, required in zip(
            self.charts(words, word_bounds, constraints), constraints, strict=True
        ):
            found = chart.best(k or 1, required)
            if confidence or k:
                log_partition, marginals = chart.marginals(found[0].nodes)
                node_confidence.append(marginals)
                found = [
                    Candidate(min(score - log_partition, 0.0), *tree) for score, *tree in found
                ]
            ranked.append(found)
        best = [found[0] for found in ranked]
        return Parses(
            candidate_arrays(words, best),
            (np.diff(word_bounds) > EXACT_WORDS).tolist(),
            np.concatenate(node_confidence) if confidence else None,
            np.exp([one.log_probability for one in best]) if confidence else None,
            ranked if k else None,
        )


class ScoredSpans:
    """The chart in which a tree scores the sum of its labelled spans. Tags are given."""

    def __init__(self, scores: Floats, tags: Ints) -> None:
        self.scores, self.tags = scores, tags  # [spans, chains], [words]
        self.chart = span_chart(len(tags))

    def best(self, k: int, required: Constraints) -> list[Candidate]:
        if k == 1:
            forest, chains = self.chart.forest, self.scores.argmax(axis=1)[:, None]
        else:  # The k best trees use none but each span's k best labels.
            chains = np.argsort(-self.scores, axis=1, kind="stable")[:, :k]
            forest = span_chart(len(self.tags), chains.shape[1]).forest
        found = best_trees(forest, np.take_along_axis(self.scores, chains, 1).ravel(), k, required)
        for _, nodes in found:
            nodes[:, 0] = chains.ravel()[nodes[:, 0]]
        return [Candidate(score, self.tags, nodes) for score, nodes in found]

    def marginals(self, nodes: Ints) -> tuple[float, Floats]:
        potentials = log_sum_exp(self.scores.astype(np.float64))
        log_partition, counts = expected_counts(self.chart.forest, potentials)
        spans = self.chart.find(nodes[:, 1], nodes[:, 2])
        return log_partition, counts[spans] * np.exp(
            self.scores[spans, nodes[:, 0]] - potentials[spans]
        )


def score_spans(network: Network, as_start: Floats, as_end: Floats) -> Floats:
    """Every span of one sentence, from the vectors of its fences."""
    chart = span_chart(len(as_start) - 1)
    shares = [slice(at, at + _SPANS_AT_ONCE) for at in range(0, len(chart.starts), _SPANS_AT_ONCE)]
    return np.concatenate(
        [network(as_start, as_end, chart.starts[s], chart.ends[s])[0] for s in shares]
    )
