"""The greedy engine's networks: two encoders, the window MLP, and a vote among several."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twigline.model.arrays import Floats, Ints
from twigline.model.compiled import compiled
from twigline.model.features import SHAPE, SHORT_SUFFIX, SPELLING_COLUMNS, UNKNOWN, WORD
from twigline.model.greedy.bioes import tag_count
from twigline.model.greedy.engine import ROLES
from twigline.model.greedy.memory import keep_share, recall
from twigline.model.labels import Inventory
from twigline.training.learner import embedding_of, to_numpy
from twigline.training.recipe import GreedyNetwork, PaperNetwork

_HALF, _ONE = np.float32(0.5), np.float32(1)


class WindowMLP(nn.Module):
    def __init__(
        self, inputs: int, hidden: int, tags: int, activation: Callable[[Tensor], Tensor]
    ) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.activation = activation
        self.tags = nn.Linear(hidden, tags)

    def forward(self, ancestors: Tensor, windows: Tensor) -> Tensor:
        """[ancestors, width], [windows, window] -> [windows, tags]"""
        joined = ancestors.index_select(0, windows.flatten()).view(-1, self.hidden.in_features)
        scores: Tensor = self.tags(self.activation(self.hidden(joined)))
        return scores


class Networks(nn.Module):
    """`stages` turn features into roles and tag scores, with a `recall` between each two."""

    stages: nn.ModuleList
    window: nn.Module
    chains: Tensor  # [chains + 1, width]; the last is the padding
    context = 0

    def chain_vectors(self) -> Tensor:
        return self.chains

    def encode(self, features: Tensor, word_bounds: Ints) -> tuple[Tensor, Tensor]:
        outputs: tuple[Tensor, Tensor] = self.stages[0](features)
        for stage in self.stages[1:]:
            outputs = stage(outputs[0], Recall.apply(outputs[1], word_bounds))  # type: ignore[no-untyped-call]
        return outputs


class Recall(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, signals: Tensor, word_bounds: Ints) -> Tensor:
        values = to_numpy(signals)
        memories = recall(values, word_bounds)
        context.saved = values, memories, word_bounds
        return torch.from_numpy(memories).to(signals)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        gradient = _recall_gradient(to_numpy(gradients[0]), *context.saved)
        return torch.from_numpy(gradient).to(gradients[0]), None


@compiled
def _recall_gradient(
    incoming: Floats, signals: Floats, memories: Floats, word_bounds: Ints
) -> Floats:
    channels, half = np.uint64(signals.shape[1] // 2), np.uint64(signals.shape[1] // 4)
    gradient, running = np.empty_like(signals), np.empty(half, np.float32)
    for sentence in range(len(word_bounds) - 1):
        first, last = word_bounds[sentence], word_bounds[sentence + 1] - 1
        for offset in (np.uint64(0), half):
            running[:] = 0
            for step in range(last - first + 1):
                word = np.uint64(first + step if offset else last - step)
                for channel in range(half):
                    gate = signals[word, offset + channel]
                    slope = _HALF / ((_ONE + gate * gate) * np.sqrt(_ONE + gate * gate))
                    gap = (
                        memories[word, offset + channel]
                        - signals[word, channels + offset + channel]
                    )
                    gradient[word, offset + channel] = running[channel] * gap * slope
                for channel in range(half):
                    kept = running[channel] * keep_share(signals[word, offset + channel])
                    gradient[word, channels + offset + channel] = running[channel] - kept
                    running[channel] = kept + incoming[word, offset + channel]
    return gradient


class Embed(nn.Module):
    def __init__(self, settings: GreedyNetwork, vectors: Tensor) -> None:
        super().__init__()
        self.word_dropout = settings.word_dropout
        self.words = embedding_of(vectors * 0.3)
        self.spellings = nn.Embedding(settings.words.buckets, settings.spelling_width)
        nn.init.normal_(self.spellings.weight, std=0.1)
        joined = vectors.shape[1] + (SPELLING_COLUMNS - 1) * settings.spelling_width
        self.project = nn.Linear(joined, settings.width)

    def forward(self, features: Tensor) -> Tensor:
        words = features[:, 0, WORD]
        if self.training:
            words = words.masked_fill(
                torch.rand(words.shape, device=words.device) < self.word_dropout, UNKNOWN
            )
        spellings = self.spellings(features[:, 0, WORD + 1 :]).flatten(1)
        states: Tensor = self.project(torch.cat([self.words(words), spellings], dim=1))
        return states


class Mix(nn.Module):
    """A residual MLP over a word's state and what it recalls from either side."""

    def __init__(self, settings: GreedyNetwork) -> None:
        super().__init__()
        self.up = nn.Linear(settings.width + settings.memory, settings.inner)
        self.down = nn.Linear(settings.inner, settings.width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, states: Tensor, memories: Tensor) -> Tensor:
        update: Tensor = self.down(self.up(torch.cat([states, memories], dim=1)).relu())
        return states + torch.as_tensor(self.dropout(update))


class Stage(nn.Module):
    """Updates the states, and signals to the next stage what to remember."""

    def __init__(self, update: nn.Module, settings: GreedyNetwork) -> None:
        super().__init__()
        self.update = update
        self.norm = nn.LayerNorm(settings.width)
        self.signals = nn.Linear(settings.width, 2 * settings.memory)
        with torch.no_grad():  # Channels start with memories from very short to long.
            self.signals.bias[: settings.memory] = torch.linspace(
                -2, 2, settings.memory // 2
            ).repeat(2)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        states = self.norm(self.update(*inputs))
        return states, self.signals(states)


