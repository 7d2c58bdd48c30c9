"""The neural CRF of Durrett and Klein (2015): anchored rules over a coarsely pruned chart."""

from collections.abc import Iterator, Sequence

import numpy as np

from twigline.model.arrays import Array, Floats, Ints, log_sum_exp
from twigline.model.chart.engine import Chart, ChartEngine, ScoredSpans, score_spans
from twigline.model.chart.forest import LABEL, NO_LABEL, Forest, inside, outside
from twigline.model.chart.rules import END, START, RuleGrammar, tag_label
from twigline.model.chart.search import best_trees
from twigline.model.chart.spans import span_marginals
from twigline.model.chart.surface import Surface
from twigline.model.engine import Candidate, Constraints, Parts
from twigline.model.features import Vocabulary

_TAGS_A_WORD = 3


class RuleEngine(ChartEngine):
    def __init__(self, parts: Parts) -> None:
        settings = parts.tables["settings"]
        self.pruning: float = settings["pruning"]
        self._networks = parts.networks
        self._grammar = RuleGrammar(parts.inventory, parts.arrays["rules"])
        vocabulary = Vocabulary(parts.tables["words"], settings["buckets"])
        self._surface = Surface(vocabulary, parts.tables["suffixes"], settings["sparse_buckets"])

    def charts(
        self, words: Sequence[str], word_bounds: Ints, constraints: Sequence[Constraints]
    ) -> Iterator[Chart]:
        features, bounds = self._surface.fences(words, word_bounds)
        tag_scores, as_start, as_end, first_layer = self._networks["fences"](features)
        for own, required in zip(map(slice, bounds, bounds[1:]), constraints, strict=False):
            own_tags = tag_scores[own][:-1]
            coarse = ScoredSpans(
                score_spans(self._networks["spans"], as_start[own], as_end[own]), own_tags.argmax(1)
            )
            safe = self._grammar.derivation(*coarse.best(1, required)[0][1:])
            alive = survivors(self._grammar, coarse, own_tags, self.pruning)
            forest, rules = self._grammar.forest(coarse.chart, alive, safe)
            inputs = self._surface.rule_inputs(features[own], rules)
            (scores,) = self._networks["rules"](first_layer[own], *inputs)
            yield ScoredRules(forest, rules, scores.astype(np.float64))


def survivors(
    grammar: RuleGrammar, coarse: ScoredSpans, tag_scores: Floats, pruning: float
) -> Array:
    """[span, symbol]: what has a coarse probability above e^-pruning.

    No more than `pruning` labelled spans a word survive, which bounds the time on any input.
    """
    chart, length = coarse.chart, len(tag_scores)
    potentials = log_sum_exp(coarse.scores)
    as_node, as_rest = span_marginals(chart, potentials)
    floor, most = np.exp(-pruning), int(pruning * length)
    labelled = _likeliest(
        (as_node[:, None] * np.exp(coarse.scores - potentials[:, None])).ravel(), floor, most
    )
    spans, chains = np.divmod(labelled, coarse.scores.shape[1])
    alive = np.zeros((len(potentials), grammar.top), np.bool_)
    alive[spans, grammar.first_chain + chains] = True

    # An @X needs a surviving X that starts earlier and ends with it.
    earliest = np.full((length + 1, grammar.top - grammar.first_rest), length)
    np.minimum.at(
        earliest,
        (chart.ends[spans], grammar.rest_of[chains] - grammar.first_rest),
        chart.starts[spans],
    )
    rests = _likeliest(as_rest, floor, most // 3)
    alive[rests, grammar.first_rest :] = earliest[chart.ends[rests]] < chart.starts[rests, None]

    cut_off = np.sort(tag_scores, axis=1)[:, -_TAGS_A_WORD:][:, 0]
    cut_off = np.maximum(cut_off, log_sum_exp(tag_scores) - pruning)
    alive[:length, : grammar.first_chain] = tag_scores >= cut_off[:, None]
    return alive


def _likeliest(probabilities: Floats, floor: float, most: int) -> Ints:
    above = np.flatnonzero(probabilities > floor)
    return above[np.argsort(-probabilities[above], kind="stable")[:most]]


class ScoredRules:
    def __init__(self, forest: Forest, rules: Ints, scores: Floats) -> None:
        self._forest, self._rules, self._scores = forest, rules, scores

    def best(self, k: int, required: Constraints) -> list[Candidate]:
        return [
            Candidate(
                score, tag_label(nodes[nodes[:, 0] < NO_LABEL, 0]), nodes[nodes[:, 0] > NO_LABEL]
            )
            for score, nodes in best_trees(self._forest, self._scores, k, required)
        ]

    def marginals(self, nodes: Ints) -> tuple[float, Floats]:
        totals, _ = inside(self._forest, self._scores, True)
        of_edges = outside(self._forest, self._scores, totals)
        labels, starts, ends = (
            self._forest.edges[:, LABEL],
            self._rules[:, START],
            self._rules[:, END],
        )
        found = [
            of_edges[(labels == chain) & (starts == start) & (ends == end)].sum()
            for chain, start, end in nodes
        ]
        return float(totals[-1]), np.array(found)
