"""Gives each request an id, counts it and logs it."""

import random
import re
import time
from collections.abc import Collection
from functools import cache

from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from twigline.service import metrics
from twigline.service.logs import AccessLog

_PLAIN_ID = re.compile(rb"[\w-]{1,64}")


class Observer:
    """Plain ASGI: Starlette's request-and-response middleware costs as much as a short parse."""

    def __init__(self, app: ASGIApp, paths: Collection[str], access_log: bool) -> None:
        self._app, self._paths = app, paths
        self._access_log = AccessLog() if access_log else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status = time.perf_counter(), 500
        identifier = dict(scope["headers"]).get(b"x-request-id", b"")
        if not _PLAIN_ID.fullmatch(identifier):
            identifier = b"%016x" % random.getrandbits(64)
        scope["id"] = identifier.decode()
        added = [(b"x-request-id", identifier), (b"x-content-type-options", b"nosniff")]

        async def observed(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *added]
            await send(message)

        try:
            await self._app(scope, receive, observed)
        finally:
            # A path or a query may hold anything, so only our own routes are ever named.
            route = scope["path"] if scope["path"] in self._paths else "other"
            is_post, seconds = scope["method"] == "POST", time.perf_counter() - began
            route = "playground" if route == "/" and not is_post else route
            count, durations = _series(route, status)
            count.inc()
            durations.observe(seconds)
            if self._access_log and is_post:
                milliseconds = round(1000 * seconds, 2)
                self._access_log.add(id=scope["id"], route=route, status=status, ms=milliseconds)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return metrics.REQUESTS.labels(route, status), metrics.REQUEST_SECONDS.labels(route)
