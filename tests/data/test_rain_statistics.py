import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.own import Input, monthly, rain_days, seasonal
from sstcast.errors import InputError
from sstcast.settings.rain import RainRules
from sstcast.upgrade import without_later_keys
from tests.weather import weather

RAIN, INDEX = weather(years=16, places=2)


def task_of(statistic, rain=RAIN, season="OND", **settings):
    return seasonal(Input(rain, season, statistic=statistic, **settings), indices=Input(INDEX))


@cache
def values_of(statistic):
    return task_of(statistic).target.values


def with_days(changes, rain=RAIN):
    rain = rain.copy()
    for days, value in changes.items():
        rain.loc[slice(*days) if isinstance(days, tuple) else days, "s0"] = value
    return rain


def test_a_winters_days_are_counted_across_the_new_year_and_on_leap_days(monkeypatch):
    monkeypatch.setattr(rain_days, "VALUES_READ_AT_ONCE", 1000)
    task = task_of("days_above", with_days({"1972-02-29": 50}), "DJF", threshold=10)
    frame = (with_days({"1972-02-29": 50}) >= 10).to_pandas().resample("QS-DEC").sum()
    assert_array_equal(task.target.values, frame[frame.index.month == 12].iloc[1:])
    assert task.description == "DJF days with 10 mm or more at 2 stations, from target"
    assert (task.units, task.target.bounds, task.target.quantity) == ("days", (0, 91), "days_above")


def test_no_onset_is_one_value_that_is_later_than_any_day_and_makes_a_season_of_no_length():
    dry = {("1971-11-01", "1972-02-28"): 0, ("1972-02-29", "1972-03-31"): 30}
    rain = with_days(dry | {(f"{year}-11-01", f"{year + 1}-03-31"): 0 for year in (1972, 1975)})
    task = task_of("onset", rain, "DJF")
    assert_array_equal(task.target.values[[0, 1, 4], 0], [90, 91, 91])
    assert "day 0 is 1 Dec; no onset in" in task.notes[0]
    assert_array_equal(task_of("season_length", rain, "DJF").target.values[[0, 1, 4], 0], [1, 0, 0])


def test_the_searches_begin_on_the_dates_given():
    rain = with_days({("1971-08-01", "1971-11-20"): 10, ("1971-11-21", "1972-01-31"): 0})
    onset = task_of("onset", rain, onset_from="15 Oct").target
    assert (onset.values[0, 0], onset.bounds) == (14, (14, 92))
    # The soil is full on 20 November, day 50, and twelve dry days take it from 60 mm to none.
    assert task_of("cessation", rain).target.values[0, 0] == 62
    assert task_of("cessation", rain, cessation_from="Dec-10").target.values[0, 0] == 70
    assert task_of("season_length", rain, onset_from="15oct").target.values[0, 0] == 48
    assert "already dry as the search begins" in task_of("cessation", season="FMAM").notes[0]


@pytest.mark.parametrize(
    ("units", "size"), [("kg m-2 s-1", 86400), ("m", 1000), ("in", 25.4), ("0.1 mm", 0.1), ("mm/day", 1), ("", 1)]
)
def test_thresholds_are_in_mm_whatever_the_files_units(units, size):
    rain = (RAIN / size).astype("float32").assign_attrs(units=units)
    assert_array_equal(task_of("rainy_days", rain).target.values, values_of("rainy_days"))
    assert_array_equal(task_of("onset", rain.drop_attrs(), units=units or None).target.values, values_of("onset"))


@pytest.mark.parametrize("settings", [{"statistic": "rainy_days"}, {"statistic": None, "total": True}])
def test_era5s_daily_means_of_hourly_rain_are_not_taken_for_its_daily_sums(settings):
    sums = (RAIN / 1000).assign_attrs(units="m")
    means = sums.copy(data=sums / 24)
    with pytest.raises(InputError, match="units=m/hour"):
        task_of(rain=means, **settings)
    assert_allclose(
        task_of(rain=means, units="m/hour", **settings).target.values, task_of(rain=sums, **settings).target.values
    )


def test_a_place_whose_soil_is_dry_before_the_search_is_counted_among_wetter_ones():
    rain = RAIN.where(RAIN.station != "s0", RAIN / 10)
    assert "most seasons at 1 of" in task_of("cessation", rain, "ONDJFM").notes[0]


