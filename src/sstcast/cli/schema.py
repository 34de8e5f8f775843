"""What a config may hold. It imports no scientific library, so that mistakes are answered at once."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MAX_TRIALS = 20_000

Count = Annotated[int, Field(ge=1, le=1_000_000)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Year = Annotated[int, Field(ge=1000, le=9999)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Positive = Annotated[float, Field(gt=0)]


def _in_order(years: list[int]) -> list[int]:
    if years[0] >= years[1]:
        raise ValueError("must be [first,last], in that order")
    return years


def _on_the_globe(box: list[float]) -> list[float]:
    south, north, west, east = box
    if not (-90 <= south <= north <= 90 and -360 <= west <= 360 and -360 <= east <= 360):
        raise ValueError("must be [south,north,west,east], in degrees north and east")
    return box


def _ten_years(years: list[int]) -> list[int]:
    if years[1] - years[0] < 9:
        raise ValueError("must span ten years or more")
    return years


Period = Annotated[list[Year], Field(min_length=2, max_length=2), AfterValidator(_in_order)]
Box = Annotated[list[float], Field(min_length=4, max_length=4), AfterValidator(_on_the_globe)]
Lead = Annotated[int, Field(ge=1, le=120)]
Leads = Annotated[list[Lead], Field(min_length=1, max_length=36)] | Lead
Blocks = Annotated[int, Field(ge=2)]
NotNegative = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class Choice(Section):
    name: str


class Data(Choice):
    years: Period


class Ahead(Data):
    leads: Leads
    box: Box | None


class Input(Section):
    path: str | None = None
    season: str | int | list[int | str] | None = None
    column: str | int | list[str | int] | None = None
    variable: str | None = None
    level: float | None = None
    box: Box | None = None
    units: Name | None = None
    total: bool = False
    previous_year: bool = False
    year_of: Literal["first", "last"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    missing: list[float] = []


class Grid(Section):
    path: str | None
    variable: str | None
    level: float | None = None


class FromGrids(Data):
    drivers: list[str]
    sst: Grid
    pressure: Grid
    ssh: Grid
    temperature: Grid


class Seasonal(Choice):
    years: Period | None
    target: Input
    field: Input
    indices: Input
    more: dict[str, Any]


class Monthly(Seasonal):
    predictors: str | int | list[str | int] | None
    leads: Leads | None


class Observed(Choice):
    refresh: bool


class Simulated(Choice):
    seed: Seed


class Lags(Choice):
    window: Count


class BoxMean(Choice):
    box: Box
    window: Count | None = None


class Cells(Data):
    box: Box


class Zones(BoxMean):
    zones: Count
    threshold: Probability
    contiguous: bool


class Eofs(BoxMean):
    modes: Count


class Stepwise(Choice):
    p_enter: Probability
    p_leave: Probability


class Ridge(Choice):
    alpha: NotNegative | None
    blocks: Blocks
    mode_decay: NotNegative
    lag_decay: NotNegative
    own_weight: NotNegative
    seasonal: NotNegative


class Lim(Choice):
    penalty: Positive
    persistence: Annotated[float, Field(ge=0, le=1)]
    memory: NotNegative
    seasonal: NotNegative
    blocks: Blocks


class Cca(Choice):
    x_modes: Annotated[int, Field(ge=1, le=50)]
    y_modes: Annotated[int, Field(ge=1, le=50)]
    pairs: Annotated[int, Field(ge=1, le=50)]
    search: bool
    blocks: Blocks


class Blend(Choice):
    members: Annotated[dict[Annotated[str, Field(pattern=r"^\w+$")], Any], Field(min_length=1)]
    blocks: Blocks
    pull: NotNegative


class Net(Choice):
    architecture: str
    hidden: Annotated[int, Field(ge=1, le=4096)]
    options: dict[str, Any] | None = None
    screen: Count | None
    seeds: Annotated[int, Field(ge=1, le=10_000)]
    keep: Count | None
    blocks: Blocks
    epochs: Count
    batch_size: Count | None
    patience: Count | None
    learning_rate: Positive
    weight_decay: NotNegative
    init_scale: Positive


class FromYear(Choice):
    first: Year | None


class Blocked(Choice):
    blocks: Blocks


class Foreign(Choice):
    """A class that is not ours. Its own constructor is the schema."""

    model_config = ConfigDict(extra="allow")


class Tracking(Section):
    experiment: Name
    cell_models: bool


class Computing(Section):
    device: Literal["auto", "cpu", "cuda"]
    threads: Annotated[int, Field(ge=1, le=1024)] | None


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
    lead: Lead | None = None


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
    probabilities: bool = False
    first_tested: Year | None = None
    seed: Seed
    resume: bool


class Searched(Section):
    experiment: Name | None


class RunChoice(Section):
    run: Any  # Hydra reads an id of digits as a number
    multirun: bool
    tracking: Searched

    @property
    def runs(self) -> list[str]:
        return [str(word) for word in (self.run if isinstance(self.run, list) and self.run else [self.run])]


class Refitting(RunChoice, Computing):
    data: dict[str, Any]


class EvaluateConfig(Refitting):
    audit: bool
    surrogates: Annotated[int, Field(ge=19, le=10_000)]
    seed: Seed


class Issue(Section):
    as_of: Annotated[str, Field(pattern=r"^\d{4}-(0?[1-9]|1[0-2])(-\d\d?)?$")] | None
    normal: Annotated[Period, AfterValidator(_ten_years)] | None


class ForecastConfig(Refitting):
    forecast: Issue
    refresh: bool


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


class ExplainConfig(Refitting):
    seed: Seed
    resume: bool
    station: str | int | None
    lead: Lead | None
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
    "sstcast.data.datasets.pdo_forecast": Ahead,
    "sstcast.data.pdo_full.pdo_full": FromGrids,
    "sstcast.data.own.seasonal": Seasonal,
    "sstcast.data.own.monthly": Monthly,
    "sstcast.data.observed.Observed": Observed,
    "sstcast.data.simulated.SimulatedOcean": Simulated,
    "sstcast.extractors.Lags": Lags,
    "sstcast.extractors.BoxMean": BoxMean,
    "sstcast.extractors.Zones": Zones,
    "sstcast.extractors.Eofs": Eofs,
    "sstcast.models.Stepwise": Stepwise,
    "sstcast.models.Ridge": Ridge,
    "sstcast.models.Lim": Lim,
    "sstcast.models.Cca": Cca,
    "sstcast.models.Blend": Blend,
    "sstcast.models.nets.Net": Net,
    "sstcast.hindcast.TwoWay": FromYear,
    "sstcast.hindcast.Forward": FromYear,
    "sstcast.hindcast.Holdout": FromYear,
    "sstcast.hindcast.Blocked": Blocked,
    "sstcast.hindcast.Strict": Choice,
    "sstcast.hindcast.Paper": Choice,
}
