"""The table of a task's samples: the months that each is about, and the rows of each predictor that it reads."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sstcast.data.task import Task


@dataclass(frozen=True)
class Timing:
    """For each sample, the months that it touches."""

    time: np.ndarray  # its label
    target_first: np.ndarray
    target_last: np.ndarray
    input_first: np.ndarray
    last_usable: np.ndarray  # it is issued at the end of this month
    looks_ahead: int = 0  # see `Target`

    @property
    def known(self) -> np.ndarray:
        """The month at whose end its target is known."""
        return self.target_last + self.looks_ahead

    def take(self, rows: np.ndarray) -> "Timing":
        return replace(self, **{name: months[rows] for name, months in vars(self).items() if np.ndim(months)})

    def months(self) -> np.ndarray:
        """All that any sample touches."""
        firsts = np.concatenate([self.input_first, self.target_first])
        lasts = np.concatenate([self.last_usable, self.target_last])
        return np.unique(
            np.concatenate([np.arange(first, last + 1) for first, last in zip(firsts, lasts, strict=True)])
        )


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
        target = task.target
        is_usable = np.isfinite(target.values).any(axis=1)
        if task.awaited:
            is_usable |= task.time >= task.awaited
        for driver in task.predictors:
            wanted = driver.wanted(task.last_usable, window)
            is_usable &= np.isin(wanted, driver.months[driver.present]).all(axis=1)
        rows = np.flatnonzero(is_usable)

        inputs, firsts = [], []
        for driver in task.predictors:
            wanted = driver.wanted(task.last_usable[rows], window)
            inputs.append(driver.months.searchsorted(wanted))
            firsts.append(wanted[:, 0] - driver.span + 1)
        timing = Timing(
            time=task.time[rows],
            target_first=target.months[rows] - target.span + 1,
            target_last=target.months[rows],
            input_first=np.min(firsts, axis=0),
            last_usable=task.last_usable[rows],
            looks_ahead=target.looks_ahead,
        )
        known_by = np.minimum(timing.last_usable, timing.target_first - 1)
        previous = target.months.searchsorted(known_by - target.looks_ahead, "right") - 1
        return cls(timing, target.values[rows], inputs, rows, previous)

    def lost(self, task: Task) -> int:
        """How many between the first and the last have a target, but a gap in their predictors."""
        left_out = np.setdiff1d(np.arange(self.rows[0], self.rows[-1] + 1), self.rows)
        return int(np.isfinite(task.target.values[left_out]).any(axis=1).sum())


class Fold(NamedTuple):
    """Sample numbers, ascending."""

    train: np.ndarray
    test: np.ndarray
