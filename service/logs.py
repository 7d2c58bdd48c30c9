"""JSON lines on standard error. Nothing here is ever given users' text."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import orjson


def log(level: str, message: str, **fields: object) -> None:
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    sys.stderr.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE).decode())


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
