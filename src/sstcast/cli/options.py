"""What each command's own keys may hold. Those of a hindcast's parts are in `schema`."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from sstcast.cli.schema import Choice, Count, Lead, Name, Period, Section, Seed, Year

MAX_TRIALS = 20_000


def _ten_years(years: list[int]) -> list[int]:
    if years[1] - years[0] < 9:
        raise ValueError("must span ten years or more")
    return years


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
    space: dict[str, Any] = Field(default_factory=dict)  # gathered from the model and the extractor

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
    baseline: Literal["auto", "flat", "trend"] = "trend"
    tuned_before: Year | None = None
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
    accept_unusual: bool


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
