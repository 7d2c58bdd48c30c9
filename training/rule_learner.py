"""The neural CRF over anchored rules, trained beside the coarse model that prunes its chart."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twigline.model.arrays import Array, Ints, ranges
from twigline.model.brackets import TreeArrays
from twigline.model.chart.engine import ScoredSpans
from twigline.model.chart.forest import expected_counts
from twigline.model.chart.rule_engine import survivors
from twigline.model.chart.rules import PARENT, RuleGrammar
from twigline.model.chart.spans import span_chart
from twigline.model.chart.surface import FREQUENT_SUFFIX, LONGEST_SUFFIX, Surface
from twigline.model.features import FIRST_WORD, SHAPE, WORD, Vocabulary
from twigline.model.labels import Inventory
from twigline.model.words import normal_words
from twigline.training.corpus import Corpus
from twigline.training.learner import Learner, embedding_of, to_numpy, with_gradient
from twigline.training.recipe import RuleNetwork
from twigline.training.span_learner import SpanHead, chart_spans, span_crf_loss

_COARSE_HIDDEN, _COARSE_PRODUCT = 64, 16


class FenceNetwork(nn.Module):
    """All that depends on one fence: the coarse model's vectors, and the dense first layer.

    That layer is linear in the four words at each of start, split and end, so it is computed once
    for each fence in each role, and only summed for each anchoring.
    """

    def __init__(
        self, settings: RuleNetwork, inventory: Inventory, vectors: Tensor, suffixes: int
    ) -> None:
        super().__init__()
        self.words = embedding_of(vectors / 2).requires_grad_(False)
        self.suffixes = nn.Embedding(FIRST_WORD + suffixes, 32)
        self.shapes = nn.Embedding(settings.words.buckets, 8)
        for table in (self.suffixes, self.shapes):
            nn.init.normal_(table.weight, std=0.2)
        self.hidden = nn.Linear(4 * (vectors.shape[1] + 40), 256)
        self.tags = nn.Linear(256, len(inventory.tags))
        self.edges = nn.Linear(256, 2 * (_COARSE_HIDDEN + _COARSE_PRODUCT))
        width = 1 if settings.features == "sparse" else settings.hidden
        self.first_layer = nn.Linear(4 * vectors.shape[1], 3 * width)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        words = self.words(features[:, :, WORD])
        seen = [
            words,
            self.suffixes(features[:, :, FREQUENT_SUFFIX]),
            self.shapes(features[:, :, SHAPE]),
        ]
        hidden = self.hidden(torch.cat(seen, dim=2).flatten(1)).relu()
        as_start, as_end = self.edges(hidden).chunk(2, dim=1)
        return (
            self.tags(hidden),
            as_start,
            as_end,
            self.first_layer(words.flatten(1)).unflatten(1, (3, -1)),
        )


class RuleScorer(nn.Module):
    def __init__(self, settings: RuleNetwork, grammar: RuleGrammar) -> None:
        super().__init__()
        self.features = settings.features
        self.sparse = nn.Parameter(
            torch.zeros(1 if self.features == "dense" else settings.sparse_buckets)
        )
        self.parents = nn.Parameter(torch.zeros(grammar.none, settings.hidden))
        self.rules = nn.Parameter(torch.zeros(len(grammar.keys), settings.hidden))
        self.priors = nn.Parameter(torch.zeros(len(grammar.keys)))

    def forward(
        self,
        first_layer: Tensor,
        anchorings: Tensor,
        anchoring_of: Tensor,
        labels: Tensor,
        sparse: Tensor,
    ) -> Tensor:
        parents, rules = labels.unbind(1)
        scores = self.priors.index_select(0, rules)
        if self.features != "dense":
            scores = scores + self.sparse.index_select(0, sparse.flatten()).view_as(sparse).sum(1)
        if self.features != "sparse":
            start, split, end = (
                first_layer[:, role].float().index_select(0, anchorings[:, role])
                for role in range(3)
            )
            outputs = self.parents.index_select(0, parents) + self.rules.index_select(0, rules)
            scores = scores + (
                (start + split + end).relu().index_select(0, anchoring_of) * outputs
            ).sum(1)
        return scores


class RuleLearner(Learner):
    engine = "rules"

    def __init__(
        self, settings: RuleNetwork, corpus: Corpus, vocabulary: Vocabulary, vectors: Tensor
    ) -> None:
        super().__init__(corpus.inventory)
        self.settings, self.vocabulary = settings, vocabulary
        self.grammar = RuleGrammar(self.inventory)
        seen = [
            self.grammar.key(rules)
            for batch in corpus.gold_batches()
            for rules in self._derivations(batch)
        ]
        self.grammar = RuleGrammar(self.inventory, np.unique(np.concatenate(seen)))
        self.suffixes = _frequent_suffixes(corpus.word_counts(), settings.suffix_count)
        self.surface = Surface(vocabulary, self.suffixes, settings.sparse_buckets)
        self.fences = FenceNetwork(settings, self.inventory, vectors, len(self.suffixes))
        self.spans = SpanHead(_COARSE_HIDDEN, len(self.inventory.chains))
        self.rules = RuleScorer(settings, self.grammar)

    def _derivations(self, batch: TreeArrays) -> Iterator[Ints]:
        nodes = np.column_stack([batch.labels, batch.starts, batch.ends])
        tags = np.split(batch.tags, batch.word_bounds[1:-1])
        return map(self.grammar.derivation, tags, np.split(nodes, batch.node_bounds[1:-1]))

    def loss(self, batch: TreeArrays) -> Tensor:
        features, bounds = self.surface.fences(batch.words, batch.word_bounds)
        tag_scores, as_start, as_end, first_layer = self.fences(self.tensor(features))
        span_scores = self.spans(
            as_start, as_end, *map(self.tensor, chart_spans(batch, bounds[:-1]))
        )
        word_tags = tag_scores[self.tensor(ranges(bounds[:-1], bounds[1:] - 1))].float()
        loss = span_crf_loss(span_scores, batch)
        loss = loss + functional.cross_entropy(word_tags, self.tensor(batch.tags), reduction="sum")

        forests, rules, gold_rules, coarse_scores = [], [], [], to_numpy(span_scores)
        all_tags = np.split(to_numpy(word_tags), batch.word_bounds[1:-1])
        for first, tags, gold in zip(bounds, all_tags, self._derivations(batch), strict=False):
            own, coarse_scores = np.split(coarse_scores, [len(span_chart(len(tags)).starts)])
            coarse = ScoredSpans(own, tags.argmax(1))
            alive = survivors(self.grammar, coarse, tags, self.settings.pruning)
            forest, found = self.grammar.forest(coarse.chart, alive, gold)
            forests.append(forest)
            rules.append(found)
            gold_rules.append(self.grammar.numbered(gold))
            for anchored in (rules[-1], gold_rules[-1]):
                anchored[:, :PARENT] += first
        inputs = self.surface.rule_inputs(features, np.concatenate(rules + gold_rules))
        scores = self.rules(first_layer, *map(self.tensor, inputs))
        *values, gold_values = np.split(
            to_numpy(scores).astype(np.float64), np.cumsum([*map(len, rules)])
        )
        partitions, counts = zip(*map(expected_counts, forests, values), strict=True)
        gradient = np.concatenate([*counts, -np.ones_like(gold_values)])
        return loss + with_gradient(sum(partitions) - float(gold_values.sum()), (scores, gradient))

    def graphs(self) -> Mapping[str, nn.Module]:
        return {"fences": self.fences, "spans": self.spans, "rules": self.rules}

    def arrays(self) -> Mapping[str, Array]:
        return {"rules": self.grammar.keys[1:]}

    def tables(self) -> Mapping[str, Any]:
        settings = self.settings.model_dump(include={"pruning", "sparse_buckets"})
        return {
            "settings": settings | {"buckets": self.vocabulary.buckets},
            "words": self.vocabulary.words,
            "suffixes": self.suffixes,
        }


def _frequent_suffixes(words: Counter[str], least: int) -> list[str]:
    counts = Counter[str]()
    for word, count in zip(normal_words([*words]), words.values(), strict=True):
        for at in range(max(len(word) - LONGEST_SUFFIX, 0), len(word)):
            counts[word[at:]] += count
    return sorted(suffix for suffix, count in counts.items() if count >= least)
