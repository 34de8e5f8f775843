"""From one driver to named predictors, fitted on some of its months. What folds and hindcasts share is made once."""

from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pickle import PicklingError
from threading import Lock
from typing import Any, Self, cast

import joblib
import numpy as np

from sstcast.climate.anomalies import Lines
from sstcast.climate.regions import Box
from sstcast.climate.trends import earned_slopes
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError
from sstcast.extractors import Eofs, Extractor, FieldExtractor, Lags
from sstcast.extractors.eofs import mode_names
from sstcast.extractors.gram import Gram
from sstcast.hindcast.protocols import Protocol

KEPT_FLOATS = 2**24  # of series, for each driver
_GRAM_LOCK = Lock()


@dataclass(frozen=True)
class Sight:
    """What a fold may learn from, of one driver. Its methods take [month, column] arrays."""

    task: Task
    protocol: Protocol
    months: np.ndarray
    for_baseline: np.ndarray  # [sample, step]: rows of the driver
    for_patterns: np.ndarray
    earned_trend: bool = False  # whether a predictor loses only as much of its trend as it has earned

    @cached_property
    def _seen(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.for_baseline), np.unique(self.for_patterns)

    @property
    def key(self) -> tuple[Any, ...]:
        method = _identity(self.protocol), self.task.paper_window, bool(self.task.season), self.earned_trend
        return *method, self.for_patterns.shape, *(rows.tobytes() for rows in self._seen)

    def anomalies(self, values: np.ndarray) -> np.ndarray:
        seen = self._seen[0]
        curve = self.protocol.baseline(self.task, self.months[seen], values[seen]).at(self.months)
        return np.subtract(values, curve, out=curve)

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """Of the trends that `anomalies` removes, where some of them may be put back."""
        if not self.earned_trend:
            return np.zeros(values.shape[1])
        return Lines.fit(self.months[self._seen[0]], values[self._seen[0]]).slope

    def unearned(self, series: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """[month, predictor]: the part of each detrended series' trend that is more likely its noise."""
        if not slopes.any():
            return np.zeros(series.shape)
        months, residuals = self.months[self._seen[0]], series[self._seen[0]]
        lines = Lines.fit(months, residuals)
        earned = earned_slopes(months, residuals, slopes, lines.leverage, networks=len(slopes))
        return np.outer(self.months - lines.origin, slopes - earned.value)

    def examples(self, anomalies: np.ndarray) -> np.ndarray:
        """What patterns are found from: the seasons' means, or single months."""
        return anomalies[self.for_patterns].mean(axis=1) if self.task.season else anomalies[self._seen[1]]


@dataclass(frozen=True)
class Extraction:
    names: list[str]
    series: np.ndarray  # [month, predictor]: anomalies in their own units
    kept_trend: np.ndarray  # the same: what they have more than the extractor finds in the detrended driver
    sight: Sight
    fitted: Callable[[], Extractor]  # made on demand, since patterns are as large as the field
    signs: np.ndarray | None = None  # of EOFs, against those that they were found with

    def extractor(self) -> Extractor:
        extractor = self.fitted()
        if self.signs is not None:
            extractor.components_ *= self.signs[:, None]
        return extractor

    def signed_like(self, other: "Extraction") -> Self:
        if self.signs is None:
            return self
        shared, signs = min(len(self.names), len(other.names)), np.ones(len(self.names))
        signs[:shared] = np.where((self.series[:, :shared] * other.series[:, :shared]).sum(axis=0) < 0, -1, 1)
        return replace(self, series=self.series * signs, kept_trend=self.kept_trend * signs, signs=self.signs * signs)


def extractor_for(driver: Driver, extractor: Extractor) -> Extractor:
    if not driver.is_field:
        return Lags() if isinstance(extractor, FieldExtractor) else extractor
    return copy(extractor).set_params(box=driver.box) if driver.box and hasattr(extractor, "box") else extractor


def cropped(task: Task, extractor: Extractor) -> Task:
    """With only the columns that are read."""
    drivers = []
    for number, driver in enumerate(task.drivers):
        own = extractor_for(driver, extractor) if number or driver.is_field else extractor
        columns = own.reads(task.with_drivers([driver]))
        if not len(columns):
            raise InputError(
                f"the box {list(getattr(own, 'box', ()))} holds no ocean cell of {driver.name or 'the SST'}: "
                "it is all land, or lies between the cells"
            )
        key = "cropped", np.asarray(columns).tobytes()
        if key not in driver.shared:
            whole = np.array_equal(columns, np.arange(driver.values.shape[1]))
            driver.shared.setdefault(key, replace(driver) if whole else driver.take_columns(columns))
        drivers.append(driver.shared[key])
    return task.with_drivers(drivers)


def extract(driver: Driver, extractor: Extractor, sight: Sight) -> Extraction:
    """Of a driver that has been cropped. Other models, surrogates and trials find the result again."""
    known = driver.shared.setdefault("extractions", {})
    key = _identity(extractor), sight.key
    if (found := known.get(key)) is None:
        found = _extract(driver, deepcopy(extractor), sight)  # its patterns may be made after its owner has changed it
        if 2 * len(known) * found.series.size < KEPT_FLOATS:
            known[key] = found
    return found


def _identity(part: Extractor | Protocol) -> object:
    """Equal for parts of one class whose settings are equal, to the last value of an array."""
    settings = vars(part)
    if all(map(_is_plain, settings.values())):
        return type(part), repr(settings)
    try:
        return type(part), joblib.hash(settings)
    except (PicklingError, TypeError, AttributeError):  # such as a lambda: it equals nothing
        return object()


def _is_plain(value: object) -> bool:
    """Whether its repr says all there is to it."""
    return type(value) in (str, int, float, bool, type(None)) or (
        type(value) in (list, tuple, Box) and all(map(_is_plain, cast(Sequence[object], value)))
    )


def _extract(driver: Driver, extractor: Extractor, sight: Sight) -> Extraction:
    area_weights = sight.protocol.area_weights

    def fitted(anomalies: np.ndarray | None = None) -> Extractor:
        examples = sight.examples(sight.anomalies(driver.values) if anomalies is None else anomalies)
        return copy(extractor).fit(examples, columns=driver.columns, area_weights=area_weights)

    if type(extractor) is Eofs and driver.values.shape[1] > len(driver.months) / 2:
        with _GRAM_LOCK:
            if (key := ("gram", area_weights)) not in driver.shared:
                driver.shared[key] = Gram(driver, area_weights=area_weights)
        return _from_gram(driver, extractor, sight, driver.shared[key])
    if driver.role == "calendar":
        anomalies, slopes = driver.values, np.zeros(driver.values.shape[1])
    else:
        anomalies, slopes = sight.anomalies(driver.values), sight.slopes(driver.values)
    own = fitted(anomalies)
    signs = np.ones(len(own.names_)) if isinstance(own, Eofs) else None
    series = own.transform(anomalies)
    kept_trend = sight.unearned(series, own.components_ @ slopes)
    return Extraction(own.names_, series + kept_trend, kept_trend, sight, fitted, signs)


def _from_gram(driver: Driver, extractor: Eofs, sight: Sight, gram: Gram) -> Extraction:
    if (modes := gram.modes(sight, extractor.modes)) is None:
        raise extractor.nothing_varies()
    series, slopes, mixing, shares = modes

    def fitted() -> Extractor:
        own = copy(extractor)
        patterns = [mixing @ sight.examples(sight.anomalies(block)) for block in driver.blocks()]
        own.names_, own.explained_variance_ratio_ = mode_names(len(mixing)), shares
        own.components_ = np.nan_to_num(np.hstack(patterns)) * gram.weights**2
        return own

    kept_trend = sight.unearned(series, slopes)
    return Extraction(mode_names(len(mixing)), series + kept_trend, kept_trend, sight, fitted, np.ones(len(mixing)))
