"""What the fold loop asks of an extractor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from sstcast.climate.regions import Box, cell_areas
from sstcast.data.record import Columns
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature


class Extractor(TransformerMixin, BaseEstimator, ABC):
    """A linear map, `components_`, from a driver's columns to predictors called `names_`."""

    components_: np.ndarray  # [predictor, column]
    names_: list[str]
    window: Any = None  # months that a monthly task reads, by default one; a seasonal one reads its season

    has_arbitrary_signs: ClassVar[bool] = False  # if so, each fold's patterns are signed like the next one's

    @abstractmethod
    def reads(self, task: Task, driver: Driver) -> np.ndarray:
        """The columns of the driver that it uses. InputError if it cannot serve the task."""

    @abstractmethod
    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        """Learn from [sample, column] anomalies."""

    @property
    def steps(self) -> int:
        return self.window or 1

    def transform(self, x: np.ndarray) -> np.ndarray:
        """[..., column] to [..., predictor]. A gap counts as no anomaly."""
        return np.where(np.isnan(x), 0, x) @ self.components_.T

    def to_columns(self, gradient: np.ndarray) -> np.ndarray:
        """Carry a gradient with respect to the predictors back to the columns."""
        return gradient @ self.components_

    def describe(self, names: Sequence[str]) -> list[Feature]:
        """What a model may know of the predictors that it found."""
        return [Feature(name) for name in names]

    def floats_per_fold(self, driver: Driver) -> int:
        """About how many numbers `extract` works on, to judge whether threads will pay."""
        return driver.values.size

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        """One fold's predictors. An extractor that can share work among folds keeps it in `driver.shared`."""

        def fitted(anomalies: np.ndarray | None = None) -> Extractor:
            if anomalies is None:
                anomalies = view.anomalies(driver.values)
            return copy(self).fit(view.examples(anomalies), columns=driver.columns, area_weights=view.area_weights)

        if driver.role == "calendar":
            anomalies, slopes = driver.values, np.zeros(driver.values.shape[1])
        else:
            anomalies, slopes = view.anomalies(driver.values), view.slopes(driver.values)
        extractor = fitted(anomalies)
        series = extractor.transform(anomalies)
        kept_trend = view.unearned(series, extractor.components_ @ slopes)
        signs = np.ones(len(extractor.names_)) if self.has_arbitrary_signs else None
        return Extraction(self.describe(extractor.names_), series + kept_trend, kept_trend, view, fitted, signs)


class Surrounding(Extractor):
    """The base of those that read a driver of some role, whole. A subclass gives `extract`."""

    def reads(self, task: Task, driver: Driver) -> np.ndarray:
        return np.arange(driver.values.shape[1])

    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        raise TypeError("it needs its driver's months or localities; call `extract`")


class FieldExtractor(Extractor):
    """The base of extractors that read the cells of a `box`. A subclass gives `patterns`.

    A cell that any training sample lacks, or that never varies, is left out. A hindcast first fills scattered gaps.

    Examples
    --------
    >>> class NorthernMean(FieldExtractor):
    ...     def __init__(self, box=(0, 40, 0, 360)):
    ...         self.box = box
    ...
    ...     def patterns(self, x, areas, used, cells):
    ...         return {"north": areas / areas.sum()}
    >>> cells = Columns(lat=np.array([10.0, 10.0]), lon=np.array([0.0, 2.0]))
    >>> NorthernMean().fit(np.eye(2), columns=cells).components_
    array([[0.5, 0.5]])
    """

    box: Sequence[float]

    @abstractmethod
    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        """Named weights on the cells in use. `x` and `areas` hold only those; `used` numbers them in `cells`."""

    def reads(self, task: Task, driver: Driver) -> np.ndarray:
        cells = driver.columns
        if task.kind == "reconstruction":
            raise InputError(
                f"data={task.name} estimates its target in the same month, so that month's SST would hand "
                "the model its own target; choose extractor=lags"
            )
        if cells.lat is None or cells.lon is None:
            raise InputError(f"data={task.name} has indices and no field; choose extractor=lags")
        return np.flatnonzero(Box(*self.box).holds(cells.lat, cells.lon) & driver.ever_known)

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
