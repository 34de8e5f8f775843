import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.data.cpt import write_cpt
from sstcast.data.grids import open_field
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError

YEARS = np.arange(1981, 1997)
INDEX = Input(xr.DataArray(np.random.default_rng(0).normal(size=16), {"year": YEARS}), "SON")
PER_DAY = 2 + (YEARS - 1981) / 8  # mm
JFM = PER_DAY * (90 + (YEARS % 4 == 0))


def rain(units, size=1, step="MS", **attrs):
    time = pd.date_range("1981", "1996-12-31 23:00", freq=step)
    return xr.DataArray(size * PER_DAY[time.year - 1981], {"time": time}, name="rain", attrs={"units": units} | attrs)


def as_grid(series):
    return series.expand_dims(lat=[0.0, 1], lon=[0.0, 1])


def assert_totals(source, expected=JFM, units="mm", **settings):
    task = seasonal(Input(source, "JFM", total=True, **settings), indices=INDEX)
    assert_allclose(task.target.values[:, 0], expected[1:], rtol=1e-6)
    assert task.units == units


@pytest.mark.parametrize(
    ("units", "size"),
    [
        *[(units, 1) for units in ("mm/day", "mm d-1", "MM/DAY", "mm per day", "mm/día", "mm/24h", "kg m-2 day-1")],
        *[(units, 1) for units in ("mm day\N{MINUS SIGN}1", "mm d\N{EN DASH}1", "mmday", "mmday-1", "mm day", "mm_d")],
        *[(units, 1 / 86400) for units in ("kg m-2 s-1", "kg m**-2 s**-1", "Kg/m^2/s", "mm/s")],
        *[("m/s", 1e-3 / 86400), ("inches/day", 1 / 25.4), ("mm/hr", 1 / 24), ("0.1 mm/day", 10), ("mm/3hr", 1 / 8)],
    ],
)
def test_a_rate_is_summed_over_real_months_to_millimetres(units, size):
    assert_totals(rain(units, size))


@pytest.mark.parametrize("step", ["MS", "D"])
def test_rates_in_every_kind_of_file(step):
    series = rain("mm/day", step=step)
    as_grid(series).to_netcdf("grid.nc")
    series.to_series().rename("rain (mm/day)").to_csv("header.csv")
    series.to_series().rename("rain_mm_per_day").to_csv("name.csv")
    for source in ("grid.nc", "header.csv", "name.csv", as_grid(series)):
        assert_totals(source)
    pd.DataFrame({"a [mm/day]": series.to_series(), "b [mm/day]": series.to_series()}).to_csv("two.csv")
    assert_totals("two.csv", column="all")


@pytest.mark.parametrize(
    ("header", "size"),
    [
        ("rain_mm_d", 1),
        ("rain_mmd", 1),
        ("rain mm day\N{MINUS SIGN}1", 1),
        ("rain_mm_hr", 1 / 24),
        ("tp_m_per_day", 1e-3),
        ("rain m/s", 1e-3 / 86400),
    ],
)
def test_a_rate_in_a_header(header, size):
    rain("", size).to_series().rename(header).to_csv("rain.csv")
    assert_totals("rain.csv")


@pytest.mark.parametrize("header", ["cfs", "flow_cfs", "flow (cfs)", "rain mm (daily mean)", "mean_daily_rain (mm)"])
def test_a_header_that_may_be_a_rate_is_asked_about(header):
    rain("").to_series().rename(header).to_csv("rain.csv")
    with pytest.raises(InputError, match=r"may be a rate.*data\.target\.units="):
        assert_totals("rain.csv")
    task = seasonal(Input("rain.csv", "JFM", total=True, units="ft3/s"), indices=INDEX)
    assert_allclose(task.target.values[:, 0], 86400 * JFM[1:])


@pytest.mark.parametrize("units", ["mm (daily mean)", "cfs", "acre-ft/day"])
def test_units_that_may_be_a_rate_are_asked_about(units):
    with pytest.raises(InputError, match=r"may be a rate.*data\.target\.units="):
        assert_totals(rain(units))


