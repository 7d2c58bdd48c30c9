import httpx
import pytest
import torch
from encoders import write_random_encoder
from serving import serving
from toy import toy_trees

import twigline
from twigline import Tree
from twigline.cli import main
from twigline.model.evaluation import evaluate
from twigline.training import optimisers, trainer

RECIPE = """
name = "toy"
stages = [{ epochs = 3, mix = { toy = 1 } }]
data = { dev = "dev.mrg", min_chain_count = 1, sources.toy.path = "train.mrg" }
optimiser.learning_rate = 0.02
optimiser.batch_words = 60
"""
GREEDY = """
optimiser.kind = "muon"
[network]
kind = "greedy"
layers = 1
width = 32
memory = 16
inner = 32
ancestor_width = 16
hidden = 32
explore = 1
words = { width = 16, buckets = 64 }
"""
PAPER = """
[network]
kind = "paper"
hidden = 32
voters = 2
words = { width = 16, buckets = 64, from_text = "text.txt" }
"""
RULES = """
[network]
kind = "rules"
hidden = 16
sparse_buckets = 4096
words = { width = 16, buckets = 64 }
"""
SPANS = """
[network]
kind = "spans"
encoder = "encoder"
encoder_learning_rate = 0.01
hidden = 32
dropout = 0.02
thinning = { heads = 0.5, units = 0.5 }
"""
HELD_OUT = [*map(Tree.from_string, toy_trees(20, seed=2))]


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)
    trees = toy_trees(300)
    (tmp_path / "train.mrg").write_text("\r\n".join(trees), "utf-8-sig")
    (tmp_path / "dev.mrg").write_text("\n".join(toy_trees(30, seed=1)))
    (tmp_path / "text.txt").write_text(
        "\n".join(" ".join(Tree.from_string(t).words) for t in trees)
    )

    def run(network, out="out", *options):
        (tmp_path / "recipe.toml").write_text(RECIPE + network)
        main(["train", "recipe.toml", "--out", out, *options])
        return twigline.load(out)

    return run


def test_a_tiny_greedy_model_trains_exports_and_serves(train, tmp_path):
    train(GREEDY)
    assert {"window.onnx", "transitions.npy"} < {path.name for path in (tmp_path / "out").iterdir()}
    assert b"training" not in (tmp_path / "out" / "window.onnx").read_bytes()  # No source paths.
    with serving("--model", tmp_path / "out") as server:
        body = {"tokens": [tree.words for tree in HELD_OUT]}
        reply = httpx.post(f"{server.url}/v1/parse", json=body).json()
    assert reply["model"]["name"] == "toy"
    assert [each["tree"] for each in reply["sentences"]] == [*map(str, HELD_OUT)]


def test_voting_exports_as_one_model(train):
    assert evaluate(train(PAPER), HELD_OUT).f1 > 95


@pytest.mark.parametrize("network", [RULES, SPANS], ids=["rules", "spans"])
def test_both_chart_models_learn_and_keep_their_promises(train, tmp_path, network):
    write_random_encoder(tmp_path / "encoder")
    parser = train(network)
    assert evaluate(parser, HELD_OUT).f1 > 95
    words = ["the", "cat", "saw", "a", "boat"]
    (forced,) = parser.parse_tokens([words], constraints=[[(1, 4)]], k=3, confidence=True)
    for tree, _ in forced.alternatives:
        assert (1, 4) in zip(tree.starts, tree.ends, strict=True)
    (long,) = parser.parse_tokens([words * 60])
    assert (long.approximate, long.tree.words) == (True, words * 60)


@pytest.mark.parametrize("network", [GREEDY, SPANS], ids=["greedy", "spans"])
def test_an_interrupted_run_resumes_to_the_same_weights(
    train, tmp_path, monkeypatch, capsys, network
):
    monkeypatch.setattr("twigline.training.pipeline.export", lambda *_: None)
    monkeypatch.setattr(twigline, "load", lambda _: None)
    write_random_encoder(tmp_path / "encoder")
    train(network, "whole")
    step = optimisers.Descent.step

    def interrupted(descent, loss, progress):
        if progress > 0.1:
            raise KeyboardInterrupt
        step(descent, loss, progress)

    with monkeypatch.context() as patch:
        patch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
        patch.setattr(optimisers.Descent, "step", interrupted)
        with pytest.raises(SystemExit):
            train(network, "broken")
    train(network, "broken")
    assert "Resuming" in capsys.readouterr().err
    whole, broken = (torch.load(tmp_path / f"{n}.work/checkpoint.pt") for n in ("whole", "broken"))
    torch.testing.assert_close(broken["learner"], whole["learner"], rtol=0, atol=0)
    with pytest.raises(SystemExit, match="another recipe"):
        train(network.replace("hidden = 32", "hidden = 8"), "broken")


@pytest.mark.parametrize(
    "network", [GREEDY, "quantise = false" + GREEDY, SPANS], ids=["greedy", "float", "spans"]
)
def test_training_goes_on_from_an_exported_model(train, tmp_path, monkeypatch, network):
    write_random_encoder(tmp_path / "encoder")
    first = train(network, "first")
    monkeypatch.setattr(optimisers.Descent, "step", lambda *_: None)  # It must know it all already.
    second = train(network, "second", "--start-from", "first")
    assert evaluate(second, HELD_OUT).f1 > 95
    assert first.manifest.version in second.manifest.credits[-1]
    with pytest.raises(SystemExit, match="network differs"):
        train(network.replace("hidden = 32", "hidden = 8"), "third", "--start-from", "first")


def test_a_model_to_start_from_must_suit_the_recipe_and_the_trees(train, tmp_path):
    with pytest.raises(SystemExit, match="must be 'spans'"):
        train(GREEDY, "out", "--start-from", "accurate")
    (tmp_path / "train.mrg").write_text("(S (NOVEL (NN cats)) (VP (VERB sleep)))\n" * 20)
    with pytest.raises(SystemExit, match="lacks these tags or labels: NOVEL VERB"):
        train(GREEDY, "out", "--start-from", "fast")


def test_a_folder_of_other_files_is_never_replaced(train, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "thesis.txt").write_text("mine")
    with pytest.raises(SystemExit, match=r"thesis\.txt"):
        train(GREEDY)
    assert (tmp_path / "out" / "thesis.txt").read_text() == "mine"
