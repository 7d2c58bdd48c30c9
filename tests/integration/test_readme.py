"""The README, followed to the letter in an empty environment."""

import os
import re
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from serving import Server, free_port, wait_until

pytestmark = pytest.mark.integration
ROOT = Path(__file__).parents[2]


def blocks(language, page="README.md"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_every_command_and_snippet(tmp_path):
    start, run_tests = blocks("sh")
    assert run_tests == "pip install -e '.[dev]' && pytest\n"  # That one is running this test.
    assert set(re.findall(r"^```(\w+)", (ROOT / "README.md").read_text(), re.M)) == {
        *("sh", "console", "pycon")
    }
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "corpora", "models")
    shutil.copytree(ROOT, tmp_path / "clone", symlinks=True, ignore=litter)
    venv.create(tmp_path / "env", with_pip=True)
    port, path = free_port(), f"{tmp_path / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    shell = {"shell": True, "env": os.environ | {"PATH": path, "TWIGLINE_PORT": str(port)}}

    def run(command):
        command = command.replace(":8000", f":{port}")
        return subprocess.check_output(command, cwd=tmp_path, text=True, **shell)

    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            start, cwd=tmp_path / "clone", stdout=log, stderr=log, process_group=0, **shell
        ) as process,
    ):
        try:
            wait_until(Server(process, port, tmp_path / "log").is_ready, 600)
            for block in blocks("console"):
                command, _, output = block.removeprefix("$ ").partition("\n")
                assert run(command) == output
            (tmp_path / "snippets").write_text("\n".join(blocks("pycon")))
            run("python -m doctest snippets")
            assert "torch" not in run("pip list")
            assert "Twigline" in run("curl -sf localhost:8000/")
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def test_the_spacy_snippet():
    (snippet,) = blocks("python", "docs/integrations.md")
    assert subprocess.check_output([sys.executable, "-c", snippet]).startswith(b"(S (NP")
