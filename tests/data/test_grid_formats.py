"""GRIB and Zarr, against the values that were written."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import month_label
from sstcast.climate.regions import Box
from sstcast.data.grids import describe_grid, open_field
from sstcast.data.own import Input
from sstcast.data.own.opening import open_target
from sstcast.data.own.totals import as_totals
from sstcast.errors import InputError

MAP = np.array([[0.0, 1, 2], [3, 4, 5]])  # as stored: 5°N and 5°S; 10°W, 0° and 10°E
AS_READ = MAP[::-1][:, [1, 2, 0]]
GRID = {
    "Ni": 3, "Nj": 2, "iDirectionIncrementInDegrees": 10, "jDirectionIncrementInDegrees": 10,
    "latitudeOfFirstGridPointInDegrees": 5, "longitudeOfFirstGridPointInDegrees": -10,
    "latitudeOfLastGridPointInDegrees": -5, "longitudeOfLastGridPointInDegrees": 10, "bitsPerValue": 24,
}  # fmt: skip
MONTHS = pd.date_range("2001-01", periods=3, freq="MS")


def write_grib(sample, when, keys, values, path="era5.grib"):
    """One more message. NaN is left out by a bitmap."""
    import eccodes

    message = eccodes.codes_grib_new_from_samples(sample)
    dated = {"dataDate": int(f"{when:%Y%m%d}"), "dataTime": 100 * when.hour}
    for key, value in (GRID | dated | keys | {"bitmapPresent": 1, "missingValue": 9999}).items():
        eccodes.codes_set(message, key, value)
    eccodes.codes_set_values(message, np.nan_to_num(values, nan=9999).ravel())
    with Path(path).open("ab") as file:
        eccodes.codes_write(message, file)
    eccodes.codes_release(message)


def labels(field):
    return [month_label(month) for month in field.months]


def test_era5s_monthly_means_of_several_variables_levels_and_editions():
    for number, month in enumerate(MONTHS):
        sea = np.where(MAP == 4, np.nan, 300 + MAP + number)
        write_grib("regular_ll_sfc_grib1", month, {"paramId": 34, "stepType": "avgua" if number else "avgid"}, sea)
        rain = {"paramId": 228, "stepType": "avgad", "stepRange": "0-12"}  # from 18 UTC of the month before
        write_grib("regular_ll_sfc_grib1", month - pd.Timedelta("6h"), rain, 0.002 + 0 * MAP)
        write_grib("regular_ll_sfc_grib1", month, {"paramId": 129}, MAP)  # the ground's geopotential
        for level in (500, 850):
            write_grib("regular_ll_pl_grib2", month, {"paramId": 129, "level": level}, 9.80665 * (level + MAP))
    sst = open_field("era5.grib")
    assert (sst.name, sst.units, labels(sst)) == ("sst", "°C", ["2001-01", "2001-02", "2001-03"])
    assert_allclose(sst.read()[2], np.where(AS_READ == 4, np.nan, 28.85 + AS_READ), atol=1e-3)
    assert_allclose(open_field("era5.grib", "z_isobaricInhPa", 850).read()[1], 850 + AS_READ, atol=1e-3)
    rain = as_totals(open_target(Input("era5.grib", variable="tp", total=True)))
    assert_allclose(rain.read(rain.months).values[:, 0], [62, 56, 62], rtol=1e-5)
    assert "levels: 500, 850" in "\n".join(describe_grid("era5.grib"))
    assert [path.name for path in Path().iterdir()] == ["era5.grib"]


def test_a_mean_over_a_month_is_not_dated_by_its_end():
    for month in MONTHS:
        keys = {"paramId": 167, "stepType": "avg", "stepRange": f"0-{24 * month.days_in_month}"}
        write_grib("regular_ll_sfc_grib2", month, {"paramId": 151}, 1e5 + MAP)
        write_grib("regular_ll_sfc_grib2", month, keys, 280 + MAP)
    name = describe_grid("era5.grib")[5].partition(":")[0]
    assert (
        labels(open_field("era5.grib", "msl"))
        == labels(open_field("era5.grib", name))
        == ["2001-01", "2001-02", "2001-03"]
    )


@pytest.mark.parametrize(("steps", "step"), [(("0-12", "0-24"), "daily"), (("0-12", "12-24"), "12-hourly")])
def test_accumulations_fall_on_their_own_day(steps, step):
    for day in pd.date_range("2001-02-01", "2001-03-31"):
        for interval in steps:
            first, last = map(int, interval.split("-"))
            keys = {"paramId": 228, "stepType": "accum", "stepRange": interval}
            write_grib("regular_ll_sfc_grib1", day, keys, day.day * (last - first) / 24_000 + 0 * MAP)
    rain = as_totals(open_target(Input("era5.grib", total=True)))
    assert (rain.step, rain.units) == (step, "mm")
    assert_allclose(rain.read(rain.months).values[:, 0], [sum(range(29)), sum(range(32))], rtol=1e-5)


def test_final_values_are_preferred_and_forecasts_of_one_time_are_refused():
    for version, value in (("0005", 290), ("0001", 280), ("0005", 290)):
        write_grib("regular_ll_sfc_grib1", MONTHS[0], {"paramId": 167, "expver": version}, value + 0 * MAP)
    assert_allclose(open_field("era5.grib").read(), 6.85, atol=1e-3)
    write_grib("regular_ll_sfc_grib1", MONTHS[0] - pd.Timedelta("24h"), {"paramId": 167, "step": 24}, MAP)
    with pytest.raises(InputError, match="from several starts"):
        open_field("era5.grib")


def sst():
    values = np.random.default_rng(0).normal(300, 1, (30, 4, 6))
    values[:, 0, 0] = np.nan
    coords = {"time": pd.date_range("2001-01", periods=30, freq="MS"), "lat": [6, 2, -2, -6], "lon": np.arange(6) * 60}
    return xr.DataArray(values, coords, name="sst", attrs={"units": "K"})


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("version", [2, 3])
def test_zarr_as_a_folder_or_zipped_is_read_like_the_object(version):
    sst().to_zarr("store", zarr_format=version, encoding={"sst": {"chunks": (7, 3, 4)}})
    shutil.make_archive("flat", "zip", "store")
    shutil.make_archive("nested", "zip", ".", "store")
    months, box = open_field(sst()).months[::4], Box(-3, 7, 290, 70)
    for path in ("store", "flat.zip", "nested.zip"):
        assert_allclose(open_field(path).read(months, box), open_field(sst()).read(months, box))
    before = open_field("store").provenance()
    (sst() + 1).to_zarr("store", mode="r+")
    assert before.keys() == {"store"} and before != open_field("store").provenance()
    next(path for path in Path("store/sst").rglob("0*") if path.is_file()).write_bytes(b"damaged")
    with pytest.raises(InputError, match="damaged or not Zarr"):
        open_field("store").read()


def test_zarr_stores_are_joined_and_may_hold_stations(monkeypatch):
    for name, part in (("a.zarr", sst()[:12]), ("b.zarr", sst()[12:])):
        part.to_zarr(f"years/{name}", consolidated=False)
    assert len(open_field("years").months) == len(open_field("years/*.zarr").months) == 30
    sst()[:, 1].drop_vars(["lat", "lon"]).rename(lon="station").to_zarr("stations.zarr", consolidated=False)
    stations = open_target(Input("stations.zarr"))
    assert stations.read(stations.months).values.shape == (30, 6)
    assert list(stations.provenance()) == ["stations.zarr"]
    monkeypatch.setitem(sys.modules, "zarr.storage", None)
    with pytest.raises(InputError, match="pip install zarr"):
        open_field("years")
