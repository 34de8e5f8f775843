"""What a config may hold. It imports no scientific library, so that mistakes are answered at once."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_TRIALS = 20_000

Count = Annotated[int, Field(ge=1, le=1_000_000)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Year = Annotated[int, Field(ge=1000, le=9999)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Positive = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Choice(Section):
    name: str


class Data(Choice):
    years: Annotated[list[Year], Field(min_length=2, max_length=2)]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.years[0] >= self.years[1]:
            raise ValueError(f"years={self.years} must be [first,last], in that order")
        return self


class Observed(Choice):
    refresh: bool


class Simulated(Choice):
    seed: Seed


class Lags(Choice):
    window: Count


class BoxMean(Choice):
    box: Annotated[list[float], Field(min_length=4, max_length=4)]

    @model_validator(mode="after")
    def _on_the_globe(self) -> Self:
        south, north, west, east = self.box
        if not (-90 <= south <= north <= 90 and -360 <= west <= 360 and -360 <= east <= 360):
            raise ValueError(f"box={self.box} must be [south,north,west,east], in degrees north and east")
        return self


class Cells(Data, BoxMean):
    pass


class Zones(BoxMean):
    zones: Count
    threshold: Probability
    contiguous: bool


class Eofs(BoxMean):
    modes: Count


class Stepwise(Choice):
    p_enter: Probability
    p_leave: Probability


class Net(Choice):
    architecture: str
    hidden: Annotated[int, Field(ge=1, le=4096)]
    options: dict[str, Any] | None = None
    screen: Count | None
    seeds: Annotated[int, Field(ge=1, le=10_000)]
    keep: Count | None
    blocks: Annotated[int, Field(ge=2)]
    epochs: Count
    batch_size: Count | None
    patience: Count | None
    learning_rate: Positive
    weight_decay: Annotated[float, Field(ge=0)]
    init_scale: Positive


class FromYear(Choice):
    first: Year


class Blocked(Choice):
    blocks: Annotated[int, Field(ge=2)]


class Foreign(Choice):
    """A class that is not ours. Its own constructor is the schema."""

    model_config = ConfigDict(extra="allow")


class Tracking(Section):
    experiment: Name
    cell_models: bool


class Computing(Section):
    seed: Seed
    device: Literal["auto", "cpu", "cuda"]
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    resume: bool


class Untuned(Section):
    method: Literal["none"]


class Tune(Section):
    method: Literal["grid", "bayes"]
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")] | None
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] | None
    points: Annotated[int, Field(ge=2, le=100)] = 3
    folds: Annotated[int, Field(ge=1, le=50)]
    batch: Annotated[int, Field(ge=1, le=1024)]
    prune: bool
    space: dict[str, Any] = {}  # gathered from the model and the extractor

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.method == "bayes" and self.trials is None:
            raise ValueError("trials=null would never end; give a number")
        return self


class Range(Section):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError(f"low={self.low:g} must be below high={self.high:g}, and above 0 on a log scale")
        return self


class Tuned(Section):
    years: list[Year]
    settings: dict[str, Any]


class Local(Section):
    name: Literal["local"]


class Dask(Choice):
    address: str | None
    workers: Annotated[int, Field(ge=1, le=1024)] | None


class TrainConfig(Computing):
    tune: dict[str, Any]
    tuned: list[Tuned]
    compute: dict[str, Any]
    data: dict[str, Any]
    source: dict[str, Any]
    extractor: dict[str, Any]
    model: dict[str, Any]
    split: dict[str, Any]
    protocol: dict[str, Any]
    tracking: Tracking
    shap: bool


class Searched(Section):
    experiment: Name | None


class RunChoice(Section):
    run: Any  # Hydra reads an id of digits as a number
    multirun: bool
    tracking: Searched

    @property
    def runs(self) -> list[str]:
        return [str(word) for word in (self.run if isinstance(self.run, list) and self.run else [self.run])]


class Shap(Section):
    samples: Count | None
    background: Annotated[int, Field(ge=1, le=10_000)]
    exact_players: Annotated[int, Field(ge=1, le=16)]
    orders: Annotated[int, Field(ge=2, le=1000)]


class Years(Section):
    years: Annotated[list[Year], Field(max_length=24)] | None


class Force(Years):
    months: Annotated[list[Annotated[int, Field(ge=1, le=12)]], Field(min_length=1, max_length=12)]


class Selection(Section):
    repeats: Literal[0, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    steps: Count


class ExplainConfig(RunChoice, Computing):
    shap: Shap
    force: Force
    sensitivity: Years
    selection: Selection
    cell: Annotated[list[float], Field(min_length=2, max_length=2)] | None


GROUPS = ("data", "source", "extractor", "model", "split", "protocol")
SCHEMAS: dict[str, type[Section]] = {
    "sstcast.data.datasets.wpshrl": Data,
    "sstcast.data.datasets.pdo": Data,
    "sstcast.data.datasets.pdo_cells": Cells,
    "sstcast.data.observed.Observed": Observed,
    "sstcast.data.simulated.SimulatedOcean": Simulated,
    "sstcast.extractors.Lags": Lags,
    "sstcast.extractors.BoxMean": BoxMean,
    "sstcast.extractors.Zones": Zones,
    "sstcast.extractors.Eofs": Eofs,
    "sstcast.models.Stepwise": Stepwise,
    "sstcast.models.nets.Net": Net,
    "sstcast.hindcast.TwoWay": FromYear,
    "sstcast.hindcast.Forward": FromYear,
    "sstcast.hindcast.Holdout": FromYear,
    "sstcast.hindcast.Blocked": Blocked,
    "sstcast.hindcast.Strict": Choice,
    "sstcast.hindcast.Paper": Choice,
}
