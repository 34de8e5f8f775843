"""A forecast task: predictors, a target, and the months that each sample may see."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np

from sstcast.data.record import Record


@dataclass(frozen=True)
class Task:
    name: str
    description: str
    units: str  # of the target
    predictors: Record
    target: Record  # one row per sample
    last_usable: np.ndarray  # per sample, the last month that its forecast may use
    season: int | None = None  # months in the predictor season; None for monthly samples
    simulated: bool = False
    paper_window: int | None = None  # years in the centred mean that `protocol=paper` removes; None: a trend
    # Where series are patterns of a field: the predictors and the target, with the patterns fitted on some months.
    refit: Callable[[np.ndarray], tuple[Record, Record]] | None = None
    notes: tuple[str, ...] = ()  # what was read, a line each
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)  # the user's files, each with a `sha256`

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


@dataclass(frozen=True)
class Samples:
    """The samples of a task that have a target and a whole window of predictors."""

    timing: Timing
    observed: np.ndarray  # [sample, target]
    inputs: np.ndarray  # [sample, step], oldest first: rows of the task's predictors

    @classmethod
    def of(cls, task: Task, steps: int) -> Self:
        predictors, target = task.predictors, task.target
        wanted = task.last_usable[:, None] + np.arange(1 - steps, 1)
        usable = np.isin(wanted, predictors.months[predictors.present]).all(axis=1) & target.present
        wanted, months = wanted[usable], target.months[usable]
        timing = Timing(
            time=task.time[usable],
            target_first=months - target.span + 1,
            target_last=months,
            input_first=wanted[:, 0] - predictors.span + 1,
            last_usable=wanted[:, -1],
        )
        return cls(timing, target.values[usable], np.searchsorted(predictors.months, wanted))


class Fold(NamedTuple):
    """Sample numbers, ascending."""

    train: np.ndarray
    test: np.ndarray
