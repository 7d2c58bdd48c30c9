"""A fast constituency parser: English text in, Penn Treebank trees out."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from twigline.model.errors import InputError, LimitError, ModelError, TwiglineError

# ONNX Runtime uploads telemetry unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from twigline.model.parser import Parser
    from twigline.model.sentence import Constituent, Sentence, Token
    from twigline.model.tree import Tree

__all__ = [
    "Constituent",
    "InputError",
    "LimitError",
    "ModelError",
    "Parser",
    "Sentence",
    "Token",
    "Tree",
    "TwiglineError",
    "load",
]

# Imported on first use, so that `twigline --help` does not wait for numba.
_HOMES = {"Parser": "parser", "Tree": "tree"} | dict.fromkeys(
    ["Constituent", "Sentence", "Token"], "sentence"
)


def load(model: "str | os.PathLike[str]" = "fast") -> "Parser":
    """Open a shipped model, `fast` or `accurate`, or a model folder."""
    from twigline.model.parser import Parser

    return Parser(model)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'twigline' has no attribute {name!r}")
    return getattr(import_module(f"twigline.model.{_HOMES[name]}"), name)
