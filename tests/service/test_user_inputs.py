"""The kinds of input that other parsers' users have reported, on both models."""

from concurrent.futures import ThreadPoolExecutor

import nltk
import pytest
from toy import SENTENCES


@pytest.fixture(params=["fast", "accurate"])
def parse(request, client):
    def post(route="parse", **body):
        reply = client.post(f"/v1/{route}", json={"model": request.param, **body})
        assert reply.status_code == 200
        assert reply.json()["model"]["name"] == request.param
        return reply.json()["sentences"]

    return post


def leaves(sentence):
    return nltk.Tree.fromstring(sentence["tree"]).leaves()


def words(sentence):
    return [token["text"] for token in sentence["tokens"]]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("We packed " + "a cup , " * 200 + "and a tent .", 606),
        ("We found " + "a box on a shelf and " * 60 + "a key .", 365),
    ],
    ids=["list", "chain"],
)
def test_a_long_sentence_gets_one_whole_tree(parse, text, count):
    assert [len(leaves(each)) for each in parse(text=text)] == [count]
    assert leaves(*parse(text="It works.")) == ["It", "works", "."]


def test_brackets_inside_given_tokens_are_escaped(parse):
    tokens = ["Bring", "your", "form(s)", "today", ":)"]
    (sentence,) = parse(tokens=[tokens], include=["tokens"])
    assert leaves(sentence) == ["Bring", "your", "form-LRB-s-RRB-", "today", ":-RRB-"]
    assert words(sentence) == tokens


def test_given_tokens_are_never_merged_or_split(parse):
    tokens = ["Dial", "4040", "5050", "6060", "now", "."]
    assert [*map(leaves, parse(tokens=[tokens, ["New York", "can't"]]))] == [
        tokens,
        ["New_York", "can't"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The mayor (a former nurse) resigned.",
            ["The mayor -LRB- a former nurse -RRB- resigned ."],
        ),
        (
            "The boat left\n the harbour \r\n before dawn.",
            ["The boat left the harbour before dawn ."],
        ),
        ("We 🎉 solved 𝑥 today.", ["We 🎉 solved 𝑥 today ."]),
        ("“We can’t stay.” The door closed.", ["“ We ca n’t stay . ”", "The door closed ."]),
        (
            "See example.org or https://example.com/a_(b)?q=1 for details.",
            ["See example.org or https://example.com/a_-LRB-b-RRB-?q=1 for details ."],
        ),
        (
            "Bring two things: 1. a torch and 2. a map.",
            ["Bring two things : 1. a torch and 2. a map ."],
        ),
        (
            "Stop. The old clock in the hall struck nine as we came in. Nobody moved.",
            ["Stop .", "The old clock in the hall struck nine as we came in .", "Nobody moved ."],
        ),
        ("", []),
        (" \t\n", []),
        ("\xa0", []),
    ],
)
def test_text_gives_these_leaves_with_exact_offsets(parse, text, expected):
    sentences = parse(text=text, include=["tokens"])
    assert [" ".join(leaves(each)) for each in sentences] == expected
    for token in (token for each in sentences for token in each["tokens"]):
        assert text[token["start"] : token["end"]] == token["text"]


def test_results_stay_aligned(parse):
    tokens = parse(tokens=[["Birds", "sing", "."], [], ["Fish", "swim", "."]])
    assert [each["tree"] and leaves(each)[0] for each in tokens] == ["Birds", None, "Fish"]
    lines = parse(sentences=["It snowed. We stayed in.", "", "no full stop here", "..."])
    assert [each["tree"] and len(leaves(each)) for each in lines] == [7, None, 4, 1]


def test_results_are_the_same_alone_batched_and_under_concurrency(parse):
    def one(sentence):
        return parse(sentences=[sentence], include=["confidence"])[0]

    alone = [*map(one, SENTENCES)]
    assert parse(sentences=SENTENCES[::-1], include=["confidence"]) == alone[::-1]
    with ThreadPoolExecutor(32) as pool:
        assert [*pool.map(one, SENTENCES * 8)] == alone * 8


def test_phrases_are_exact_substrings(parse):
    text = "The baker's  old van blocked a narrow lane."
    (sentence,) = parse("phrases", text=text, labels=["NP"], level="outermost")
    found = [(c["text"], c["token_start"], c["token_end"]) for c in sentence["constituents"]]
    assert found == [("The baker's  old van", 0, 5), ("a narrow lane", 6, 9)]
    assert all(text[c["start"] : c["end"]] == c["text"] for c in sentence["constituents"])


def test_phrase_levels(parse):
    def phrases(level):
        text = "The roof of the shed behind our house leaks."
        (sentence,) = parse("phrases", text=text, labels=["NP"], level=level)
        return [each["text"] for each in sentence["constituents"]]

    assert phrases("outermost") == ["The roof of the shed behind our house"]
    assert phrases("innermost") == ["The roof", "the shed", "our house"]


def test_the_subject_has_its_head(parse):
    (sentence,) = parse(text="The big box of nails fell.", include=["tokens", "constituents"])
    subject = sentence["constituents"][1]
    assert (subject["label"], words(sentence)[subject["head"]]) == ("NP", "box")


def test_word_salad_gets_less_confidence(parse):
    good, bad = parse(
        sentences=["The dog slept.", "slept of the the dog and"], include=["confidence"]
    )
    assert 0 <= bad["confidence"] < good["confidence"] <= 1
