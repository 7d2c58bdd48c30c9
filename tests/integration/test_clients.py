"""Other projects' real clients."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from serving import TWIGLINE
from toy import SENTENCES

pytestmark = [pytest.mark.integration, pytest.mark.filterwarnings("default")]
TEXT = "Our C++ build 🎉 is 90%faster (up 5%). We slept."


def brackets(node):
    return f"({node.value} {' '.join(map(brackets, node.child))})" if node.child else node.value


def test_stanzas_client_reads_protobuf_and_json(server, fast, tmp_path, monkeypatch):
    from stanza.server import CoreNLPClient, StartServer

    monkeypatch.chdir(tmp_path)
    trees = [str(each.tree).replace("(TOP", "(ROOT") for each in fast.parse(TEXT)]
    with CoreNLPClient(
        start_server=StartServer.DONT_START,
        endpoint=server.url,
        annotators=["tokenize", "ssplit", "pos", "parse"],
    ) as client:
        document, empty = client.annotate(TEXT), client.annotate("")
        as_json = client.annotate(TEXT, output_format="json")
    assert (document.text, len(empty.sentence)) == (TEXT, 0)
    assert [brackets(each.parseTree) for each in document.sentence] == trees
    assert [each["parse"] for each in as_json["sentences"]] == trees
    first, second = document.sentence
    assert second.tokenOffsetBegin == first.tokenOffsetEnd == len(first.token)
    for token in [*first.token, *second.token]:
        assert TEXT[token.codepointOffsetBegin : token.codepointOffsetEnd] == token.originalText
        units = TEXT.encode("utf-16-le")[2 * token.beginChar : 2 * token.endChar]
        assert units.decode("utf-16-le") == token.word


def test_the_ray_example_gives_the_same_trees_as_the_command(tmp_path):
    import pyarrow
    from pyarrow import parquet

    texts = [f"{sentence} {n}" for n in range(600) for sentence in SENTENCES]
    rows = pyarrow.table({"id": range(len(texts)), "text": texts})
    parquet.write_table(rows, tmp_path / "in.parquet", row_group_size=1000)
    # Three logical processors leave one for reading and writing, on a machine of any size.
    start = (
        "import ray, runpy, sys; sys.argv.pop(0);"
        "ray.init('local', num_cpus=3, include_dashboard=False, _node_ip_address='127.0.0.1');"
        "runpy.run_path(sys.argv[0])"
    )
    example = Path(__file__).parents[2] / "examples" / "ray_parquet.py"
    command = [sys.executable, "-c", start, example, tmp_path / "in.parquet", tmp_path / "out", "2"]
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
    subprocess.run(command, check=True, env=environment, cwd=tmp_path, timeout=240)
    expected = subprocess.check_output(
        [*TWIGLINE, "parse", "--input", "lines"], input="\n".join(texts), encoding="utf-8"
    )
    found = parquet.read_table(tmp_path / "out").sort_by("id")["tree"].to_pylist()
    assert found == expected.splitlines()


def test_schemathesis_finds_no_failure_and_no_reply_outside_the_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--checks", f"{checks},response_schema_conformance", "--seed", "1"]
    result = subprocess.run([*command, "-n", "60"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
