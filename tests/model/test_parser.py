import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from toy import SENTENCES

import twigline
from twigline import InputError, LimitError, ModelError
from twigline.model.calibration import calibrated, fit_line
from twigline.model.chart.spans import EXACT_WORDS
from twigline.model.folder import locate


def results(sentences):
    return [(str(each.tree), each.confidence, each.constituents) for each in sentences]


def test_a_plain_sentence(parser):
    (sentence,) = parser.parse("The dog chased a ball.")
    assert str(sentence.tree) == (
        "(TOP (S (NP (DT The) (NN dog)) (VP (VBD chased) (NP (DT a) (NN ball))) (. .)))"
    )


def test_a_result_depends_on_neither_batch_nor_thread(parser):
    def parse(strings):
        return results(parser.parse_sentences(strings, confidence=True))

    alone = [parse([each])[0] for each in SENTENCES]
    assert parse(SENTENCES[::-1]) == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert all(found == alone * 3 for found in pool.map(parse, [SENTENCES * 3] * 4))


def test_empty_items_keep_their_place(parser):
    sentences = parser.parse_sentences(["", "Go.", " \n"], confidence=True)
    assert [bool(each.tree) for each in sentences] == [False, True, False]
    assert (sentences[0].tokens, sentences[0].constituents, sentences[0].metrics) == ([], [], None)
    assert parser.parse(" ") == parser.parse_tokens([]) == []


def test_penn_escapes_are_understood(parser):
    plain, escaped = parser.parse_tokens(
        [["It", left, "ran", right] for left, right in ["()", ("-LRB-", "-RRB-")]]
    )
    assert str(plain.tree) == str(escaped.tree)


def test_k_best_trees_are_distinct_ordered_and_normalised(accurate):
    text = "I watched the man with the binoculars."
    (sentence,), (plain,) = accurate.parse(text, k=50), accurate.parse(text)
    trees, scores = zip(*sentence.alternatives, strict=True)
    assert len(set(map(str, trees))) == 50
    assert trees[0] == plain.tree
    assert [*scores] == sorted(scores, reverse=True)
    assert 0.9 < np.exp(scores).sum() <= 1 + 1e-6


def test_constraints_become_nodes(accurate):
    tokens = ["The", "dog", "chased", "a", "ball", "."]
    (sentence,) = accurate.parse_tokens([tokens], constraints=[[(1, 4), (3, 4)]])
    assert {(1, 4), (3, 4)} <= {(c.token_start, c.token_end) for c in sentence.constituents}


def test_a_sentence_past_the_exact_search_gets_a_whole_tree(accurate):
    tokens = ["We", "packed", *["a", "cup", ","] * 332, "today", "."]
    (sentence,) = accurate.parse_tokens([tokens], confidence=True)
    assert sentence.approximate
    assert sentence.tree.words == tokens
    assert (sentence.tree.starts[0], sentence.tree.ends[0]) == (0, 1000)
    with pytest.raises(LimitError, match=str(EXACT_WORDS)):
        accurate.parse_tokens([tokens], k=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda parser: parser.parse("Hi", k=2), "accurate"),
        (lambda parser: parser.parse_sentences("Hi"), "list of sentences"),
        (lambda parser: parser.parse_tokens(["Hi"]), "list of its tokens"),
        (lambda parser: parser.parse_tokens([["Hi", ""]]), "token 1 of sentence 0"),
    ],
)
def test_mistakes_are_explained(fast, call, message):
    with pytest.raises(InputError, match=message):
        call(fast)


def test_constituents_text_is_bounded(fast):
    (sentence,) = fast.parse("He said that" + " " * 11_000_000 + "she left.")
    with pytest.raises(LimitError, match="only for its tree"):
        sentence.phrases()


def test_a_parser_pickles_and_maps_a_table(fast):
    table = pickle.loads(pickle.dumps(fast))({"text": np.array(["Go.", None]), "id": [1, 2]})
    assert table["tree"].tolist() == [str(fast.parse("Go.")[0].tree), ""]
    assert table["id"] == [1, 2]


def test_parsing_imports_neither_torch_nor_the_service():
    script = "import sys, twigline; twigline.load().parse('Hi.'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "fastapi"} & set(modules)


def newer(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("window.onnx", lambda path: path.write_bytes(path.read_bytes()[:-1]), "checksum"),
        ("transitions.npy", lambda path: path.unlink(), "missing"),
        ("manifest.json", lambda path: path.write_text("{"), "damaged"),
        ("manifest.json", newer, "Upgrade"),
    ],
)
def test_a_damaged_folder_names_the_file_and_the_cause(tmp_path, name, damage, message):
    shutil.copytree(locate("fast"), tmp_path / "model")
    damage(tmp_path / "model" / name)
    with pytest.raises(ModelError, match=f"{name}.*{message}"):
        twigline.load(tmp_path / "model")


def test_calibration_recovers_the_true_rate():
    chance = np.random.default_rng(0)
    claimed = chance.uniform(0.01, 0.99, 20_000)
    right = chance.random(len(claimed)) < calibrated(claimed, (0.5, -0.3))
    assert fit_line(claimed, right) == pytest.approx((0.5, -0.3), abs=0.05)
