"""The service's settings, from `TWIGLINE_*` variables."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from twigline.model.errors import InputError
from twigline.model.folder import SHIPPED
from twigline.model.segments import MAX_SENTENCE_TOKENS

PREFIX = "TWIGLINE_"


def _split(value: object) -> object:
    return [*filter(None, map(str.strip, value.split(",")))] if isinstance(value, str) else value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = 1
    model: CommaList = Field([*SHIPPED], min_length=1)
    max_body_bytes: PositiveInt = 5 * 1024 * 1024
    max_reply_bytes: PositiveInt = 256 * 1024 * 1024
    max_sentence_tokens: PositiveInt = MAX_SENTENCE_TOKENS
    max_queued_tokens: PositiveInt = 300_000
    batch_tokens: PositiveInt = 1500
    timeout_seconds: PositiveFloat = 120
    drain_seconds: NonNegativeInt = 1
    # An empty key is more likely a secret that failed to arrive than a wish for no key.
    api_key: Annotated[SecretStr, Field(min_length=1)] | None = None
    cors_origins: CommaList = []
    access_log: bool = True


def read_settings(overrides: Mapping[str, Any]) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        problems = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise InputError(" ".join(problems)) from None