class LastStage(nn.Module):
    def __init__(self, settings: GreedyNetwork, tags: int) -> None:
        super().__init__()
        self.update = Mix(settings)
        self.norm = nn.LayerNorm(settings.width)
        self.roles = nn.Linear(settings.width, ROLES * settings.ancestor_width)
        self.tags = nn.Linear(settings.width, tags)

    def forward(self, states: Tensor, memories: Tensor) -> tuple[Tensor, Tensor]:
        states = self.norm(self.update(states, memories))
        return self.roles(states).unflatten(1, (ROLES, -1)), self.tags(states)


class ContextualNetworks(Networks):
    def __init__(self, settings: GreedyNetwork, inventory: Inventory, vectors: Tensor) -> None:
        super().__init__()
        updates = [Embed(settings, vectors), *(Mix(settings) for _ in range(settings.layers - 1))]
        self.stages = nn.ModuleList(Stage(update, settings) for update in updates)
        self.stages.append(LastStage(settings, len(inventory.tags)))
        self.chains = nn.Parameter(
            torch.randn(len(inventory.chains) + 1, settings.ancestor_width) / 2
        )
        inputs = settings.window * settings.ancestor_width
        self.window = WindowMLP(
            inputs, settings.hidden, tag_count(len(inventory.chains)), torch.relu
        )


class PaperEncoder(nn.Module):
    """A window tagger, and then the paper's look-ups: head word, label and head tag side by side.

    A word's label is its tag. A node takes its middle part from its chain's vector.
    """

    def __init__(self, settings: PaperNetwork, tags: int, vectors: Tensor) -> None:
        super().__init__()
        self.use_heads = settings.heads
        self.tagger_words = embedding_of(vectors)
        self.tagger_spellings = nn.Embedding(settings.words.buckets, 10)
        self.tagger = nn.Sequential(
            nn.Linear((2 * PaperNetworks.context + 1) * (vectors.shape[1] + 20), 300),
            nn.Hardtanh(),
            nn.Linear(300, tags),
        )
        self.words = embedding_of(vectors)
        self.tags = nn.Embedding(tags, 2 * settings.tag_width)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        seen = [self.tagger_spellings(features[:, :, column]) for column in (SHAPE, SHORT_SUFFIX)]
        seen.append(self.tagger_words(features[:, :, WORD]))
        tag_scores = self.tagger(torch.cat(seen, dim=2).flatten(1))
        word = self.words(features[:, PaperNetworks.context, WORD])
        label, tag = self.tags(tag_scores.argmax(1)).chunk(2, dim=1)
        itself = torch.cat([word, label, tag], dim=1)
        nothing = torch.zeros_like(itself)
        head = torch.cat([word, torch.zeros_like(label), tag], dim=1) if self.use_heads else nothing
        return torch.stack([nothing, nothing, head, itself], dim=1), tag_scores


class PaperNetworks(Networks):
    context = 2

    def __init__(self, settings: PaperNetwork, inventory: Inventory, vectors: Tensor) -> None:
        super().__init__()
        self.stages = nn.ModuleList([PaperEncoder(settings, len(inventory.tags), vectors)])
        self.margins = vectors.shape[1], settings.tag_width
        width = vectors.shape[1] + 2 * settings.tag_width
        self.labels = nn.Parameter(torch.randn(len(inventory.chains), settings.tag_width))
        self.padding = nn.Parameter(torch.randn(1, width))
        tags = tag_count(len(inventory.chains))
        self.window = WindowMLP(settings.window * width, settings.hidden, tags, functional.hardtanh)

    def chain_vectors(self) -> Tensor:
        return torch.cat([functional.pad(self.labels, self.margins), self.padding])


class VotedEncoder(nn.Module):
    def __init__(self, members: Sequence[Networks]) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(member.stages[0] for member in members)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        roles, tag_scores = zip(*(encoder(features) for encoder in self.encoders), strict=True)
        return torch.cat(roles, dim=2), torch.stack(tag_scores).mean(0)


class VotedWindow(nn.Module):
    def __init__(self, members: Sequence[Networks]) -> None:
        super().__init__()
        self.windows = nn.ModuleList(member.window for member in members)

    def forward(self, ancestors: Tensor, windows: Tensor) -> Tensor:
        # Gather first: `ancestors` has rows for nodes that are not yet made.
        gathered = ancestors.index_select(0, windows.flatten())
        places = torch.arange(gathered.shape[0], device=windows.device).view_as(windows)
        shares = gathered.view(gathered.shape[0], len(self.windows), -1)
        scores = [window(shares[:, member], places) for member, window in enumerate(self.windows)]
        return torch.stack(scores).mean(0)


class VotedNetworks(Networks):
    """Frozen members side by side, with their scores averaged."""

    context = PaperNetworks.context

    def __init__(self, members: Sequence[Networks]) -> None:
        super().__init__()
        self.stages = nn.ModuleList([VotedEncoder(members)])
        self.window = VotedWindow(members)
        self.chains = nn.Parameter(torch.cat([member.chain_vectors() for member in members], dim=1))
        self.requires_grad_(False)
