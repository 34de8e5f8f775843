import numpy as np
import pandas as pd
import pytest
import xarray as xr

from sstcast.climate.months import month_index
from sstcast.data.grids import read_field
from sstcast.errors import InputError

FEBRUARY = np.array([month_index(2000, 2)])


@pytest.fixture
def path(tmp_path):
    coords = {
        "time": pd.date_range("2000-01-01", periods=3, freq="MS"),
        "level": [850, 500],
        "lat": [10, 0, -10],
        "lon": [-90, 0, 90],
    }
    grid = xr.Dataset(coords=coords)
    (grid.time.dt.month * 1e5 + grid.level * 100 + grid.lat + grid.lon % 360 / 1000).rename("hgt").to_netcdf("f.nc")
    return tmp_path / "f.nc"


def test_axes_are_normalised_and_values_follow(path):
    field = read_field(path, "hgt", FEBRUARY, level=500)
    assert (field.lat.values.tolist(), field.lon.values.tolist()) == ([-10, 0, 10], [0, 90, 270])
    assert field[0, 0, 2] == pytest.approx(250_000 - 10 + 0.27, abs=1e-6)


def test_a_wrong_variable_or_a_cut_file_is_named(path):
    with pytest.raises(InputError, match="no variable 'sst', only hgt"):
        read_field(path, "sst", FEBRUARY)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"f\.nc is cut off"):
        read_field(path, "hgt", FEBRUARY, level=500)
