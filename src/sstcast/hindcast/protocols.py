"""What may be learnt from which rows. A protocol is five parts, and `Strict` and `Paper` are two choices of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from sstcast.data.datasets import study_of
from sstcast.data.samples import Timing
from sstcast.data.task import Task
from sstcast.extractors.view import Detrending
from sstcast.models.scaling import Scaling


class Anomalies(NamedTuple):
    """How the annual cycle and the trend are removed."""

    from_all_years: bool = False
    as_published: bool = False  # by the paper's method, whatever the pipeline's `baseline`

    def detrending(self, task: Task) -> Detrending:
        return Detrending(study_of(task.name).centred_years if self.as_published else None)


class Patterns(NamedTuple):
    """How EOFs, zones and the masks of missing cells are found."""

    from_all_years: bool = False
    area_weights: bool = True


class Scaler(NamedTuple):
    from_all_years: bool = False
    method: Literal["standard", "min_max"] = "standard"

    def fit(self, values: np.ndarray) -> Scaling:
        return Scaling.standard(values) if self.method == "standard" else Scaling.min_max(values)


@dataclass(frozen=True)
class Protocol:
    name: str = "strict"
    target: Anomalies = Anomalies()
    predictors: Anomalies = Anomalies()
    patterns: Patterns = Patterns()
    scaler: Scaler = Scaler()
    has_gaps: bool = True  # whether training rows keep clear of the months that test rows touch

    @property
    def sees_whole_record(self) -> bool:
        return any(part.from_all_years for part in (self.target, self.predictors, self.patterns, self.scaler))

    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the earlier and of the later rows that may train a model for a block of test rows."""
        if not self.has_gaps:
            return timing.time < timing.time[test].min(), timing.time > timing.time[test].max()
        known_by = min(timing.target_first[test].min() - 1, timing.last_usable[test].min())
        end = timing.known[test].max()
        return timing.known <= known_by, np.minimum(timing.target_first, timing.input_first) > end


@dataclass(frozen=True)
class Strict(Protocol):
    """Everything is fitted on the fold's training rows, and those keep clear of its test rows.

    Examples
    --------
    >>> Strict().sees_whole_record
    False
    """


@dataclass(frozen=True)
class Paper(Protocol):
    """As published: the whole record is prepared before it is split. Test years shape their own forecasts.

    Examples
    --------
    >>> Paper().sees_whole_record
    True
    """

    name: str = "paper"
    target: Anomalies = Anomalies(from_all_years=True, as_published=True)
    predictors: Anomalies = Anomalies(from_all_years=True, as_published=True)
    patterns: Patterns = Patterns(from_all_years=True, area_weights=False)
    scaler: Scaler = Scaler(from_all_years=True, method="min_max")
    has_gaps: bool = False
