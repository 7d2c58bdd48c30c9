"""What every parsing route does with HTTP: the key, the deadline, the body and the reply."""

import asyncio
import base64
import hmac
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.message import Message
from functools import lru_cache, wraps
from typing import TypeVar

import orjson
from fastapi import Request, Response
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from twigline.service import metrics
from twigline.service.dispatch import Dispatcher
from twigline.service.logs import describe, log
from twigline.service.refusals import CODES, Refusal, status_of
from twigline.service.schemas import Input

Route = Callable[[Request], Awaitable[Response]]
Schema = TypeVar("Schema", bound=Input)

JSON = "application/json"
# Python has codecs that no client means, and some of them take quadratic time.
_CHARSETS = ("utf-8", "utf8", "us-ascii", "iso-8859-1", "latin-1", "windows-1252", "utf-16")
_SMALL_BYTES = 1 << 16
_LARGE_BODIES_AT_ONCE = 32
_STALLED_SECONDS = 60
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def dispatcher_of(request: Request) -> Dispatcher:
    dispatcher: Dispatcher = request.scope["state"]["dispatcher"]
    return dispatcher


def error_reply(
    status: int, detail: str, headers: Mapping[str, str] | None = None, *, plain: bool = False
) -> Response:
    code, headers = CODES.get(status, "error"), headers or _HEADERS.get(status)
    metrics.ERRORS.labels(code).inc()
    if plain:
        return Response(f"{detail}\n", status, headers, "text/plain")
    return Response(orjson.dumps({"error": code, "detail": detail}), status, headers, JSON)


def parsing_route(*, plain_errors: bool = False) -> Callable[[Route], Route]:
    def decorate(route: Route) -> Route:
        @wraps(route)
        async def guarded(request: Request) -> Response:
            settings = dispatcher_of(request).settings
            try:
                if settings.api_key:
                    _check_key(request, settings.api_key.get_secret_value())
                async with asyncio.timeout(settings.timeout_seconds):
                    return await route(request)
            except TimeoutError:
                status = 504
                detail = f"No result within {settings.timeout_seconds:g} s. Send less at once."
            except Exception as error:
                status, detail = status_of(error), str(error)
                if status == 500:
                    log("error", "A request failed", id=request.scope["id"], **describe(error))
                    detail = "The parser failed on this request. The log has its X-Request-ID."
            return error_reply(status, detail, plain=plain_errors)

        return guarded

    return decorate


def _check_key(request: Request, key: str) -> None:
    """CoreNLP's clients can send only a Basic password, so the key may come that way too."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    given = credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
    if scheme.lower() == "basic":
        with suppress(ValueError):
            given = base64.b64decode(credentials).partition(b":")[2]
    if not hmac.compare_digest(given, key.encode()):
        raise Refusal(401, "Send the API key in the header Authorization: Bearer KEY.")


async def read_body(request: Request) -> bytes:
    limit = dispatcher_of(request).settings.max_body_bytes
    uploads: set[int] = request.scope["state"]["uploads"]
    chunks, size = [], 0
    try:
        if int(request.headers.get("content-length", 0)) <= limit:
            while (message := await request.receive())["type"] == "http.request":
                chunks.append(message["body"])
                size += len(chunks[-1])
                if size > limit:
                    break
                if not message["more_body"]:
                    return b"".join(chunks)
                if size > _SMALL_BYTES:  # Bodies take memory before their work can be counted.
                    uploads.add(id(request))
                    if len(uploads) > _LARGE_BODIES_AT_ONCE:
                        raise Refusal(429, "Too many large bodies are arriving. Try again soon.")
            else:
                raise Refusal(499, "The client closed the connection.")
    finally:
        uploads.discard(id(request))
    raise Refusal(413, f"The body is over the limit of {limit:,} bytes. Send it in parts.")


@lru_cache(maxsize=32)
def _media(content_type: str) -> tuple[str, str]:
    """Its type, which is JSON unless it says otherwise, and its character set."""
    message = Message()
    message["content-type"] = content_type if "/" in content_type else JSON
    return message.get_content_type(), message.get_content_charset("utf-8")


async def read_text(request: Request) -> str:
    _, charset = _media(request.headers.get("content-type", ""))
    if charset not in _CHARSETS:
        raise Refusal(415, f"Content-Type: charset must be one of {', '.join(_CHARSETS)}.")
    try:
        return (await read_body(request)).decode(charset)
    except UnicodeError:
        raise Refusal(
            400, f"The body is not {charset} text. Send UTF-8, or give a charset in Content-Type."
        ) from None


async def read_request(request: Request, schema: type[Schema]) -> Schema:
    """A JSON body, or raw text with its options in the query."""
    try:
        if _media(request.headers.get("content-type", ""))[0] == "text/plain":
            query, text = request.query_params, await read_text(request)
            lists = {name: query.getlist(name) for name in ("include", "labels") if name in query}
            return schema.model_validate({**query, **lists, "text": text.removeprefix("\ufeff")})
        body = await read_body(request)
        if request.scope["query_string"]:
            raise Refusal(422, "With a JSON body, options go in the body and not in the query.")
        return schema.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"), strict=True)
    except ValidationError as error:
        raise _explain(error, schema) from None


def _explain(error: ValidationError, schema: type[Input]) -> Refusal:
    problem = error.errors(include_url=False, include_input=False, include_context=False)[0]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "json_invalid":
        return Refusal(400, f"{message}. Send UTF-8 JSON, or raw text as Content-Type: text/plain.")
    if problem["type"] == "extra_forbidden":
        message = f"no such field. The fields are {', '.join(schema.model_fields)}"
    field = "".join(f"[{part}]" if isinstance(part, int) else part[:40] for part in problem["loc"])
    return Refusal(422, f"{field or 'body'}: {message}.")


class Reply(Response):
    """A large reply goes out in the chunks in which it was made, and is never held twice."""

    def __init__(self, chunks: list[bytes], media_type: str) -> None:
        size = sum(map(len, chunks))
        self._chunks = [b"".join(chunks)] if size <= _SMALL_BYTES else chunks
        super().__init__(headers={"content-length": str(size)}, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        chunks = self._chunks[::-1]
        self._chunks.clear()
        with suppress(TimeoutError):  # A client that stops reading may not pin the reply for ever.
            while len(chunks) > 1:
                async with asyncio.timeout(_STALLED_SECONDS):
                    await send(
                        {"type": "http.response.body", "body": chunks.pop(), "more_body": True}
                    )
                await asyncio.sleep(0)
            await send({"type": "http.response.body", "body": chunks.pop()})


def json_list(head: bytes, chunks: list[bytes]) -> Reply:
    """`head` opens an object whose last member is a list. Each item in `chunks` follows a comma."""
    items = [*filter(None, chunks)] or [b""]
    return Reply([head, items[0][1:], *items[1:], b"]}"], JSON)