@pytest.mark.parametrize("hour", [0, 9])
def test_days_that_are_stamped_at_their_end_keep_their_dates_in_an_array_without_its_bounds(tmp_path, hour):
    begins = RAIN.time.to_numpy() + np.timedelta64(hour, "h")
    ends = begins + np.timedelta64(1, "D")
    saved = RAIN.to_dataset().assign_coords(time=("time", ends, {"bounds": "time_bnds"}))
    saved["time_bnds"] = ("time", "nv"), np.column_stack([begins, ends])
    saved.to_netcdf(tmp_path / "rain.nc", encoding={"time": {"units": "hours since 1970-01-01"}})
    with xr.open_dataset(tmp_path / "rain.nc") as opened:
        assert_array_equal(task_of("onset", opened.rain).target.values, values_of("onset"))


def test_a_missing_day_is_a_gap_unless_it_is_allowed_or_cannot_matter():
    wet = {("1971-10-01", "1971-12-31"): 10, ("1971-11-10", "1971-11-13"): 0}
    rain = with_days(wet | {"1971-12-05": np.nan, "1971-12-15": np.nan})
    found = {name: task_of(name, rain).target.values[0, 0] for name in ("rainy_days", "dry_spell", "onset", "spi")}
    assert_array_equal(list(found.values()), [np.nan, 4, 0, np.nan])
    assert np.isnan(task_of("rainy_days", rain, missing_days=1).target.values[0, 0])
    assert task_of("rainy_days", rain, missing_days=2).target.values[0, 0] == round(86 * 92 / 90)


