"""`POST /`, through the same admission and batcher as every other route."""

from itertools import accumulate, repeat

from fastapi import APIRouter, Request, Response

from twigline.model.errors import InputError
from twigline.model.options import Options
from twigline.service.corenlp.properties import read_properties
from twigline.service.corenlp.protobuf import delimited
from twigline.service.corenlp.writer import Writer
from twigline.service.exchange import Reply, dispatcher_of, json_list, parsing_route, read_text
from twigline.service.refusals import Refusal
from twigline.service.work import sentence_work, text_work

router = APIRouter()


@router.post("/", include_in_schema=False)
@parsing_route(plain_errors=True)
async def annotate(request: Request) -> Response:
    """The body is taken literally, whatever its content type: `%` and `+` are text."""
    dispatcher, text = dispatcher_of(request), await read_text(request)
    properties = read_properties(request.query_params.get("properties", ""))
    try:
        parser = dispatcher.parser(properties.model)
    except InputError as error:
        raise Refusal(400, f"parse.{error}") from None
    limit, at_spaces = dispatcher.settings.max_sentence_tokens, properties.at_spaces
    if properties.one_sentence or properties.sentence_a_line:
        lines = [text] if properties.one_sentence else text.split("\n")
        work = sentence_work(lines, limit, at_spaces=at_spaces)
        writer = Writer(text, accumulate((len(line) + 1 for line in lines), initial=0), properties)
    else:
        # A paragraph separator ends a sentence, and moves no offset.
        seen = text.replace("\n", "\u2029") if properties.newline_ends_sentence else text
        work = text_work(seen, limit, at_spaces=at_spaces)
        writer = Writer(text, repeat(0), properties)
    chunks = await dispatcher.run(parser, work, Options(), writer, request.receive)
    if properties.serialized:
        return Reply(delimited(text, chunks), "application/x-protobuf")
    return json_list(b'{"sentences":[', chunks)
