"""Climate indices of a field: the mean of a box, or its leading principal component."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from sstcast.climate.anomalies import Climatology
from sstcast.climate.filling import filled
from sstcast.climate.modes import leading_eigenvectors, leading_modes
from sstcast.climate.regions import Box, cell_areas
from sstcast.errors import InputError

_FEWEST_YEARS = 3  # of each calendar month: with two, the cycle and the trend leave next to nothing
_ROUNDING = 1e-13  # of a sum of squares
_MOST_LEFT_OUT = 0.25  # of its cells, before gaps are filled: one mean or pattern misses few of them
_BLOCK = 4096  # cells weighted at once


@dataclass(frozen=True)
class Definition:
    """Without a `core`, the box's mean anomaly. With one, its first principal component, of `sign` in the core."""

    box: Box
    core: Box | None = None
    sign: int = 1


_KUROSHIO = Box(30.25, 44.75, 140.25, 169.75)
INDICES = {
    "pdo": Definition(Box(20, 70, 110, 260), core=Box(30, 45, 160, 200), sign=-1),
    "nino34": Definition(Box(-4, 4, 190, 240)),
    "npi": Definition(Box(30, 65, 160, 220)),
    "ao": Definition(Box(20, 90, 0, 360), core=Box(65, 90, 0, 360), sign=-1),
    "amo": Definition(Box(0, 60, 280, 360)),
    "ssh_koe": Definition(_KUROSHIO, core=_KUROSHIO),
    "ther_koe": Definition(_KUROSHIO._replace(south=35.25, north=39.75)),
}


