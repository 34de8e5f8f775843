"""The settings of the four workflows, whether a command or a method of a run starts them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Annotated, Any, Literal

from sstcast.errors import InputError
from sstcast.settings.base import Settings, plain, section
from sstcast.settings.data import Spelling
from sstcast.settings.limits import (
    Box,
    Count,
    Device,
    Lead,
    Name,
    NotNegative,
    Period,
    Positive,
    Seed,
    Threads,
    Year,
    at_least,
    at_most,
    is_list,
    length,
    rule,
)
from sstcast.settings.providers import Ersst

MAX_TRIALS = 20_000
BUILT_IN = "built-in"  # of borders

BaselineName = Literal["auto", "flat", "trend"]
Winner = Literal["evidence", "best"]
Trials = Annotated[int, at_least(1), at_most(MAX_TRIALS)]
StudyName = Annotated[
    str, rule(re.compile(r"\w[\w.-]{0,99}").fullmatch, "string should match letters, digits, dots and dashes")
]
Month = Annotated[str, rule(re.compile(r"\d{4}-(0?[1-9]|1[0-2])(-\d\d?)?").fullmatch, "should be YYYY-MM")]
Years = Annotated[Sequence[Year], length(0, 24)] | None
Normal = Annotated[Period, rule(lambda years: years[1] - years[0] >= 9, "must span ten years or more")] | None


@dataclass(frozen=True)
class Computing(Settings):
    device: Device = "auto"  # only networks use a GPU
    threads: Threads = None  # None: one for each core


@dataclass(frozen=True)
class Tracking(Settings):
    experiment: Name = "sstcast"
    cell_models: bool = False  # store the models of a target of stations or cells


@dataclass(frozen=True)
class SimulatedTarget(Settings):
    path: str | None = None  # of a second variable of the same runs; None: the target is read from the first
    variable: str | None = None
    box: Box | None = None  # its mean here stands for the target; None: it is read at the target's places


def pretrains(section: Mapping[str, Any]) -> bool:
    """Whether a config's `pretrain` section has any effect."""
    return bool(section["path"]) and section.get("amount") not in ("none", 0)


PRETRAINED_WINDOW = 12  # months, where the extractor would read one: simulations have samples enough for them
OF_A_NETWORK = ("hidden", "epochs", "patience", "batch_size", "learning_rate", "weight_decay")


def _space_of_pretraining() -> dict[str, Any]:
    return {
        "hidden": [32, 64, 128],
        "learning_rate": {"low": 0.001, "high": 0.03, "log": True},
        "weight_decay": {"low": 0.003, "high": 1.0, "log": True},
    }


@dataclass(frozen=True)
class Pretrain(Settings):
    """docs/pretraining.md has their meanings."""

    path: str | None = None  # of simulations; None: there is no pre-training
    variable: str | None = None
    target: SimulatedTarget = section(SimulatedTarget)
    amount: Annotated[float, at_least(0), at_most(1)] | Literal["auto", "none", "all"] = "auto"
    hidden: Annotated[int, at_least(1), at_most(4096)] = 64
    epochs: Count = 15
    patience: Count = 4
    batch_size: Count = 256
    learning_rate: Positive = 0.005
    weight_decay: NotNegative = 0.1
    checkpoints: str | None = None  # a folder; None: in the user's cache
    space: Mapping[str, Any] | None = field(default_factory=_space_of_pretraining)


@dataclass(frozen=True)
class Train(Computing):
    baseline: BaselineName = "auto"
    seed: Seed = 0
    shap: bool = True  # Shapley values of a small sample, among a tracked run's files
    probabilities: bool = True  # terciles and intervals, at the cost of inner folds
    resume: bool = False  # skip a job that has a finished run with the same settings and inputs
    tuned: Sequence[Mapping[str, Any]] = ()  # settings that differ by fold; a search writes them
    tuned_before: Year | None = None  # and this: it read the years before this one
    tracking: Tracking = section(Tracking)
    pretrain: Pretrain = section(Pretrain)


@dataclass(frozen=True)
class Tuned(Settings):
    """An item of `Train.tuned`."""

    years: Sequence[Year]
    settings: Mapping[str, Any]
    lead: Lead | None = None
    season: str | None = None


@dataclass(frozen=True)
class Bayes(Settings):
    trials: Trials = 50
    name: StudyName | None = None  # None: named by what is searched, so that the same command goes on where it stopped
    folds: Annotated[int, at_least(1), at_most(50)] = 5  # inner folds
    batch: Annotated[int, at_least(1), at_most(1024)] = 16  # trials that are fitted together
    prune: bool = True
    winner: Winner = "evidence"  # the defaults stay unless a gain is unlikely to be luck; `best` takes the best trial


@dataclass(frozen=True)
class Grid(Bayes):
    trials: Trials | None = None  # type: ignore[assignment]  # None: the whole grid
    points: Annotated[int, at_least(2), at_most(100)] = 3  # taken from each range


