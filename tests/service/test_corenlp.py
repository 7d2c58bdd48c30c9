import json

import pytest
from nltk.parse.corenlp import CoreNLPParser

EMOJI = " We 🎉 solved 𝑥 today.\n\nThen we slept. "


def annotate(client, text, properties=None):
    return client.post("/", content=text.encode(), params={"properties": str(properties)})


def test_nltks_client_parses_tokenises_and_tags(server, fast):
    nltk = CoreNLPParser(server.url, tagtype="pos")
    text = "Our C++ build is 90%faster, up 5%."
    (tree,) = nltk.raw_parse(text)
    assert tree.label() == "ROOT"
    assert tree[0] == fast.parse(text)[0].tree.to_nltk()[0]
    assert "".join(tree.leaves()) == text.replace(" ", "")
    assert next(nltk.parse(["Cats", "nap", "."])).leaves() == ["Cats", "nap", "."]
    assert len([*nltk.parse_text("It snowed. We stayed in.")]) == 2
    assert len([*nltk.raw_parse_sents(["It snowed. We stayed in.", "Go"])]) == 2
    assert [*nltk.tokenize("We can't (yet) 🎉")] == ["We", "ca", "n't", "(", "yet", ")", "🎉"]
    assert nltk.tag(["The", "well-known", "dog"])[::2] == [("The", "DT"), ("dog", "NN")]
    nltk.session.close()


@pytest.mark.parametrize(
    "properties",
    [
        None,
        {"ssplit.eolonly": True},
        json.dumps({"ssplit.isOneSentence": True, "tokenize.whitespace": "true"}),
        {"tokenize.whitespace": "true", "parse.model": "accurate"},
    ],
)
def test_offsets_and_gaps_rebuild_the_text(client, properties):
    sentences = annotate(client, EMOJI, properties).json()["sentences"]
    assert [each["index"] for each in sentences] == [*range(len(sentences))]
    tokens, units = (
        [token for each in sentences for token in each["tokens"]],
        EMOJI.encode("utf-16-le"),
    )
    for token in tokens:
        start, end = 2 * token["characterOffsetBegin"], 2 * token["characterOffsetEnd"]
        assert units[start:end].decode("utf-16-le") == token["originalText"]
        assert EMOJI[token["codepointOffsetBegin"] : token["codepointOffsetEnd"]] == token["word"]
    assert "".join(t["before"] + t["word"] for t in tokens) + tokens[-1]["after"] == EMOJI
    assert tokens[0]["before"] + "".join(t["word"] + t["after"] for t in tokens) == EMOJI


def test_a_newline_may_end_a_sentence(client):
    properties = {"ssplit.newlineIsSentenceBreak": "always", "annotators": "tokenize, ssplit"}
    first, second = annotate(client, "Dear Jo\nwe left", properties).json()["sentences"]
    assert second["tokens"][0]["before"] == "\n"
    assert "parse" not in first
    assert "pos" not in first["tokens"][0]


@pytest.mark.parametrize(
    ("properties", "names"),
    [
        ({"annotators": "tokenize,ner,depparse"}, "depparse, ner"),
        ({"outputFormat": "xml"}, "outputFormat"),
        ({"parse.model": "englishPCFG.ser.gz"}, "fast, accurate"),
        ("{broken", "properties"),
        ("[" * 500, "properties"),
    ],
)
def test_errors_are_plain_text(client, properties, names):
    reply = annotate(client, "Go.", properties)
    assert (reply.status_code, reply.headers["content-type"][:10]) == (400, "text/plain")
    assert names in reply.text


def test_probes(client):
    answers = [client.get(f"/{path}").text for path in ["ping", "live", "ready"]]
    assert answers == ["pong\n", "live\n", "ready\n"]
