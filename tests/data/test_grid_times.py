import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import month_label
from sstcast.data.grids import open_field, read_calendar_months
from sstcast.data.own import Input
from sstcast.data.own.opening import open_target
from sstcast.data.stepped import MonthRule
from sstcast.errors import InputError

WINTER = ["1997-12", "1998-01", "1998-02", "1998-03"]


def on(times, dim="time", **attrs):
    """Each step's value is its number."""
    values = np.arange(len(times), dtype=float)[:, None, None] * np.ones((1, 2))
    return xr.Dataset({"rain": ((dim, "lat", "lon"), values)}, {dim: (dim, times, attrs), "lat": [0], "lon": [0, 1]})


def labels(source):
    return [month_label(month) for month in open_field(source).months]


def unix(dates):
    return np.array(dates, "datetime64[s]").astype(float)


AXES = {
    "months since": on([0, 1, 2, 3], units="months since 1997-12-15"),
    "IRI": on([455.5, 456.5, 457.5, 458.5], "T", units="months since 1960-01-01", calendar="360"),
    "IRI's days": on([2450783.5, 2450815, 2450873.25, 2450874], "T", units="julian_day"),
    "years since": on([0.9167, 1, 1.0833, 1.1666], units="years since 1997-1-1"),
    "yyyymm": on([199712, 199801, 199802, 199803]),
    "yyyymmdd": on([19971216.5, 19980116.5, 19980215, 19980316.5], units="day as %Y%m%d.%f"),
    "decimal years": on([1997.92, 1998.0, 1998.08, 1998.1616]),
    "mid-month decimal years": on(1997 + np.arange(11.5, 15) / 12),
    "text": on(WINTER, "date"),
    "360-day": on(np.arange(575.5, 579) * 30, units="days since 1950-01-01", calendar="360_day"),
    "360-day seconds": on(np.arange(335, 339) * 30 * 86400, units="seconds since 1970-01-01", calendar="360_day"),
    "no leap": on(1997 * 365 + np.array([-31, 0, 31, 59]), units="days since 0001-01-01", calendar="NOLEAP"),
    "GrADS": on([729360, 729391, 729422, 729450], units="days since 1-1-1 00:00:0.0"),
    "ERDDAP": on(unix(WINTER), units="seconds since 1970-01-01T00:00:00Z", calendar="360_day"),
    "model dates": on(xr.date_range("1997-12-01", periods=4, freq="MS", calendar="360_day", use_cftime=True)),
}


@pytest.mark.parametrize("case", AXES)
def test_every_way_to_write_a_month(case):
    AXES[case].to_netcdf("f.nc")
    assert labels("f.nc") == labels(AXES[case]) == WINTER


def test_one_mislabelled_step_and_pandas_own_dates():
    assert labels(AXES["ERDDAP"].isel(time=[1])) == ["1998-01"]
    assert labels(on(pd.period_range("1997-12", periods=4, freq="M"))) == WINTER
    assert labels(on(pd.date_range("1997-12", periods=4, freq="MS", tz="+08:00"))) == WINTER


def test_bounds_overrule_stamps_at_the_end_of_their_month():
    edges = np.array([0.0, 31, 62, 90, 121])
    data = on(edges[1:], units="days since 1997-12-01", calendar="noleap", bounds="limits")
    data["limits"] = ("time", "nv"), np.column_stack([edges[:-1], edges[1:]])
    data.to_netcdf("f.nc")
    assert labels("f.nc") == labels(xr.load_dataset("f.nc")) == WINTER
    assert open_field("f.nc").notes == ("months taken from the time bounds",)
    assert labels(data.assign(limits=data.limits * 0))[0] == "1998-01"  # unfilled bounds say nothing
    seasons = data.assign(limits=data.limits - xr.DataArray([61, 0], dims="nv"))
    assert (open_field(seasons).span, labels(seasons)) == (3, ["1997-10", "1997-11", "1997-12", "1998-01"])


def test_days_are_averaged_across_files_by_wmos_rule_and_totals_need_every_day():
    days = on(pd.date_range("2000-01-01", "2000-04-25")).drop_sel(time="2000-03-10")
    days.rain[3, 0, 1] = days.rain[33:38, 0, 1] = np.nan
    days.isel(time=slice(40)).to_netcdf("b.nc")
    days.isel(time=slice(40, None)).to_netcdf("a.nc")
    field = open_field("*.nc")
    assert_allclose(field.read()[:, 0], [[15, 15.4], [45, np.nan], [75.2, 75.2]])
    assert "1 month lost" in field.notes[1] and field.notes[2] == "left out: 2000-04"
    assert "2000-02" in field.losses()[0]
    assert_allclose(open_field("*.nc", rule=MonthRule(total=True)).read()[:, 0], [[15, np.nan], [45, np.nan]])
    assert len(open_field("*.nc", rule=MonthRule(missing_days=5, total=True)).months) == 4


