import io
import json
import subprocess
import sys

import pytest
from serving import TWIGLINE
from toy import SENTENCES, toy_trees

from twigline import Tree
from twigline.cli import main


@pytest.fixture
def run(capsys, monkeypatch):
    def run_command(*arguments, given=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        main([*map(str, arguments)])
        return capsys.readouterr().out

    return run_command


def figures(report):
    return {line[:16].strip(): float(line[16:24]) for line in report.splitlines()[1:]}


def test_text_gives_a_tree_a_line(run, fast):
    text = " ".join(SENTENCES)
    assert run("parse", given=text).splitlines() == [str(each.tree) for each in fast.parse(text)]


@pytest.mark.parametrize("kind", ["lines", "tokens"])
def test_each_line_is_answered_in_its_place(run, kind):
    given = "\nIt snowed. We left.\n \na\x0cb\u2028c\nlast"
    lines = run("parse", "--input", kind, given=given).split("\n")
    assert [*map(bool, lines)] == [False, True, False, True, True, False]


@pytest.mark.parametrize("kind", ["text", "lines", "tokens"])
def test_a_windows_file_gives_the_same_result(run, tmp_path, kind):
    text = "Zoë left.\n\nShe came\nback.\n"
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "b.txt").write_bytes(text.encode("utf-16"))
    command = ["parse", "--input", kind, "--include", "tokens"]
    clean = run(*command, given=text)
    assert run(*command, tmp_path / "a.txt") == clean
    assert run(*command, tmp_path / "b.txt", "--encoding", "utf-16") == clean


def test_other_formats(run, fast):
    (sentence,) = fast.parse(text := "The tall girl with the red kite ran home.")
    assert Tree.from_string(run("parse", "--format", "pretty", given=text)) == sentence.tree
    assert json.loads(run("parse", "--include", "metrics", given=text))["metrics"]["words"] == 9
    phrases = json.loads(run("parse", "--phrases", "NP", "--level", "outermost", given=text))
    assert phrases["constituents"][0]["text"] == "The tall girl with the red kite"
    best = json.loads(run("parse", "--model", "accurate", "-k", "3", given=text))
    assert len(best["alternatives"]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "no-such-file"], "no-such-file"),
        (["parse", "--model", "quick"], "fast, accurate"),
        (["parse", "-k", "2"], "accurate"),
        (["parse", "--phrases", "np"], "NP"),
        (["parse", "--include", "tokens", "--format", "pretty"], "jsonl"),
        (["parse", "--input", "lines"], "standard input, line 2"),
        (["train", "nothing", "--out", "unused"], "paper"),
    ],
)
def test_mistakes_get_a_message(run, arguments, message):
    with pytest.raises(SystemExit, match=message):
        run(*arguments, given="Fine.\n" + "long " * 2001 + "\n")


def test_jobs_keep_the_order(run, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"We sold {n} old boats.\n" for n in range(8000)))
    command = ["parse", tmp_path / "a.txt", "--input", "lines"]
    assert subprocess.check_output([*TWIGLINE, *command, "--jobs", "2"], text=True) == run(*command)


def test_a_pipe_is_answered_at_once_and_may_be_closed():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*TWIGLINE, "parse", "--input", "lines"], **pipes) as process:
        process.stdin.write(b"Cats nap.\n")
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"(TOP")
        process.stdout.close()
        assert process.communicate(b"Dogs bark.\n")[1] == b""
        assert process.returncode == 0


def test_evaluate_scores_every_sentence(run, tmp_path):
    (tmp_path / "gold.mrg").write_text("\n".join(toy_trees(30)))
    found = figures(run("evaluate", tmp_path))
    assert (found["Sentences"], found["Errors"]) == (30, 0)
    assert found["F1"] > 70


def test_score_takes_a_blank_line_for_a_missing_parse(run, tmp_path):
    gold, test, trees = tmp_path / "gold", tmp_path / "test", toy_trees(3)
    gold.write_text("\n".join(trees))
    test.write_text(f"{trees[0]}\n\n{trees[2]}\n")
    found = figures(run("score", gold, test))
    assert (found["Skipped"], found["F1"]) == (1, 100)
    test.write_text("\n\n".join(trees))
    assert figures(run("score", gold, test))["Skipped"] == 0
    test.write_text("\n".join(trees * 2))
    with pytest.raises(SystemExit, match=r"3 trees .* 6"):
        run("score", gold, test)
