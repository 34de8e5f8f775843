"""Reading monthly fields from netCDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of
from sstcast.errors import InputError


@contextmanager
def open_field(path: Path, variable: str, level: float | None = None) -> Iterator[xr.DataArray]:
    """A lazy field on `time`, ascending `lat`, and `lon` in 0-360°, at one pressure level if it has any."""
    try:
        with xr.open_dataset(path, engine="netcdf4") as dataset:
            yield _normalised(path, dataset, variable, level)
    except (OSError, RuntimeError) as error:  # netCDF4 raises both, the second only once it reads values
        raise InputError(f"{path} is cut off, damaged or not netCDF ({error})") from error


def _normalised(path: Path, dataset: xr.Dataset, variable: str, level: float | None) -> xr.DataArray:
    if variable not in dataset:
        raise InputError(f"{path} has no variable {variable!r}, only {', '.join(map(str, dataset))}")
    field = dataset[variable]
    if "level" in field.dims and level in field.level:
        field = field.sel(level=level, drop=True)
    if set(field.dims) != {"time", "lat", "lon"}:
        raise InputError(f"{path}: {variable} is on {field.dims}, not on time, lat and lon")
    months, counts = np.unique(months_of(field.time), return_counts=True)
    if (counts > 1).any():
        raise InputError(f"{path}: {month_label(months[counts > 1][0])} appears more than once")
    field = field.assign_coords(lon=field.lon % 360).transpose("time", "lat", "lon")
    # Sorting an axis that is in order already would turn every later read into a slow gather.
    unsorted = [axis for axis in ("lat", "lon") if not field.indexes[axis].is_monotonic_increasing]
    return field.sortby(unsorted) if unsorted else field


def read_field(path: Path, variable: str, months: np.ndarray, level: float | None = None) -> xr.DataArray:
    """Those of `months` that the file holds."""
    with open_field(path, variable, level) as field:
        return field.isel(time=np.isin(months_of(field.time), months)).load()
