"""Where on a map each place is drawn."""

from math import ceil, sqrt

import numpy as np
import xarray as xr

from sstcast.climate.geography import Geography


def positions(
    field: xr.DataArray | xr.Dataset, geography: Geography | None = None
) -> tuple[xr.DataArray, xr.DataArray]:
    """The data coordinates of each station, or of each cell by `lat` and `lon`, on the map of `draw_field`."""
    if "lat" not in field.coords:
        count = field.sizes["station"]
        row, column = np.divmod(np.arange(count), ceil(sqrt(count / 2)))
        return field.station.copy(data=column + 0.5), field.station.copy(data=-row - 0.5)
    y, x = xr.broadcast(field.lat, field.lon.copy(data=unbroken(field.lon.values)))
    return x, y


def unbroken(lon: np.ndarray) -> np.ndarray:
    """Of a region across 0°, the western half goes below zero."""
    meridians = np.unique(lon)
    gaps = np.diff(meridians, append=meridians[0] + 360)
    gap_across_zero = gaps[-1]
    if gaps.max() > 1.5 * gap_across_zero:
        eastern_edge = meridians[gaps.argmax()]
        return np.where(lon > eastern_edge, lon - 360, lon)
    return lon
