"""The greedy parser's loss: the CRF likelihood of every row, and the tagger's cross-entropy."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twigline.model.arrays import Array, Ints, bounds_of
from twigline.model.brackets import TreeArrays
from twigline.model.features import Vocabulary
from twigline.model.greedy.bioes import Lattice, Viterbi
from twigline.model.greedy.crf import posterior
from twigline.model.greedy.engine import ITSELF, ROLES, Step, in_context, steps
from twigline.model.greedy.rows import CHAIN, Grammar, Rows
from twigline.model.labels import Inventory
from twigline.training.greedy_networks import Networks
from twigline.training.learner import Learner, to_numpy, trainable, with_gradient
from twigline.training.recipe import GreedyNetwork, PaperNetwork


class GreedyLearner(Learner):
    engine = "greedy"

    def __init__(
        self,
        settings: GreedyNetwork | PaperNetwork,
        inventory: Inventory,
        vocabulary: Vocabulary,
        networks: Networks,
    ) -> None:
        super().__init__(inventory)
        self.settings, self.vocabulary, self.networks = settings, vocabulary, networks
        self.grammar = Grammar(inventory)
        self.transitions = nn.Parameter(torch.zeros(self.grammar.tag_count, self.grammar.tag_count))

    def loss(self, batch: TreeArrays) -> Tensor:
        networks = self.networks
        features = in_context(
            self.vocabulary.features(batch.words), batch.word_bounds, networks.context
        )
        roles, tag_scores = networks.encode(self.tensor(features), batch.word_bounds)
        chains, transitions = networks.chain_vectors(), to_numpy(self.transitions)

        rows = Rows(batch.word_bounds, batch.tags, self.grammar, self.settings.window)
        own_steps = None
        if (
            isinstance(self.settings, GreedyNetwork)
            and torch.rand(()) < self.settings.explore * self.progress
        ):
            score = self.network(networks.window)
            own_steps = steps(rows, to_numpy(roles), to_numpy(chains), score, Viterbi(transitions))
        windows, lattice, path = peel(rows, batch, own_steps)

        nodes = self.tensor(rows.nodes)
        role_rows = nodes[:, :CHAIN] * ROLES + torch.arange(CHAIN, device=nodes.device)
        composed = (
            roles.flatten(0, 1).index_select(0, role_rows.flatten()).view(len(nodes), CHAIN, -1)
        )
        chains = chains.to(roles.dtype)
        composed = composed.sum(1).to(roles.dtype) + chains.index_select(0, nodes[:, CHAIN])
        ancestors = torch.cat([roles[:, ITSELF], chains[-1:], composed])
        scores = networks.window(ancestors, self.tensor(windows))

        found = posterior(to_numpy(scores), transitions, lattice, path)
        parsing = with_gradient(
            -float(found.log_probability.sum()),
            (scores, found.score_gradient),
            (self.transitions, found.transition_gradient),
        )
        return parsing + functional.cross_entropy(
            tag_scores.float(), self.tensor(batch.tags), reduction="sum"
        )

    def graphs(self) -> Mapping[str, nn.Module]:
        stages = {f"encoder{number}": stage for number, stage in enumerate(self.networks.stages)}
        return stages | {"window": self.networks.window}

    def arrays(self) -> Mapping[str, Array]:
        return {
            "transitions": to_numpy(self.transitions),
            "chains": to_numpy(self.networks.chain_vectors()),
        }

    def tables(self) -> Mapping[str, Any]:
        settings = {
            "window": self.settings.window,
            "context": self.networks.context,
            "stages": len(self.networks.stages),
            "buckets": self.vocabulary.buckets,
        }
        return {"settings": settings, "words": self.vocabulary.words}

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        if isinstance(self.settings, GreedyNetwork):
            return super().parameter_groups(learning_rate)
        # The paper divides each linear layer's rate by its fan-in.
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Linear)]
        fan_in = {weight: layer.in_features for layer in layers for weight in layer.parameters()}
        return [
            {"params": [weight], "lr": learning_rate / fan_in.get(weight, 1)}
            for weight in trainable(self)
        ]


def peel(
    rows: Rows, gold: TreeArrays, own_steps: Iterator[Step] | None = None
) -> tuple[Ints, Lattice, Ints]:
    """The distinct windows of all iterations, the rows over them, and the right tags.

    Given the parser's `own_steps`, the rows are those that it really reaches, mistakes and all.
    """
    windows, lattices, paths = [], [], []
    window_of_word, count = np.zeros(len(gold.tags), np.int64), 0
    while not rows.finished:
        taken = next(own_steps).path if own_steps else None
        window_of_word[rows.stale_words] = np.arange(count, count + len(rows.stale_words))
        count += len(rows.stale_words)
        windows.append(rows.stale_windows)
        first_words, is_word, bounds = rows.lattice
        lattices.append((window_of_word[first_words], is_word, np.diff(bounds)))
        paths.append(rows.oracle(gold))
        rows.merge(paths[-1] if taken is None else taken)
    score_rows, is_word, lengths = map(np.concatenate, zip(*lattices, strict=True))
    return (
        np.concatenate(windows),
        Lattice(score_rows, is_word, bounds_of(lengths)),
        np.concatenate(paths),
    )
