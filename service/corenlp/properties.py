"""What a CoreNLP client asks for in its `properties` parameter."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from twigline.service.refusals import Refusal

_MAX_CHARACTERS = 10_000
# `lemma` is never given. NLTK always asks for it, and never reads it.
_ANNOTATORS = ("tokenize", "ssplit", "pos", "lemma", "parse")


class Properties(NamedTuple):
    tags: bool
    trees: bool
    serialized: bool
    at_spaces: bool
    one_sentence: bool
    sentence_a_line: bool
    newline_ends_sentence: bool
    model: str | None


def read_properties(text: str) -> Properties:
    given = _decode(text)

    def value(name: str, default: str = "") -> str:
        return str(given.get(name) or default).strip().lower()

    annotators = set(re.findall(r"[\w.-]+", value("annotators", "parse")))
    if lacking := sorted(annotators.difference(_ANNOTATORS)):
        names = ", ".join(name[:20] for name in lacking[:10])
        raise Refusal(400, f"No such annotator here: {names}. Use {', '.join(_ANNOTATORS)}.")
    if value("outputFormat", "json") not in ("json", "serialized"):
        raise Refusal(400, "outputFormat must be json or serialized.")
    if value("inputFormat", "text") != "text":
        raise Refusal(400, "inputFormat must be text.")
    return Properties(
        tags=bool(annotators & {"pos", "lemma", "parse"}),
        trees="parse" in annotators,
        serialized=value("outputFormat") == "serialized",
        at_spaces=value("tokenize.whitespace") == "true"
        or value("tokenize.language") == "whitespace",
        one_sentence=value("ssplit.isOneSentence") == "true",
        sentence_a_line=value("ssplit.eolonly") == "true",
        newline_ends_sentence=value("ssplit.newlineIsSentenceBreak") == "always",
        model=str(given["parse.model"]) if given.get("parse.model") else None,
    )


def _decode(text: str) -> dict[str, Any]:
    """Some clients send JSON, and some a Python `repr`."""
    if len(text) > _MAX_CHARACTERS:
        raise Refusal(413, f"properties is over the limit of {_MAX_CHARACTERS:,} characters.")
    for decode in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(found := decode(text or "None"), dict | None):
                return found or {}
    raise Refusal(400, "properties must be a JSON object.")
