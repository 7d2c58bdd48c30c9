"""What the trainer needs from a network, whichever engine it is for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from twigline.model.arrays import Array
from twigline.model.brackets import TreeArrays
from twigline.model.engine import Network, Parts
from twigline.model.labels import Inventory


class Cut(NamedTuple):
    """Of these weights, only the slices that are `kept` along a dimension remain."""

    weights: Tensor
    dimension: int
    kept: Tensor


class Learner(nn.Module, ABC):
    engine: str
    progress = 0.0  # The share of training that is done.
    has_outliers = False  # Whether a few channels dwarf the rest, which int8 must allow for.

    def __init__(self, inventory: Inventory) -> None:
        super().__init__()
        self.inventory = inventory

    @abstractmethod
    def loss(self, batch: TreeArrays) -> Tensor:
        """Summed over the batch."""

    @abstractmethod
    def graphs(self) -> Mapping[str, nn.Module]:
        """The modules that the engine calls, which become the ONNX files."""

    def arrays(self) -> Mapping[str, Array]:
        return {}

    def tables(self) -> Mapping[str, Any]:
        return {}

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        return [{"params": trainable(self), "lr": learning_rate}]

    def cuts(self) -> list[Cut]:
        """Asked after each step, while the gradients are still there."""
        return []

    def tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, device=next(self.parameters()).device)

    def parts(self) -> Parts:
        """The model as an engine sees it, still running in torch."""
        networks = {name: self.network(module) for name, module in self.graphs().items()}
        return Parts(self.inventory, networks, self.arrays(), self.tables())

    def network(self, module: nn.Module) -> Network:
        def run(*inputs: Array) -> list[Array]:
            with torch.no_grad():
                outputs = module(*map(self.tensor, inputs))
            return [*map(to_numpy, outputs if isinstance(outputs, tuple) else [outputs])]

        return run


def trainable(module: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


def to_numpy(tensor: Tensor) -> Array:
    return tensor.detach().float().cpu().contiguous().numpy()


def with_gradient(value: float, *gradients: tuple[Tensor, Array]) -> Tensor:
    """A scalar computed outside torch, joined to autograd by its gradients for some tensors."""
    tensors = [tensor for tensor, _ in gradients]
    known = [torch.from_numpy(gradient).to(tensor) for tensor, gradient in gradients]
    joined: Tensor = _KnownGradient.apply(value, known, *tensors)  # type: ignore[no-untyped-call]
    return joined


class _KnownGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, value: float, gradients: list[Tensor], *tensors: Tensor) -> Tensor:
        context.gradients = gradients
        return torch.tensor(value, device=tensors[0].device)

    @staticmethod
    def backward(context: Any, *scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient * scale[0] for gradient in context.gradients)


def embedding_of(vectors: Tensor) -> nn.Embedding:
    return nn.Embedding(len(vectors), vectors.shape[1], _weight=vectors.clone())
