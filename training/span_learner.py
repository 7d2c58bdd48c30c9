"""The chart CRF over a transformer that scores spans."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twigline.model.arrays import Ints, ranges
from twigline.model.brackets import TreeArrays
from twigline.model.chart.forest import expected_counts
from twigline.model.chart.pieces import Pieces, PieceSplitter, first_fences, word_positions
from twigline.model.chart.spans import span_chart
from twigline.model.labels import Inventory
from twigline.training.learner import Cut, Learner, to_numpy, trainable, with_gradient
from twigline.training.recipe import SpanNetwork
from twigline.training.thinning import Thinner
from twigline.training.transformer import Transformer, pretrained_file


class WordHead(nn.Module):
    """From pieces' states to tag scores, and to each fence's vectors as a span's start and end."""

    def __init__(self, width: int, tags: int, fence_width: int, dropout: float) -> None:
        super().__init__()
        self.tags = nn.Linear(width, tags)
        self.starts = nn.Linear(2 * width, fence_width)
        self.ends = nn.Linear(2 * width, fence_width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, word_edges: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        words = self.dropout(functional.embedding(word_edges, states).mean(1))
        fences = torch.cat([words[:-1], words[1:]], dim=1)
        return self.tags(words), self.starts(fences), self.ends(fences)


class SpanHead(nn.Module):
    """An MLP over the sum of two fences' vectors names a span; their dot product pairs them up."""

    def __init__(self, hidden: int, chains: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.labels = nn.Linear(hidden, chains)
        nn.init.constant_(self.labels.bias, -4.0)  # Most spans are not constituents.

    def forward(self, as_start: Tensor, as_end: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        def both(columns: slice) -> tuple[Tensor, Tensor]:
            return as_start[:, columns].index_select(0, starts), as_end[:, columns].index_select(
                0, ends
            )

        named: Tensor = self.labels(torch.add(*both(slice(self.hidden))).relu())
        paired = torch.mul(*both(slice(self.hidden, None))).float().sum(1, keepdim=True)
        return named.float() + paired / 4  # [spans, chains]


def chart_spans(batch: TreeArrays, firsts: Ints) -> tuple[Ints, Ints]:
    """Every span of every sentence, as fences counted through the batch."""
    charts = [span_chart(length) for length in np.diff(batch.word_bounds).tolist()]
    offsets = np.repeat(firsts, [len(chart.starts) for chart in charts])
    starts = np.concatenate([chart.starts for chart in charts])
    return starts + offsets, np.concatenate([chart.ends for chart in charts]) + offsets


def span_crf_loss(scores: Tensor, batch: TreeArrays) -> Tensor:
    """The negative log likelihood of the gold trees, from the scores of `chart_spans`."""
    potentials = scores.logsumexp(1)  # Labels are independent given the brackets.
    values = to_numpy(potentials).astype(np.float64)
    log_partition, marginals, gold_spans, first = 0.0, [], [], 0
    for tree, length in enumerate(np.diff(batch.word_bounds).tolist()):
        chart = span_chart(length)
        total, counts = expected_counts(chart.forest, values[first : first + len(chart.starts)])
        nodes = slice(*batch.node_bounds[tree : tree + 2])
        gold_spans.append(first + chart.find(batch.starts[nodes], batch.ends[nodes]))
        log_partition += total
        marginals.append(counts)
        first += len(chart.starts)
    gold = scores[torch.from_numpy(np.concatenate(gold_spans)), torch.from_numpy(batch.labels)]
    return with_gradient(log_partition, (potentials, np.concatenate(marginals))) - gold.sum()


class SpanLearner(Learner):
    engine = "spans"
    has_outliers = True

    def __init__(self, settings: SpanNetwork, inventory: Inventory) -> None:
        super().__init__(inventory)
        self.settings = settings
        self.tokenizer_json = pretrained_file(settings.encoder, "tokenizer.json").read_text("utf-8")
        self.splitter = PieceSplitter(self.tokenizer_json)
        self.encoder = Transformer(settings.encoder, settings.layers, settings.dropout)
        self.encoder.freeze(settings.frozen_layers)
        self.thinner = Thinner(self.encoder, settings.thinning) if settings.thinning else None
        fence_width = settings.hidden + settings.product
        self.words = WordHead(
            self.encoder.width, len(inventory.tags), fence_width, settings.dropout
        )
        self.spans = SpanHead(settings.hidden, len(inventory.chains))

    def loss(self, batch: TreeArrays) -> Tensor:
        pieces = self.splitter(batch.words, batch.word_bounds)
        states, places = self._encode_packed(pieces)
        tags, as_start, as_end = self.words(states, self.tensor(places[pieces.word_edges]))
        spans = chart_spans(batch, first_fences(batch.word_bounds))
        scores = self.spans(as_start, as_end, *map(self.tensor, spans))
        tags = tags[self.tensor(word_positions(batch.word_bounds))].float()
        tagging = functional.cross_entropy(tags, self.tensor(batch.tags), reduction="sum")
        return span_crf_loss(scores, batch) + 0.5 * tagging

    def _encode_packed(self, pieces: Pieces) -> tuple[Tensor, Ints]:
        """Encode several sentences to a row, so that little time goes on padding."""
        lengths = np.diff(pieces.bounds)
        firsts, row_count, row_length = _pack(lengths.tolist())
        places = ranges(firsts, firsts + lengths)
        grid = np.zeros((4, row_count * row_length), np.int64)
        positions = (places - np.repeat(firsts, lengths)) % self.encoder.window
        grid[:, places] = pieces.ids, pieces.shapes, positions, np.repeat(firsts + 1, lengths)
        ids, shapes, position_ids, owners = self.tensor(grid).view(4, row_count, row_length)
        mask = (owners[:, None, :, None] != owners[:, None, None, :]) * -1e4
        return self.encoder(ids, shapes, position_ids, mask), places

    def cuts(self) -> list[Cut]:
        return self.thinner.cuts(self.progress) if self.thinner else []

    def graphs(self) -> Mapping[str, nn.Module]:
        return {"encoder": self.encoder, "words": self.words, "spans": self.spans}

    def tables(self) -> Mapping[str, Any]:
        return {
            "tokenizer": json.loads(self.tokenizer_json),
            "settings": {"window": self.encoder.window},
        }

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        fresh = trainable(self.words) + trainable(self.spans) + trainable(self.encoder.shapes)
        pretrained = trainable(self.encoder.layers) + trainable(self.encoder.norm)
        return [
            {"params": fresh, "lr": learning_rate},
            {"params": pretrained, "lr": self.settings.encoder_learning_rate},
        ]


def _pack(lengths: Sequence[int]) -> tuple[Ints, int, int]:
    """Each sentence's first place in a grid of even rows, and the grid's shape."""
    row_count = max(sum(lengths) // max(*lengths, 80), 1)
    filled = [0] * row_count
    rows, columns = np.zeros((2, len(lengths)), np.int64)
    for sentence in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        row = filled.index(min(filled))
        rows[sentence], columns[sentence] = row, filled[row]
        filled[row] += lengths[sentence]
    return rows * max(filled) + columns, row_count, max(filled)
