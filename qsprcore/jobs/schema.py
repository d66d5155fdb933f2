"""The keys of a job, their types and their defaults. docs/jobs.md explains each."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from qsprcore.errors import InputError, unknown

PLACEMENT = ("out", "cluster", "workers", "gpu")


def _as_list(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _one_or_many(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _source_name(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else f"<{type(value).__name__}>"


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, tuples and ranges as the numbers and lists that they mean."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(_plain, value)) if isinstance(value, list | tuple | range) else value


def _flat_params(params: Any) -> Any:
    """TOML reads `xgboost.max_depth` as a table in a table; a range stays a table."""
    if not isinstance(params, Mapping):
        return params
    flat: dict[str, Any] = {}
    for key, value in params.items():
        if isinstance(value, Mapping) and not {"low", "high"} & value.keys():
            flat |= {f"{key}.{name}": _plain(inner) for name, inner in value.items()}
        else:
            flat[key] = _plain(value)
    return flat


def _fold_count(value: Any) -> Any:
    if value == "loo" or (str(value).isdecimal() and int(value) != 1):
        return value if value == "loo" else int(value)
    raise ValueError("it should be 0, a whole number from 2, or loo")


Names = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
Source = Annotated[Any, BeforeValidator(_as_text), PlainSerializer(_source_name)]
Folds = Annotated[int | Literal["loo"], BeforeValidator(_fold_count)]
Seed = Annotated[int, Field(ge=0, lt=2**31 - 1)]
FolderName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return values


class Filtered(Section):
    elements: Names | None = None
    min_mass: PositiveFloat | None = None
    max_mass: PositiveFloat | None = None
    strip_salts: bool = False


class Modelling(Section):
    """One model, or one search for a model."""

    model: Names = ["auto"]
    features: Names | None = None
    feature_sets: list[Names] | None = None
    select: str | None = None
    params: Annotated[dict[str, Any], BeforeValidator(_flat_params)] = {}
    search: Literal["grid", "optuna"] | None = None
    trials: PositiveInt | None = None
    seconds: PositiveFloat | None = None
    batch: PositiveInt = 8
    prune: bool | None = None
    metric: Literal["mae", "rmse"] = "mae"
    inner_folds: Folds = 5

    @field_validator("inner_folds")
    @classmethod
    def _some_folds(cls, value: Any) -> Any:
        if value == 0:
            raise ValueError("a search needs at least 2 inner folds")
        return value


class Compared(Modelling):
    """A model that is scored on the same folds as the kept one."""

    leaky: bool = False


class Published(Section):
    """Somebody else's figures, shown beside those of the model called `beside`."""

    source: str
    beside: str | None = None
    figures: dict[str, float]


class Train(Modelling, Filtered):
    data: Source
    target: str | None = None
    smiles: str | None = None
    unit: str | None = None
    name: Annotated[str, Field(min_length=1)] | None = None
    transform: Literal["none", "ln", "log10"] = "none"
    test: Source = None
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None
    split: str = "random"
    folds: Folds = 5
    repeats: PositiveInt = 1
    seed: Seed = 0
    scrambles: NonNegativeInt = 0
    compare: dict[str, Compared] = {}
    baseline: Literal["tg-composition"] | None = None
    series: bool = False
    published: list[Published] = []
    publish: FolderName | None = None

    @model_validator(mode="after")
    def _one_test_set(self) -> Self:
        if (self.test is not None) + bool(self.holdout) + bool(self.publish) > 1:
            raise ValueError("test, holdout and publish each make a test set: give only one")
        return self

    @model_validator(mode="after")
    def _repeats_differ(self) -> Self:
        is_fixed = self.folds in (0, "loo") or self.split in ("rank", "response", "pca")
        if self.repeats > 1 and is_fixed:
            raise ValueError("repeats needs folds that are drawn at random")
        return self


class Screen(Section):
    library: Source
    models: Annotated[list[Source], BeforeValidator(_one_or_many)] = []
    smiles: str | None = None
    top: NonNegativeInt = 10
    lowest: bool = False
    rank_by: str | None = None
    derive: Annotated[list[str], BeforeValidator(_one_or_many)] = []
    csv: bool = False


class Featurize(Filtered):
    data: Source
    features: Names
    smiles: str | None = None


class Embed(Section):
    """The defaults are those of the published mol2vec vectors."""

    corpus: Source
    smiles: str | None = None
    radius: Annotated[int, Field(ge=0, le=4)] = 1
    dimensions: PositiveInt = 300
    window: PositiveInt = 10
    epochs: PositiveInt = 5
    min_count: PositiveInt = 4
    threads: PositiveInt = 1
    seed: Seed = 0


class Job(Section):
    description: str = ""
    train: Train | None = None
    subruns: dict[FolderName, Train] = {}
    main: str | None = None
    screen: Screen | None = None
    featurize: Featurize | None = None
    embed: Embed | None = None
    out: Annotated[str | None, BeforeValidator(_as_text)] = None
    cluster: Annotated[str, BeforeValidator(_as_text)] = "local"
    workers: PositiveInt | None = None
    gpu: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _subruns_inherit(cls, values: Any) -> Any:
        """With sub-runs, `train` is no run of its own: it holds what they have in common.

        The sub-run that `main` names then becomes the job's own, in the run folder itself.
        """
        if not isinstance(values, Mapping) or not isinstance(values.get("subruns"), Mapping):
            return values
        common, subruns = values.get("train") or {}, values["subruns"]
        if not subruns or not all(isinstance(t, Mapping) for t in [common, *subruns.values()]):
            return values
        whole = {name: {**common, **own} for name, own in subruns.items()}
        if (main := values.get("main")) and str(main) not in whole:
            raise unknown("main sub-run", str(main), whole)
        return {**values, "train": whole.pop(str(main)) if main else None, "subruns": whole}

    @model_validator(mode="after")
    def _something_to_do(self) -> Self:
        trains = self.train or self.subruns
        if sum(map(bool, [trains or self.screen, self.featurize, self.embed])) != 1:
            raise ValueError("a job needs train, screen or both; or else featurize, or embed")
        if self.screen and not (trains or self.screen.models or self.screen.derive):
            raise ValueError("a screen needs a model")
        return self

    @model_validator(mode="after")
    def _publishes_safely(self) -> Self:
        names = [run.publish for run in [self.train, *self.subruns.values()] if run and run.publish]
        if len(set(names)) < len(names):
            raise ValueError("each sub-run must publish under a name of its own")
        if names and self.screen:
            raise ValueError(
                f"a published model may be refused, so screen with {names[0]} in a job of its own"
            )
        return self

    def identity(self) -> dict[str, Any]:
        """All that decides the results, and so must stay the same for a run to resume."""
        ignored = {"description", *PLACEMENT}
        described = self.model_dump(mode="json", exclude=ignored, exclude_none=True)
        return {key: value for key, value in described.items() if value}


def make_job(values: Mapping[str, Any]) -> Job:
    """A checked job, or an InputError for the first mistake in it."""
    try:
        return Job.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "job"
        message = re.sub(r"^(Value error, |Input (?=should))", "", fault["msg"]).rstrip(".")
        given = "" if isinstance(fault["input"], Mapping) else f" = {fault['input']!r}"
        raise InputError(f"{where}{given}: {message}.") from None
