"""Speed through every interface, beside spaCy's. Needs two quiet cores, wrk and en_core_web_sm.

python benchmarks/speed.py CORPORA [python] [command] [http] [extras]
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from inputs import (
    ALL_CORES,
    CLIENT_CORE,
    ON_SERVER_CORE,
    SERVER_CORE,
    percentile,
    row,
    sample_sentences,
    seconds,
)
from serving import TWIGLINE, serving

import twigline
from twigline.model.runtime import Session
from twigline.model.segments import segment_sentences
from twigline.model.treebank import read_treebank

WRK_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def word_count(sentences):
    return len(segment_sentences(sentences).words)


def brackets(parse, items):
    return [str(each.tree) for each in parse(items)]


def python_rate(parser, sentences):
    parser.parse_sentences(sentences[:100])
    return word_count(sentences) / seconds(lambda: brackets(parser.parse_sentences, sentences))


def share_in_onnx(parser, sentences):
    real, inside = Session.__call__, []

    def timed(session, *inputs):
        began = time.perf_counter()
        outputs = real(session, *inputs)
        inside.append(time.perf_counter() - began)
        return outputs

    Session.__call__ = timed
    total = seconds(lambda: brackets(parser.parse_sentences, sentences), 1)
    Session.__call__ = real
    return sum(inside) / total


def python():
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "parser"])
    some = SENTENCES[:2000]
    yardstick = word_count(some) / seconds(lambda: [*nlp.pipe(some)])
    row("spaCy small, tagger and parser", f"{yardstick:,.0f} words/s")
    for parser, sample in [(FAST, some), (twigline.load("accurate"), some[:600])]:
        rate, share = python_rate(parser, sample), share_in_onnx(parser, sample)
        result = f"{rate:,.0f} words/s, {rate / yardstick:.2f}× spaCy, {share:.0%} in ONNX Runtime"
        row(f"`{parser.name}`, strings to brackets", result)
    masc = [tree.words for tree in read_treebank(CORPORA / "gold" / "masc-dev.mrg")]
    rate = len(masc) / seconds(lambda: brackets(FAST.parse_tokens, masc))
    row("`fast`, MASC tokens to brackets", f"{rate:,.0f} sentences/s")
    words = segment_sentences(SENTENCES[:3000]).words[:40_000]
    short, long = (
        seconds(lambda n=n: FAST.parse_tokens(words[at : at + n] for at in range(0, len(words), n)))
        for n in (20, 200)
    )
    row("Time a word at 200 words, against 20", f"{long / short:.2f}×")


def command():
    def run(*arguments, repeats=5, **given):
        command = [*TWIGLINE, *arguments]
        return seconds(
            lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True, **given), repeats
        )

    row("`twigline --help`", f"{run('--help'):.2f} s")
    row("`twigline parse`, one sentence", f"{run('parse', input=b'Birds sing.'):.2f} s")
    (path := SCRATCH / "large.txt").write_text("\n".join(SENTENCES), "utf-8")
    words, large = word_count(SENTENCES), ["parse", path, "--input", "lines"]
    one = words / run(*large, repeats=1)
    row(f"`twigline parse`, {words:,} words", f"{one:,.0f} words/s, {one / PYTHON:.0%} of Python")
    os.sched_setaffinity(0, ALL_CORES)
    two = words / run(*large, "--jobs", "2", repeats=1)
    row("The same with `--jobs 2`", f"{two / one:.2f}× that")


def wrk(server, sentences_a_request, connections):
    size, some = sentences_a_request, SENTENCES[:6400]
    bodies = (json.dumps({"sentences": some[at : at + size]}) for at in range(0, len(some), size))
    (SCRATCH / "bodies").write_text("\n".join(bodies))
    (SCRATCH / "post.lua").write_text(WRK_SCRIPT)
    options = ["-t1", f"-c{connections}", "-d8s", "-s", SCRATCH / "post.lua"]
    report = subprocess.check_output(
        ["wrk", *options, f"{server.url}/v1/parse", "--", SCRATCH / "bodies"], text=True
    )
    assert "Non-2xx" not in report, report
    requests = float(re.search(r"Requests/sec:\s*(\S+)", report)[1])
    return requests, requests * size * word_count(some) / len(some)


def post(connection, path, body):
    connection.request("POST", path, body.encode())
    reply = connection.getresponse()
    assert reply.status == 200
    return reply.read()


def http_rates():
    os.sched_setaffinity(0, {CLIENT_CORE})
    with serving(prefix=ON_SERVER_CORE) as server:
        rate = wrk(server, 64, 4)[1]
        row("HTTP, 64 sentences a request", f"{rate:,.0f} words/s, {rate / PYTHON:.0%} of Python")
        batched = wrk(server, 1, 64)[0]
        row("HTTP, one sentence a request, 64 connections", f"{batched:,.0f} requests/s")
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        bodies = [
            json.dumps({"text": each}) for each in SENTENCES[:20_000] if word_count([each]) == 20
        ]
        times = [seconds(lambda b=body: post(connection, "/v1/parse", b), 1) for body in bodies]
        median, p99 = (1000 * percentile(times, share) for share in (0.5, 0.99))
        row("HTTP, one client, 20 words", f"{median:.2f} ms median, {p99:.2f} ms p99")
    with serving(prefix=ON_SERVER_CORE, batch_tokens=1) as server:
        row("Batching on, against off", f"{batched / wrk(server, 1, 64)[0]:.2f}×")


def extras():
    import spacy

    nlp, some = spacy.blank("en"), SENTENCES[:2000]
    docs = [*map(nlp.add_pipe("sentencizer"), nlp.pipe(some))]
    component = nlp.add_pipe("twigline")
    own = seconds(lambda: [*component.pipe(docs)])
    row("The spaCy component's own time", f"{own * PYTHON / word_count(some):.2f}× plain")
    os.sched_setaffinity(0, {CLIENT_CORE})
    with serving(prefix=ON_SERVER_CORE) as server:
        connection, text = http.client.HTTPConnection("127.0.0.1", server.port), "\n\n".join(some)
        plain = seconds(lambda: post(connection, "/v1/parse", json.dumps({"text": text})))
        serialized = "/?properties=" + quote('{"outputFormat": "serialized"}')
        for title, path, include in [
            ("`include` tokens and constituents", "/v1/parse", ["tokens", "constituents"]),
            ("`include` confidence", "/v1/parse", ["confidence"]),
            ("`include` metrics", "/v1/parse", ["metrics"]),
            ("CoreNLP JSON", "/", None),
            ("CoreNLP protobuf", serialized, None),
        ]:
            body = json.dumps({"text": text, "include": include}) if include else text
            taken = seconds(lambda p=path, b=body: post(connection, p, b))
            row(title, f"{taken / plain:.2f}× plain")


if __name__ == "__main__":
    PARTS = {"python": python, "command": command, "http": http_rates, "extras": extras}
    CORPORA, FAST = Path(sys.argv[1]), twigline.load("fast")
    SENTENCES = sample_sentences(CORPORA, 100_000)
    with tempfile.TemporaryDirectory() as folder:
        SCRATCH = Path(folder)
        for name in sys.argv[2:] or PARTS:
            os.sched_setaffinity(0, {SERVER_CORE})
            PYTHON = python_rate(FAST, SENTENCES[:3000])
            PARTS[name]()
