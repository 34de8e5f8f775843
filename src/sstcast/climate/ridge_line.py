"""The latitude of the Western Pacific subtropical high's ridge, from 500 hPa fields."""

import numpy as np
import xarray as xr

from sstcast.climate.regions import Box

SECTOR = Box(10, 60, 110, 150)
CONTOUR = 5880.0  # geopotential metres


def ridge_latitude(height: xr.DataArray, wind: xr.DataArray | None = None) -> xr.DataArray:
    """The ridge on each meridian of the sector, averaged over those where it lies inside the contour.

    The ridge is where the zonal wind is zero and rises northward or, without wind, the top of a
    parabola through the highest cell. Fields have ascending `lat`. NaN where there is no contour.
    """
    sector = {"lat": SECTOR.holds_lat(height.lat.values), "lon": SECTOR.holds_lon(height.lon.values)}
    height = height.isel(sector).astype(float)
    if wind is None:
        latitude, top = _summits(height)
    else:
        latitude, top = _wind_reversals(height, wind.sel(height.coords))
    top = top.where(top >= CONTOUR)
    highest = latitude.where(top == top.max("lat"))
    return highest.mean("lat").mean("lon")


def _summits(height: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    south, north = height.shift(lat=1), height.shift(lat=-1)
    curvature = (south - 2 * height + north).where((height > south) & (height >= north))
    spacing = float(np.diff(height.lat).mean())
    latitude = height.lat + spacing * (south - north) / (2 * curvature)
    return latitude, height.where(curvature.notnull())


def _wind_reversals(height: xr.DataArray, wind: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    north = wind.shift(lat=-1)
    share = -wind / (north - wind).where((wind < 0) & (north >= 0))
    latitude = height.lat + share * (height.lat.shift(lat=-1) - height.lat)
    return latitude, height + share * (height.shift(lat=-1) - height)
