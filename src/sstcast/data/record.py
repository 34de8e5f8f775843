"""Dated values in columns: one index, several, or the cells of a grid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import xarray as xr

from sstcast.climate.anomalies import trailing_mean
from sstcast.climate.filling import filled
from sstcast.climate.months import months_of

BLOCK_FLOATS = 2**22


@dataclass(frozen=True)
class Columns:
    """What each column is. Indices have names; cells have places; stations have both."""

    names: np.ndarray | None = None
    lat: np.ndarray | None = None
    lon: np.ndarray | None = None
    grid: tuple[np.ndarray, np.ndarray] | None = None  # the ascending axes that the cells were taken from

    @classmethod
    def of_map(cls, array: xr.DataArray) -> "Columns":
        """Every station or cell of an array that `placed` made."""
        if "station" in array.dims:
            lat, lon = (array[name].to_numpy() if name in array.coords else None for name in ("lat", "lon"))
            return cls(array.station.to_numpy().astype(str), lat, lon)
        return cls.of_grid(array.lat.to_numpy().astype(float), array.lon.to_numpy().astype(float))

    @classmethod
    def of_grid(cls, rows: np.ndarray, columns: np.ndarray) -> "Columns":
        """Every cell at these latitudes and longitudes."""
        lat, lon = np.meshgrid(rows, columns, indexing="ij")
        return cls(lat=lat.ravel(), lon=lon.ravel(), grid=(rows, columns))

    @property
    def count(self) -> int:
        return len(next(iter(self.labels().values())))

    def take(self, columns: np.ndarray) -> "Columns":
        names, lat, lon = (None if part is None else part[columns] for part in (self.names, self.lat, self.lon))
        return Columns(names, lat, lon, self.grid)

    def labels(self) -> dict[str, np.ndarray]:
        """Those of `station`, `lat` and `lon` that they have."""
        parts = {"station": self.names, "lat": self.lat, "lon": self.lon}
        return {name: part for name, part in parts.items() if part is not None}

    def placed(self, values: np.ndarray, *dims: str) -> xr.DataArray:
        """[*dims, column] by `station`; or back on the whole grid, with NaN where there is no cell."""
        if self.grid is None or self.lat is None or self.lon is None:
            places = {} if self.lat is None else _cf("station", self.lat, "station", self.lon)
            return xr.DataArray(values, {"station": np.asarray(self.names, str), **places}, (*dims, "station"))
        lat, lon = self.grid
        filled = np.full((*values.shape[:-1], len(lat), len(lon)), np.nan, np.result_type(values, np.float32))
        filled[..., lat.searchsorted(self.lat), lon.searchsorted(self.lon)] = values
        return xr.DataArray(filled, _cf("lat", lat, "lon", lon), (*dims, "lat", "lon"))

    def gathered(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `placed`: [..., column] from an array that ends in its stations, or in `lat` and `lon`."""
        if self.grid is None or self.lat is None or self.lon is None:
            return values
        lat, lon = self.grid
        return values[..., lat.searchsorted(self.lat), lon.searchsorted(self.lon)]


def _cf(lat_dim: str, lat: np.ndarray, lon_dim: str, lon: np.ndarray | None) -> dict[str, Any]:
    return {
        "lat": (lat_dim, lat, {"standard_name": "latitude", "units": "degrees_north"}),
        "lon": (lon_dim, lon, {"standard_name": "longitude", "units": "degrees_east"}),
    }


@dataclass(frozen=True)
class Record:
    """Values by month, in columns.

    Examples
    --------
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> months = np.arange(12 * 1981, 12 * 2011)
    >>> Record.of_indices({"nino34": SimulatedOcean().index("nino34")}, months).values.shape
    (360, 1)
    """

    months: np.ndarray  # ascending; the last month of each value
    values: np.ndarray  # [month, column]; NaN where missing
    columns: Columns
    span: int = 1  # months averaged into each value

    @classmethod
    def of_indices(cls, indices: dict[str, xr.DataArray], months: np.ndarray) -> Self:
        """Series on `time`, read at `months`."""
        values = np.column_stack([at_months(series, months) for series in indices.values()])
        return cls(months, values.astype(float), Columns(names=np.array(list(indices))))

    @classmethod
    def of_field(cls, field: xr.DataArray, months: np.ndarray) -> Self:
        """A field on `time`, `lat` and `lon`, read at `months`. Land stays in, as NaN."""
        values = at_months(field.transpose("time", "lat", "lon"), months).reshape(len(months), -1)
        return cls(months, values, Columns.of_map(field))

    def smoothed(self, length: int) -> Self:
        """Trailing running means of a record of consecutive months."""
        return replace(self, values=trailing_mean(self.values, length), span=length)

    def without_scattered_gaps(self, trained: np.ndarray) -> Self:
        """A field with them filled, by what those rows show; or itself, if it has few."""
        cells = self.columns
        if cells.grid is None or (self.always_known == self.ever_known).all():
            return self
        values = filled(self.months, self.values, np.asarray(cells.lat), np.asarray(cells.lon), trained)
        return self if values is self.values else replace(self, values=values)

    def take_rows(self, rows: np.ndarray) -> Self:
        return replace(self, months=self.months[rows], values=self.values[rows])

    def take_columns(self, columns: np.ndarray) -> Self:
        return replace(self, values=self.values[:, columns], columns=self.columns.take(columns))

    def blocks(self) -> list[np.ndarray]:
        """The values, a few columns at a time, so that work on a large field needs no copy of it all."""
        return np.array_split(self.values, 1 + self.values.size // BLOCK_FLOATS, axis=1)

    @cached_property
    def present(self) -> np.ndarray:
        """Months that can be used: every index is there, or any cell of a field."""
        known = np.isfinite(self.values)
        return known.all(axis=1) if self.columns.lat is None else known.any(axis=1)

    @cached_property
    def always_known(self) -> np.ndarray:
        """Columns that have a value in every month that is `present`."""
        return (np.isfinite(self.values) | ~self.present[:, None]).all(axis=0)

    @cached_property
    def ever_known(self) -> np.ndarray:
        """Columns that have a value in some month."""
        return np.isfinite(self.values).any(axis=0)


def take_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Without a copy where they are consecutive, as most folds' are. Do not write to the result."""
    if len(rows) and rows[0] >= 0 and (np.diff(rows) == 1).all():
        return values[rows[0] : rows[-1] + 1]
    return values[rows]


def at_months(array: xr.DataArray, months: np.ndarray) -> np.ndarray:
    """Values of an array whose first dimension is `time`; NaN in the months that it lacks."""
    _, wanted, found = np.intersect1d(months, months_of(array.time), return_indices=True)
    if len(found) == len(months) == len(array) and (wanted == found).all():
        return array.to_numpy().astype(np.result_type(array, np.float32), copy=False)  # a large field is not copied
    values = np.full((len(months), *array.shape[1:]), np.nan, np.result_type(array, np.float32))
    values[wanted] = array.isel(time=found).to_numpy()
    return values
