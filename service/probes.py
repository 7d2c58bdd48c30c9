"""Liveness, readiness and metrics. None of them waits in a queue or needs the key."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from twigline.service.exchange import JSON, dispatcher_of, error_reply
from twigline.service.metrics import exposition
from twigline.service.schemas import ErrorReply, Health

_DEAD = "A batch worker has stopped. Restart this server."

router = APIRouter()


@router.get("/health", responses={200: {"model": Health}, 503: {"model": ErrorReply}})
async def health(request: Request) -> Response:
    """Fails if a batch worker has died."""
    if not dispatcher_of(request).is_healthy:
        return error_reply(503, _DEAD)
    return Response(b'{"status":"ok"}', media_type=JSON)


@router.get("/ready", responses={200: {"content": {"text/plain": {}}}, 503: {"model": ErrorReply}})
async def ready(request: Request) -> Response:
    """Fails until the models are warm, and again from the moment of SIGTERM."""
    dispatcher = dispatcher_of(request)
    if not dispatcher.is_healthy:
        return error_reply(503, _DEAD)
    if dispatcher.is_draining:
        return error_reply(503, "This server is shutting down. Use another.")
    if not dispatcher.is_warm:
        return error_reply(503, "The models are warming up. Try again soon.")
    return PlainTextResponse("ready\n")


@router.get("/live", include_in_schema=False)
async def live(request: Request) -> Response:
    if not dispatcher_of(request).is_healthy:
        return error_reply(503, _DEAD, plain=True)
    return PlainTextResponse("live\n")


@router.get("/ping", include_in_schema=False)
async def ping() -> Response:
    return PlainTextResponse("pong\n")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics() -> Response:
    """Prometheus text, summed over the workers."""
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)
