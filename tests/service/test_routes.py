import json
import socket
from xml.etree import ElementTree

import pytest
from toy import SENTENCES

from twigline.service import schemas

EVERYTHING = ["tokens", "constituents", "confidence", "metrics"]
PLAIN = {"content-type": "text/plain"}


def test_the_reply_names_the_model_and_locates_each_sentence(client, fast):
    reply = client.post("/v1/parse", json={"text": " Birds sing. Fish swim."}).json()
    first, second = (str(each.tree) for each in fast.parse("Birds sing. Fish swim."))
    assert reply == {
        "model": {"name": "fast", "version": fast.version},
        "sentences": [
            {"tree": first, "start": 1, "end": 12},
            {"tree": second, "start": 13, "end": 23},
        ],
    }


@pytest.mark.parametrize(
    ("route", "schema", "options"),
    [
        ("parse", schemas.ParseReply, {"include": EVERYTHING}),
        ("parse", schemas.ParseReply, {"include": ["constituents"], "model": "accurate", "k": 2}),
        ("phrases", schemas.PhrasesReply, {"labels": ["NP"]}),
    ],
)
def test_replies_are_what_the_schemas_say(client, route, schema, options):
    reply = client.post(f"/v1/{route}", json={"sentences": ["", *SENTENCES], **options})
    assert schema.model_validate_json(reply.content).model_dump(exclude_unset=True) == reply.json()


def test_a_document_of_many_pieces_keeps_its_order_and_offsets(client, fast):
    text = " ".join(f"We sold {n} boats 🎉 today." for n in range(3000))
    found = client.post("/v1/parse", json={"text": text}).json()["sentences"]
    assert found == [
        {"tree": str(s.tree), "start": s.start, "end": s.end} for s in fast.parse(text)
    ]


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        ('{"text": "Zoë sang."}'.encode(), {}),
        ('{"text": "Zoë sang."}'.encode("utf-8-sig"), {}),
        ('{"text": "Zoë sang."}'.encode(), {"content-type": "application/x-www-form-urlencoded"}),
        ("Zoë sang.".encode("utf-8-sig"), PLAIN),
        ("Zoë sang.".encode("latin-1"), {"content-type": "text/plain; charset=ISO-8859-1"}),
    ],
)
def test_bodies_as_clients_send_them(client, content, headers):
    expected = client.post("/v1/parse", json={"text": "Zoë sang."}).json()
    assert client.post("/v1/parse", content=content, headers=headers).json() == expected


def test_plain_text_both_ways(client, accurate):
    headers = PLAIN | {"accept": "text/plain"}
    reply = client.post("/v1/parse?model=accurate", content="Go. Stop.", headers=headers)
    assert reply.text == "".join(f"{each.tree}\n" for each in accurate.parse("Go. Stop."))


def test_constraints_follow_their_sentences(client):
    body = {"tokens": [["a", "b", "c"], [], ["The", "dog", "ran"]], "model": "accurate"}
    body |= {"constraints": [[], [], [[1, 3]]], "include": ["constituents"]}
    last = client.post("/v1/parse", json=body).json()["sentences"][2]
    assert "dog ran" in [each["text"] for each in last["constituents"]]


CHART = {"model": "accurate", "tokens": [["secret", "b", "c"]]}


