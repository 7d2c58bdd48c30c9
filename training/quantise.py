"""Static int8 layers, which exist to be exported.

Every scale is fixed here, so a sentence's result cannot depend on its batch.
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.onnx import ops

# Seven bits: with eight, ONNX Runtime's sums saturate on x86 processors without VNNI.
_WEIGHT_LIMIT = 63


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, low: Tensor, high: Tensor, *, smooth: bool) -> None:
        """`low` and `high` are each input channel's range.

        To `smooth` is to move half of each channel's size into the weights (Xiao et al. 2023,
        SmoothQuant), so that a few huge channels do not use up the whole range.
        """
        super().__init__()
        self.in_features, self.smooth = layer.in_features, smooth
        weight, shrink = layer.weight.detach(), torch.ones_like(low)
        if smooth:
            sizes = torch.maximum(-low, high)
            shrink = (
                weight.abs().amax(0).clamp(min=1e-5)
                / sizes.clamp(min=float(sizes.median()) / 4 + 1e-5)
            ).sqrt()
        weight = weight / shrink
        lowest, highest = (low * shrink).min().clamp(max=0), (high * shrink).max().clamp(min=1e-6)
        weight_scale = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LIMIT
        self.shrink = nn.Buffer(shrink)
        self.scale = nn.Buffer((highest - lowest) / 255)
        self.zero = nn.Buffer((-lowest / self.scale).round().to(torch.uint8))
        self.weight = nn.Buffer(
            (weight / weight_scale[:, None]).round().to(torch.int8).T.contiguous()
        )
        self.weight_scale = nn.Buffer(weight_scale)
        self.weight_zero = nn.Buffer(torch.zeros((), dtype=torch.int8))
        self.bias = nn.Buffer(layer.bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs * self.shrink if self.smooth else inputs
        small = ops.symbolic(
            "QuantizeLinear", [inputs, self.scale, self.zero], dtype=torch.uint8, shape=inputs.shape
        )
        return ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            [
                small,
                self.weight,
                self.scale,
                self.weight_scale,
                self.zero,
                self.weight_zero,
                self.bias,
            ],
            dtype=torch.float32,
            shape=[*inputs.shape[:-1], self.bias.shape[0]],
            version=1,
        )


class Int8Embedding(nn.Module):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.scales = nn.Buffer(weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127)
        self.table = nn.Buffer((weight / self.scales).round().to(torch.int8))

    def forward(self, indices: Tensor) -> Tensor:
        return torch.embedding(self.table, indices).float() * torch.embedding(self.scales, indices)


def quantised(
    module: nn.Module, examples: Sequence[Sequence[Tensor]], *, smooth: bool
) -> nn.Module:
    """A copy in int8, with ranges measured on the example inputs."""
    module = copy.deepcopy(module)
    ranges: dict[nn.Module, list[Tensor]] = {}

    def observe(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        ranges.setdefault(layer, []).extend(inputs[0].flatten(0, -2).aminmax(dim=0))

    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(observe)
    with torch.no_grad():
        for inputs in examples:
            module(*inputs)
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Linear):
            low, high = torch.stack(ranges[layer]).aminmax(dim=0)
            module.set_submodule(name, Int8Linear(layer, low, high, smooth=smooth))
        elif isinstance(layer, nn.Embedding) and layer.weight.numel() > 1 << 19:
            module.set_submodule(name, Int8Embedding(layer))
    return module
