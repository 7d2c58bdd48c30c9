"""Fits the sentence splitter: python -m twigline.training.boundaries TRAIN.conllu..."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from twigline.model.arrays import Floats, Ints
from twigline.model.boundaries import BUCKETS, WEIGHTS, candidate_features, evidence, is_candidate
from twigline.model.tokens import tokenise
from twigline.training.conllu import Paragraph, read_paragraphs

_PENALTY = 0.3


def _examples(paragraph: Paragraph) -> Iterator[tuple[Ints, bool]]:
    tokens = tokenise(paragraph.text)
    hashes, kinds, spaced, breaks = evidence(paragraph.text, tokens)
    sentence_starts, first = {start for start, _ in paragraph.sentences}, 0
    for at, start in enumerate(tokens.starts.tolist()):
        if is_candidate(kinds, spaced, first, at):
            yield candidate_features(hashes, spaced, breaks, first, at), start in sentence_starts
        if start in sentence_starts:
            first = at


def fit_boundaries(paragraphs: Iterable[Paragraph]) -> Floats:
    rows, answers = zip(*chain.from_iterable(map(_examples, paragraphs)), strict=True)
    features, ends = torch.from_numpy(np.stack(rows)), torch.tensor(answers).float()
    weights = torch.zeros(BUCKETS, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights], max_iter=200, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        misfit = functional.binary_cross_entropy_with_logits(
            weights[features].sum(1), ends, reduction="sum"
        )
        total = misfit + _PENALTY * weights.square().sum()
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return weights.detach().half().numpy()


if __name__ == "__main__":
    np.save(
        WEIGHTS, fit_boundaries(chain.from_iterable(map(read_paragraphs, map(Path, sys.argv[1:]))))
    )
