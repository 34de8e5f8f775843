"""Which months a task's samples read, so that samples of the simulations can read the same."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sstcast.hindcast.preparation import Preparation

TAUGHT_ROLES = ("", "own past")  # the drivers that the simulations stand in for
LEADS_TOGETHER = 12  # a monthly task learns a year of leads at once, whichever of them it asks for


class Reading(NamedTuple):
    """How one driver is read."""

    rows: int
    gap: int = 0
    span: int = 1


@dataclass(frozen=True)
class Layout:
    """It depends on no fold, and holds no observation."""

    readings: tuple[Reading, ...]  # the distinct ones, that of the first driver first
    steps: int  # of a model's window
    averaged: bool
    has_calendar: bool
    start: int | None  # the last usable calendar month of a season's samples
    leads: tuple[int, ...]  # to the target's last month
    target_span: int

    @classmethod
    def of(cls, prepared: Preparation) -> Self:
        task, windows = prepared.task, prepared.windows
        lead = lead_of(prepared)
        first = (lead - 1) // LEADS_TOGETHER * LEADS_TOGETHER + 1
        return cls(
            tuple(dict.fromkeys(readings_of(prepared).values())),
            windows[:1].shape[1],
            windows.averaged,
            any(driver.role == "calendar" for driver in task.predictors),
            int(task.last_usable[0] % 12) if task.is_seasonal else None,
            (lead,) if task.is_seasonal else tuple(range(first, first + LEADS_TOGETHER)),
            task.target.span,
        )

    @property
    def lags(self) -> int:
        """Months that a sample reads, up to its last usable one."""
        return max(self.steps, *(rows + gap + span - 1 for rows, gap, span in self.readings))

    def weights(self, reading: Reading) -> np.ndarray:
        """[step, lag]. As in `Windows`, a shorter season is lengthened with its own mean."""
        latest = reading.gap + np.arange(reading.rows)[::-1, None]
        lags = np.arange(self.lags)
        weights = ((lags >= latest) & (lags < latest + reading.span)) / reading.span
        mean = weights.mean(axis=0, keepdims=True)
        return mean if self.averaged else np.vstack([mean.repeat(self.steps - reading.rows, axis=0), weights])

    def windows(self, series: np.ndarray, rows: np.ndarray, of_steps: np.ndarray | None = None) -> np.ndarray:
        """[row, step, reading and mode] of a monthly series; or, with [mean, step] weights, means of its steps."""
        past = series[rows[:, None] - np.arange(self.lags)]
        of_steps = np.eye(self.steps) if of_steps is None else of_steps
        return np.concatenate([(of_steps @ self.weights(each)).astype(past.dtype) @ past for each in self.readings], 2)


def readings_of(prepared: Preparation) -> dict[int, Reading]:
    """By the number of each driver that is taught."""
    drivers = enumerate(zip(prepared.task.predictors, prepared.windows.inputs, strict=True))
    return {
        number: Reading(rows.shape[1], driver.gap, driver.span)
        for number, (driver, rows) in drivers
        if driver.role in TAUGHT_ROLES
    }


def lead_of(prepared: Preparation) -> int:
    timing = prepared.samples.timing
    return int(timing.target_last[0] - timing.last_usable[0])