class Index:
    """The cells of one index, held so that it is cheap to fit again on other months."""

    def __init__(self, name: str, definition: Definition, months: np.ndarray, field: xr.DataArray) -> None:
        """`field` is the definition's box, on (time, lat, lon), with a map for each of `months`."""
        self.name = name
        self.definition = definition
        self.months = months
        values = field.to_numpy().reshape(len(months), -1)
        known = np.isfinite(values)
        self.present = known.any(axis=1)
        cells = np.flatnonzero(known.any(axis=0))
        lat, lon = (axis[cells] for axis in _cells_of(field))
        self._areas = cell_areas(lat)
        self._in_core = definition.core.holds(lat, lon) if definition.core else None
        self._values = values[:, cells].astype(float, order="C")
        self._values[~known[:, cells]] = 0
        gaps = ~known[:, cells] & self.present[:, None]
        self._gappy = np.flatnonzero(gaps.any(axis=0))
        self._gaps = gaps[:, self._gappy]
        self._field = field if len(self._gappy) else None  # for each fit to fill
        self._products: tuple[bytes, np.ndarray] | None = None

    def fitted_on(self, months: np.ndarray) -> np.ndarray:
        """The index in every month, with its mask, pattern, annual cycle and scale from `months` alone.

        It keeps its trend. Scattered gaps are filled. Any other cell that one of `months` lacks is left out, and a gap
        in another month is no anomaly.
        """
        fit = np.isin(self.months, months) & self.present
        return self._without_scattered_gaps(np.flatnonzero(fit))._fitted(fit)

    def _without_scattered_gaps(self, trained: np.ndarray) -> "Index":
        if self._field is None:
            return self
        field, values = self._field, self._field.to_numpy().reshape(len(self.months), -1)
        whole = filled(self.months, values, *_cells_of(field), trained, _MOST_LEFT_OUT)
        if whole is values:
            return self
        return Index(self.name, self.definition, self.months, field.copy(data=whole.reshape(field.shape)))

    def _fitted(self, fit: np.ndarray) -> np.ndarray:
        seen = self.months[fit]
        if np.bincount(seen % 12, minlength=12).min() < _FEWEST_YEARS:
            raise InputError(
                f"the {self.name} index needs {_FEWEST_YEARS} years of each calendar month to be fitted on, "
                f"and has {len(seen)} months; widen data.years, or test on later years"
            )
        areas = self._areas.copy()
        areas[self._gappy[self._gaps[fit].any(axis=0)]] = 0
        if not areas.any():
            raise InputError(f"no cell of the {self.name} index has a value in every month that it is fitted on")
        weights = areas / areas.sum() if self._in_core is None else self._pattern(fit, areas)
        series = self._values @ weights
        if weights[self._gappy].any():
            usual = Climatology.fit(seen, self._values[np.ix_(fit, self._gappy)]).at(self.months)
            series += (usual * self._gaps) @ weights[self._gappy]
        climatology = Climatology.fit(seen, series[fit, None])
        spread = np.std(series[fit] - climatology.at(seen)[:, 0])
        self._require_variance(spread**2, np.mean(series[fit] ** 2))
        anomalies = np.where(self.present, series - climatology.normal_at(self.months)[:, 0], np.nan)
        return anomalies if self._in_core is None else anomalies / spread

    def _pattern(self, fit: np.ndarray, areas: np.ndarray) -> np.ndarray:
        """Each cell's weight in the leading mode of the detrended anomalies, to any scale."""
        seen = self.months[fit]
        kept = np.flatnonzero(areas)
        if not areas[self._in_core].any():
            raise InputError(f"the {self.name} index takes its sign from {self.definition.core}, where it has no cell")
        if len(kept) <= len(seen):
            weighted = self._values[np.ix_(fit, kept)] * np.sqrt(areas[kept])
            anomalies = _detrended(seen, weighted)
            self._require_variance(np.vdot(anomalies, anomalies), np.vdot(weighted, weighted))
            patterns, _ = leading_modes(anomalies, 1)
            component = anomalies @ patterns[0]
        else:  # detrending is linear in time, so it can be done to the products of the months, which every fit shares
            products = self._month_products(areas)[np.ix_(fit, fit)]
            anomaly_products = _detrended(seen, _detrended(seen, products).T)
            self._require_variance(anomaly_products.trace(), products.trace())
            components, _, _ = leading_eigenvectors(anomaly_products, 1)
            component = components[0]
        in_time = np.zeros(len(fit))
        in_time[fit] = _detrended(seen, component[:, None])[:, 0]  # again, or rounding lets the mean field in
        weights = areas * (in_time @ self._values)
        return weights * np.copysign(1, self.definition.sign * weights[self._in_core].sum())

    def _require_variance(self, of_anomalies: float, of_values: float) -> None:
        if not of_anomalies > _ROUNDING * of_values:
            raise InputError(f"the field of the {self.name} index does not vary from year to year")

    def _month_products(self, areas: np.ndarray) -> np.ndarray:
        """[month, month]. Each entry depends on its two months only."""
        cached = self._products  # read once: another fold's thread may replace it
        if cached is not None:
            cached_areas, products = cached
            if cached_areas == areas.tobytes():
                return products
        products = np.zeros((len(self.months), len(self.months)))
        for start in range(0, len(areas), _BLOCK):
            cells = slice(start, start + _BLOCK)
            block = self._values[:, cells] * np.sqrt(areas[cells])
            products += block @ block.T
        self._products = areas.tobytes(), products
        return products


def _cells_of(field: xr.DataArray) -> tuple[np.ndarray, np.ndarray]:
    lat, lon = np.meshgrid(field.lat, field.lon, indexing="ij")
    return lat.ravel(), lon.ravel()


def _detrended(months: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - Climatology.fit(months, values).at(months)


def thermocline_depth(temperature: xr.DataArray) -> xr.DataArray:
    """The middle of the layer in which temperature falls fastest with depth. NaN where it falls nowhere.

    `level` is depth or height in metres, at any spacing. Levels under the sea floor are NaN.
    """
    profiles = temperature.assign_coords(level=np.abs(temperature.level)).sortby("level").transpose(..., "level")
    depths = profiles.level.to_numpy().astype(float)
    fall = np.nan_to_num(-np.diff(profiles.to_numpy()) / np.diff(depths))
    middles = (depths[1:] + depths[:-1]) / 2
    depth = np.where(fall.max(axis=-1) > 0, middles[fall.argmax(axis=-1)], np.nan)
    return profiles.isel(level=0, drop=True).copy(data=depth).assign_attrs(units="m")
