"""What the JSON routes take and give."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from twigline.model.greedy.explain import Iteration
from twigline.model.measures import Metrics
from twigline.model.options import MAX_K
from twigline.model.phrases import Level
from twigline.model.records import Extra
from twigline.model.sentence import Constituent, RatedConstituent, Token

_FAIL_FAST = Field(fail_fast=True)  # A million bad items would make a million errors.
Strings = Annotated[list[str], _FAIL_FAST]
Spans = Annotated[list[tuple[int, int]], _FAIL_FAST]


class Input(BaseModel):
    """Give exactly one of `text`, `sentences` and `tokens`."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"text": "Birds sing."}]}
    )

    text: str | None = Field(None, description="Raw text, in which sentences are found for you.")
    sentences: Strings | None = Field(None, description="Exactly one result each, in order.")
    tokens: Annotated[list[Strings], _FAIL_FAST] | None = Field(
        None, description="A list for each sentence. Tokens are never merged or split."
    )
    model: str | None = Field(None, description="A name from `/v1/models`. The first by default.")

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if (self.text is None) + (self.sentences is None) + (self.tokens is None) != 2:
            raise ValueError("give exactly one of text, sentences and tokens")
        return self


class ParseRequest(Input):
    include: Annotated[list[Extra], _FAIL_FAST] = Field(default_factory=list)
    k: int | None = Field(None, ge=1, le=MAX_K, description="How many best trees. Chart models.")
    constraints: Annotated[list[Spans], _FAIL_FAST] | None = Field(
        None, description="With `tokens`: each sentence's spans that must be nodes. Chart models."
    )

    @model_validator(mode="after")
    def _constraints_need_tokens(self) -> Self:
        if self.constraints is not None and self.tokens is None:
            raise ValueError("constraints count tokens, so give the input as tokens")
        return self


class PhrasesRequest(Input):
    labels: Strings = Field(default_factory=list, description="Such as `NP`. All by default.")
    level: Level = "all"


class DrawRequest(Input):
    confidence: bool = Field(False, description="Mark the uncertain brackets of the best tree.")
    rank: int = Field(1, ge=1, le=MAX_K, description="Which of the best trees. Chart models.")


# Replies are written straight to bytes. These classes describe them, and tests hold the two alike.


class ModelName(BaseModel):
    name: str
    version: str


class Located(BaseModel):
    start: int
    end: int


class Alternative(BaseModel):
    tree: str
    log_probability: float


class ParsedSentence(Located):
    tree: str | None
    approximate: bool = False
    tokens: list[Token] = []
    constituents: list[RatedConstituent | Constituent] = []
    confidence: float | None = None
    metrics: Metrics | None = None
    alternatives: list[Alternative] = []


class ParseReply(BaseModel):
    model: ModelName
    sentences: list[ParsedSentence]


class SentencePhrases(Located):
    constituents: list[Constituent]


class PhrasesReply(BaseModel):
    model: ModelName
    sentences: list[SentencePhrases]


class StepsReply(BaseModel):
    tokens: list[str]
    iterations: list[Iteration]


class ModelInfo(ModelName):
    engine: Literal["greedy", "chart"]
    default: bool
    labels: list[str]
    tags: list[str]
    training_data: list[str]
    scores: dict[str, dict[str, Any]]


class ModelsReply(BaseModel):
    models: list[ModelInfo]


class Health(BaseModel):
    status: Literal["ok"]


class ErrorReply(BaseModel):
    error: str = Field(description="A fixed code, such as `over_limit`.")
    detail: str = Field(description="What is wrong, and what to do about it.")
