"""Queueing and faults, with the engine held at a gate so that nothing depends on timing."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
import uvicorn
from serving import Server, free_port, wait_until

import twigline
from twigline.service.app import create_app
from twigline.service.settings import Settings

NOVEL = "The hold was full of old rope. " * 4000


class Gated:
    """An engine that waits at the word `hold`, and fails at `poison` and `fatal`."""

    def __init__(self, engine):
        self.real_parse, self.batches = engine.parse, []
        engine.parse = self.parse
        self.gate, self.reached = threading.Event(), threading.Event()

    def parse(self, words, bounds, **options):
        self.batches.append(words)
        if "hold" in words:
            self.reached.set()
            self.gate.wait()
        if "poison" in words:
            raise ValueError(" ".join(words))
        if "fatal" in words:
            raise SystemExit
        return self.real_parse(words, bounds, **options)


class Rig(Server):
    def __init__(self, stack, **settings):
        super().__init__(None, free_port())
        parser = twigline.load()
        self.engine = Gated(parser.engine)
        app = create_app(Settings(**settings), [parser])
        server = uvicorn.Server(uvicorn.Config(app, port=self.port, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        self.client = stack.enter_context(httpx.Client(base_url=self.url, timeout=60))
        self.pool = stack.enter_context(ThreadPoolExecutor(20))
        stack.callback(self.engine.gate.set)
        wait_until(self.is_ready)

    def send(self, text, **options):
        return self.pool.submit(self.client.post, "/v1/parse", json={"text": text, **options})

    def hold(self, text="hold"):
        pending = self.send(text)
        assert self.engine.reached.wait(60)
        return pending

    def wait_for_depth(self, depth):
        wait_until(lambda: self.metric("twigline_queue_depth") == depth, 60)


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda **settings: Rig(stack, **settings)


def test_concurrent_requests_merge_into_one_batch(start, fast):
    rig = start()
    batches, requests = (rig.metric(f"twigline_batch_size_{part}") for part in ("count", "sum"))
    rig.hold()
    texts = [f"We sold {n} boats." for n in range(10)]
    pending = [rig.send(text) for text in texts]
    rig.wait_for_depth(11)
    rig.engine.gate.set()
    trees = [each.result().json()["sentences"][0]["tree"] for each in pending]
    assert trees == [str(each.tree) for each in fast.parse_sentences(texts)]
    assert rig.metric("twigline_batch_size_count") - batches == 2
    assert rig.metric("twigline_batch_size_sum") - requests == 11


def test_every_kind_of_input_keeps_its_own_results_in_a_shared_batch(start):
    rig = start()
    bodies = [
        {"sentences": ["We sold boats.", "", "Don't (ever) ask."]},
        {"tokens": [["Cats", "nap"], []]},
        {"sentences": []},
        {"sentences": ["  Dogs bark."]},
        {"text": "It rained. We left."},
        {"sentences": ["Why?"]},
    ]

    def post(body):
        return rig.client.post("/v1/parse", json={**body, "include": ["tokens"]}).json()

    alone = [post(body)["sentences"] for body in bodies]
    rig.hold()
    pending = []
    for body in bodies:
        pending.append(rig.pool.submit(post, body))
        rig.wait_for_depth(len(pending) + 1)
    rig.engine.gate.set()
    assert [each.result()["sentences"] for each in pending] == alone
    assert {"boats", "Why"} <= set(rig.engine.batches[-1])


def test_a_novel_holds_up_neither_sentences_nor_probes_and_takes_turns(start):
    rig = start()
    novel = rig.hold(NOVEL)
    assert rig.send("Cats nap.").result().status_code == 200
    assert rig.client.get("/health").status_code == 200
    essay = rig.send("Dogs bark. " * 100)
    rig.wait_for_depth(2)
    rig.engine.gate.set()
    assert (novel.result().status_code, essay.result().status_code) == (200, 200)
    assert any("bark" in batch for batch in rig.engine.batches[:-8])


def test_a_full_queue_refuses_every_route_and_then_recovers(start):
    rig = start(max_queued_tokens=1000)
    admitted = [
        rig.hold(NOVEL),
        rig.send("Dogs bark. " * 220),
    ]  # The first is over the whole limit.
    rig.wait_for_depth(2)
    for route in ["/v1/parse", "/v1/phrases", "/v1/draw", "/v1/steps", "/"]:
        reply = rig.client.post(route, json={"text": NOVEL})
        assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
    rig.engine.gate.set()
    assert [each.result().status_code for each in admitted] == [200, 200]
    assert rig.send(NOVEL).result().status_code == 200


def test_an_expired_request_gets_504_and_its_work_stops(start):
    rig = start(timeout_seconds=1)
    rig.engine.batches.clear()
    assert rig.hold(NOVEL).result().status_code == 504
    rig.wait_for_depth(0)
    rig.engine.gate.set()
    wait_until(lambda: rig.send("Dogs bark. " * 100).result().status_code == 200)
    assert sum(batch.count("rope") for batch in rig.engine.batches) < 1000


def test_a_client_that_hangs_up_leaves_the_queue(start):
    rig = start()
    rig.hold()
    with socket.create_connection(("127.0.0.1", rig.port)) as connection:
        connection.sendall(b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nabandoned")
        rig.wait_for_depth(2)
    rig.wait_for_depth(1)
    rig.engine.gate.set()
    assert rig.send("Cats nap.").result().status_code == 200
    assert not any("abandoned" in batch for batch in rig.engine.batches)


def test_a_failure_fails_only_its_own_request(start, capsys):
    rig = start()
    rig.hold()
    pending = [rig.send(text) for text in ["Cats nap.", "secret poison", "Dogs bark."]]
    rig.wait_for_depth(4)
    rig.engine.gate.set()
    assert [each.result().status_code for each in pending] == [200, 500, 200]
    assert rig.client.get("/health").status_code == 200
    log = capsys.readouterr().err
    assert "ValueError" in log
    assert "secret" not in log + pending[1].result().text


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_worker_fails_health_and_leaves_nobody_waiting(start):
    rig = start()
    assert rig.send("fatal").result().status_code == 503
    assert rig.send("Cats nap.").result().status_code == 503
    assert [rig.client.get(path).status_code for path in ["/health", "/ready", "/live"]] == [
        503
    ] * 3


def test_the_reply_is_bounded(start):
    reply = start(max_reply_bytes=10_000).send("Dogs bark. " * 100, include=["tokens"]).result()
    assert (reply.status_code, reply.json()["error"]) == (413, "over_limit")


def test_the_key_guards_parsing_but_not_probes(start):
    client = start(api_key="s3cret", cors_origins="http://app.test").client
    for route in ["/v1/parse", "/v1/phrases", "/v1/draw", "/v1/steps", "/"]:

        def status(route=route, **credentials):
            return client.post(route, json={"text": "Go"}, **credentials).status_code

        assert status() == status(headers={"authorization": b"Bearer wr\xf6ng"}) == 401
        assert status(headers={"authorization": "Bearer s3cret"}) == 200
        assert status(auth=("anyone", "s3cret")) == 200
    for path in ["/health", "/ready", "/metrics"]:
        reply = client.get(path, headers={"origin": "http://app.test"})
        assert reply.status_code == 200
        assert reply.headers["access-control-allow-origin"] == "http://app.test"
