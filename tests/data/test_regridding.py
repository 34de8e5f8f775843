"""Grids that are not regular, against known fields."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.regions import NINO34, Box
from sstcast.data.grids import open_field
from sstcast.data.own import Input
from sstcast.data.own.opening import open_target

TIME = pd.date_range("2001-01", periods=2, freq="MS")
ROWS, COLUMNS = np.arange(-87.5, 90, 5), np.arange(2.5, 360, 5)
NORTH, EAST = {"units": "degrees_north"}, {"units": "degrees_east"}


def warmth(lat, lon):
    """It changes by at most 0.2 a degree, also across Greenwich and the poles."""
    return 15 + 10 * np.cos(np.deg2rad(lat)) * np.cos(np.deg2rad(lon - 40))


def is_land(lat, lon, margin=0):
    return (abs(lat - 10) < 20 + margin) & (abs((lon + 180) % 360 - 180) < 20 + margin)


def ocean(lat, lon, dims):
    values = np.where(is_land(lat, lon), np.nan, warmth(lat, lon)) + np.arange(2).reshape(-1, *[1] * lat.ndim)
    coords = {"time": TIME, "nav_lat": (dims, lat, NORTH), "nav_lon": (dims, lon, EAST)}
    return xr.DataArray(values, coords, ("time", *dims), name="tos", attrs={"units": "degC"})


def tilted(north=ROWS, east=COLUMNS):
    """A grid whose pole lies at 60°N, 180°E, so that its origin is at 30°N, 0°."""
    from scipy.spatial.transform import Rotation

    lat, lon = np.meshgrid(np.deg2rad(north), np.deg2rad(east), indexing="ij")
    points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
    x, y, z = np.moveaxis(points @ Rotation.from_euler("y", -30, degrees=True).as_matrix().T, -1, 0)
    return np.rad2deg(np.arcsin(z)), np.rad2deg(np.arctan2(y, x))


def with_masked_halo():
    """As NEMO's: the first column is there again, as land, and a block of land has no coordinates."""
    lat, lon = (np.column_stack([part[:, 0], part[:, 1:], part[:, 0]]) for part in tilted())
    field = ocean(lat, lon, ("y", "x"))
    field[:, :, 0] = np.nan
    return field.assign_coords(nav_lat=field.nav_lat.where(~is_land(lat, lon, -12), 1e20))


def without_land_cells():
    number = np.arange(1800)
    lat, lon = np.rad2deg(np.arcsin((2 * number + 1) / len(number) - 1)), number * 137.50776 % 360
    return ocean(lat[~is_land(lat, lon)], lon[~is_land(lat, lon)], ("ncells",))


MESHES = {
    "tilted": lambda: ocean(*tilted(), ("j", "i")).transpose("i", "time", "j"),
    "halo": with_masked_halo,
    "nominal axes": lambda: ocean(*tilted(), ("y", "x")).assign_coords(y=("y", ROWS, NORTH), x=("x", COLUMNS, EAST)),
    "unstructured": without_land_cells,
}


@pytest.mark.parametrize("kind", MESHES)
def test_a_known_field_comes_back_and_land_stays_land(kind):
    MESHES[kind]().to_netcdf("tos.nc")
    field = open_field("tos.nc")
    maps = field.read()
    lat, lon = np.meshgrid(field.lat, field.lon, indexing="ij")
    assert maps.shape == (2, 36, 72)
    assert np.nanmax(abs(maps[1].values - 1 - warmth(lat, lon))) < 0.6
    assert np.isnan(maps[0].values[is_land(lat, lon, -5)]).all()
    assert np.isfinite(maps[0].values[~is_land(lat, lon, 5)]).all()
    assert np.isnan(maps[0]).sum() == pytest.approx(is_land(lat, lon).sum(), rel=0.3)
    part = field.read(field.months[1:], Box(-40, 0, 330, 30))
    assert_allclose(part, maps.sel(time=part.time, lat=part.lat, lon=part.lon))
    for source in ("tos.nc", MESHES[kind]()):
        target = open_target(Input(source))
        assert_allclose(target.read(target.months).values, maps.values.reshape(2, -1))


def test_a_rotated_region_is_placed_by_its_pole_and_has_nothing_beyond_its_edge():
    north, east = np.arange(20.0, 40), np.arange(-10.0, 10)
    true_lat, true_lon = tilted(north, east)
    coords = {"time": TIME, "rlat": ("rlat", north, {"standard_name": "grid_latitude", "units": "degrees"})}
    coords["rlon"] = ("rlon", east, {"standard_name": "grid_longitude", "units": "degrees"})
    data = xr.DataArray([warmth(true_lat, true_lon)] * 2, coords, attrs={"grid_mapping": "pole"}).to_dataset(name="t")
    data["pole"] = (), 0, {"grid_north_pole_latitude": 60.0, "grid_north_pole_longitude": 180.0}
    first = open_field(data).read()[0]
    assert abs(first - warmth(first.lat, first.lon)).max() < 0.15
    area = float((first.notnull() * np.cos(np.deg2rad(first.lat))).sum())
    assert area == pytest.approx(len(east) * np.cos(np.deg2rad(north)).sum(), rel=0.08)


def test_a_regular_grid_with_two_dimensional_coordinates_is_read_as_it_is():
    lon, lat = np.meshgrid([-50.0, -47, -44], [3.0, 1], indexing="ij")
    maps = open_field(ocean(lat, lon, ("x", "y"))).read()
    assert (maps.lat.values.tolist(), maps.lon.values.tolist()) == ([1, 3], [310, 313, 316])
    assert_allclose(maps[0], warmth(maps.lat, maps.lon))


def test_a_real_tripolar_ocean_keeps_its_mean_in_a_box(real_data):
    path = Path(os.environ["SSTCAST_DATA"]).parent / "layouts/grids/cmip6_tos_curvilinear_noleap.nc"
    if not path.is_file():
        pytest.skip("needs the providers' layouts")
    native = xr.load_dataset(path, decode_times=False).tos[0]
    # In the tropics its rows are parallels, so each cell's overlap with the box is that of two intervals.
    rows, columns = native.latitude.values[:, 0].astype(float), native.longitude.values[100]
    edges = np.sin(np.deg2rad(((rows[1:] + rows[:-1]) / 2).clip(-5, 5)))
    overlaps = np.outer(np.pad(-np.diff(edges), 1), (25.5 - abs(columns - 215)).clip(0, 1))
    ours = open_field(path).read(box=NINO34)
    assert float(ours.mean()) == pytest.approx(np.nansum(native.values * overlaps) / overlaps.sum(), abs=0.03)
