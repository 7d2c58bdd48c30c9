"""The `/v1` routes."""

from functools import cache
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from twigline.model.errors import InputError, LimitError
from twigline.model.greedy.engine import GreedyEngine
from twigline.model.greedy.explain import iterations
from twigline.model.options import Options
from twigline.model.parser import Parser
from twigline.model.phrases import check_labels
from twigline.model.records import parse_record, phrase_record
from twigline.model.sentence import Sentence
from twigline.service import schemas
from twigline.service.batcher import Render
from twigline.service.exchange import (
    JSON,
    Reply,
    dispatcher_of,
    json_list,
    parsing_route,
    read_request,
)
from twigline.service.work import sentence_work, text_work, token_work

_SVG = "image/svg+xml"
_MAX_STEP_TOKENS = 100
_ERRORS = {
    400: "The body is not JSON, or not text",
    401: "The API key is missing or wrong",
    413: "Over a limit",
    415: "An unknown charset",
    422: "The input or an option is wrong",
    429: "The queue is full; see `Retry-After`",
    503: "The batch worker has stopped",
    504: "The deadline passed",
}

router = APIRouter(prefix="/v1")


def _documented(schema: type[BaseModel], ok: dict[str, Any]) -> dict[str, Any]:
    """The routes read their own bodies, so FastAPI has to be told what they take."""
    bodies = {
        JSON: {"schema": schema.model_json_schema()},
        "text/plain": {"schema": {"type": "string"}},
    }
    errors = {
        status: {"description": text, "model": schemas.ErrorReply}
        for status, text in _ERRORS.items()
    }
    return {
        "responses": {200: ok, **errors},
        "openapi_extra": {"requestBody": {"required": True, "content": bodies}},
    }


async def _run(
    request: Request, body: schemas.Input, options: Options, render: Render
) -> list[bytes]:
    dispatcher = dispatcher_of(request)
    parser, limit = dispatcher.parser(body.model), dispatcher.settings.max_sentence_tokens
    constraints = body.constraints if isinstance(body, schemas.ParseRequest) else None
    dispatcher.check(parser, options, has_constraints=constraints is not None)
    if body.tokens is not None:
        work = token_work(body.tokens, limit, constraints)
    elif body.sentences is not None:
        work = sentence_work(body.sentences, limit)
    else:
        work = text_work(body.text or "", limit)
    return await dispatcher.run(parser, work, options, render, request.receive)


async def _run_one(
    request: Request, body: schemas.Input, options: Options, render: Render
) -> bytes:
    seen = 0

    def only(sentence: Sentence) -> bytes:
        nonlocal seen
        seen += 1
        if seen > 1:
            raise InputError("This route takes one sentence. Give it as sentences or as tokens.")
        return render(sentence) if sentence.tree else b""

    if not (rendered := b"".join(await _run(request, body, options, only))):
        raise InputError("This route takes one sentence, and the input has no tokens.")
    return rendered


@cache
def _head(parser: Parser) -> bytes:
    model = {"name": parser.name, "version": parser.version}
    return orjson.dumps({"model": model, "sentences": []}).removesuffix(b"]}")


@router.post(
    "/parse",
    **_documented(
        schemas.ParseRequest,
        {"model": schemas.ParseReply, "content": {"text/plain": {"schema": {"type": "string"}}}},
    ),
)
@parsing_route()
async def parse(request: Request) -> Response:
    """Parse text, sentences or tokens. With `Accept: text/plain`, the reply is a tree a line."""
    body = await read_request(request, schemas.ParseRequest)
    include = [*dict.fromkeys(body.include)]
    options = Options("confidence" in include, body.k)
    accept = request.headers.get("accept", "")
    if "text/plain" in accept and JSON not in accept:
        if include or body.k:
            raise InputError("include and k need a JSON reply. Leave out Accept: text/plain.")
        lines = await _run(request, body, options, lambda each: f"{each.tree or ''}\n".encode())
        return Reply(lines, "text/plain")
    chunks = await _run(request, body, options, lambda each: b"," + parse_record(each, include))
    return json_list(_head(dispatcher_of(request).parser(body.model)), chunks)


@router.post("/phrases", **_documented(schemas.PhrasesRequest, {"model": schemas.PhrasesReply}))
@parsing_route()
async def phrases(request: Request) -> Response:
    """Only the constituents with the given labels."""
    body = await read_request(request, schemas.PhrasesRequest)
    parser, labels = dispatcher_of(request).parser(body.model), set(body.labels)
    check_labels(labels, parser.inventory.labels)
    chunks = await _run(
        request, body, Options(), lambda each: b"," + phrase_record(each, labels, body.level)
    )
    return json_list(_head(parser), chunks)


@router.post("/draw", **_documented(schemas.DrawRequest, {"content": {_SVG: {}}}))
@parsing_route()
async def draw(request: Request) -> Response:
    """One sentence's tree as SVG."""
    body = await read_request(request, schemas.DrawRequest)

    def render(sentence: Sentence) -> bytes:
        assert sentence.tree
        if not (others := sentence.alternatives):
            rated = sentence.node_confidence
            return sentence.tree.svg(None if rated is None else rated.tolist()).encode()
        if len(others) < body.rank:
            raise InputError(f"rank: this sentence has only {len(others)} trees.")
        return others[-1].tree.svg().encode()

    options = Options(body.confidence) if body.rank == 1 else Options(k=body.rank)
    return Response(await _run_one(request, body, options, render), media_type=_SVG)


@router.post("/steps", **_documented(schemas.Input, {"model": schemas.StepsReply}))
@parsing_route()
async def steps(request: Request) -> Response:
    """Each iteration of a greedy model on one sentence, with its tag scores."""
    body = await read_request(request, schemas.Input)
    parser = dispatcher_of(request).parser(body.model)
    if not isinstance(engine := parser.engine, GreedyEngine):
        raise InputError("model: only a greedy model, such as fast, has steps.")

    def render(sentence: Sentence) -> bytes:
        assert sentence.tree
        if len(words := sentence.tree.words) > _MAX_STEP_TOKENS:
            raise LimitError(f"Steps are shown for up to {_MAX_STEP_TOKENS} tokens. Send fewer.")
        found = iterations(engine, parser.inventory, words)
        return orjson.dumps({"tokens": words, "iterations": found})

    return Response(await _run_one(request, body, Options(), render), media_type=JSON)


@router.get("/models")
async def models(request: Request) -> schemas.ModelsReply:
    """The loaded models. The first is the default."""
    return schemas.ModelsReply(
        models=[
            schemas.ModelInfo(
                name=parser.name,
                version=parser.version,
                engine="chart" if parser.engine.has_chart else "greedy",
                default=index == 0,
                labels=parser.inventory.labels,
                tags=parser.inventory.tags,
                training_data=parser.manifest.credits,
                scores=parser.manifest.scores,
            )
            for index, parser in enumerate(dispatcher_of(request).parsers.values())
        ]
    )
