"""What the fold loop asks of an extractor."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from sstcast.climate.regions import Box, cell_areas
from sstcast.data.record import Columns
from sstcast.data.task import Task
from sstcast.errors import InputError


class Extractor(TransformerMixin, BaseEstimator, ABC):
    """A linear map, `components_`, from a task's predictor columns to predictors called `names_`."""

    components_: np.ndarray  # [predictor, column]
    names_: list[str]

    @abstractmethod
    def reads(self, task: Task) -> np.ndarray:
        """The columns of the task's predictors that it uses. InputError if it cannot serve the task."""

    @abstractmethod
    def steps(self, task: Task) -> int:
        """How many months each sample holds."""

    @abstractmethod
    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        """Learn from [sample, column] anomalies."""

    def transform(self, x: np.ndarray) -> np.ndarray:
        """[..., column] to [..., predictor]. A gap counts as no anomaly."""
        return np.where(np.isnan(x), 0, x) @ self.components_.T

    def to_columns(self, gradient: np.ndarray) -> np.ndarray:
        """Carry a gradient with respect to the predictors back to the columns."""
        return gradient @ self.components_


class FieldExtractor(Extractor):
    """Reads the cells of a box. A cell that any training sample lacks, or that never varies, is left out."""

    box: Box
    window: int | None = None  # months that a monthly task reads, by default one; a seasonal one reads its season

    @abstractmethod
    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        """Named weights on the cells in use. `x` and `areas` hold only those; `used` numbers them in `cells`."""

    def reads(self, task: Task) -> np.ndarray:
        cells = task.predictors.columns
        if task.kind == "reconstruction":
            raise InputError(
                f"data={task.name} estimates its target in the same month, so that month's SST would hand "
                "the model its own target; choose extractor=lags"
            )
        if cells.lat is None or cells.lon is None:
            raise InputError(f"data={task.name} has indices and no field; choose extractor=lags")
        return np.flatnonzero(Box(*self.box).holds(cells.lat, cells.lon) & task.predictors.ever_known)

    def steps(self, task: Task) -> int:
        return task.season or self.window or 1

    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        x = x - x.mean(axis=0)
        used = np.flatnonzero(np.einsum("ij,ij->j", x, x) > 1e-12 * len(x))  # False for NaN too
        if not len(used) or columns.lat is None:
            raise self.nothing_varies()
        areas = cell_areas(columns.lat[used]) if area_weights else np.ones(len(used))
        patterns = self.patterns(x[:, used], areas, used, columns)
        self.names_ = list(patterns)
        self.components_ = np.zeros((len(patterns), x.shape[1]))
        self.components_[:, used] = list(patterns.values())
        return self

    def nothing_varies(self) -> InputError:
        return InputError(f"the box {list(self.box)} holds no ocean cell that varies: it is land, ice or tiny")
