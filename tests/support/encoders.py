import json

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer

from twigline.model.folder import locate


def write_random_encoder(folder):
    folder.mkdir()
    tokenizer = locate("accurate") / "tokenizer.json"
    (folder / "tokenizer.json").write_bytes(tokenizer.read_bytes())
    pieces = Tokenizer.from_file(str(tokenizer)).compile().get_vocab_size()
    config = {"model_type": "bert", "vocab_size": pieces, "layer_norm_eps": 1e-5}
    config |= {"hidden_size": 32, "intermediate_size": 32}
    config |= {"num_attention_heads": 2, "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    tables = {"word": pieces, "position": 32, "token_type": 2}
    weights = {f"embeddings.{k}_embeddings.weight": torch.randn(n, 32) for k, n in tables.items()}
    layer = "encoder.layer.0"
    for name in ["embeddings", f"{layer}.attention.output", f"{layer}.output"]:
        weights[f"{name}.LayerNorm.weight"] = torch.ones(32)
        weights[f"{name}.LayerNorm.bias"] = torch.zeros(32)
    linear = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in [*linear, "attention.output.dense", "intermediate.dense", "output.dense"]:
        weights[f"{layer}.{name}.weight"] = torch.randn(32, 32) / 10
        weights[f"{layer}.{name}.bias"] = torch.zeros(32)
    save_file(weights, folder / "model.safetensors")
