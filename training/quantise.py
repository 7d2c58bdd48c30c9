"""Static int8 layers, which exist to be exported.

Every scale is fixed here, so a sentence's result cannot depend on its batch.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from onnxscript.rewriter import RewriteRule
from torch import Tensor, nn
from torch.onnx import ops

# Seven bits: with eight, ONNX Runtime's sums saturate on x86 processors without VNNI.
_WEIGHT_LIMIT = 63
_SMOOTHINGS = (0.5, 0.65, 0.8, 0.95)


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, inputs: Tensor, smoothing: float) -> None:
        """`inputs` are examples. `smoothing` is how much of each channel's size moves into the
        weights (Xiao et al. 2023, SmoothQuant), so that a few huge ones do not use up the range.
        """
        super().__init__()
        self.in_features, self.smooth = inputs.shape[1], smoothing > 0
        low, high = inputs.aminmax(dim=0)
        weight, shrink = layer.weight.detach(), torch.ones_like(low)
        if smoothing:
            sizes = torch.maximum(-low, high)
            sizes = sizes.clamp(min=float(sizes.median()) / 4 + 1e-5)
            shrink = weight.abs().amax(0).clamp(min=1e-5) ** (1 - smoothing) / sizes**smoothing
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

    def error(self, inputs: Tensor, expected: Tensor) -> float:
        steps = (inputs * self.shrink / self.scale).round() * self.scale
        outputs = steps @ (self.weight * self.weight_scale) + self.bias
        return float((outputs - expected).square().sum())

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
    seen: dict[nn.Module, list[Tensor]] = {}

    def observe(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(layer, []).append(inputs[0].flatten(0, -2))

    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(observe)
    with torch.no_grad():
        for inputs in examples:
            module(*inputs)
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Linear):
            smoothings = _SMOOTHINGS if smooth else [0.0]
            module.set_submodule(name, _closest(layer, torch.cat(seen.pop(layer)), smoothings))
        elif isinstance(layer, nn.Embedding) and layer.weight.numel() > 1 << 19:
            module.set_submodule(name, Int8Embedding(layer))
    return module


def dequantised(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """From an exported graph's tensors, those of the float layers that it was made from."""
    floats = dict(stored)
    for name, values in stored.items():
        layer, _, part = name.rpartition(".")
        if part == "weight_scale":
            weight = (stored[f"{layer}.weight"] * values).T * stored.get(f"{layer}.shrink", 1)
            floats[f"{layer}.weight"] = weight.contiguous()
        elif part == "table":
            floats[f"{layer}.weight"] = values * stored[f"{layer}.scales"]
    return floats


def _closest(layer: nn.Linear, inputs: Tensor, smoothings: Sequence[float]) -> Int8Linear:
    some = inputs[:: len(inputs) // 1000 + 1]
    expected = nn.functional.linear(some, layer.weight, layer.bias).detach()
    candidates = [Int8Linear(layer, inputs, smoothing) for smoothing in smoothings]
    return min(candidates, key=lambda candidate: candidate.error(some, expected))


def quantise_early(model: Any) -> None:
    """Rewrites an exported graph to join bytes rather than floats, which changes no result."""

    def late(op: Any, left: Any, right: Any, scale: Any, zero: Any) -> Any:
        return op.QuantizeLinear(op.Concat(left, right, axis=1), scale, zero)

    def early(op: Any, left: Any, right: Any, scale: Any, zero: Any) -> Any:
        return op.Concat(*(op.QuantizeLinear(each, scale, zero) for each in (left, right)), axis=1)

    RewriteRule(late, early).apply_to_model(model)
