"""From a trained learner to a checked model folder."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim

from twigline.model.arrays import Array
from twigline.model.calibration import fit_line
from twigline.model.engine import Network
from twigline.model.errors import ModelError
from twigline.model.evaluation import evaluate, judge_confidence
from twigline.model.folder import Manifest, pack, unpack, write_folder
from twigline.model.parser import Parser, make_engine
from twigline.training.corpus import Corpus
from twigline.training.learner import Learner
from twigline.training.quantise import quantise_early, quantised
from twigline.training.recipe import Recipe
from twigline.training.trainer import report

_CALIBRATION_WORDS = 6000
_MAX_F1_LOSS = 0.5


def describe(learner: Learner, recipe: Recipe) -> Manifest:
    credits = [source.credit for source in recipe.data.sources.values() if source.credit]
    return Manifest(
        recipe.name,
        learner.engine,
        False,
        recipe.model_dump(mode="json"),
        [*dict.fromkeys(credits + recipe.credits)],
        {},
    )


def torch_f1(learner: Learner, corpus: Corpus, recipe: Recipe) -> float:
    return evaluate(Parser.from_parts(describe(learner, recipe), learner.parts()), corpus.dev).f1


def export(learner: Learner, corpus: Corpus, recipe: Recipe, out: Path, scratch: Path) -> None:
    manifest, parts = describe(learner, recipe), learner.parts()
    examples, expected = _example_inputs(learner, corpus, recipe), torch_f1(learner, corpus, recipe)
    for manifest.quantised in [True, False] if recipe.quantise else [False]:
        graphs = {}
        for name, module in learner.graphs().items():
            if manifest.quantised:
                module = quantised(module, examples[name], smooth=learner.has_outliers)
            graphs[name] = _to_onnx(module, examples[name])
        parser = Parser.from_parts(manifest, unpack(pack(parts, graphs)))
        score = evaluate(parser, corpus.dev)
        precision = "int8" if manifest.quantised else "float"
        report(f"Dev F1: {expected:.2f} in torch, {score.f1:.2f} in {precision} ONNX.")
        if score.f1 >= expected - _MAX_F1_LOSS:
            break
    else:
        raise ModelError("The exported model is worse than the trained one, so it was not written.")
    manifest.scores = {
        "dev": {
            "sentences": score.sentences,
            "f1": round(score.f1, 2),
            "tagging": round(score.tagging, 2),
            "torch_f1": round(expected, 2),
        }
    }
    lines = {
        name: fit_line(*judged) for name, judged in judge_confidence(parser, corpus.dev).items()
    }
    parts = replace(parts, tables={**parts.tables, "calibration": lines})
    write_folder(out, manifest, pack(parts, graphs), scratch)


def _example_inputs(
    learner: Learner, corpus: Corpus, recipe: Recipe
) -> dict[str, list[list[Tensor]]]:
    """What the engine gives each network while it parses some training sentences."""
    parts = learner.parts()
    examples: dict[str, list[list[Tensor]]] = {name: [] for name in parts.networks}

    def recording(name: str) -> Network:
        def run(*inputs: Array) -> Sequence[Array]:
            examples[name].append([*map(torch.tensor, inputs)])
            return parts.networks[name](*inputs)

        return run

    engine = make_engine(
        learner.engine, replace(parts, networks={name: recording(name) for name in examples})
    )
    rows = corpus.plan(recipe.stages[0], _CALIBRATION_WORDS, np.random.default_rng(recipe.seed))[0]
    batch = corpus.batch(np.concatenate([rows, rows[:1]]))
    engine.parse(batch.words, batch.word_bounds)
    return examples


def _to_onnx(module: nn.Module, examples: Sequence[Sequence[Tensor]]) -> bytes:
    # The exporter takes any size of 1 for a constant.
    inputs = tuple(
        max(examples, key=lambda tensors: sum(size > 1 for t in tensors for size in t.shape))
    )
    shapes = torch.export.ShapesCollection()  # type: ignore[no-untyped-call]
    for tensor in inputs:
        shapes[tensor] = [Dim.AUTO if size > 1 else Dim.STATIC for size in tensor.shape]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            inputs,
            dynamic_shapes=shapes.dynamic_shapes(module, inputs),  # type: ignore[no-untyped-call]
            opset_version=21,
            verbose=False,
        )
    assert program is not None
    quantise_early(program.model)
    model = program.model_proto
    graph = model.graph
    # The exporter notes each node's source file, which would leak the trainer's paths.
    for noted in (
        model,
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        noted.ClearField("metadata_props")
    serialised: bytes = model.SerializeToString()
    return serialised
