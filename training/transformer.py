"""A BERT or RoBERTa encoder that takes packed sentences and word shapes."""

import json
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from twigline.model.chart.pieces import SHAPES
from twigline.model.errors import InputError

_FIRST_POSITIONS = {"bert": 0, "roberta": 2, "xlm-roberta": 2}


def pretrained_file(encoder: str, name: str) -> Path:
    """A file of a model in a local folder or on the Hugging Face hub."""
    if Path(encoder).is_dir():
        return Path(encoder, name)
    return Path(hf_hub_download(encoder, name))


def pretrained_weights(encoder: str) -> dict[str, Tensor]:
    weights = load_file(pretrained_file(encoder, "model.safetensors"))
    return {
        name.removeprefix("roberta.")
        .removeprefix("bert.")
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias"): weight.float()
        for name, weight in weights.items()
    }


class Dropout(nn.Dropout):
    """Draws a byte for each unit. Torch's own draws eight, in a tenth of a CPU's training time."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        draws = input.new_empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        dropped = round(self.p * 256)
        kept = draws.view(torch.uint8)[: input.numel()].view_as(input) >= dropped
        return input * kept.to(input.dtype).mul_(256 / (256 - dropped))


class Layer(nn.Module):
    def __init__(self, config: dict[str, Any], dropout: float) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.head_width: int = width // config["num_attention_heads"]
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.up = nn.Linear(width, inner)
        self.down = nn.Linear(inner, width)
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, length: int, mask: Tensor | None) -> Tensor:
        """[rows * length, width], in and out."""
        projected = self.query_key_value(states)
        heads = projected.shape[1] // (3 * self.head_width)  # Thinning may have left fewer.
        projected = projected.view(-1, length, 3, heads, self.head_width)
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        weights = (query * self.head_width**-0.5) @ key.transpose(2, 3)
        attended = (weights if mask is None else weights + mask).softmax(-1).to(value.dtype) @ value
        update = self.attention_out(attended.transpose(1, 2).reshape(-1, heads * self.head_width))
        states = self.attention_norm(states + self.dropout(update))
        update = self.down(functional.gelu(self.up(states)))
        normed: Tensor = self.norm(states + self.dropout(update))
        return normed


class Transformer(nn.Module):
    def __init__(self, encoder: str, layers: int | None, dropout: float) -> None:
        super().__init__()
        config = json.loads(pretrained_file(encoder, "config.json").read_bytes())
        if config["model_type"] not in _FIRST_POSITIONS:
            raise InputError(f"{encoder} is not one of these kinds: {', '.join(_FIRST_POSITIONS)}.")
        weights = pretrained_weights(encoder)
        self.width: int = config["hidden_size"]
        positions = weights["embeddings.position_embeddings.weight"]
        positions = positions[_FIRST_POSITIONS[config["model_type"]] :]
        segment = weights["embeddings.token_type_embeddings.weight"][0]
        self.window = len(positions)
        # Frozen: a treebank shows too few of the pieces to move them all together.
        self.pieces = nn.Embedding(config["vocab_size"], self.width).requires_grad_(False)
        self.positions = nn.Embedding(self.window, self.width).requires_grad_(False)
        self.shapes = nn.Embedding(SHAPES, self.width)
        self.norm = nn.LayerNorm(self.width, config["layer_norm_eps"])
        depth = min(layers or config["num_hidden_layers"], config["num_hidden_layers"])
        self.layers = nn.ModuleList(Layer(config, dropout) for _ in range(depth))

        state = {
            "pieces.weight": weights["embeddings.word_embeddings.weight"],
            "positions.weight": positions + segment,
            "shapes.weight": torch.zeros(SHAPES, self.width),
        }
        for kind in ("weight", "bias"):
            state[f"norm.{kind}"] = weights[f"embeddings.LayerNorm.{kind}"]
            for layer in range(depth):
                theirs, ours = f"encoder.layer.{layer}", f"layers.{layer}"
                state[f"{ours}.query_key_value.{kind}"] = torch.cat(
                    [
                        weights[f"{theirs}.attention.self.{part}.{kind}"]
                        for part in ("query", "key", "value")
                    ]
                )
                for our_name, their_name in (
                    ("attention_out", "attention.output.dense"),
                    ("attention_norm", "attention.output.LayerNorm"),
                    ("up", "intermediate.dense"),
                    ("down", "output.dense"),
                    ("norm", "output.LayerNorm"),
                ):
                    state[f"{ours}.{our_name}.{kind}"] = weights[f"{theirs}.{their_name}.{kind}"]
        self.load_state_dict(state)

    def freeze(self, layers: int) -> None:
        """Stop the backward pass above the lowest layers."""
        if layers:
            for module in (self.shapes, self.norm, *self.layers[:layers]):
                module.requires_grad_(False)

    def forward(
        self, pieces: Tensor, shapes: Tensor, positions: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        """[rows, length] -> [rows * length, width]"""
        embedded = self.pieces(pieces) + self.shapes(shapes) + self.positions(positions)
        states: Tensor = self.norm(embedded).flatten(0, 1)
        for layer in self.layers:
            states = layer(states, pieces.shape[1], mask)
        return states
