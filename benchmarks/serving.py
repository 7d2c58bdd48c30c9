"""The real server on a free loopback port, for benchmarks and tests."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

TWIGLINE = [sys.executable, "-m", "twigline"]


@dataclass
class Server:
    process: subprocess.Popen | None
    port: int
    log: Path | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def metric(self, name, **labels):
        """The sum over the series that have these labels."""
        families = text_string_to_metric_families(httpx.get(f"{self.url}/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def is_ready(self):
        if self.process and self.process.poll() is not None:
            raise RuntimeError(f"The server stopped: {self.log.read_text()}")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"GET /ready HTTP/1.1\r\nHost: x\r\n\r\n")
            return b" 200 " in connection.recv(100)
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(0.02)


@contextmanager
def serving(*arguments, prefix=(), **settings):
    """`settings` become TWIGLINE_* variables."""
    port = free_port()
    variables = {f"TWIGLINE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [*prefix, *TWIGLINE, "serve", "--port", str(port), *map(str, arguments)]
    with tempfile.NamedTemporaryFile() as log:
        environment = os.environ | {"TWIGLINE_DRAIN_SECONDS": "0"} | variables
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            server = Server(process, port, Path(log.name))
            wait_until(server.is_ready)
            yield server
        finally:
            process.terminate()
            process.wait()
