"""What a recipe file may say."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from twigline.model.errors import InputError
from twigline.model.files import read_lines

Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(Section):
    """A treebank file or folder."""

    path: Path
    credit: str = ""
    # Shares of its trees to add again lower-cased and unpunctuated, as people type.
    casual: Share = 0
    # Whether its trees count towards the tags, labels and grammar. Model-labelled ones need not.
    gold: bool = True


class Stage(Section):
    """Each epoch draws anew, from each source named, that multiple of its trees."""

    epochs: PositiveInt
    mix: dict[str, PositiveFloat] = Field(min_length=1)


class Data(Section):
    sources: dict[str, Source]
    dev: Path
    dev_sentences: PositiveInt | None = None
    conventions: Literal["english", "generic"] = "english"
    min_chain_count: PositiveInt = 30
    min_tag_count: PositiveInt = 1
    rename: dict[str, str] = {}
    max_words: int = Field(150, ge=1, le=280)


class Optimiser(Section):
    """AdamW warms up and then decays to zero over all stages; the others keep one rate."""

    kind: Literal["adamw", "sgd", "adadelta"] = "adamw"
    learning_rate: PositiveFloat
    batch_words: PositiveInt
    warmup: Share = 0.05
    weight_decay: float = Field(0.01, ge=0)


class SpanNetwork(Section):
    """The chart engine over a pretrained transformer."""

    kind: Literal["spans"]
    encoder: str
    layers: PositiveInt | None = None
    frozen_layers: NonNegativeInt = 0
    encoder_learning_rate: PositiveFloat = 5e-5
    hidden: PositiveInt = 256
    product: PositiveInt = 64
    dropout: Share = 0.1


class Recipe(Section):
    name: str = Field(pattern=r"^[\w.-]+$")
    seed: NonNegativeInt = 1
    data: Data
    stages: list[Stage] = Field(min_length=1)
    optimiser: Optimiser
    network: SpanNetwork
    quantise: bool = True

    @model_validator(mode="after")
    def _stages_name_sources(self) -> Self:
        for stage in self.stages:
            if unknown := stage.mix.keys() - self.data.sources.keys():
                raise ValueError(f"a stage mixes in {min(unknown)!r}, which is not in data.sources")
        return self


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads("".join(read_lines(path))))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {'; '.join(problems)}") from None
