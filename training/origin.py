"""An exported model, read back so that its training can go on."""

from pathlib import Path

import onnx
import torch
from torch import Tensor

from twigline.model.errors import InputError
from twigline.model.features import Vocabulary
from twigline.model.folder import locate, read_folder
from twigline.training.greedy_learner import GreedyLearner
from twigline.training.learner import Learner
from twigline.training.quantise import dequantised
from twigline.training.recipe import Recipe


class Origin:
    def __init__(self, model: str, recipe: Recipe) -> None:
        self._folder = locate(model)
        self.manifest, self.parts = read_folder(self._folder)
        kind = self.manifest.recipe["network"]["kind"]
        if kind not in ("greedy", "spans"):
            raise InputError(f"{model} is a {kind} network; only greedy and spans can go on.")
        if kind != recipe.network.kind:
            raise InputError(f"{model} is a {kind} network, so network.kind must be {kind!r}.")

    @property
    def credits(self) -> list[str]:
        lineage = f"Trained further from {self.manifest.name}, version {self.manifest.version}"
        return [*self.manifest.credits, lineage]

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.parts.tables["words"], self.parts.tables["settings"]["buckets"])

    def load_into(self, learner: Learner) -> None:
        saved = {
            f"{graph}.{name}": weights
            for graph in self.parts.networks
            for name, weights in _graph_weights(self._folder / f"{graph}.onnx").items()
        } | {name: torch.tensor(array) for name, array in self.parts.arrays.items()}
        own: dict[str, Tensor] = {
            name: weights
            for graph, module in learner.graphs().items()
            for name, weights in module.named_parameters(graph)
        }
        if isinstance(learner, GreedyLearner):
            own |= {"transitions": learner.transitions, "chains": learner.networks.chains}
        for name, weights in own.items():
            may_be_thinned = name.startswith("encoder.layers.")
            if name not in saved or (saved[name].shape != weights.shape and not may_be_thinned):
                raise InputError(
                    f"The recipe's network differs from {self.manifest.name}'s at {name}. "
                    "Extend the recipe that trained it."
                )
            weights.data = saved[name]


def _graph_weights(path: Path) -> dict[str, Tensor]:
    stored = onnx.load(path).graph.initializer
    return dequantised(
        {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in stored}
    )
