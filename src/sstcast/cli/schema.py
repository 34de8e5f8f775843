"""What the parts of a hindcast may hold. It imports no scientific library, so that mistakes are answered at once."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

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
    real: list[float] = []
    running_mean: Annotated[int, Field(ge=1, le=120)] | None = None
    centred: bool = True
    bounds: Annotated[list[float | None], Field(min_length=2, max_length=2)] | None = None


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
    vouch: str | int | list[str | int] | None = []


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
