"""`twigline parse`: files of any size, in order, in constant memory."""

import gc
import io
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import cast, get_args

from twigline.model.errors import InputError
from twigline.model.files import read_blocks, whole_lines
from twigline.model.options import Options, check_chart_options
from twigline.model.parser import Parser
from twigline.model.phrases import Level, check_labels
from twigline.model.records import Extra, parse_record, phrase_record
from twigline.model.segments import (
    MAX_SENTENCE_TOKENS,
    Segments,
    check_sentences,
    check_tokens,
    segment_sentences,
    segment_text,
    segment_tokens,
)
from twigline.model.sentence import Sentence

Share = tuple[int, Segments]  # With the number of its first sentence.


@dataclass
class Output:
    format: str
    include: list[Extra]
    k: int | None
    labels: list[str] | None
    level: Level | None

    def __post_init__(self) -> None:
        if not set(self.include).issubset(get_args(Extra)):
            raise InputError(f"--include takes any of: {','.join(get_args(Extra))}.")
        has_extras, has_phrases = bool(self.include) or self.k is not None, self.labels is not None
        if (has_extras or has_phrases) and self.format != "jsonl":
            raise InputError("--include, -k and --phrases need --format jsonl.")
        if has_extras and has_phrases:
            raise InputError("--phrases gives only phrases. Leave out --include and -k.")
        if self.level and not has_phrases:
            raise InputError("--level goes with --phrases.")

    def render(self, sentence: Sentence) -> bytes:
        if self.labels is not None:
            return phrase_record(sentence, self.labels, self.level or "all")
        if self.format == "jsonl":
            return parse_record(sentence, self.include)
        if not sentence.tree:
            return b""
        if self.format == "pretty":
            return f"{sentence.tree.pretty()}\n".encode()
        return str(sentence.tree).encode()


def parse_files(
    names: Sequence[str], encoding: str, kind: str, model: str, output: Output, jobs: int
) -> None:
    shares = _shares(_files(names, encoding), kind)
    answer = partial(_answer, model, output)
    if jobs == 1:
        answer((1, segment_tokens([])))  # A wrong model or option is refused before any reading.
    for lines in map(answer, shares) if jobs == 1 else _in_parallel(answer, shares, jobs):
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()


@cache
def _load(model: str) -> Parser:
    parser = Parser(model)
    gc.freeze()  # Each full collection would otherwise walk all of numba.
    return parser


def _answer(model: str, output: Output, share: Share) -> bytes:
    (number, segments), parser = share, _load(model)
    options = Options("confidence" in output.include, output.k)
    check_labels(output.labels or (), parser.inventory.labels)
    check_chart_options(parser.engine.has_chart, options, segments.lengths, None, number)
    return b"\n".join([*map(output.render, parser.parse_segments(segments, options)), b""])


def _in_parallel(
    answer: Callable[[Share], bytes], shares: Iterable[Share], jobs: int
) -> Iterator[bytes]:
    """`Executor.map` would read the whole input first."""
    from concurrent.futures import Future, ProcessPoolExecutor

    with ProcessPoolExecutor(
        jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    ) as pool:
        pending: deque[Future[bytes]] = deque([pool.submit(answer, (1, segment_tokens([])))])
        for share in shares:
            pending.append(pool.submit(answer, share))
            if len(pending) > 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _shares(files: Iterable[tuple[str, Iterable[str]]], kind: str) -> Iterator[Share]:
    for name, blocks in files:
        number = 1
        for segments in segment_text(blocks) if kind == "text" else _lines(blocks, name, kind):
            yield number, segments
            number += len(segments.texts)


def _lines(blocks: Iterable[str], name: str, kind: str) -> Iterator[Segments]:
    number, noun = 1, f"{name}, line"
    for lines in whole_lines(blocks, name):
        if kind == "lines":
            check_sentences(lines, MAX_SENTENCE_TOKENS, number, noun)
            yield segment_sentences(lines)
        else:  # Only spaces and tabs divide: treebanks have tokens with a no-break space inside.
            token_lists = [
                [*filter(None, line.strip().replace("\t", " ").split(" "))] for line in lines
            ]
            check_tokens(token_lists, MAX_SENTENCE_TOKENS, number, noun)
            yield segment_tokens(token_lists)
        number += len(lines)


def _files(names: Sequence[str], encoding: str) -> Iterator[tuple[str, Iterable[str]]]:
    """Each file's name and text. What is typed at a terminal is answered line by line."""
    sizes = [0 if name == "-" else Path(name).stat().st_size for name in names]
    shows_progress = all(sizes) and sys.stderr.isatty() and not sys.stdout.isatty()
    for name, size in zip(names, sizes, strict=True):
        stdin = nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
        with stdin if name == "-" else Path(name).open("rb") as file:
            title = "standard input" if name == "-" else name
            blocks = read_blocks(file, title, encoding)
            if file.isatty():
                yield from ((title, [line]) for line in blocks)
            else:
                yield title, _with_progress(blocks, file, size) if shows_progress else blocks


def _with_progress(blocks: Iterable[str], file: io.BufferedReader, size: int) -> Iterator[str]:
    from tqdm import tqdm

    with tqdm(desc=file.name, total=size, unit="B", unit_scale=True, leave=False) as bar:
        for block in blocks:
            yield block
            bar.update(file.tell() - bar.n)
