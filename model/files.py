"""Text files as people save them: with any line ending, and perhaps a byte-order mark."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from twigline.model.errors import InputError, LimitError

MAX_LINE_CHARACTERS = 20_000_000
_BLOCK_BYTES = 1 << 15


def read_blocks(file: io.BufferedIOBase, name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Text as soon as it arrives, so that a pipe is answered without waiting for more."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    is_first = True
    try:
        for data in chain(iter(lambda: file.read1(_BLOCK_BYTES), b""), [b""]):
            if block := decoder.decode(data, final=not data):
                yield block.removeprefix("\ufeff") if is_first else block
                is_first = False
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text. Name its encoding with --encoding."
        ) from None


def whole_lines(blocks: Iterable[str], name: str) -> Iterator[list[str]]:
    """The lines that each block completes. Joining files with `cat` leaves marks inside."""
    held: list[str] = []
    size = count = 0
    for block in blocks:
        *lines, rest = block.split("\n")
        if lines:
            lines[0] = "".join([*held, lines[0]])
            yield [line.removeprefix("\ufeff") for line in lines]
            held, size, count = [], 0, count + len(lines)
        held.append(rest)
        size += len(rest)
        if size > MAX_LINE_CHARACTERS:
            raise LimitError(
                f"{name}, line {count + 1}: more than {MAX_LINE_CHARACTERS:,} characters. Split it."
            )
    if size:
        yield ["".join(held).removeprefix("\ufeff")]


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """A file's lines, without their endings."""
    with path.open("rb") as file:
        for lines in whole_lines(read_blocks(file, str(path), encoding), str(path)):
            yield from lines
