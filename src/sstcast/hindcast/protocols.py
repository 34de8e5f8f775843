"""What may be learnt from which rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sstcast.climate.anomalies import Baseline, CentredMean, Climatology
from sstcast.data.task import Task, Timing


@dataclass(frozen=True)
class Scaling:
    centre: np.ndarray
    scale: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.scale

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * self.scale + self.centre


class Protocol(ABC):
    name: ClassVar[str]
    sees_whole_record: ClassVar[bool]  # when it fits anomalies, extractors and scaling
    area_weights: ClassVar[bool]

    @abstractmethod
    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline: ...

    @abstractmethod
    def centre_and_scale(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

    @abstractmethod
    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the earlier and of the later rows that may train a model for a block of test rows."""

    def scaling(self, values: np.ndarray) -> Scaling:
        centre, scale = self.centre_and_scale(values.reshape(-1, values.shape[-1]))
        return Scaling(centre, np.where(scale > 1e-10, scale, 1))  # a constant column leaves only rounding


class Strict(Protocol):
    """Everything is fitted on the fold's training rows, and those keep clear of its test rows."""

    name = "strict"
    sees_whole_record = False
    area_weights = True

    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline:
        return Climatology.fit(months, values)

    def centre_and_scale(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values.mean(axis=0), values.std(axis=0)

    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known_by = min(timing.target_first[test].min() - 1, timing.last_usable[test].min())
        end = timing.target_last[test].max()
        return timing.target_last <= known_by, np.minimum(timing.target_first, timing.input_first) > end


class Paper(Protocol):
    """As published: the whole record is prepared before it is split. Test years shape their own forecasts."""

    name = "paper"
    sees_whole_record = True
    area_weights = False

    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline:
        if task.paper_window:
            return CentredMean(months, values, task.paper_window)
        return Climatology.fit(months, values)

    def centre_and_scale(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = values.min(axis=0), values.max(axis=0)
        return (high + low) / 2, (high - low) / 2

    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return timing.time < timing.time[test].min(), timing.time > timing.time[test].max()


PROTOCOLS = {protocol.name: protocol for protocol in (Strict(), Paper())}
