"""Takes parsing requests straight to their routes."""

from collections.abc import Mapping

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from twigline.service.exchange import Route


class Shortcut:
    """These routes read their own bodies and answer their own errors, so FastAPI's routing and
    dependency layers would add nothing to them but half the time of a short parse.
    """

    def __init__(self, app: ASGIApp, routes: Mapping[str, Route]) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (route := self._routes.get(scope["path"])):
            reply = await route(Request(scope, receive))
            await reply(scope, receive, send)
        else:
            await self._app(scope, receive, send)
