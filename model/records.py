"""Sentences as JSON, the same from the command line and over HTTP."""

from collections.abc import Collection
from typing import Any, Literal

import orjson

from twigline.model.phrases import Level, select
from twigline.model.sentence import Sentence

Extra = Literal["tokens", "constituents", "confidence", "metrics"]


def parse_record(sentence: Sentence, include: Collection[Extra] = ()) -> bytes:
    tree = sentence.tree
    record: dict[str, Any] = {
        "tree": tree and str(tree),
        "start": sentence.start,
        "end": sentence.end,
    }
    if sentence.approximate:
        record["approximate"] = True
    for extra in include:
        record[extra] = getattr(sentence, extra)
    if sentence.alternatives is not None:
        record["alternatives"] = [
            {"tree": str(other), "log_probability": log_probability}
            for other, log_probability in sentence.alternatives
        ]
    return orjson.dumps(record)


def phrase_record(sentence: Sentence, labels: Collection[str], level: Level) -> bytes:
    phrases = select(sentence.constituents, labels, level)
    return orjson.dumps({"start": sentence.start, "end": sentence.end, "constituents": phrases})