@dataclass(frozen=True)
class Range(Settings):
    """Of a setting that is searched."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low >= self.high or (self.log and self.low <= 0):
            raise InputError(f"low={self.low:g} must be below high={self.high:g}, and above 0 on a log scale")


@dataclass(frozen=True)
class Dask(Settings):
    address: str | None = None  # of a scheduler; None starts a cluster on this machine
    workers: Threads = None  # of that cluster; None: one for each GPU, or else each core


@dataclass(frozen=True)
class Nothing(Settings):
    """Of a choice such as `tune=none`."""


@dataclass(frozen=True)
class Searched(Settings):
    experiment: Name | None = None  # look in this MLflow experiment only


@dataclass(frozen=True)
class Map(Settings):
    borders: str | PathLike | None = BUILT_IN  # a shapefile or GeoJSON; `none`, or None, draws no borders
    clip: bool = False  # show only what lies inside them

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clip and self.file is None:
            raise InputError("clip=true needs the outline to clip to; give a shapefile or GeoJSON as map.borders")

    @property
    def file(self) -> str | None:
        return None if str(self.borders).lower() in (BUILT_IN, "none", "") else str(self.borders)


@dataclass(frozen=True)
class OfStoredRuns(Computing):
    run: Any = "latest"  # or `all`, an id, a name, or a list of those. Hydra reads an id of digits as a number
    multirun: bool = False  # with the other runs of the same command
    tracking: Searched = section(Searched)
    data: Mapping[str, Any] = field(default_factory=dict)  # for files that have moved: +data.target.path=...
    map: Map = section(Map)

    @property
    def runs(self) -> list[str]:
        words = self.run if isinstance(self.run, list) and self.run else [self.run]
        return [str(word) for word in words]


@dataclass(frozen=True)
class Evaluate(OfStoredRuns):
    audit: bool = False  # refit with each leak in turn, and on surrogate targets
    surrogates: Annotated[int, at_least(19), at_most(10_000)] = 200
    seed: Seed = 0  # of the surrogates


def percentile_in(threshold: float | str) -> float | None:
    """Of `90%`, `p90` or `90th`; None for anything else."""
    found = re.fullmatch(r"p(\d\d?(?:\.\d+)?)|(\d\d?(?:\.\d+)?) ?(?:%|st|nd|rd|th)", str(threshold).strip().lower())
    return float(found[1] or found[2]) if found else None


def _is_a_threshold(text: str) -> bool:
    return bool(percentile_in(text) or re.fullmatch(r"\d\d?\W*[A-Za-z]{3,}|[A-Za-z]{3,}\W*\d\d?", text))


Threshold = (
    float | Annotated[str, rule(_is_a_threshold, "should be numbers, percentiles such as 90%, or days such as 15Nov")]
)
Text = Annotated[str, length(1, 300)] | int


@dataclass(frozen=True)
class Issue(Settings):
    """docs/bulletin.md has the meanings of those from `exceed` on."""

    as_of: Month | None = None  # the last month that may be read; None: the last that every predictor has
    normal: Normal = None
    accept_unusual: bool = False  # issue it although the latest months are unlike anything in training
    exceed: Annotated[Sequence[Threshold], length(0, 12)] | Threshold | None = ()
    title: Text | None = None
    issuer: Text | None = None
    logo: str | None = None
    name: Text | None = None  # of the target
    units: Annotated[str, length(0, 200)] | None = None  # a label; it converts nothing
    quantity: str | None = None  # None: guessed from the target's units and name
    names: Any = None  # to show for stations, zones and predictors: pairs, or a file of them
    dry: float | None = None  # a season whose normal is under this is dry

    @property
    def thresholds(self) -> list[float | str]:
        """Each of `exceed`, once."""
        if self.exceed is None:
            return []
        given = plain(self.exceed if is_list(self.exceed) else [self.exceed])
        return list({(percentile_in(each), percentile_in(each) or each): each for each in given}.values())


@dataclass(frozen=True)
class Forecast(OfStoredRuns):
    forecast: Issue = section(Issue)
    refresh: bool = False  # first fetch again the files that sstcast downloaded
    ersst: Ersst | None = None  # in place of the run's `source.ersst`


@dataclass(frozen=True)
class Verify(Settings):
    normal: Normal = None  # the years of the terciles, which then come from the observations
    terciles: Literal["auto", "issued", "observed"] = "auto"  # auto: an outlook's own, if they fit the observations
    data: Mapping[str, Any] = field(default_factory=dict)  # data.target.KEY: how to read the observations
    map: Map = section(Map)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.normal is not None and self.terciles == "issued":
            raise InputError("normal takes the terciles from the observations; leave it out, or terciles=issued")


@dataclass(frozen=True)
class Shap(Settings):
    samples: Count | None = None  # None: every test sample
    background: Annotated[int, at_least(1), at_most(10_000)] = 32  # training samples
    exact_players: Annotated[int, at_least(1), at_most(16)] = 12  # with more predictors, the values are sampled
    orders: Annotated[int, at_least(2), at_most(1000)] = 4  # pairs of random orders for each background sample


@dataclass(frozen=True)
class Sensitivity(Settings):
    years: Years = None  # to draw; None: those of the dataset's paper, or the last tested


@dataclass(frozen=True)
class Force(Settings):
    years: Years = None  # in which each season begins; None: those of the dataset's paper
    months: Annotated[Sequence[Annotated[int, at_least(1), at_most(12)]], length(1, 12)] = (12, 1, 2)


@dataclass(frozen=True)
class Selection(Settings):
    repeats: Literal[0, 2, 3, 4, 5, 6, 7, 8, 9, 10] = 5  # 0 skips it
    steps: Count = 6


@dataclass(frozen=True)
class Explain(OfStoredRuns):
    shap: Shap = section(Shap)
    force: Force = section(Force)
    sensitivity: Sensitivity = section(Sensitivity)
    selection: Selection = section(Selection)
    cell: Annotated[Sequence[float], length(2, 2)] | None = None  # [lat, lon], for a run on a grid
    station: str | int | None = None  # None: the one with the fewest gaps
    season: Spelling | None = None  # of a run that has several; None: the first
    lead: Lead | None = None  # the same
    seed: Seed = 0
    resume: bool = False  # skip a run that has been explained with these settings
