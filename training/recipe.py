"""What a recipe file may say."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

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
    # The share of its trees to add again lower-cased and unpunctuated, as people type.
    casual: Share = 0
    # The share to add again in the capitals of a headline.
    headlines: Share = 0
    # The share from which to cut a command and a headline, where they hold the makings of one.
    excerpts: Share = 0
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
    """AdamW and Muon warm up and then decay to zero over all stages; the others keep one rate."""

    kind: Literal["adamw", "muon", "sgd", "adadelta"] = "adamw"
    learning_rate: PositiveFloat
    batch_words: PositiveInt
    warmup: Share = 0.05
    weight_decay: float = Field(0.01, ge=0)


class Words(Section):
    """The vocabulary, and at most one source of its first vectors."""

    width: PositiveInt = 100
    min_count: PositiveInt = 2
    max_count: PositiveInt | None = None
    buckets: int = Field(default=16384, ge=8)  # For hashed affixes and shapes.
    from_encoder: str | None = None
    from_text: Path | None = None
    from_file: Path | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.from_encoder, self.from_text, self.from_file].count(None) < 2:
            raise ValueError("give only one of from_encoder, from_text and from_file")
        return self


class GreedyNetwork(Section):
    """The greedy engine over a contextual encoder."""

    kind: Literal["greedy"]
    words: Words = Words()
    spelling_width: PositiveInt = 16
    layers: PositiveInt = 4
    width: PositiveInt = 192
    memory: int = Field(128, gt=0, multiple_of=2)
    inner: PositiveInt = 256
    ancestor_width: PositiveInt = 96
    window: PositiveInt = 5
    hidden: PositiveInt = 256
    dropout: Share = 0
    word_dropout: Share = 0.05
    # The share of batches, rising to this by the end, that follow the parser's own choices.
    explore: Share = 0


class PaperNetwork(Section):
    """The greedy engine as Legrand and Collobert published it."""

    kind: Literal["paper"]
    words: Words = Words(min_count=6)
    heads: bool = True
    tag_width: PositiveInt = 20
    window: PositiveInt = 7
    hidden: PositiveInt = 500
    voters: PositiveInt = 1


class RuleNetwork(Section):
    """The chart engine as Durrett and Klein published it."""

    kind: Literal["rules"]
    words: Words = Words()
    features: Literal["sparse", "dense", "both"] = "both"
    hidden: PositiveInt = 200
    suffix_count: PositiveInt = 100
    sparse_buckets: PositiveInt = 1 << 22
    pruning: PositiveFloat = 9


class Thinning(Section):
    """The shares of attention heads and inner units to keep, and of training spent choosing."""

    heads: float = Field(gt=0, le=1)
    units: float = Field(gt=0, le=1)
    until: float = Field(0.2, gt=0, le=0.9)


class SpanNetwork(Section):
    """The chart engine over a pretrained transformer."""

    kind: Literal["spans"]
    encoder: str
    layers: PositiveInt | None = None
    frozen_layers: NonNegativeInt = 0
    thinning: Thinning | None = None
    encoder_learning_rate: PositiveFloat = 5e-5
    hidden: PositiveInt = 256
    product: PositiveInt = 64
    dropout: Share = 0.1


class Recipe(Section):
    name: str = Field(pattern=r"^[\w.-]+$")
    seed: NonNegativeInt = 1
    credits: list[str] = []  # Beside those of the sources.
    data: Data
    stages: list[Stage] = Field(min_length=1)
    optimiser: Optimiser
    network: GreedyNetwork | PaperNetwork | RuleNetwork | SpanNetwork = Field(discriminator="kind")
    quantise: bool = True

    @model_validator(mode="after")
    def _stages_name_sources(self) -> Self:
        for stage in self.stages:
            if unknown := stage.mix.keys() - self.data.sources.keys():
                raise ValueError(f"a stage mixes in {min(unknown)!r}, which is not in data.sources")
        return self

    def what_is_learned(self) -> dict[str, Any]:
        """The settings that a checkpoint depends on."""
        free: dict[str, Any] = {
            "name": True,
            "credits": True,
            "quantise": True,
            "data": {"dev": True, "dev_sentences": True, "sources": {"__all__": {"credit"}}},
        }
        return self.model_dump(mode="json", exclude=free, exclude_defaults=True)


def find_recipe(name: str) -> tuple[Path, Path]:
    """A recipe's file, and the folder from which its paths start unless another is given."""
    built_in = {path.stem: path for path in (Path(__file__).parent / "recipes").glob("*.toml")}
    if Path(name).is_file():
        return Path(name), Path(name).parent
    if name in built_in:
        return built_in[name], Path("corpora")
    raise InputError(f"{name} is neither a file nor one of: {', '.join(sorted(built_in))}.")


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(_read_table(path, ()))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {'; '.join(problems)}") from None


def _read_table(path: Path, descendants: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in descendants:
        raise InputError(f"{path} extends itself.")
    try:
        table = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    if "extends" not in table:
        return table
    name = str(table.pop("extends"))
    base = path.parent / name if name.endswith(".toml") else find_recipe(name)[0]
    return _merged(_read_table(base, (*descendants, path.resolve())), table)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, so an empty string takes a setting away."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return {key: value for key, value in merged.items() if value != ""}
