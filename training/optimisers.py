"""A recipe's optimiser and its schedule."""

from typing import Any

import torch
from torch import Tensor, nn

from twigline.training.learner import Cut, Learner, trainable
from twigline.training.muon import Muon
from twigline.training.recipe import Optimiser


class Descent:
    def __init__(self, learner: Learner, settings: Optimiser) -> None:
        self._learner, self._settings, self._weights = learner, settings, trainable(learner)
        self._is_published = settings.kind in ("sgd", "adadelta")
        self._optimisers = _optimisers(learner, settings)
        self._peaks = [group["lr"] for group in self._groups()]

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self._optimisers for group in optimiser.param_groups]

    def step(self, loss: Tensor, progress: float) -> None:
        """The papers' optimisers take the summed loss at one rate, as published."""
        if self._is_published:
            torch.autograd.backward(loss)
        else:
            torch.autograd.backward(loss / self._settings.batch_words)
            nn.utils.clip_grad_norm_(self._weights, 1.0, foreach=True)
            warmup = self._settings.warmup
            share = progress / warmup if progress < warmup else (1 - progress) / (1 - warmup)
            for group, peak in zip(self._groups(), self._peaks, strict=True):
                group["lr"] = peak * share
        for optimiser in self._optimisers:
            optimiser.step()
        cuts = self._learner.cuts()
        self._learner.zero_grad()
        for cut in cuts:
            self._apply(cut)

    def _apply(self, cut: Cut) -> None:
        for optimiser in self._optimisers:
            state = optimiser.state.get(cut.weights, {})
            for name, moments in state.items():
                if moments.shape == cut.weights.shape:
                    state[name] = moments.index_select(cut.dimension, cut.kept)
        cut.weights.data = cut.weights.data.index_select(cut.dimension, cut.kept)

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)


def _optimisers(learner: Learner, settings: Optimiser) -> list[torch.optim.Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    groups = learner.parameter_groups(rate)
    if settings.kind == "sgd":
        return [torch.optim.SGD(groups)]
    if settings.kind == "adadelta":
        return [torch.optim.Adadelta(groups, rho=0.95, eps=1e-6)]
    optimisers: list[torch.optim.Optimizer] = []
    if settings.kind == "muon":
        # Output layers stay with AdamW, which lets rare classes move less than common ones.
        matrices = {
            layer.weight
            for name, layer in learner.named_modules()
            if isinstance(layer, nn.Linear) and not name.endswith((".tags", ".labels"))
        }
        own = [
            group | {"params": [p for p in group["params"] if p in matrices]} for group in groups
        ]
        groups = [
            group | {"params": [p for p in group["params"] if p not in matrices]}
            for group in groups
        ]
        optimisers.append(Muon(own, decay))
    return [
        *optimisers,
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=decay, fused=True),
    ]