def test_a_season_that_is_under_way_is_no_sample_although_its_onset_is_known():
    rain = with_days({("1986-10-01", "1986-11-30"): 10}).sel(time=slice("1986-11-30"))
    task = seasonal(Input(rain, "OND", statistic="onset"), indices=Input(INDEX), outlook=True)
    assert np.isnan(task.target.values[task.time // 12 >= 1986]).all()
    assert_array_equal(task.target.values[:15], values_of("onset")[:15])


def test_several_seasons_and_leads_have_their_own_values_and_bounds():
    job = seasonal(Input(RAIN, statistic="dry_spell"), indices=Input(INDEX), seasons=["OND", "Feb"], leads=[1, 3])
    cases = {task.case: task.target for task in job.by_case()}
    assert_array_equal(cases["OND", 3].values, values_of("dry_spell"))
    assert (cases["OND", 1].bounds, cases["February", 1].bounds) == ((0, 92), (0, 29))


def test_every_months_counts_and_running_totals():
    counts = monthly(Input(RAIN, statistic="rainy_days"), indices=Input(INDEX), leads=1).target
    assert_array_equal(counts.values, (RAIN >= 1).resample(time="MS").sum())
    totals = RAIN.resample(time="MS").sum().assign_attrs(units="mm")
    for rain in (RAIN, totals, RAIN.resample(time="MS").mean().assign_attrs(units="mm/day")):
        index = monthly(Input(rain, statistic="spi", spi_months=3), indices=Input(INDEX), leads=3).target
        assert_allclose(index.values, totals.rolling(time=3).sum()[2:], atol=1e-9)
        assert (index.name, index.span, index.awaits_spi) == ("SPI-3", 3, True)


MONTHLY = RAIN.resample(time="MS").sum().assign_attrs(units="mm")


@pytest.mark.parametrize(
    ("statistic", "settings", "message"),
    [
        ("onset", {"rain": MONTHLY}, "needs daily rain, and target has longer steps"),
        ("spi", {"rain": MONTHLY - 50}, "give totals and not anomalies"),
        ("spi", {"spi_months": 6}, "the season OND has 3"),
        ("onset", {"rain": RAIN.assign_attrs(units="m3/s")}, "is in m3/s.*data.target.units=mm"),
        ("onset", {"rain": (RAIN / 25.4).drop_attrs()}, "has no day above .* state its units"),
        ("onset", {"units": "m"}, "which is no rain"),
        ("onset", {"onset_from": "10-01"}, "write it like 15Sep"),
        ("onset", {"onset_from": "31Nov"}, "no day of the year"),
        ("onset", {"onset_from": "15Sep"}, "is not in OND"),
        ("onset", {"false_start_days": 30}, "cannot be more than data.target.false_start_within=21"),
        ("onset", {"total": True}, "leave out data.target.total"),
        ("rainy_days", {"threshold": 5}, "threshold is for data.target.statistic=days_above, and rainy_days reads"),
        (None, {"onset_rain": 25}, "is for data.target.statistic=onset or season_length"),
    ],
)
def test_mistakes_are_named(statistic, settings, message):
    with pytest.raises(InputError, match=message):
        task_of(statistic, **settings)


def test_only_a_target_has_a_statistic_and_only_a_season_an_onset():
    with pytest.raises(InputError, match=r"data\.indices\.statistic is set"):
        seasonal(Input(RAIN, "OND"), indices=Input(INDEX, statistic="spi"))
    with pytest.raises(InputError, match="has one value a year"):
        monthly(Input(RAIN, statistic="onset"))


def on_a_grid(rain):
    """Its two stations are the southern cells, and the northern ones are sea."""
    cells = np.stack([rain, np.full(rain.shape, np.nan)], axis=1)
    coords = {"time": rain.time, "lat": [0.0, 1.0], "lon": [30.0, 31.0]}
    return xr.DataArray(cells, coords, name="pr", attrs=rain.attrs)


def test_a_grids_cells_are_like_stations():
    assert_array_equal(task_of("season_length", on_a_grid(RAIN)).target.values, values_of("season_length"))


@pytest.mark.slow
@pytest.mark.parametrize("shaped", [lambda rain: rain, on_a_grid], ids=["stations", "grid"])
@pytest.mark.parametrize(("calendar", "season", "days"), [("noleap", "JFM", 90), ("360_day", "OND", 90)])
def test_a_models_calendar_has_its_own_days_and_real_dates(shaped, calendar, season, days):
    time = xr.date_range("1971-01-01", periods=len(RAIN), calendar=calendar, use_cftime=True)
    rain = RAIN.assign_coords(time=time).copy()
    first = 1 if season == "JFM" else 10
    in_season = rain[(time.month >= first) & (time.month < first + 3)]
    counts = (in_season >= 1).groupby("time.year").sum()
    found = task_of("rainy_days", shaped(rain), season).target
    assert_array_equal(found.values, counts.sel(year=found.months // 12))
    assert (in_season.time.dt.year == 1972).sum() == days

    rain.loc["1972"] = 0
    rain.loc[f"1972-{first + 2:02d}-03" : "1973-02-01"] = 10
    onsets = task_of("onset", shaped(rain), season).target
    real = pd.Timestamp(1972, first + 2, 3) - pd.Timestamp(1972, first, 1)
    assert (onsets.values[onsets.months // 12 == 1972] == real.days).all()


@pytest.mark.slow
def test_a_zone_has_the_median_of_its_places_and_not_the_statistic_of_their_mean_rain(tmp_path):
    rain = xr.concat([RAIN, RAIN.isel(station=[0]).roll(time=9).assign_coords(station=["s2"])], "station")
    rain = rain.assign_coords(lat=("station", [1.0, 2, 3]), lon=("station", [31.0, 32, 33]))
    outline = {"type": "Polygon", "coordinates": [[[30, 0], [35, 0], [35, 5], [30, 5], [30, 0]]]}
    zone = {"type": "Feature", "properties": {"name": "all"}, "geometry": outline}
    (path := tmp_path / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [zone]}))
    expected = np.median(task_of("rainy_days", rain).target.values, axis=1)
    assert_array_equal(task_of("rainy_days", rain, zones=path).target.values[:, 0], expected)


@pytest.mark.slow
def test_rain_by_the_half_day_needs_a_rate():
    halves = (RAIN / 2).isel(time=np.arange(len(RAIN)).repeat(2))
    halves["time"] = pd.date_range("1971-01-01", periods=len(halves), freq="12h")
    with pytest.raises(InputError, match="state the rate"):
        task_of("rainy_days", halves.assign_attrs(units="mm"))
    assert_array_equal(task_of("rainy_days", halves, units="mm/12h").target.values, values_of("rainy_days"))


def test_the_rules_at_their_defaults_leave_an_earlier_studys_subject_as_it_was():
    defaults = {
        f"data.target.{key}": str(value).replace("None", "null") for key, value in RainRules().to_config().items()
    }
    assert without_later_keys(defaults | {"data.target.threshold": "10"}) == {"data.target.threshold": "10"}
