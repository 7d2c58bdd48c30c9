"""`twigline serve`: uvicorn, with one process or several."""

import math
import os
import signal
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import orjson
import uvicorn
from uvicorn.config import STARTUP_FAILURE

from twigline.model.errors import InputError, TwiglineError
from twigline.model.parser import Parser
from twigline.service.logs import LOG_CONFIG, log
from twigline.service.settings import read_settings

if TYPE_CHECKING:
    from starlette.types import ASGIApp

_OPTIONS = "_TWIGLINE_COMMAND_LINE"  # Carries the command's options to each worker.


def serve(overrides: Mapping[str, Any]) -> None:
    settings = read_settings(overrides)
    os.environ[_OPTIONS] = orjson.dumps(overrides).decode()
    # uvicorn raises the signal again once it has drained, which would look like a crash.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if settings.workers > 1:
            shared = stack.enter_context(tempfile.TemporaryDirectory(prefix="twigline-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
            load_parsers(settings.model)  # uvicorn would stop too, but report success.
        uvicorn.run(
            f"{__name__}:worker_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            ws="none",
            # uvloop is no faster here, and drops connections when thousands arrive at once.
            loop="asyncio",
            log_config=LOG_CONFIG,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,  # Longer than load balancers keep theirs.
            timeout_lame_duck=settings.drain_seconds,
            timeout_graceful_shutdown=math.ceil(settings.timeout_seconds) + 5,
            timeout_worker_healthcheck=30,
        )


def worker_app() -> "ASGIApp":
    # Imported here, so that the metrics are made after their shared folder is named.
    from twigline.service.app import create_app

    settings = read_settings(orjson.loads(os.environ[_OPTIONS]))
    try:
        return create_app(settings, load_parsers(settings.model))
    except TwiglineError as error:
        log("error", str(error))
        sys.exit(STARTUP_FAILURE)


def load_parsers(models: list[str]) -> list[Parser]:
    parsers = [Parser(model) for model in dict.fromkeys(models)]
    names = [parser.name for parser in parsers]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"Two models are named {twice[0]}. Change one's name in its manifest.json."
        )
    return parsers
