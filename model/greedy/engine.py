"""The greedy loop of Legrand and Collobert (2014), over a whole batch at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from twigline.model.arrays import Floats, Ints
from twigline.model.compiled import compiled
from twigline.model.engine import Constraints, Parses, Parts
from twigline.model.features import PADDING, Vocabulary
from twigline.model.greedy.bioes import Viterbi
from twigline.model.greedy.crf import Posterior, posterior
from twigline.model.greedy.memory import recall
from twigline.model.greedy.rows import CHAIN, FIRST, HEAD, LAST, PLACE, Grammar, Rows

# The encoder gives each word a vector for each of its roles: as a node's FIRST, LAST and HEAD
# word, and as an ancestor itself.
ITSELF, ROLES = 3, 4


class Step(NamedTuple):
    """One iteration, before its chunks become nodes."""

    rows: Rows
    scores: Floats  # [words, tags], by each ancestor's first word
    path: Ints


class GreedyEngine:
    has_chart = False

    def __init__(self, parts: Parts) -> None:
        settings = parts.tables["settings"]
        self.grammar = Grammar(parts.inventory)
        self.window: int = settings["window"]
        self._context: int = settings["context"]
        self._vocabulary = Vocabulary(parts.tables["words"], settings["buckets"])
        self._stages = [parts.networks[f"encoder{stage}"] for stage in range(settings["stages"])]
        self._score = parts.networks["window"]
        self._chain_vectors = parts.arrays["chains"]
        self._transitions = parts.arrays["transitions"]
        self._viterbi = Viterbi(self._transitions)

    def parse(
        self,
        words: Sequence[str],
        word_bounds: Ints,
        *,
        confidence: bool = False,
        k: int | None = None,
        constraints: Sequence[Constraints] | None = None,
    ) -> Parses:
        rows, steps = self.begin(words, word_bounds)
        node_confidence, log_probability = [], np.zeros(len(words))
        for _, scores, path in steps:
            if confidence:
                lattice = rows.lattice
                found = self.posterior(rows, scores, path)
                log_probability[lattice.score_rows[lattice.bounds[:-1]]] += found.log_probability
                rows.merge(path)
                node_confidence.append(
                    found.chunk_probability[rows.facts[rows.first_new : rows.count, PLACE]]
                )
            else:
                rows.merge(path)
        trees, order = rows.trees(list(words))
        parses = Parses(trees, [False] * (len(word_bounds) - 1))
        if not confidence:
            return parses
        return parses._replace(
            node_confidence=np.concatenate(node_confidence)[order],
            tree_confidence=np.exp(log_probability[word_bounds[:-1]]),
        )

    def posterior(self, rows: Rows, scores: Floats, path: Ints) -> Posterior:
        own = rows.lattice._replace(score_rows=np.arange(len(path)))
        return posterior(scores[rows.lattice.score_rows], self._transitions, own, path)

    def begin(self, words: Sequence[str], word_bounds: Ints) -> tuple[Rows, Iterator[Step]]:
        """Encode and tag the words. The caller merges each step's path before taking the next."""
        features = in_context(self._vocabulary.features(words), word_bounds, self._context)
        outputs = self._stages[0](features)
        for stage in self._stages[1:]:
            states, signals = outputs
            outputs = stage(states, recall(signals, word_bounds))
        roles, tag_scores = outputs
        rows = Rows(word_bounds, tag_scores.argmax(axis=1), self.grammar, self.window)
        return rows, steps(rows, roles, self._chain_vectors, self._score, self._viterbi)


def steps(
    rows: Rows,
    roles: Floats,
    chain_vectors: Floats,
    score: Callable[[Floats, Ints], Sequence[Floats]],
    viterbi: Viterbi,
) -> Iterator[Step]:
    """`roles` is [words, 4, width]; `chain_vectors` ends with the padding's vector."""
    vectors = np.empty((len(rows.facts), roles.shape[2]), np.float32)
    vectors[: rows.padding], vectors[rows.padding] = roles[:, ITSELF], chain_vectors[-1]
    (scores,) = score(vectors, rows.stale_windows)
    while True:
        yield Step(rows, scores, viterbi(scores, rows.lattice))
        if rows.finished:
            return
        _compose(vectors, roles, chain_vectors, rows.facts, rows.first_new, rows.count)
        scores[rows.stale_words] = score(vectors, rows.stale_windows)[0]


def in_context(features: Ints, word_bounds: Ints, context: int) -> Ints:
    """[words, columns] -> [words, 2 * context + 1, columns], padded at sentences' edges."""
    if not context:
        return features[:, None]
    lengths = np.diff(word_bounds)
    near = np.arange(len(features))[:, None] + np.arange(-context, context + 1)
    first, end = (np.repeat(edge, lengths)[:, None] for edge in (word_bounds[:-1], word_bounds[1:]))
    inside = (first <= near) & (near < end)
    return np.where(inside[..., None], features[near * inside], PADDING)


@compiled
def _compose(
    vectors: Floats, roles: Floats, chain_vectors: Floats, facts: Ints, start: int, end: int
) -> None:
    for node in range(start, end):
        first, last = roles[facts[node, FIRST], FIRST], roles[facts[node, LAST], LAST]
        head, chain = roles[facts[node, HEAD], HEAD], chain_vectors[facts[node, CHAIN]]
        vector = vectors[node]
        for column in range(len(vector)):
            vector[column] = first[column] + last[column] + head[column] + chain[column]
