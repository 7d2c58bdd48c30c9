import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from serving import TWIGLINE, free_port, serving, wait_until

from twigline.model.folder import locate


def test_the_server_only_listens_and_only_on_loopback(server):
    for connection in psutil.Process(server.process.pid).net_connections():
        assert tuple(connection.laddr) == ("127.0.0.1", server.port)


def test_sigterm_fails_readiness_finishes_what_was_admitted_and_exits():
    with serving("--model", "fast", drain_seconds=2) as server, ThreadPoolExecutor() as pool:
        body = {"sentences": ["The old boat sank."] * 30_000}
        pending = pool.submit(httpx.post, f"{server.url}/v1/parse", json=body, timeout=120)
        wait_until(lambda: server.metric("twigline_sentences_total"))
        server.process.terminate()
        wait_until(lambda: httpx.get(f"{server.url}/ready").status_code == 503)
        assert len(pending.result().json()["sentences"]) == 30_000
        assert server.process.wait(60) == 0


def test_workers_share_their_metrics_and_a_killed_one_is_replaced():
    with serving("--model", "fast", "--workers", 2) as server:

        def started():
            return server.log.read_text().count("Application startup complete")

        def parse_twenty():
            for _ in range(20):
                reply = httpx.post(f"{server.url}/v1/parse", json={"text": "Go."}, timeout=120)
                assert reply.status_code == 200

        wait_until(lambda: started() == 2)
        parse_twenty()
        children = psutil.Process(server.process.pid).children()
        next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
        wait_until(lambda: started() == 3)
        parse_twenty()
        assert server.metric("twigline_sentences_total") == 40
        assert server.metric("twigline_queue_depth") == 0


def failed_start(*arguments, **variables):
    command = [*TWIGLINE, "serve", "--port", str(free_port()), *arguments]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, timeout=120)
    assert result.returncode != 0
    assert b"Traceback" not in result.stderr
    return result.stderr.decode()


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_damaged_model_stops_start_up(tmp_path, workers):
    shutil.copytree(locate("fast"), tmp_path / "model")
    (tmp_path / "model" / "window.onnx").write_bytes(b"")
    message = failed_start("--workers", workers, TWIGLINE_MODEL=str(tmp_path / "model"))
    assert "window.onnx is damaged" in message


@pytest.mark.parametrize(("name", "value"), [("TIMEOUT_SECONDS", "soon"), ("API_KEY", "")])
def test_a_bad_setting_stops_start_up(name, value):
    assert f"TWIGLINE_{name}" in failed_start(**{f"TWIGLINE_{name}": value})
