"""What may be learnt from which rows."""

from abc import ABC, abstractmethod
from typing import Literal, get_args

import numpy as np

from sstcast.climate.anomalies import Baseline, CentredMean, Climatology
from sstcast.data.task import Task, Timing
from sstcast.models.scaling import Scaling

Step = Literal["anomalies", "patterns", "scaling"]
STEPS = frozenset(get_args(Step))


class Protocol(ABC):
    name: str
    leaks: frozenset[Step]  # the steps that it fits on the whole record
    area_weights: bool
    earns_trend = False  # whether a pipeline's `baseline` decides how much of the trend is removed

    @property
    def sees_whole_record(self) -> bool:
        return self.leaks == STEPS

    @abstractmethod
    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline: ...

    @abstractmethod
    def scaling(self, values: np.ndarray) -> Scaling: ...

    @abstractmethod
    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the earlier and of the later rows that may train a model for a block of test rows."""


class Strict(Protocol):
    """Everything is fitted on the fold's training rows, and those keep clear of its test rows."""

    name = "strict"
    leaks = frozenset()
    area_weights = True
    earns_trend = True

    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline:
        return Climatology.fit(months, values)

    def scaling(self, values: np.ndarray) -> Scaling:
        return Scaling.standard(values)

    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known_by = min(timing.target_first[test].min() - 1, timing.last_usable[test].min())
        end = timing.target_last[test].max()
        return timing.target_last <= known_by, np.minimum(timing.target_first, timing.input_first) > end


class Paper(Protocol):
    """As published: the whole record is prepared before it is split. Test years shape their own forecasts."""

    name = "paper"
    leaks = STEPS
    area_weights = False

    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline:
        if task.paper_window:
            return CentredMean(months, values, task.paper_window)
        return Climatology.fit(months, values)

    def scaling(self, values: np.ndarray) -> Scaling:
        return Scaling.min_max(values)

    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return timing.time < timing.time[test].min(), timing.time > timing.time[test].max()
