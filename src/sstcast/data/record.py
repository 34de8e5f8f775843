"""Dated values in columns: one index, several, or the cells of a grid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from sstcast.climate.anomalies import trailing_mean
from sstcast.climate.months import months_of


@dataclass(frozen=True)
class Columns:
    """What each column is. Indices have names; cells have places."""

    names: np.ndarray | None = None
    lat: np.ndarray | None = None
    lon: np.ndarray | None = None
    grid: tuple[np.ndarray, np.ndarray] | None = None  # the ascending axes that the cells were taken from

    def take(self, columns: np.ndarray) -> "Columns":
        names, lat, lon = (None if part is None else part[columns] for part in (self.names, self.lat, self.lon))
        return Columns(names, lat, lon, self.grid)

    def on_grid(self, values: np.ndarray, *dims: str) -> xr.DataArray:
        """[*dims, cell] back on the whole grid, with NaN where there is no cell."""
        if self.grid is None or self.lat is None or self.lon is None:
            raise ValueError("these columns are not cells of a grid")
        lat, lon = self.grid
        filled = np.full((*values.shape[:-1], len(lat), len(lon)), np.nan)
        filled[..., lat.searchsorted(self.lat), lon.searchsorted(self.lon)] = values
        coords = {
            "lat": ("lat", lat, {"standard_name": "latitude", "units": "degrees_north"}),
            "lon": ("lon", lon, {"standard_name": "longitude", "units": "degrees_east"}),
        }
        return xr.DataArray(filled, coords, (*dims, "lat", "lon"))


@dataclass(frozen=True)
class Record:
    months: np.ndarray  # ascending; the last month of each value
    values: np.ndarray  # [month, column]; NaN where missing
    columns: Columns
    span: int = 1  # months averaged into each value

    @classmethod
    def of_indices(cls, indices: dict[str, xr.DataArray], months: np.ndarray) -> Self:
        """Series on `time`, read at `months`."""
        values = np.column_stack([at_months(series, months) for series in indices.values()])
        return cls(months, values, Columns(names=np.array(list(indices))))

    @classmethod
    def of_field(cls, field: xr.DataArray, months: np.ndarray) -> Self:
        """A field on `time`, `lat` and `lon`, read at `months`. Land stays in, as NaN."""
        grid = field.lat.to_numpy().astype(float), field.lon.to_numpy().astype(float)
        lat, lon = np.meshgrid(*grid, indexing="ij")
        values = at_months(field.transpose("time", "lat", "lon"), months).reshape(len(months), -1)
        return cls(months, values, Columns(lat=lat.ravel(), lon=lon.ravel(), grid=grid))

    def smoothed(self, length: int) -> Self:
        """Trailing running means of a record of consecutive months."""
        return replace(self, values=trailing_mean(self.values, length), span=length)

    def take_rows(self, rows: np.ndarray) -> Self:
        return replace(self, months=self.months[rows], values=self.values[rows])

    def take_columns(self, columns: np.ndarray) -> Self:
        return replace(self, values=self.values[:, columns], columns=self.columns.take(columns))

    @property
    def present(self) -> np.ndarray:
        """Months that can be used: every index is there, or any cell of a field."""
        known = np.isfinite(self.values)
        return known.all(axis=1) if self.columns.lat is None else known.any(axis=1)


def at_months(array: xr.DataArray, months: np.ndarray) -> np.ndarray:
    """Values of an array whose first dimension is `time`; NaN in the months that it lacks."""
    _, wanted, found = np.intersect1d(months, months_of(array.time), return_indices=True)
    values = np.full((len(months), *array.shape[1:]), np.nan)
    values[wanted] = array.isel(time=found).to_numpy()
    return values
