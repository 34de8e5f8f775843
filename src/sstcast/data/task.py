"""A forecast task: predictors, a target, and the months that each sample may see."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from sstcast.climate.regions import Box
from sstcast.data.record import Columns, Record

Role = Literal["", "own past", "calendar", "later mode"]  # the last is an EOF after the first


@dataclass(frozen=True)
class Driver(Record):
    """A field or some indices, and which of their months a sample reads."""

    name: str = ""
    units: str = "°C"  # of a field
    season: int | None = None  # months read; None: the extractor's window
    gap: int = 0  # months from the last of them to the sample's last usable month
    box: Box | None = None  # of a field; None: the extractor's
    role: Role = ""
    ends: int | None = None  # the last month of its file, where that may lie past the months read
    shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)  # between hindcasts

    @classmethod
    def of(cls, record: Record, **reading: Any) -> Self:
        return cls(record.months, record.values, record.columns, record.span, **reading)

    @classmethod
    def calendar(cls, months: np.ndarray) -> Self:
        """The time of year, so that a model can vary with the season."""
        angle = 2 * np.pi * (months % 12) / 12
        names = Columns(np.array(["month_cos", "month_sin"]))
        return cls(months, np.column_stack([np.cos(angle), np.sin(angle)]), names, role="calendar")

    @property
    def is_field(self) -> bool:
        return self.columns.lat is not None

    @property
    def last_month(self) -> int:
        return self.ends or int(self.months[self.present][-1])

    def wanted(self, last_usable: np.ndarray, window: int) -> np.ndarray:
        """[sample, step]: the months that each sample reads, oldest first."""
        return last_usable[:, None] - self.gap + np.arange(1 - (self.season or window), 1)


class Neighbours(NamedTuple):
    """The network that a lone target was taken from, and whose evidence of a trend it still shares."""

    values: np.ndarray  # [sample, place]
    place: int  # the target's own


@dataclass(frozen=True)
class Task:
    name: str
    description: str
    units: str  # of the target
    predictors: Record  # the first field or, without one, the first indices
    target: Record  # one row per sample
    last_usable: np.ndarray  # per sample, the last month that its forecast may use
    season: int | None = None  # months in the predictor season; None for monthly samples
    simulated: bool = False
    paper_window: int | None = None  # years in the centred mean that `protocol=paper` removes; None: a trend
    others: tuple[Driver, ...] = ()
    leads: tuple[int, ...] = ()  # months ahead, ascending; `last_usable` is that of the first
    awaited: int | None = None  # samples from this `time` on are forecast although they have no target yet
    # Where series are patterns of a field: the predictors and the target, with the patterns fitted on some months.
    refit: Callable[[np.ndarray], tuple[Record, Record]] | None = None
    notes: tuple[str, ...] = ()  # what was read, a line each
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)  # the user's files, each with a `sha256`
    bounds: tuple[float, float] | None = None  # of the target, as the user stated them
    vouched: tuple[str, ...] = ()  # predictors that may be too good to be true
    target_by_month: Record | None = None  # of a seasonal target, where its file has every month
    networks: int = 1  # equal groups of the target's columns that share nothing, as surrogates side by side
    neighbours: Neighbours | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.predictors, Driver):
            object.__setattr__(self, "predictors", Driver.of(self.predictors, season=self.season))

    @property
    def drivers(self) -> tuple[Driver, ...]:
        assert isinstance(self.predictors, Driver)
        return self.predictors, *self.others

    def with_drivers(self, drivers: list[Driver]) -> Self:
        return replace(self, predictors=drivers[0], others=tuple(drivers[1:]))

    def ahead_by(self, leads: tuple[int, ...]) -> Self:
        """A monthly task as forecasts, which know the time of year."""
        others = (*self.others, Driver.calendar(self.target.months))
        return replace(self, others=others, leads=leads, last_usable=self.target.months - leads[0])

    def by_lead(self) -> list[Self]:
        """A task for each lead; itself, if it has none."""
        ahead = [replace(self, leads=(lead,), last_usable=self.target.months - lead) for lead in self.leads]
        return ahead or [self]

    @property
    def gridded(self) -> bool:
        """Whether the target is many places: stations, or the cells of a grid."""
        return self.target.columns.grid is not None or self.target.values.shape[1] > 1

    @property
    def lead(self) -> int | None:
        return self.leads[0] if self.leads else None

    @property
    def kind(self) -> Literal["forecast", "reconstruction"]:
        """A task whose predictors reach into the months of its target forecasts nothing."""
        ahead = self.target.months - self.target.span >= self.last_usable
        return "forecast" if ahead.all() else "reconstruction"

    @property
    def time(self) -> np.ndarray:
        """The month that labels each sample: a season's first, a running mean's last."""
        return self.target.months - (self.target.span - 1 if self.season else 0)


@dataclass(frozen=True)
class Timing:
    """For each sample, the months that it touches."""

    time: np.ndarray
    target_first: np.ndarray
    target_last: np.ndarray
    input_first: np.ndarray
    last_usable: np.ndarray

    def take(self, rows: np.ndarray) -> "Timing":
        return Timing(**{name: months[rows] for name, months in vars(self).items()})

    def months(self) -> np.ndarray:
        """All that any sample touches."""
        spans = zip([*self.input_first, *self.target_first], [*self.last_usable, *self.target_last], strict=True)
        return np.unique(np.concatenate([np.arange(first, last + 1) for first, last in spans]))


@dataclass(frozen=True)
class Samples:
    """The samples of a task that have a target and a whole window of every driver."""

    timing: Timing
    observed: np.ndarray  # [sample, target]; NaN where a station or a cell has a gap
    inputs: list[np.ndarray]  # for each driver, [sample, step], oldest first: its rows
    rows: np.ndarray  # of the task's target
    previous: np.ndarray  # the latest row of it that was known, and shares no month with the sample's; or -1

    @classmethod
    def of(cls, task: Task, window: int) -> Self:
        target, drivers = task.target, task.drivers
        wanted = [driver.wanted(task.last_usable, window) for driver in drivers]
        usable = np.isfinite(target.values).any(axis=1) | (task.time >= (task.awaited or np.inf))
        for driver, months in zip(drivers, wanted, strict=True):
            usable &= np.isin(months, driver.months[driver.present]).all(axis=1)
        rows = np.flatnonzero(usable)
        firsts = [months[rows, 0] - driver.span + 1 for driver, months in zip(drivers, wanted, strict=True)]
        timing = Timing(
            time=task.time[rows],
            target_first=target.months[rows] - target.span + 1,
            target_last=target.months[rows],
            input_first=np.min(firsts, axis=0),
            last_usable=task.last_usable[rows],
        )
        inputs = [driver.months.searchsorted(months[rows]) for driver, months in zip(drivers, wanted, strict=True)]
        known_by = np.minimum(timing.last_usable, timing.target_first - 1)
        return cls(timing, target.values[rows], inputs, rows, target.months.searchsorted(known_by, "right") - 1)

    def lost(self, task: Task) -> int:
        """How many between the first and the last have a target, but a gap in their predictors."""
        inside = task.target.values[self.rows[0] : self.rows[-1] + 1]
        return int(np.isfinite(np.delete(inside, self.rows - self.rows[0], axis=0)).any(axis=1).sum())


class Fold(NamedTuple):
    """Sample numbers, ascending."""

    train: np.ndarray
    test: np.ndarray
