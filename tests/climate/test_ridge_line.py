import numpy as np
import pytest
import xarray as xr

from sstcast.climate.ridge_line import ridge_latitude

LAT = xr.DataArray(np.arange(-90, 90.1, 2.5), dims="lat")
LON = xr.DataArray(np.arange(0, 360, 2.5), dims="lon")


def high(ridge, top):
    return (top - 0.5 * (LAT - ridge) ** 2 + 0 * LON).assign_coords(lat=LAT, lon=LON)


def test_the_parabola_finds_a_ridge_between_grid_lines():
    assert ridge_latitude(high(23.4, 5900)) == pytest.approx(23.4)


def test_only_meridians_inside_the_contour_count():
    east = LON >= 130
    assert ridge_latitude(high(xr.where(east, 26, 18), xr.where(east, 5900, 5870))) == pytest.approx(26)


def test_no_contour_means_no_value():
    assert np.isnan(ridge_latitude(high(23.4, 5879)))


def test_the_wind_decides_where_there_is_one_and_must_rise_northward():
    height = high(23.4, 5900)
    wind = (LAT - 24.1 + 0 * LON).assign_coords(height.coords)
    assert ridge_latitude(height, wind) == pytest.approx(24.1)
    assert np.isnan(ridge_latitude(height, -wind))