@pytest.mark.parametrize(
    ("body", "status", "names"),
    [
        ({}, 422, "exactly one"),
        (["secret"], 422, "object"),
        ({"text": "secret", "tokens": []}, 422, "exactly one"),
        ({"text": "secret", "modle": "fast"}, 422, "modle"),
        ({"text": ["secret"]}, 422, "text"),
        ({"tokens": [["secret", 3]]}, 422, "tokens[0][1]"),
        ({"tokens": [["secret", ""]]}, 422, "token 1 of sentence 0"),
        ({"text": "a", "model": "/secret/path"}, 422, "fast, accurate"),
        ({"text": "a", "include": ["secret"]}, 422, "include[0]"),
        ({"text": "secret", "k": 2}, 422, "accurate"),
        ({"text": "secret", "constraints": []}, 422, "tokens"),
        (CHART | {"k": 51}, 422, "50"),
        (CHART | {"constraints": [[[0, 2], [1, 3]]]}, 422, "cross"),
        (CHART | {"constraints": [[[0, 10**30]]]}, 422, "<= 3"),
        (CHART | {"constraints": []}, 422, "one list for each"),
        (CHART | {"tokens": [["secret"] * 300], "k": 2}, 413, "280"),
        ({"sentences": ["a", "secret " * 2001]}, 413, "2000 tokens in sentence 1"),
        (b'{"text": "secret\\ud800"}', 400, "JSON"),
        (b'{"text": "secret\xff"}', 400, "UTF-8"),
        (b'{"text": "secret", "k": NaN}', 422, "k"),
        (b"secret", 400, "text/plain"),
        pytest.param(b"[" * 100_000, 400, "JSON", id="deep"),
    ],
)
def test_bad_input_is_explained_and_never_echoed_or_logged(server, client, body, status, names):
    content = body if isinstance(body, bytes) else json.dumps(body)
    reply = client.post("/v1/parse", content=content)
    assert reply.status_code == status
    assert names in reply.json()["detail"]
    assert "secret" not in reply.text + server.log.read_text()


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"POST /v1/parse HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_oversized_chunked_body_is_refused(client):
    reply = client.post("/v1/parse", content=(b" " * 1_000_000 for _ in range(6)))
    assert (reply.status_code, reply.json()["error"]) == (413, "over_limit")


def test_draw_takes_one_sentence(client):
    reply = client.post("/v1/draw", json={"tokens": [["<b>", "runs"]], "confidence": True})
    assert reply.headers["content-type"] == "image/svg+xml"
    assert "<b>" in ElementTree.fromstring(reply.text).itertext()
    for text in ["", "It snowed. We stayed in."]:
        assert client.post("/v1/draw", json={"text": text}).status_code == 422


def test_steps_end_in_the_trees_root(client):
    reply = client.post("/v1/steps", json={"text": "The dog chased a ball."})
    first, *_, last = schemas.StepsReply.model_validate_json(reply.content).iterations
    assert [each.label for each in first.ancestors] == ["DT", "NN", "VBD", "DT", "NN", "."]
    assert [(each.label, each.chosen) for each in last.ancestors] == [
        ("NP", "B-S"),
        ("VP", "I-S"),
        (".", "E-S"),
    ]
    assert client.post("/v1/steps", json={"text": "Go.", "model": "accurate"}).status_code == 422


def test_models_are_described(client):
    models = client.get("/v1/models").json()["models"]
    assert [(m["name"], m["engine"]) for m in models] == [("fast", "greedy"), ("accurate", "chart")]
    for model in models:
        assert "NP" in model["labels"]
        assert model["training_data"]
        assert model["scores"]["dev"]["f1"] > 80


def test_logs_are_json_with_a_request_id_and_metrics_have_bounded_labels(server, client):
    client.post("/secret?secret", headers={"x-request-id": "not <plain> secret"})
    reply = client.post("/v1/parse", json={"text": "secret"}, headers={"x-request-id": "mine-1"})
    assert reply.headers["x-request-id"] == "mine-1"
    exposition, log = client.get("/metrics").text, server.log.read_text()
    entries = [json.loads(line) for line in log.splitlines()]
    assert [each["status"] for each in entries if each.get("id") == "mine-1"] == [200]
    assert "secret" not in log + exposition
    assert 'twigline_inference_seconds_bucket{lane="short",le="0.00025",model="fast"}' in exposition


def test_no_other_origin_is_allowed_by_default(client):
    reply = client.post("/v1/parse", json={"text": "Go."}, headers={"origin": "http://other.test"})
    assert "access-control-allow-origin" not in reply.headers
