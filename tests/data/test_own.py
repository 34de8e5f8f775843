from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.months import month_index, month_label, months_of
from sstcast.data.own import Input, monthly, seasonal
from sstcast.data.samples import Samples
from sstcast.errors import InputError
from sstcast.extractors import BoxMean, Eofs, Lags
from sstcast.hindcast import Forward, Holdout, hindcast, hindcasts
from sstcast.models import Blend, Cca, Lim, Ridge, Stepwise
from sstcast.models.nets import Net
from tests import files

SST = files.sst()
# Each month's value is its own number, so a mean shows which months went into it.
COUNTER = xr.DataArray(months_of(SST.time).astype(float), {"time": SST.time}, name="count")


def labels(months):
    return [month_label(month) for month in months]


@pytest.mark.parametrize(
    ("target", "predictor", "target_months", "predictor_months"),
    [
        ("DJF", "SON", ["1997-12", "1998-02"], ["1997-09", "1997-11"]),
        ("MAM", "DJF", ["1997-03", "1997-05"], ["1996-12", "1997-02"]),
        ("JJAS", "MAM", ["1997-06", "1997-09"], ["1997-03", "1997-05"]),
        ("NDJF", "JJAS", ["1997-11", "1998-02"], ["1997-06", "1997-09"]),
        ("jul", "OND", ["1997-07", "1997-07"], ["1996-10", "1996-12"]),
        ("JF", None, ["1997-01", "1997-02"], ["1996-10", "1996-12"]),
    ],
)
def test_seasons_take_the_right_months(target, predictor, target_months, predictor_months):
    task = seasonal(Input(COUNTER, target), Input(SST, predictor))
    samples = Samples.of(task, 1)
    (row,) = np.flatnonzero(samples.timing.time // 12 == 1997)
    first, last = samples.timing.target_first[row], samples.timing.target_last[row]
    assert labels([first, last]) == target_months
    assert samples.observed[row, 0] == (first + last) / 2
    read = task.predictors[0].months[samples.inputs[0][row]]
    assert labels(read[[0, -1]]) == predictor_months
    assert_array_equal(
        task.predictors[0].values[samples.inputs[0][row, 0]], SST.sel(time=predictor_months[0]).values.ravel()
    )


def test_a_season_with_a_month_missing_is_no_sample():
    target = COUNTER.where(month_index(1980, 7) != COUNTER)
    field = SST.isel(time=months_of(SST.time) != month_index(1990, 4))
    task = seasonal(Input(target, "JJA", total=True), Input(field, "MAM"))
    samples = Samples.of(task, 1)
    assert set(range(1960, 2013)) - set(samples.timing.time // 12) == {1980, 1990}
    assert samples.observed[0, 0] == 3 * month_index(1960, 7)
    assert "no value in 1980-08" in task.notes[0]
    assert "no value in 1990-04" in task.notes[1]


@pytest.mark.parametrize(("year_of", "first"), [("last", "1969-12"), ("first", "1970-12")])
def test_a_table_of_winters_says_how_it_was_dated(year_of, first):
    pd.DataFrame({"year": range(1970, 2000), "snow": np.arange(30) % 7}).to_csv("snow.csv", index=False)
    task = seasonal(Input("snow.csv", "DJF", year_of=year_of), Input(SST))
    assert month_label(task.time[0]) == first
    assert f"its 1970 is {first} to" in task.notes[0]


def test_the_years_are_those_that_the_files_share():
    task = seasonal(
        Input(COUNTER.sel(time=slice("1970-07", None)), "JJA"), Input(SST.sel(time=slice("2000-04")), "MAM")
    )
    assert labels(task.time[[0, -1]]) == ["1971-06", "1999-06"]


def test_several_inputs_each_have_their_own_box_and_season():
    rng = np.random.default_rng(0)
    table = xr.Dataset({name: COUNTER.copy(data=rng.normal(size=len(COUNTER))) for name in ("a", "time_")})
    indian = SST.sel(lat=slice(-12, 12), lon=slice(50, 100))
    indian = indian.weighted(np.cos(np.deg2rad(indian.lat))).mean(["lat", "lon"]).rolling(time=2).mean()
    target = (indian.shift(time=6) + table.a.shift(time=1)).rename("y")  # July from December-January, and June
    more = {"indian": Input(SST, "DJ", box=[-12, 12, 50, 100])}
    task = seasonal(Input(target, "jul"), Input(SST, "MAM"), Input(table, "jun"), more)
    result = hindcast(task, BoxMean(), Ridge(1e-9), Holdout(), baseline="trend")
    assert result.forecasters[0].names == ["nino34", "indian_box_mean", "a", "time_"]
    assert_allclose(result.predictions.forecast, result.predictions.observed, atol=1e-6)
    assert (task.last_usable % 12 == 5).all()
    assert hindcast(task, Eofs(modes=2), Net(epochs=1, seeds=1), Holdout()).plan.sets[0].x.shape[1:] == (3, 6)


def test_monthly_reads_the_other_columns_and_with_leads_its_own_past():
    files.indices().to_csv("indices.csv")
    target = Input("indices.csv", column="PDO")
    assert monthly(target).kind == "reconstruction"
    assert monthly(target).predictors[0].columns.names.tolist() == ["nino34", "npi"]
    results = hindcasts(monthly(target, ["npi"], leads=[1, 6]), Lags(3), Stepwise(), Holdout())
    assert results[0].forecasters[0].names == ["npi", "pdo", "month_cos", "month_sin"]
    assert results[0].predictions.msss() > 0.6 > results[1].predictions.msss()
    assert monthly(target, field=Input(SST)).case.lead == 1


def test_stations_with_gaps_keep_their_skill_and_are_scored_where_they_have_values():
    whole = files.stations()
    whole[(whole.station != "007") | (whole.year % 3 != 0)].to_csv("gappy.csv", index=False)
    whole.to_csv("whole.csv", index=False)
    gappy, full = (
        hindcast(task, BoxMean(), Stepwise(), Forward(), baseline="flat").predictions
        for task in (seasonal(Input(name, "JJAS"), Input(SST, "MAM")) for name in ("gappy.csv", "whole.csv"))
    )
    assert_allclose(gappy.forecast[:, 1:], full.forecast[:, 1:])
    observed, forecast = (pd.Series(each[:, 0] - gappy.baseline[:, 0]) for each in (gappy.observed, gappy.forecast))
    assert observed.isna().sum() == 9
    pearson = pd.Series(gappy.observed[:, 0]).corr(pd.Series(gappy.forecast[:, 0]))
    assert gappy.column_scores()["cor"][0] == pytest.approx(pearson)
    assert gappy.column_scores()["rmse"][0] == pytest.approx(np.sqrt(((observed - forecast) ** 2).mean()))
    assert forecast.std() / full.anomalies[1][:, 0].std() == pytest.approx(1, abs=0.15)
    assert full.forecast.min() >= 0


def test_a_grid_comes_back_whole_although_cells_are_land_or_constant():
    target = SST.where(SST.lon != 200, 5.0)
    task = seasonal(Input(target, "JJA"), Input(SST, "DJF"))
    forecast = task.target.columns.placed(
        hindcast(task, Eofs(modes=3), Ridge(), Holdout()).predictions.forecast, "time"
    )
    assert_array_equal(forecast.lon, SST.lon)
    assert_array_equal(forecast[0].notnull(), SST[0].notnull() & (SST.lon != 200))
    assert "6 places whose value never changes" in task.notes[-1]


def test_ice_flags_gaps_and_constant_cells_do_not_reach_the_eofs():
    """A cell that a training year lacks is dropped; one that only a test year lacks counts as no anomaly."""
    damaged, dropped = SST.copy().assign_attrs(units="degC"), SST.copy()
    damaged[63, 2, 20], damaged[:, 3, 21], damaged[-9, 2, 22] = -1000, -1.8, np.nan
    dropped[:, 2, 20] = dropped[:, 3, 21] = np.nan
    target = Input(COUNTER % 7, "JJA")
    one, other = (
        hindcast(seasonal(target, Input(field, "MAM")), Eofs(modes=4), Ridge(1), Holdout()).predictions.forecast
        for field in (damaged, dropped)
    )
    assert_allclose(one[:-1], other[:-1])
    assert 0 < abs(one[-1, 0] - other[-1, 0]) < 0.2


TABLE = files.indices().to_xarray()
BAD = {
    "share no year.*covers 1960-01 to 1969-12": lambda: seasonal(Input(COUNTER[:120], "JJA"), Input(SST[200:])),
    "10 years are too few": lambda: seasonal(Input(COUNTER[:120], "JJA"), Input(SST)),
    "reaches past 1960-2012": lambda: seasonal(Input(COUNTER, "JJA"), Input(SST), years=[1950, 2000]),
    "'count' is always 3": lambda: seasonal(Input(0 * COUNTER + 3, "JJA"), Input(SST)),
    "MJJ overlaps the target's JJAS": lambda: seasonal(Input(COUNTER, "JJAS"), Input(SST, "MJJ")),
    r"box \[-20, -18, 125, 140\]: it is all land": lambda: seasonal(
        Input(COUNTER, "JJA"), Input(SST, box=[-20, -18, 125, 140])
    ),
    "several months of the year": lambda: seasonal(Input(COUNTER), Input(SST)),
    "data.target.column": lambda: monthly(Input(TABLE)),
    "names the target": lambda: monthly(Input(TABLE, column="pdo"), ["npi", "pdo"]),
    "'npi' lacks the most": lambda: monthly(
        Input(TABLE.assign(npi=TABLE.npi[:9], nino34=TABLE.nino34[9:]), column="pdo")
    ),
    "gives one season": lambda: monthly(Input(COUNTER[::12], "jan")),
    "'pdo' of indices is the target 'pdo' itself": lambda: monthly(Input(TABLE.pdo), indices=Input(TABLE)),
    "gaps in the predictors cost 4.. samples": lambda: hindcast(
        monthly(Input(TABLE.assign(npi=TABLE.npi.where(np.arange(600) % 30 > 0)), column="pdo")),
        Lags(),
        Ridge(),
        Holdout(),
    ),
    r"bounds=\[0,null\], but the values of 'pdo' in target run from -": lambda: monthly(
        Input(TABLE, column="pdo", bounds=[0, None])
    ),
    "but the totals of 'count'": lambda: seasonal(Input(COUNTER, "JJA", total=True, bounds=[0, 3e4]), Input(SST)),
    "in that order": lambda: monthly(Input(TABLE, column="pdo", bounds=[9, -9])),
    "only data.target has bounds": lambda: seasonal(Input(COUNTER, "JJA"), Input(SST, bounds=[0, 40])),
    "data.target.path is not set": lambda: seasonal(Input()),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_names_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        BAD[cause]()


def test_bounds_and_vouched_predictors_reach_the_task():
    task = monthly(Input(TABLE.pdo.clip(-1e-7), bounds=[0, None]), leads=1, vouch="npi")
    assert (task.target.bounds, task.predictors[0].vouched) == ((0, np.inf), ("npi",))
    task = seasonal(Input(COUNTER, "JJA"), Input(SST), vouch=["a", 2])
    assert (task.target.bounds, task.predictors[0].vouched) == (None, ("a", "2"))


def test_an_overlapping_season_can_be_that_of_the_year_before():
    task = seasonal(Input(COUNTER, "JJAS"), Input(SST, "SON", previous_year=True))
    assert set(task.time - task.last_usable) == {7}


def test_means_of_several_months_never_overlap_what_they_forecast():
    rows = [f"{name} {year} {year % 7 + number}" for year in range(1961, 2011) for number, name in enumerate(SEASONS)]
    Path("oni.txt").write_text("\n".join(["SEAS YR ANOM", *rows]))
    task = seasonal(Input(COUNTER, "JJA"), indices=Input("oni.txt"))
    assert set(task.time - Samples.of(task, 1).timing.input_first) == {3}
    assert task.predictors[0].values[0, 0] == 1961 % 7 + SEASONS.index("MAM")
    assert monthly(Input("oni.txt")).case.lead == 3
    with pytest.raises(InputError, match="a shorter lead overlaps"):
        monthly(Input("oni.txt"), leads=[1])
    with pytest.raises(InputError, match="holds only"):
        seasonal(Input("oni.txt", "JJAS"), replace(Input(SST), season="DJF"))


SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]


@pytest.mark.parametrize(
    "model", [Blend({"a": Ridge(), "b": Lim()}), Cca(), Net(epochs=1)], ids=["blend", "cca", "gru"]
)
def test_the_shortest_records_allowed_work_with_probabilities(model):
    task = seasonal(Input(TABLE.pdo, "JJA"), Input(SST), years=[1961, 1974])
    assert hindcast(task, Eofs(), model, Forward(), probabilities=True).predictions.scores()["n"] == 4
    task = monthly(Input(TABLE, column="pdo"), leads=3, years=[1961, 1977])
    assert np.isfinite(hindcast(task, Lags(), model, Holdout(), probabilities=True).predictions.odds["p_above"]).all()


SUMMERS = COUNTER[COUNTER.time.dt.month.isin([6, 7, 8, 9])].resample(time="YS").mean()


@pytest.mark.parametrize("date", ["01-01", "06-01", "08-01", "09-30", "12-31"])
def test_one_date_a_year_needs_its_season_and_then_is_that_season(date):
    dates = pd.to_datetime([f"{year}-{date}" for year in SUMMERS.time.dt.year.values])
    SUMMERS.assign_coords(time=dates).to_series().to_csv("summers.csv")
    with pytest.raises(InputError, match=r"data\.target\.season=JJAS"):
        seasonal(Input("summers.csv"), Input(SST))
    task = seasonal(Input("summers.csv", "JJAS"), Input(SST))
    assert_array_equal(task.target.values[:, 0], task.time + 1.5)
    assert set(task.last_usable % 12) == {4}


def test_a_winter_dated_in_december_is_ambiguous_unless_all_seasons_are_there():
    seasons = COUNTER[2:-1].resample(time="QS-DEC").mean()
    with pytest.raises(InputError, match="year_of=first or"):
        seasonal(Input(seasons[3::4], "DJF"), Input(SST))
    for target in (Input(seasons, "DJF"), Input(seasons[3::4], "DJF", year_of="first")):
        task = seasonal(target, Input(SST))
        assert_array_equal(task.target.values[:, 0], task.time + 1)


@pytest.mark.parametrize("form", ["years", "bounds", "index", "stations"])
def test_netcdf_of_seasonal_means_or_of_series(form):
    summers, season = (SUMMERS + 0 * SST[0, :2, 20:22].drop_vars("time")).to_dataset(name="rain"), "JJAS"
    years = summers.time.dt.year.values
    if form == "years":
        summers = summers.assign_coords(time=years).rename(time="year")
    elif form == "bounds":
        bounds = np.array([[f"{year}-06-01", f"{year}-10-01"] for year in years], "datetime64[s]")
        summers, season = summers.assign_coords(time=bounds[:, 1]).assign(time_bnds=(("time", "nv"), bounds)), None
    elif form == "index":
        summers = COUNTER.to_dataset()
    else:
        places = {"latitude": ("site", [10.0, 20]), "longitude": ("site", [-5.0, 5])}
        summers = (COUNTER + xr.DataArray([0, 0], places, "site")).to_dataset(name="rain")
    summers.to_netcdf("target.nc")
    task = seasonal(Input("target.nc", season), Input(SST))
    assert_allclose(task.target.values[:, -1], task.time + 1.5)
    assert set(task.time % 12) == {5}
    assert form != "stations" or task.target.columns.lon.tolist() == [355, 5]


def test_the_total_of_daily_rain_is_the_sum_of_its_days():
    days = pd.date_range("1961-01-01", "1980-12-31", name="date")
    rain = pd.Series(np.random.default_rng(0).gamma(1, 5, len(days)), days, name="rain")
    rain.to_csv("daily.csv")
    task = seasonal(Input("daily.csv", "JFM", total=True), Input(SST))
    assert_allclose(task.target.values[:, 0], rain[days.month <= 3].resample("YS").sum())


def test_a_short_station_does_not_spoil_the_map():
    rain = np.random.default_rng(0).normal(100, 10, (50, 40))
    rain[:23, :20] = rain[:27, 20:30] = np.nan  # ten training years, and six
    target = xr.DataArray(rain, {"year": files.YEARS, "station": range(40)})
    skill = hindcast(
        seasonal(Input(target, "JJA"), Input(SST)), BoxMean(), Ridge(), Holdout()
    ).predictions.column_msss()
    assert np.isnan(skill[20:30]).all()
    assert skill[:20].mean() > -0.15


def test_a_station_typed_in_another_case_or_width_is_the_same_station():
    rain = files.stations()
    rain.to_csv("clean.csv", index=False)
    rain.loc[rain.year == 1970, "station"] = ["007", "=B", "c.", "\uff44", "e", "Dry"]
    rain.to_csv("typed.csv", index=False)
    clean, typed = (seasonal(Input(name, "JJA"), Input(SST)).target for name in ("clean.csv", "typed.csv"))
    assert_array_equal(typed.columns.names, clean.columns.names)
    assert_array_equal(typed.values, clean.values)


def test_two_files_of_one_name_are_both_recorded():
    for name in ("pdo", "npi"):
        Path(name).mkdir()
        files.indices()[name].to_csv(f"{name}/index.csv")
    task = monthly(Input("pdo/index.csv"), indices=Input("npi/index.csv"))
    assert len({entry["sha256"] for entry in task.inputs.values()}) == 2
