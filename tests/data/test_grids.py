"""Layouts, units and sources. Time axes are in test_grid_times.py, and providers' files in test_grid_layouts.py."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.months import from_dates, month_index, to_dates
from sstcast.climate.regions import Box
from sstcast.data.grids import describe_grid, is_grid, open_field, slabs
from sstcast.errors import InputError, UnavailableError
from tests.data.dap_server import serving

MONTHS = month_index(2000, 1) + np.arange(6)
LAT, LON = np.arange(-20.0, 21, 10), np.arange(0.0, 360, 45)


def clean(name="sst", months=MONTHS, lat=LAT, lon=LON, **attrs):
    values = np.random.default_rng(0).uniform(1, 30, (len(months), len(lat), len(lon))).astype(np.float32)
    coords = {"time": to_dates(months), "lat": lat, "lon": lon}
    return xr.DataArray(values, coords, list(coords), name, attrs)


def saved(data, name="f.nc", **options):
    data.to_netcdf(name, **options)
    return Path(name)


@settings(max_examples=40)
@given(st.data())
def test_any_layout_reads_as_the_clean_field(data):
    field = stored = clean()
    if data.draw(st.booleans()):
        stored = stored.assign_coords(lon=(stored.lon + 180) % 360 - 180).sortby("lon")
    if data.draw(st.booleans()):
        stored = xr.concat([stored, stored.isel(lon=[0]).assign_coords(lon=stored.lon[:1].values + 360)], "lon")
    stored = stored.isel({dim: slice(None, None, data.draw(st.sampled_from([1, -1]))) for dim in ("lat", "lon")})
    stored = stored.isel(time=data.draw(st.permutations(range(6)))).expand_dims(zlev=[0.0])
    stored = stored.transpose(*data.draw(st.permutations(stored.dims)))
    names = data.draw(st.sampled_from([("T", "Y", "X"), ("valid_time", "Latitude", "LONGITUDE"), ("a", "b", "c")]))
    if names[0] == "a":
        stored["lat"].attrs["units"], stored["lon"].attrs["axis"] = "degrees_north", "X"
    stored = stored.rename(dict(zip(("time", "lat", "lon"), names, strict=True)))
    chunks = tuple(data.draw(st.integers(1, size)) for size in stored.shape)
    ways = [{"format": "NETCDF3_CLASSIC"}, {"encoding": {"sst": {"chunksizes": chunks}}}, None]
    source = stored if (way := data.draw(st.sampled_from(ways))) is None else saved(stored, **way)

    months = np.array(data.draw(st.lists(st.sampled_from([*MONTHS, 5]), unique=True)), int)
    west = data.draw(st.integers(-180, 359))
    box = Box(
        data.draw(st.integers(-30, 0)), data.draw(st.integers(0, 30)), west, west + data.draw(st.integers(45, 360))
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slabs, "SLAB", data.draw(st.sampled_from([7, 60, 10_000])))
        read = open_field(source).read(months, box)
    expected = field.isel(time=np.isin(MONTHS, months), lat=box.holds_lat(LAT), lon=box.holds_lon(LON))
    xr.testing.assert_equal(read, expected)
    assert read.dtype == np.float32


def test_boxes_cross_either_seam_and_hold_their_edges():
    field = open_field(clean())
    assert field.read(box=Box(-5, 5, 300, 50)).lon.values.tolist() == [0, 45, 315]
    assert field.read(box=Box(-5, 5, 130, -130)).lon.values.tolist() == [135, 180, 225]
    fine = clean(lat=np.float32([0.1, 0.2, 0.3, 0.4]), lon=np.float32([-120.1, -120.2, -120.3, -120.4]))
    assert open_field(fine).read(box=Box(0.2, 0.3, -120.3, -120.2)).shape == (6, 2, 2)
    with pytest.raises(InputError, match=r"no cell in the box \[40,50,0,90\].*covers -20 to 20°N, 0 to 315°E"):
        field.read(box=Box(40, 50, 0, 90))


def test_the_variable_is_the_only_field_or_sst_or_asked_for():
    others = {"time_bnds": (("time", "nv"), np.zeros((6, 2))), "mask": clean()[0].drop_vars("time"), "crs": 0}
    path = saved(xr.Dataset({"ssta": clean(), "SST": clean() + 1, **others}))
    assert (open_field(path).name, open_field(path, "SSTA").name) == ("SST", "ssta")
    assert open_field(xr.Dataset({"rain": clean(), **others})).name == "rain"
    with pytest.raises(InputError, match=r"f\.nc has no field 'time_bnds'; set data.sst.variable to one of ssta, SST"):
        open_field(path, "time_bnds", key="data.sst")
    with pytest.raises(InputError, match=r"several fields; set data.field.variable to one of u, v"):
        open_field(xr.Dataset({"u": clean(), "v": clean()}))


def test_levels_are_chosen_in_hpa():
    levels = xr.DataArray([85000.0, 50000, 70000], dims="plev", attrs={"units": "Pa"})
    path = saved((clean() + levels.drop_attrs() / 100).assign_coords(plev=levels).rename("zg"))
    assert_allclose(open_field(path, level=500).read(), clean() + 500)
    every = open_field(path, level="all").read()
    assert every.dims == ("time", "level", "lat", "lon")
    assert_allclose(every[0, :, 0, 0] - clean()[0, 0, 0], [500, 700, 850])
    for level, cause in ((None, "3 levels"), (200, "no level 200"), ("top", "no level 'top'")):
        with pytest.raises(InputError, match=f"zg has {cause}; set data.field.level to one of 500, 700, 850"):
            open_field(path, level=level)
    with pytest.raises(InputError, match="no level 500"):
        open_field(clean().expand_dims(level=[850]), level=500)


UNITS = {  # name, attributes, stored, read, units
    "kelvin": ("t2m", {"units": "K"}, [253.15, 300.15], [-20, 27], "°C"),
    "unlabelled kelvin": ("sst", {}, [300.15, 0], [27, np.nan], "°C"),
    "named anomaly": ("sst_anomaly", {"units": "K"}, [1.5, -7], [1.5, -7], "°C"),
    "unnamed anomaly": ("sst", {"units": "kelvin"}, [1.5, -7], [1.5, -7], "°C"),
    "described anomaly": ("sst", {"units": "degC", "long_name": "SST Anomalies"}, [1, -7], [1, -7], "°C"),
    "ice flag": ("sst", {"units": "C"}, [-1.8, -1000], [-1.8, np.nan], "°C"),
    "cold air": ("air", {"units": "degC"}, [5, -40], [5, -40], "°C"),
    "Fahrenheit": ("sst", {"units": "degF"}, [32, 86], [0, 30], "°C"),
    "pressure": ("msl", {"units": "Pa"}, [101300, 1e20], [1013, np.nan], "hPa"),
    "geopotential": ("z", {"units": "m**2 s**-2"}, [9806.65, -9.99e33], [1000, np.nan], "m"),
    "undeclared flag": ("rain", {}, [-702, -999], [-702, np.nan], ""),
}


@pytest.mark.parametrize("case", UNITS)
def test_units_and_flags(case):
    name, attrs, stored, expected, units = UNITS[case]
    array = clean(name, **attrs).copy(data=np.full((6, 5, 8), stored[0], np.float32))
    array[..., 0] = stored[1]
    before = array.copy(deep=True)
    field = open_field(array)
    assert field.units == units
    assert_allclose(field.read()[0, 0, [1, 0]], expected, atol=1e-3)
    xr.testing.assert_identical(array, before)


def test_packed_values_keep_the_precision_that_they_decode_to():
    packing = {"sst": {"dtype": "int16", "scale_factor": 0.01, "add_offset": 10.0, "_FillValue": -32768}}
    read = open_field(saved(clean().where(clean() > 5), encoding=packing)).read()
    assert read.dtype == np.float64
    assert_allclose(read, clean().where(clean() > 5), atol=0.0051)


def test_era5s_two_versions_are_merged_and_other_dimensions_refused():
    early = clean().time < to_dates(MONTHS[4])
    both = xr.concat([clean().where(early), clean().where(~early)], "expver").assign_coords(expver=[1, 5])
    assert_array_equal(open_field(both.transpose("time", ...)).read(), clean())
    with pytest.raises(InputError, match="2 values along 'member'"):
        open_field(both.rename(expver="member"))


def test_files_are_joined_whatever_their_order_calendar_or_units(tmp_path):
    (folder := tmp_path / "sst [v5]").mkdir()
    saved(clean()[3:5].isel(lat=slice(None, None, -1)), folder / "a.nc", encoding={"time": {"calendar": "noleap"}})
    saved((clean()[:3] + 273.15).assign_attrs(units="K"), folder / "b.nc")
    saved(clean()[5], folder / "scalar time")
    (folder / "README.txt").write_text("notes")
    field = open_field(folder)
    assert_allclose(field.read(), clean(), atol=1e-4)
    assert field.notes == ("3 files joined", "kelvin to °C")
    assert_array_equal(open_field(tmp_path / "sst*" / "?.nc").months, MONTHS[:5])
    assert [entry["files"] for entry in field.provenance().values()] == ["3"]

    saved(clean()[2:3], folder / "c.nc")
    with pytest.raises(InputError, match=r"b\.nc and .*c\.nc overlap: both hold 2000-03"):
        open_field(folder)
    saved(clean(months=MONTHS + 6, lat=LAT + 1), folder / "c.nc")
    with pytest.raises(InputError, match=r"a\.nc and .*c\.nc are on different grids.*-19 to 21°N"):
        open_field(folder)


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
def test_a_cut_file_is_refused(kind, unlimited):
    whole = saved(clean(units="degC"), format=kind, unlimited_dims=unlimited).read_bytes()
    assert_array_equal(open_field("f.nc").read(), clean())
    for kept in (0, 30, len(whole) // 2, len(whole) - 1):
        Path("cut.nc").write_bytes(whole[:kept])
        with pytest.raises(InputError, match=r"cut\.nc is cut off"):
            open_field("cut.nc").read()


def test_bad_sources_get_one_line(tmp_path):
    sheet = (("y", "x"), np.ones((5, 8)))
    bad = {
        "absent.nc does not exist": "absent.nc",
        "matches no netCDF file": "absent*.nc",
        "holds no netCDF file": tmp_path,
        "2020 is not a path": 2020,
        "cannot be read": "x" * 5000,
        r"it holds sst\(lat, lon\)": clean()[0].drop_vars("time"),
        r"it holds sst\(time, lat, lon\)": clean().drop_vars("lat"),
        "lat holds 200, which is out of range": clean(lat=LAT + 220),
        "lat holds nan": clean(lat=LAT * np.nan),
        "lon holds 45 more than once": clean(lon=np.array([0.0, 45, 45])),
        "lon holds '10E', not numbers": clean(lon=["10E"]),
        "time is empty": clean()[:0],
        "nav_lat holds 1 more than once": clean().rename(lat="y", lon="x").assign_coords(nav_lat=sheet, nav_lon=sheet),
    }
    for message, source in bad.items():
        with pytest.raises(InputError, match=message):
            open_field(source)


def test_grids_are_told_from_tables(tmp_path):
    Path("rain[1].csv").write_text("year,rain\n")
    grids = [saved(clean(), "no suffix"), tmp_path, "absent.nc", "sst_*.cdf", "https://example.invalid/sst"]
    assert all(map(is_grid, grids))
    assert not any(map(is_grid, ["rain[1].csv", "absent.csv"]))


def test_a_selection_too_large_is_refused_and_a_read_takes_little_more_than_its_result(monkeypatch):
    field = open_field(saved(clean(months=np.arange(24000, 24060), lat=np.arange(90.0), lon=np.arange(360.0))))
    monkeypatch.setattr(slabs, "SLAB", 2**15)
    tracemalloc.start()
    size = field.read(box=Box(0, 90, 0, 180)).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * size
    monkeypatch.setattr("sstcast.data.grids.field.available_memory", lambda: 20e6)
    with pytest.raises(InputError, match=r"60 months of 32,400 cells need 0.00778 GB, and the limit is 0.005 GB"):
        field.read()


def test_a_server_sends_only_the_months_and_the_box(monkeypatch):
    field = clean(months=np.arange(24000, 24024), lat=np.arange(-40.0, 40), lon=np.arange(0.0, 360, 4), units="degC")
    served = field.assign_coords(time=("time", np.arange(24) + 0.5, {"units": "months since 2000-01-01"}))
    with serving({"ocean": served.to_dataset()}) as server:
        with pytest.raises(UnavailableError, match="SSTCAST_OFFLINE"):
            open_field(f"{server.url}/ocean")
        assert server.asked == []
        monkeypatch.delenv("SSTCAST_OFFLINE")
        remote = open_field(f"{server.url}/ocean")
        unread = remote.provenance()
        read = remote.read(np.array([24001, 24002, 24013]), Box(0, 3, 352, 8))
        assert_array_equal(read, field.sel(read.coords))
        assert (from_dates(read.time).tolist(), read.shape) == ([24001, 24002, 24013], (3, 4, 5))
        assert server.sent["sst"] == read.size
        assert remote.provenance() != unread
        with pytest.raises(UnavailableError, match=r"not an OPeNDAP dataset.*404"):
            open_field(f"{server.url}/other")


def test_an_arrays_hash_follows_its_values():
    fields = [open_field(array) for array in (clean(), clean(), clean() + 1)]
    for field in fields:
        field.read()
    assert fields[0].provenance() == fields[1].provenance() != fields[2].provenance()


def test_a_description_has_each_fields_period_grid_and_gaps():
    sst = clean(months=MONTHS[[0, 1, 2, 5]], lon=np.array([-10.0, 0, 10, 20]), units="degC")
    sst[:, 0], sst[1, 1, 0] = np.nan, np.nan
    path = saved(xr.Dataset({"sst": sst, "runs": sst.expand_dims(member=2), "index": sst.mean(["lat", "lon"])}))
    lines = describe_grid(path)
    assert lines[:4] == [
        "sst: °C",
        "  period: 2000-01 to 2000-06, monthly; 4 months, 2 missing: 2000-04, 2000-05",
        "  grid: 5 × 4 cells of 10° × 10°, -20 to 20°N, 350 to 20°E",
        "  gaps: 20.0% of cells always missing, 5.0% sometimes, in 4 months sampled",
    ]
    assert "2 values along 'member'" in lines[5]
    assert lines[6] == "not fields: index"


@pytest.mark.slow
def test_the_simulated_ocean_needs_no_file_libraries():
    code = "import sys; from sstcast.data import datasets, simulated; exit(len({'netCDF4', 'pooch'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
