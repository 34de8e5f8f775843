"""What a hindcast reads, as series that have plain names: seas, indices and dynamical models' forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from sstcast.climate.quantities import QUANTITIES, Quantity, quantity_of
from sstcast.climate.regions import cell_areas
from sstcast.climate.seas import seas_among
from sstcast.data.record import Columns
from sstcast.data.task import Driver
from sstcast.extractors.forecasts import at_places
from sstcast.hindcast import Hindcast
from sstcast.verify.scores import annual_cycle, detrended, mean

_NAMED_ROLES = ("", "added", "forecast")
_OWN_ROLES = ("time", "last months", "own past")


def departures(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """[sample, column] values less their own annual cycle and trend."""
    return detrended(values - annual_cycle(values, time), time)


def standardised(values: np.ndarray) -> np.ndarray:
    """Of values whose mean is zero. A column that never varies is NaN."""
    spread = np.sqrt(mean(values**2))
    return values / np.where(spread > 1e-9, spread, np.nan)


@dataclass(frozen=True)
class Reading:
    """One driver, as the samples read it."""

    driver: Driver
    rows: np.ndarray  # [sample, step]: of its season, or of the last month read
    time: np.ndarray  # [sample]

    @property
    def is_model(self) -> bool:
        return self.driver.role == "forecast"

    @property
    def is_map(self) -> bool:
        return self.driver.columns.grid is not None

    @property
    def quantity(self) -> Quantity:
        driver = self.driver
        return QUANTITIES[quantity_of(driver.units, driver.called or driver.name, driver.values[:, :1])]

    @cached_property
    def seas(self) -> dict[str, np.ndarray]:
        """Of a map: each one's cells that have no gap."""
        is_known = np.isfinite(self.driver.values)
        whole = np.flatnonzero(is_known[is_known.any(axis=1)].all(axis=0))
        lat, lon = (np.asarray(axis)[whole] for axis in (self.driver.columns.lat, self.driver.columns.lon))
        return {name: whole[cells] for name, cells in seas_among(lat, lon).items()} or {"area that is read": whole}

    def mean_over(self, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Of [..., cell] values, by area."""
        areas = cell_areas(np.asarray(self.driver.columns.lat)[cells])
        return values[..., cells] @ areas / (areas.sum() or 1)

    def regression(self, series: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """[series, cell]: the anomalies that go with one standard deviation of each of [sample, series] `series`."""
        time = self.time[samples]
        standard = standardised(departures(series, time))
        parts = []
        for block in self.driver.blocks():
            anomalies = departures(block[self.rows[samples]].mean(axis=1), time)
            parts.append([mean(one[:, None] * anomalies) for one in standard.T])
        return np.hstack(parts).astype(np.float32)

    def placed(self, values: np.ndarray) -> xr.DataArray:
        return self.driver.columns.placed(values).assign_attrs(units=self.driver.units)


@dataclass(frozen=True)
class Signal:
    name: str  # of a sea, an index or a dynamical model
    reading: Reading
    series: np.ndarray  # [sample, 1]; or [sample, place], of a model's forecasts at the places
    cells: np.ndarray | None = None  # of a sea

    def overlaps(self, other: "Signal") -> bool:
        if self.reading is not other.reading or self.cells is None or other.cells is None:
            return False
        return bool(np.isin(self.cells, other.cells).any())


def readings_of(result: Hindcast) -> dict[int, Reading]:
    """By their number among the drivers. The target's own past and the time are none."""
    prepared, time = result.plan.preparations[-1], result.plan.samples.timing.time
    return {
        number: Reading(driver.without_scattered_gaps(np.unique(rows)), rows[:, -(driver.season_length or 1) :], time)
        for number, (driver, rows) in enumerate(zip(prepared.task.predictors, prepared.windows.inputs, strict=True))
        if driver.role in _NAMED_ROLES
    }


def moved_by_signals(result: Hindcast) -> np.ndarray:
    """[test sample, place]: the forecast anomalies without what time and the target's own past add to them.

    Otherwise any sea that happens to drift with the target would seem to drive it.
    """
    plan, parts = result.plan, []
    for fold, prepared, forecaster in zip(plan.folds, plan.preparations, result.forecasters, strict=True):
        is_own = np.array([feature.role in _OWN_ROLES for feature in prepared.features])
        x = np.where(is_own, prepared.windows[fold.train].mean(axis=0), prepared.windows[fold.test])
        parts.append(forecaster.anomaly(x, plan.samples.timing.time[fold.test]))
    return np.where(np.isfinite(result.predictions.forecast), np.concatenate(parts), np.nan)


def signals_of(reading: Reading, places: Columns) -> Iterator[Signal]:
    """A dynamical model has seas only if it forecasts their temperature."""
    driver = reading.driver

    def by_sample(values: np.ndarray) -> np.ndarray:
        return values[reading.rows].mean(axis=1)

    if reading.is_model:
        yield Signal(driver.name, reading, by_sample(at_places(driver, places)))
    if reading.is_map and (not reading.is_model or reading.quantity.name == "temperature"):
        for name, cells in reading.seas.items():
            yield Signal(name, reading, by_sample(reading.mean_over(cells, driver.values)[:, None]), cells)
    elif not reading.is_model:
        for column, name in enumerate(np.asarray(driver.columns.names).tolist()):
            yield Signal(name, reading, by_sample(driver.values[:, [column]]))
