"""The application: routes, middleware, and the life of the dispatcher."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from types import FrameType
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from twigline.model.parser import Parser
from twigline.service import probes, routes
from twigline.service.corenlp import route as corenlp
from twigline.service.dispatch import Dispatcher
from twigline.service.exchange import error_reply
from twigline.service.metrics import forget_dead_workers
from twigline.service.observer import Observer
from twigline.service.settings import Settings
from twigline.service.shortcut import Shortcut

_PLAYGROUND = Path(__file__).parent / "playground"
_ONLY_FROM_HERE = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
# How long a busy thread keeps the interpreter from another. The default, 5 ms, would be paid
# after each of the dozens of compiled calls in a short parse.
_SWITCH_SECONDS = 0.0002


def create_app(settings: Settings, parsers: Sequence[Parser]) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        sys.setswitchinterval(_SWITCH_SECONDS)
        forget_dead_workers()
        dispatcher = Dispatcher(parsers, settings)
        _drain_on_signals(dispatcher)
        threading.Thread(target=_warm_up, args=[dispatcher], daemon=True).start()
        yield {"dispatcher": dispatcher, "uploads": set()}
        await asyncio.to_thread(dispatcher.stop)

    app = FastAPIOffline(
        title="Twigline",
        summary="English text in, Penn Treebank trees out.",
        version=version("twigline"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # Otherwise it calls swagger.io.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
        exception_handlers={HTTPException: _http_error},
    )
    routers = [routes.router, corenlp.router, probes.router]
    for router in routers:
        app.include_router(router)
    app.add_api_route("/", _playground, include_in_schema=False)
    app.mount("/playground", StaticFiles(directory=_PLAYGROUND))
    ours = [each for router in routers for each in router.routes if isinstance(each, APIRoute)]
    # Wrapped by hand: `add_middleware` would put four of FastAPI's own layers further out.
    wrapped: ASGIApp = Shortcut(
        app, {each.path: each.endpoint for each in ours if each.methods == {"POST"}}
    )
    if settings.cors_origins:
        wrapped = CORSMiddleware(
            wrapped,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    return Observer(wrapped, {each.path for each in ours}, settings.access_log)


async def _playground() -> Response:
    headers = {"Content-Security-Policy": _ONLY_FROM_HERE}
    return FileResponse(_PLAYGROUND / "index.html", headers=headers)


async def _http_error(_: Request, error: HTTPException) -> Response:
    return error_reply(error.status_code, f"{error.detail}. /docs lists the routes.", error.headers)


def _warm_up(dispatcher: Dispatcher) -> None:
    dispatcher.warm_up()
    gc.freeze()  # A full collection would otherwise walk all of numba, stalling every request.


def _drain_on_signals(dispatcher: Dispatcher) -> None:
    """uvicorn keeps serving for a while after a signal, but does not tell the application."""
    if threading.current_thread() is not threading.main_thread():
        return
    earlier = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def drain(number: int, frame: FrameType | None) -> None:
        dispatcher.is_draining = True
        if callable(handler := earlier[signal.Signals(number)]):
            handler(number, frame)

    for number in earlier:
        signal.signal(number, drain)
