"""Giving each driver to its extractor. What folds, hindcasts and trials have in common is made once."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import replace
from pickle import PicklingError
from typing import cast

import joblib
import numpy as np

from sstcast.climate.regions import Box
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError
from sstcast.extractors import Extractor, FieldExtractor, Lags
from sstcast.extractors.forecasts import Forecasts
from sstcast.extractors.oceans import SeaNear
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.hindcast.ocean import OceanForecast
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.surroundings import LastMonths, Time

KEPT_FLOATS = 2**24  # of series, for each driver
_BY_ROLE = {
    "forecast": Forecasts(),
    "last months": LastMonths(),
    "near": SeaNear(),
    "time": Time(),
    "ocean": OceanForecast(),
}


def extractor_for(driver: Driver, extractor: Extractor) -> Extractor:
    """Indices are read as they are, and a field in its own box if it has one."""
    if driver.role in _BY_ROLE:
        return _BY_ROLE[driver.role]
    if not driver.is_field:
        return Lags() if isinstance(extractor, FieldExtractor) else extractor
    if driver.box and hasattr(extractor, "box"):
        return copy(extractor).set_params(box=driver.box)
    return extractor


def cropped(task: Task, extractor: Extractor) -> Task:
    """With only the columns that are read."""
    drivers = []
    for number, driver in enumerate(task.predictors):
        # Fields come first, so a field's extractor that meets indices there has nothing to read, and says so.
        reader = extractor_for(driver, extractor) if number or driver.is_field or task.models else extractor
        columns = reader.reads(task, driver)
        if not len(columns):
            raise InputError(
                f"the box {list(getattr(reader, 'box', ()))} holds no ocean cell of {driver.name or 'the SST'}: "
                "it is all land, or lies between the cells"
            )
        key = "cropped", np.asarray(columns).tobytes()
        if key not in driver.shared:
            is_whole = np.array_equal(columns, np.arange(driver.values.shape[1]))
            driver.shared.setdefault(key, replace(driver) if is_whole else driver.take_columns(columns))
        drivers.append(driver.shared[key])
    return replace(task, predictors=tuple(drivers))


def view_of_all_years(task: Task, driver: Driver, rows: np.ndarray, protocol: Protocol) -> TrainingView:
    """Of all the [sample, step] rows that are read: for description, and never for a forecast."""
    return TrainingView(driver.months, rows, rows, protocol.predictors.detrending(task), task.is_seasonal)


def extract(driver: Driver, extractor: Extractor, view: TrainingView) -> Extraction:
    """Of a driver that has been cropped. Other models, surrogates and trials find the result again."""
    known = driver.shared.setdefault("extractions", {})
    key = _identity(extractor), view.key
    if (found := known.get(key)) is None:
        found = _extracted(driver, deepcopy(extractor), view)  # its patterns may be made after its owner has changed it
        if 2 * len(known) * found.series.size < KEPT_FLOATS:
            known[key] = found
    return found


def _extracted(driver: Driver, extractor: Extractor, view: TrainingView) -> Extraction:
    def whole() -> Driver:
        has_own_rule = driver.role in ("ocean", "forecast", "last months")
        return driver if has_own_rule else driver.without_scattered_gaps(view.baseline_rows)

    read = whole()
    found = extractor.extract(read, view)
    # A filled field is made again on demand, or each fold would keep a copy of it.
    return found if read is driver else replace(found, fitted=lambda: extractor.extract(whole(), view).fitted())


def _identity(extractor: Extractor) -> object:
    """Equal for extractors of one class whose settings are equal, to the last value of an array."""
    settings = vars(extractor)
    if all(map(_is_plain, settings.values())):
        return type(extractor), repr(settings)
    try:
        return type(extractor), joblib.hash(settings)
    except (PicklingError, TypeError, AttributeError):  # such as a lambda: it equals nothing
        return object()


def _is_plain(value: object) -> bool:
    """Whether its repr says all there is to it."""
    if type(value) in (list, tuple, Box):
        return all(map(_is_plain, cast(Sequence[object], value)))
    return type(value) in (str, int, float, bool, type(None))
