"""Starting values for word vectors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twigline.model.arrays import ints
from twigline.model.chart.pieces import PieceSplitter
from twigline.model.errors import InputError
from twigline.model.features import FIRST_WORD, WORD, Vocabulary, spelling_hashes
from twigline.model.files import read_lines
from twigline.model.tokens import tokenise
from twigline.training.recipe import Words
from twigline.training.transformer import pretrained_file, pretrained_weights

_CONTEXT_WORDS = 2000


def choose_vocabulary(counts: Counter[str], settings: Words) -> Vocabulary:
    """Spellings that hash alike are one word, written as its commonest spelling."""
    spellings = [word for word, _ in counts.most_common()]
    names: dict[int, str] = {}
    totals = Counter[str]()
    for word, hashed in zip(spellings, spelling_hashes(spellings)[:, WORD].tolist(), strict=True):
        totals[names.setdefault(hashed, word)] += counts[word]
    common = totals.most_common(settings.max_count)
    return Vocabulary(
        [word for word, count in common if count >= settings.min_count], settings.buckets
    )


def starting_vectors(vocabulary: Vocabulary, settings: Words, root: Path, encoding: str) -> Tensor:
    """[vocabulary, width], with unit variance. Words that the source lacks start at random."""
    vectors = torch.randn(len(vocabulary), settings.width)
    if settings.from_encoder:
        found = _principal_components(
            _encoder_vectors(vocabulary, settings.from_encoder), settings.width
        )
    elif settings.from_text:
        found = hellinger_pca(vocabulary, root / settings.from_text, settings.width, encoding)
    elif settings.from_file:
        found = read_vectors(vocabulary, root / settings.from_file, settings.width, encoding)
    else:
        return vectors
    known = found.any(dim=1)
    vectors[known] = found[known] / found[known].std()
    return vectors


def _encoder_vectors(vocabulary: Vocabulary, encoder: str) -> Tensor:
    """The mean of each word's pieces in a transformer's input embeddings."""
    table = pretrained_weights(encoder)["embeddings.word_embeddings.weight"]
    splitter = PieceSplitter(pretrained_file(encoder, "tokenizer.json").read_text("utf-8"))
    pieces = splitter(vocabulary.words, ints([0, len(vocabulary.words)]))
    means = functional.embedding_bag(
        torch.from_numpy(pieces.ids), table, torch.from_numpy(pieces.word_edges[:, 0].copy())
    )
    return functional.pad(functional.normalize(means[1:-1]), (0, 0, FIRST_WORD, 0))


def hellinger_pca(vocabulary: Vocabulary, path: Path, width: int, encoding: str) -> Tensor:
    """PCA of the square roots of P(neighbour | word), from text with a sentence to a line."""
    contexts = min(len(vocabulary), _CONTEXT_WORDS)
    counts = np.zeros((len(vocabulary), 2, contexts), np.float32)
    for lines in _text_blocks(path, encoding):
        words = vocabulary.features(tokenise(" ".join(lines)).words)[:, WORD]
        for side, (own, near) in enumerate([(words[1:], words[:-1]), (words[:-1], words[1:])]):
            cells = ((2 * own + side) * contexts + near)[near < contexts]
            np.add.at(counts.reshape(-1), cells, np.float32(1))
    shares = functional.normalize(torch.from_numpy(counts), p=1, dim=2).flatten(1)
    return _principal_components(shares.sqrt_(), width)


def _text_blocks(path: Path, encoding: str) -> Iterator[Sequence[str]]:
    for file in (
        sorted(path.glob("*/*.txt")) + sorted(path.glob("*.txt")) if path.is_dir() else [path]
    ):
        lines = read_lines(file, encoding)
        while block := list(islice(lines, 10_000)):
            yield block


def _principal_components(rows: Tensor, width: int) -> Tensor:
    """Rows of zeros stay zero."""
    known = rows.any(dim=1)
    rank = min(width, int(known.sum()), rows.shape[1])
    left, spread, _ = torch.pca_lowrank(rows[known], q=rank, niter=4)
    projected = torch.zeros(len(rows), width)
    projected[known, :rank] = left * spread.sqrt()  # Half whitened: none drowns the rest.
    return projected


def read_vectors(vocabulary: Vocabulary, path: Path, width: int, encoding: str) -> Tensor:
    """A GloVe or word2vec text file. A word's first spelling in the file wins."""
    vectors = torch.zeros(len(vocabulary), width)
    for number, line in enumerate(read_lines(path, encoding), 1):
        fields = line.rstrip().split(" ")
        if len(fields) <= 2 and (number == 1 or not fields[0]):  # word2vec's header, or a blank.
            continue
        try:
            vector = torch.tensor([*map(float, fields[1:])]).view(width)
        except (ValueError, RuntimeError):
            raise InputError(
                f"{path}, line {number}: expected a word and {width} numbers, "
                "as network.words.width says."
            ) from None
        word = int(vocabulary.features(fields[:1])[0, WORD])
        if word >= FIRST_WORD and not vectors[word].any():
            vectors[word] = vector
    return vectors
