"""Thins a transformer as it trains, by cutting the heads and inner units that the loss needs least.

A part's worth is the mean square of the loss's gradient for a gate on its output (Molchanov et al.
2019). All layers compete for one budget. Cuts come a few at a time, so that the rest can take over.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from twigline.model.errors import InputError
from twigline.training.learner import Cut
from twigline.training.recipe import Thinning
from twigline.training.transformer import Layer, Transformer

_ROUNDS = 20
_WAITING_ROUNDS = 4  # Gradients say little until the new layers above have learned something.
_MEMORY = 0.98
_UNITS_A_BLOCK = 16  # Matrix kernels work in blocks, so a part of one costs as much as the whole.


class Thinner(nn.Module):
    def __init__(self, encoder: Transformer, settings: Thinning) -> None:
        super().__init__()
        layers = [
            layer for layer in cast(list[Layer], encoder.layers) if layer.up.weight.requires_grad
        ]
        if not layers:
            raise InputError("network.thinning needs a layer that is not frozen.")
        self.until = settings.until
        self.heads = _Parts(
            [(layer.query_key_value, layer.attention_out) for layer in layers],
            settings.heads,
            columns=layers[0].head_width,
        )
        self.units = _Parts(
            [(layer.up, layer.down) for layer in layers], settings.units, block=_UNITS_A_BLOCK
        )
        self.rounds_done = nn.Buffer(torch.tensor(0))
        encoder.layers.register_load_state_dict_pre_hook(_take_saved_shapes)  # type: ignore[no-untyped-call]

    def cuts(self, progress: float) -> list[Cut]:
        if self.rounds_done == _ROUNDS:
            return []
        self.heads.observe()
        self.units.observe()
        due = min(
            int(progress / self.until * (_WAITING_ROUNDS + _ROUNDS)) - _WAITING_ROUNDS, _ROUNDS
        )
        if due <= self.rounds_done:
            return []
        self.rounds_done.fill_(due)
        excess = (1 - due / _ROUNDS) ** 3  # The last parts to go are the most missed.
        return [*self.heads.cuts(excess), *self.units.cuts(excess)]


class _Parts(nn.Module):
    """Of each pair of layers, the first makes the parts' outputs and the second uses them."""

    def __init__(
        self,
        pairs: Sequence[tuple[nn.Linear, nn.Linear]],
        share: float,
        *,
        columns: int = 1,
        block: int = 1,
    ) -> None:
        super().__init__()
        self.pairs, self.share, self.columns, self.block = pairs, share, columns, block
        # [layers, parts]. Those that remain come first.
        self.worth = nn.Buffer(torch.zeros(len(pairs), pairs[0][1].in_features // columns))

    def _remaining(self) -> list[Tensor]:
        counts = [user.weight.shape[1] // self.columns for _, user in self.pairs]
        return [worth[:count] for worth, count in zip(self.worth, counts, strict=True)]

    def observe(self) -> None:
        for (_, user), worth in zip(self.pairs, self._remaining(), strict=True):
            assert user.weight.grad is not None
            gates = (user.weight.detach() * user.weight.grad).sum(0).view(-1, self.columns).sum(1)
            worth.lerp_(gates.square(), 1 - _MEMORY)

    def cuts(self, excess: float) -> Iterator[Cut]:
        remaining = self._remaining()
        budget = round(self.worth.numel() * (self.share + (1 - self.share) * excess))
        least = torch.cat(remaining).sort(descending=True).values[: max(budget, 1)][-1]
        for (maker, user), worth in zip(self.pairs, remaining, strict=True):
            count = max(round(int((worth >= least).sum()) / self.block), 1) * self.block
            kept = worth.argsort(descending=True, stable=True)[:count]
            worth[: len(kept)] = worth[kept]
            columns = torch.arange(user.weight.shape[1]).to(kept).view(-1, self.columns)
            rows = torch.arange(len(maker.weight)).to(kept).view(-1, *columns.shape)
            yield Cut(user.weight, 1, columns[kept].flatten())
            for weights in (maker.weight, maker.bias):
                yield Cut(weights, 0, rows[:, kept].flatten())


def _take_saved_shapes(
    layers: nn.Module, saved: Mapping[str, Tensor], prefix: str, *_: Any
) -> None:
    for name, weights in layers.named_parameters():
        weights.data = weights.new_empty(saved[prefix + name].shape)
