"""Text files as people save them."""

from collections.abc import Iterator
from pathlib import Path

from twigline.model.errors import InputError


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a file, with any line ending and without a byte-order mark."""
    try:
        with path.open(encoding=encoding) as file:
            for line in file:
                yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Name its encoding with --encoding."
        ) from None
