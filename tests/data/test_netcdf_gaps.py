import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.data.grids import open_field
from sstcast.data.own import Input, monthly
from sstcast.errors import InputError

VALUES = np.random.default_rng(0).uniform(10, 30, 180).round(1)
PACKED = {"scale_factor": 0.1, "add_offset": 20.0}


@pytest.fixture(params=["grid", "series", "grid object", "series object"])
def read(request):
    """Month 5 is `odd`, as stored; with None it is never written."""

    def read(odd, attrs=None, values=VALUES, **settings):
        attrs, dims = attrs or {}, ("time", "lat", "lon") if "grid" in request.param else ("time",)
        with netCDF4.Dataset("file.nc", "w") as file:
            for dim in dims:
                file.createDimension(dim, 180 if dim == "time" else 2)
                file.createVariable(dim, "f8", dim)[:] = 30.44 * np.arange(180) + 15 if dim == "time" else [0, 1]
            file["time"].units = "days since 1981-01-01"
            variable = file.createVariable("flow", "i2" if "scale_factor" in attrs else "f4", dims)
            variable.setncatts(attrs)
            variable.set_auto_maskandscale(False)
            stored = np.round(10 * (values - 20)) if "scale_factor" in attrs else values
            for month, value in enumerate(stored):
                if month != 5 or odd is not None:
                    variable[month] = odd if month == 5 else value
        source = xr.load_dataset("file.nc").flow if "object" in request.param else "file.nc"
        index = xr.DataArray(VALUES[::-1], {"time": pd.date_range("1981", periods=180, freq="MS")})
        return monthly(Input(source, **settings), indices=Input(index), leads=1).target.values[:, 0]

    return read


GAPS = {
    "a usual flag": (-999, {}, {}),
    "one that is usual in tables": (-99.9, {}, {}),
    "a positive one": (9999, {}, {}),
    "the user's": (12.34, {}, {"missing": [12.34]}),
    "the user's, packed": (-5000, PACKED, {"missing": [-480]}),
    "unwritten": (None, {}, {}),
    "unwritten and packed": (None, PACKED, {}),
    "valid_range": (41, {"valid_range": np.float32([0, 40])}, {}),
    "valid_min": (-2.5, {"valid_min": np.float32(0)}, {}),
    "packed valid_max": (201, PACKED | {"valid_max": np.int16(200)}, {}),
    "unpacked range of packed values": (201, PACKED | {"valid_range": np.float32([0, 40])}, {}),
}


@pytest.mark.parametrize("case", GAPS)
def test_gaps(read, case):
    odd, attrs, settings = GAPS[case]
    assert_allclose(read(odd, attrs, **settings), np.where(np.arange(180) == 5, np.nan, VALUES), rtol=1e-6)


def test_values_at_a_limit_or_past_a_stale_one_are_kept(read):
    assert read(-1e-7, {"valid_min": np.float32(0)})[5] == np.float32(-1e-7)
    assert read(200, PACKED | {"valid_max": np.int16(200)})[5] == 40
    for stale in ([150, 400], [15, 45]):
        assert_allclose(read(VALUES[5], {"valid_range": np.float32(stale)}), VALUES, rtol=1e-6)


def test_another_value_like_a_flag_is_asked_about(read):
    with pytest.raises(InputError, match=r"data\.target\.missing=\[-88.8\].*data\.target\.real=\[-88.8\]"):
        read(-88.8)
    assert np.isnan(read(-88.8, missing=[-88.8])[5])
    assert read(-88.8, real=[-88.8])[5] == pytest.approx(-88.8)
    assert read(-999, real=[-999])[5] == -999
    assert read(99.9, values=3 * VALUES)[5] == pytest.approx(99.9)


def test_an_array_that_lost_its_time_bounds_finds_them_or_says_so():
    edges = pd.date_range("1981", periods=181, freq="MS")
    sst = xr.DataArray(VALUES, {"time": edges[1:]}).expand_dims(lat=[0.0, 1], lon=[0.0, 1])
    dataset = xr.Dataset({"sst": sst, "edges": (("time", "nv"), np.column_stack([edges[:-1], edges[1:]]))})
    dataset.time.attrs["bounds"] = "edges"
    dataset.to_netcdf("ends.nc", encoding={"time": {"units": "days since 1980-01-01"}})
    opened = xr.load_dataset("ends.nc")
    assert open_field(opened.sst[:, :, 12:]).months[0] == 12 * 1982
    for series in (opened.sst.mean(["lat", "lon"]), dataset.isel(lat=0, lon=0, drop=True)):
        assert monthly(Input(series)).target.months[0] == 12 * 1981
    with pytest.raises(InputError, match="names bounds, 'edges', that are missing"):
        open_field(dataset.sst)
    assert open_field(dataset.sst[:, :, 11:].resample(time="MS").mean()).months[0] == 12 * 1982
