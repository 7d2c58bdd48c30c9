from pathlib import Path

import pytest
import torch

import twigline.training
from twigline import InputError
from twigline.model.arrays import ints
from twigline.model.features import FIRST_WORD, Vocabulary
from twigline.training.greedy_networks import Recall
from twigline.training.muon import orthogonalised
from twigline.training.recipe import find_recipe, read_recipe
from twigline.training.vectors import hellinger_pca, read_vectors


@pytest.mark.parametrize(
    "path", sorted(Path(twigline.training.__file__).parent.glob("recipes/*")), ids=lambda p: p.stem
)
def test_built_in_recipes_are_valid(path):
    # A second round keeps the name of the model that it trains further.
    assert read_recipe(find_recipe(path.stem)[0]).name == path.stem.removesuffix("-again")


def test_a_recipe_changes_and_removes_what_it_extends():
    network = read_recipe(find_recipe("paper-plain")[0]).network
    assert (network.heads, network.words.from_text, network.words.min_count) == (False, None, 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "fast"\nnetwork.widht = 3', "widht"),
        ('extends = "mine.toml"', "extends itself"),
        ("name = ", r"mine\.toml"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_recipe(tmp_path / "mine.toml")


def test_recalls_gradient_matches_finite_differences():
    torch.manual_seed(0)
    signals, weights = torch.randn(5, 8, requires_grad=True), torch.randn(5, 4)

    def total(values):
        return (Recall.apply(values, ints([0, 1, 5])) * weights).sum()

    total(signals).backward()
    nudges = torch.eye(40).view(40, 5, 8) / 100
    slopes = torch.stack([(total(signals + n) - total(signals - n)) * 50 for n in nudges])
    torch.testing.assert_close(signals.grad.flatten(), slopes, atol=1e-3, rtol=0)


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_keeps_singular_vectors_and_evens_out_their_values(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    evened = left.T @ orthogonalised(left * torch.logspace(0, 2, 6) @ right) @ right.T
    torch.testing.assert_close(evened, evened.diag().diag(), atol=1e-3, rtol=0)
    assert evened.diag().tolist() == pytest.approx([1] * 6, abs=0.35)


@pytest.mark.parametrize("header", ["", "3 2\n"], ids=["glove", "word2vec"])
def test_vector_files_are_read(tmp_path, header):
    (tmp_path / "v.txt").write_text(f"{header}dog 1 2 \nrare 3 4\nCat 5 6\n")
    vectors = read_vectors(Vocabulary(["cat", "dog"], 8), tmp_path / "v.txt", 2, "utf-8")
    assert vectors[FIRST_WORD:].tolist() == [[5, 6], [1, 2]]


def test_hellinger_vectors_are_close_for_words_in_like_contexts(tmp_path):
    (tmp_path / "t.txt").write_text("the cat ran\nthe dog ran\n" * 50)
    vectors = hellinger_pca(Vocabulary(["cat", "dog", "ran", "the"], 8), tmp_path, 3, "utf-8")
    cat, dog, ran, _ = vectors[FIRST_WORD:]
    assert (cat - dog).norm() < (cat - ran).norm() / 10