def test_only_the_days_asked_for_are_read_and_hours_make_days():
    wanted = np.array(["2001-02-02", "2001-01-31", "2001-02-01", "2001-03-02", "2001-03-03"], "datetime64[D]")
    hours = on(pd.date_range("2001-02-01", periods=122, freq="6h"))
    assert_allclose(open_field(hours).read_days(wanted)[:, 0, 0], [5.5, np.nan, 1.5, 117.5, np.nan])
    no_leap = on(np.arange(90), units="days since 2000-01-01", calendar="noleap")
    around = np.arange("2000-02-28", "2000-03-02", dtype="datetime64[D]")
    opened = open_target(Input(no_leap.reindex(lat=[0, 1]), box=(0, 0, 0, 0), total=True))
    assert (opened.read_days(around).tolist(), len(opened.months)) == ([[58], [58], [59]], 3)


@pytest.mark.parametrize(
    ("days", "attrs", "step", "january"),
    [
        ([1, 11, 21], {"units": "mm"}, "dekad", 0 + 1 + 2),
        ([1, 11, 21], {"units": "degC"}, "dekad", (10 * 1 + 11 * 2) / 31),
        ([5, 15, 25], {"cell_methods": "time: sum"}, "dekad", 0 + 1 + 2),
        ([3, 8, 13, 18, 23, 28], {"units": "mm/pentad"}, "pentad", 15),
        ([3, 8, 13, 18, 23, 28], {"units": "mm/day"}, "pentad", (5 * 10 + 6 * 5) / 31),
    ],
)
def test_pentads_and_dekads_are_totals_or_means(days, attrs, step, january):
    data = on(pd.to_datetime([f"2001-{month}-{day}" for month in range(1, 13) for day in days]))
    data.rain.attrs = attrs
    field = open_field(data)
    assert (field.step, len(field.months)) == (step, 12)
    assert_allclose(field.read(field.months[:1])[0, 0, 0], january)


def test_a_pentad_of_the_year_is_shared_between_its_months():
    data = on(pd.date_range("2001-01-01", periods=73, freq="5D"))
    data.rain.attrs = {"units": "mm"}
    field = open_field(data)
    assert_allclose(field.read(field.months[1:2])[0, 0, 0], 6 * 4 / 5 + 7 + 8 + 9 + 10 + 11 * 4 / 5)
    assert_allclose(field.read()[:, 0, 0].sum(), sum(range(73)))


def test_hours_weeks_and_model_days_are_averaged():
    assert_allclose(open_field(on(pd.date_range("2001-02-01", periods=120, freq="6h"))).read()[:, 0, 0], [55.5])
    assert labels(on(pd.date_range("2001-01-03", "2001-03-15", freq="7D"))) == ["2001-01", "2001-02"]
    model = on(np.arange(60), units="days since 2001-01-01", calendar="360_day")
    assert_allclose(open_field(model).read()[:, 0, 0], [14.5, 44.5])


def test_a_climatology_is_no_record():
    with pytest.raises(InputError, match=r"calendar months \(1, 7\) but no years"):
        open_field(on([1, 7], "month"))
    assert read_calendar_months(on([7, 1], "month")).sel(month=7)[0, 0] == 0


BAD = {
    "1998-01 appears more than once": on(pd.to_datetime(["1998-01-01", "1998-01-16", "1998-02-01"])),
    "1998-01-03 appears more than once": on([*range(31), 2], units="days since 1998-01-01"),
    "no whole month: 1998-01 has values on 9 of its 31 days": on(range(9), units="days since 1998-01-01"),
    "time has no value at step 2": on([0, np.nan], units="days since 1998-01-01"),
    "time cannot be read as dates: it starts at 0, with units ''": on([0, 1, 2]),
    "calendar 'martian'": on([0], units="days since 1998-01-01", calendar="martian"),
    "units 'days since then'": on([0], units="days since then"),
    "it starts at 199813": on([199813]),
    "soon": on(["soon"]),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_axis_is_named(message):
    with pytest.raises(InputError, match=message):
        open_field(BAD[message])