@pytest.mark.parametrize("column", ["b", ["a", "b"]])
def test_stations_that_are_picked_by_name_keep_their_rate(column):
    time = pd.date_range("1981", "2010-12", freq="MS")
    values = np.random.default_rng(0).gamma(4, 1, (len(time), 3))
    rain = xr.DataArray(values, {"time": time, "station": list("abc")}, name="rain", attrs={"units": "mm/day"})
    task = seasonal(Input(rain, "jun", column=column, total=True), indices=Input(rain.isel(station=2, drop=True)))
    assert task.units == "mm"
    assert_allclose(task.target.values[:, -1], 30 * values[5::12, 1])


def test_days_are_summed_whatever_they_are_called():
    rain("", step="D").to_series().rename("daily rain (mm)").to_csv("days.csv")
    assert_totals("days.csv")
    assert_totals(rain("degree days"), 3 * PER_DAY, "degree days")


def test_era5s_metres_are_those_of_a_day():
    series = rain("m", 1e-3, GRIB_stepType="avgad")
    series.to_netcdf("series.nc")
    for source in (series, as_grid(series), "series.nc"):
        assert_totals(source)
    with pytest.raises(InputError, match=r"units=m/day or data\.target\.units=m/month"):
        assert_totals(rain("m", 1e-3))


def test_the_users_units_are_a_label_unless_they_are_a_rate():
    def totals(source, label):
        task = seasonal(Input(source, "JFM", total=True, units=label), indices=INDEX)
        return task.target.values[0, 0], task.units

    assert totals(rain("m", 1e-3), "m/day") == (pytest.approx(JFM[1]), "mm")
    assert totals(rain("mm/day"), "inches") == (pytest.approx(JFM[1]), "mm")
    assert totals(rain("mm/day"), "mm/month") == (pytest.approx(3 * PER_DAY[1]), "mm")
    assert totals(rain(""), "inches") == (pytest.approx(3 * PER_DAY[1]), "inches")


@pytest.mark.parametrize(("stated", "units"), [("mm", "mm"), ("mm/month", "mm"), ("kg m-2", "kg m-2"), ("in", "in")])
def test_amounts_stay_sums(stated, units):
    assert_totals(rain(stated), 3 * PER_DAY, units)


def test_other_rates_and_monthly_totals():
    assert_totals(rain("m3/s"), 86400 * JFM, "m3")
    task = monthly(Input(rain("mm/day"), total=True))
    assert (task.target.values[:2, 0].tolist(), task.units) == ([62, 56], "mm")


def test_a_cpt_files_seasonal_rate_is_summed_unless_it_may_be_a_total(tmp_path):
    write_cpt(path := tmp_path / "rain.tsv", rain("")[::12], span=3, units="mm/day")
    assert_totals(path)
    for units in ("mm/day", "mm/month"):
        write_cpt(path, rain("", 90)[::12], span=3, units=units)
        with pytest.raises(InputError, match=r"may hold totals.*leave out data\.target\.total"):
            assert_totals(path)


def test_what_cannot_be_summed_is_refused():
    with pytest.raises(InputError, match="'mm/decada' may be a rate"):
        assert_totals(rain("mm/decada"))
    rain("", step="12h").to_series().to_csv("twice_a_day.csv")
    with pytest.raises(InputError, match="units=mm/hour"):
        assert_totals("twice_a_day.csv")


def test_running_totals_through_each_day_are_refused_and_hourly_amounts_are_a_rate():
    time = pd.date_range("2001-01-01 01:00", "2001-03-01", freq="h")
    showers = np.random.default_rng(0).gamma(0.1, 0.01, len(time))
    attrs = {"units": "m", "GRIB_stepType": "accum"}
    assert open_field(as_grid(xr.DataArray(showers, {"time": time}, attrs=attrs))).units == "m/hour"
    running = showers.reshape(-1, 24).cumsum(axis=1).ravel()
    with pytest.raises(InputError, match="running totals"):
        open_field(as_grid(xr.DataArray(running, {"time": time}, attrs={"units": "m"})))
