"""JSON lines on standard error. Nothing here is ever given users' text."""

import asyncio
import logging
import sys
import traceback
from datetime import UTC, datetime

import orjson

_LINES_AT_ONCE = 16


def line(level: str, message: str, **fields: object) -> str:
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE).decode()


def log(level: str, message: str, **fields: object) -> None:
    sys.stderr.write(line(level, message, **fields))


class AccessLog:
    """The requests that end together share one write, small enough for a pipe to keep whole."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, **fields: object) -> None:
        if not self._lines:
            asyncio.get_running_loop().call_soon(self._flush)
        self._lines.append(line("info", "request", **fields))
        if len(self._lines) == _LINES_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        sys.stderr.write("".join(lines))


def describe(error: BaseException) -> dict[str, object]:
    """An exception's type and place. Its message is left out, since it could quote the input."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return {"exception": type(error).__name__, "traceback": places}


class Forwarder(logging.Handler):
    """Brings uvicorn's and asyncio's own messages into the same stream."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        # Asyncio adds the `repr` of its objects on further lines.
        summary = record.getMessage().partition("\n")[0]
        log(record.levelname.lower(), summary, **(describe(error) if error else {}))


LOG_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": f"{__name__}.Forwarder"}},
    "root": {"handlers": ["json"], "level": "INFO"},
}
