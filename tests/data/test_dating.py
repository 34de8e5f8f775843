"""Each value is its own months' number, so a predictor or a target shows which months it was taken for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.months import month_index, to_dates
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError

YEARS = np.arange(1981, 2011)
MONTHS = np.arange(month_index(1981, 1), month_index(2011, 1))
NOISE = np.random.default_rng(0).normal(size=(30, 12))
RAIN = Input(xr.DataArray(NOISE[:, 0], {"year": YEARS}, name="rain"), "JJA")
MIDDLES = {"DJF": 0, "MAM": 3, "JJA": 6, "SON": 9}
ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
ABBREVIATIONS = pd.date_range("2001", periods=12, freq="MS").strftime("%b").tolist()


def saved(middles, years=YEARS):
    columns = {name: 12 * YEARS + middle for name, middle in middles.items()}
    pd.DataFrame(columns, pd.Index(years, name="year")).to_csv("table.csv")
    return "table.csv"


def months_before_target(task):
    """For each predictor, from the middle of what it holds to the target's first month."""
    found = {}
    for driver in task.predictors:
        means = driver.values.reshape(len(task.time), driver.season_length, -1).mean(axis=1)
        for name, column in zip(driver.columns.names, means.T, strict=True):
            (found[name],) = set(task.time - column)
    return found


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"season": "MAM"}, {"MAM": 2}),
        ({}, {"DJF": 5, "MAM": 2, "SON": 8}),
        ({"previous_year": True}, {"DJF": 5, "MAM": 2, "JJA": 11, "SON": 8}),
        ({"column": ["DJF", "MAM"], "season": "MAM"}, {"DJF": 5, "MAM": 2}),
    ],
)
def test_predictors_are_dated_by_their_names(settings, expected):
    assert months_before_target(seasonal(RAIN, indices=Input(saved(MIDDLES), **settings))) == expected


@pytest.mark.parametrize(
    ("middles", "expected"),
    [
        ({"3-5": 3, "6-8": 6, "9-11": 9}, {"3-5": 2, "9-11": 8}),
        ({f"quarter{number}": 3 * number - 2 for number in (1, 2, 3, 4)}, {"quarter1": 4, "quarter4": 7}),
        ({f"QTR{number}": 3 * number - 2 for number in (1, 2, 3, 4)}, {"QTR1": 4, "QTR4": 7}),
        ({"IV": 3, "VII": 6, "X": 9}, {"IV": 2, "X": 8}),
        ({"nino_MAM-DJF": 4, "nino_JJA-MAM": 7}, {"nino_MAM-DJF": 1}),
    ],
)
def test_numbered_and_joined_seasons(middles, expected):
    assert months_before_target(seasonal(RAIN, indices=Input(saved(middles)))) == expected


def test_twelve_roman_numerals_are_months():
    path = saved({numeral: month for month, numeral in enumerate(ROMAN)})
    assert months_before_target(seasonal(RAIN, indices=Input(path, "MAM"))) == {"value": 2}


@pytest.mark.parametrize("previous_year", [False, True])
def test_a_name_that_gives_its_year_is_moved_once(previous_year):
    middles = {"nino_OND_prev_year": -2, "JJA(-1)": -6, "MAM last year": -9, "MAM": 3, "FMA_next_year": 14}
    task = seasonal(RAIN, indices=Input(saved(middles), previous_year=previous_year))
    assert months_before_target(task) == dict(zip(middles, [7, 11, 14, 2, 3], strict=True))


def test_the_year_before_a_winter():
    path = saved({"rain_DJF": 0, "nino_SON_prev_year": -3})
    assert months_before_target(seasonal(Input(path, "DJF"), indices=Input(path))) == {"nino_SON_prev_year": 2}
    path = saved({"JFM": 1, "OND_prev_year": -2}, [f"{year - 1}/{year % 100:02d}" for year in YEARS])
    assert months_before_target(seasonal(Input(path, "JFM"), indices=Input(path))) == {"OND_prev_year": 2}


@pytest.mark.parametrize(
    "names", ["sst_SO sst_NA", "wet_days dry_days", "wet_bulb dry_bulb", "indian_monsoon african_monsoon"]
)
def test_names_that_only_look_like_seasons(names):
    path = saved(dict.fromkeys(names.split(), 3))
    assert months_before_target(seasonal(RAIN, indices=Input(path, "MAM"))) == dict.fromkeys(names.split(), 2)


@pytest.mark.parametrize(
    "names",
    [
        *["pre_monsoon monsoon post_monsoon", "Premonsoon Monsoon", "wet_season dry_season", "rain_wet rain_dry"],
        *["kharif rabi", "belg kiremt", "long_rains ShortRains", "season1 season2", "I II III IV"],
    ],
)
def test_several_seasons_without_fixed_months_are_refused(names):
    path = saved(dict.fromkeys(names.split(), 3))
    with pytest.raises(InputError, match=r"do not say which months.*data\.indices\.column.*data\.indices\.season"):
        seasonal(RAIN, indices=Input(path, "MAM"))
    first = names.split()[0]
    assert months_before_target(seasonal(RAIN, indices=Input(path, "MAM", first))) == {first: 2}


@pytest.mark.parametrize("form", ["rows", "names", "dates", "netcdf", "stations"])
def test_seasons_in_other_layouts(form):
    table, path = pd.read_csv(saved(MIDDLES), index_col="year"), "other.csv"
    if form == "rows":
        table.T.rename_axis("season").to_csv(path)
    elif form == "names":
        table.rename_axis(columns="name").stack().rename("value").to_csv(path)
    elif form == "dates":
        table.set_axis(pd.Index([f"{year}-01-01" for year in YEARS], name="date")).to_csv(path)
    elif form == "netcdf":
        table.to_xarray().to_netcdf(path := "other.nc")
    else:
        pd.concat(table.assign(station=name) for name in "ab").to_csv(path)
        task = seasonal(Input(path, "JJA"), indices=Input(path, column="MAM"))
        assert months_before_target(task) == {"a": 2, "b": 2}
        return
    task = seasonal(RAIN, indices=Input(path, "MAM"))
    assert months_before_target(task) == {"MAM": 2}
    assert "left out, as not of MAM: 'DJF', 'JJA', 'SON'" in task.notes[1]


@pytest.mark.parametrize("settings", [{"column": "rain_DJF"}, {"season": "DJF"}])
def test_a_target_is_dated_by_its_name(settings):
    path = saved({"rain_DJF": 0, "nino_SON": 9})
    task = seasonal(Input(path, **settings), indices=Input(path))
    assert_array_equal(task.target.values[:, 0], task.time + 1)
    assert months_before_target(task) == {"nino_SON": 2}


def test_the_autumn_of_a_split_year_is_in_its_first():
    path = saved({"OND": -2, "JFM": 1}, [f"{year - 1}/{year % 100:02d}" for year in YEARS])
    task = seasonal(Input(path, "JFM"), indices=Input(path))
    assert_array_equal(task.target.values[:, 0], task.time + 1)
    assert months_before_target(task) == {"OND": 2}


def test_months_that_are_far_apart_are_columns():
    assert months_before_target(seasonal(RAIN, indices=Input(saved({"Apr": 3, "July": 6})))) == {"Apr": 2}


def test_stations_named_like_months_are_stations():
    path = saved({"Cape May": 6, "Dover": 6, "Lewes": 6})
    assert seasonal(Input(path, "JJA", column="all"), indices=Input(RAIN.path, "MAM")).target.values.shape == (30, 3)


@pytest.mark.parametrize(
    ("middles", "settings", "cause"),
    [
        (MIDDLES, {"column": "JJA"}, "overlaps the target's JJA"),
        (MIDDLES, {"column": "JJA", "season": "MAM"}, "by its name 'JJA' of table.csv covers JJA"),
        ({"annual": 6}, {"season": "MAM"}, "by its name 'annual'"),
        ({"annual": 6}, {}, "previous_year=true"),
        ({"spring": 3, "summer": 6}, {"season": "MAM"}, "'spring', 'summer' do not say which months"),
        ({"win": 0, "spr": 3, "sum": 6, "aut": 9}, {"season": "MAM"}, "do not say which months"),
        ({"summer": 6, "pdo": 3}, {"season": "MAM"}, "covers about JJA or DJF"),
        ({"MAM": 3, "SON": 9, "DJF": 12}, {}, "year_of=first"),
        ({"nino_DJF-SON": 0}, {"season": "MAM"}, "of one year or of two"),
        ({f"x_{numeral}": month**2 for month, numeral in enumerate(ROMAN)}, {"season": "MAM"}, "may be the months"),
        ({"NDJ": 11}, {}, "year_of=first"),
        ({f"x{month}": month**2 for month in range(1, 13)}, {"season": "MAM"}, "may be the months of each year"),
    ],
)
def test_names_that_contradict_or_leave_doubt(middles, settings, cause):
    with pytest.raises(InputError, match=cause):
        seasonal(RAIN, indices=Input(saved(middles), **settings))


@pytest.mark.parametrize("summary", [np.mean, np.sum])
@pytest.mark.parametrize(
    "header",
    [
        False,
        [*ABBREVIATIONS, "Annual"],
        [*"JFMAMJJASOND", "Y"],
        list(range(1, 14)),
        [f"V{number}" for number in range(2, 15)],
        [f"sst_{name}" for name in [*ABBREVIATIONS, "mean"]],
    ],
)
def test_twelve_months_and_their_mean_or_total_are_months(header, summary):
    values = np.column_stack([NOISE, summary(NOISE, axis=1)]).round(2)
    pd.DataFrame(values, pd.Index(YEARS, name="year")).to_csv("wide.csv", header=header)
    assert_allclose(seasonal(RAIN, indices=Input("wide.csv", "MAM")).predictors[0].values[:, 0], values[:, 2:5].ravel())


def years_by_months(footer=""):
    rows = [" ".join(map(str, [year, *(12 * year + np.arange(12))])) for year in YEARS]
    Path("index.data").write_text("\n".join([*rows, footer]), encoding="utf-8")
    return "index.data"


@pytest.mark.parametrize(
    ("footer", "settings", "latest"),
    [
        ("", {"running_mean": 3}, 2),
        ("", {"running_mean": 5}, 3),
        ("", {"running_mean": 3, "centred": False}, 1),
        ("  -99.9\n ONI from CPC\n", {}, 2),
        ("Smoothed by a centred 5-month running mean\n", {}, 3),
    ],
)
def test_running_means_end_before_their_target(footer, settings, latest):
    task = seasonal(RAIN, indices=Input(years_by_months(footer), **settings))
    assert months_before_target(task) == {"value": latest}
    assert task.predictors[0].span > 1


def test_running_means_are_asked_about_unless_the_file_or_the_user_is_clear():
    with pytest.raises(InputError, match=r"data\.indices\.running_mean=5, .*running_mean=1"):
        seasonal(RAIN, indices=Input(years_by_months("5 month running mean\n")))
    assert seasonal(RAIN, indices=Input("index.data", running_mean=1)).predictors[0].span == 1
    assert seasonal(RAIN, indices=Input(years_by_months("Input to the ONI\n"))).predictors[0].span == 1
    with pytest.raises(InputError, match="is for a file of every month"):
        seasonal(RAIN, indices=Input(saved(MIDDLES), running_mean=5))


def test_running_means_in_a_column_a_grid_or_a_target():
    counter = xr.DataArray(MONTHS.astype(float), {"time": to_dates(MONTHS)})
    task = seasonal(RAIN, indices=Input(xr.Dataset({"oni": counter, "pdo": counter})))
    assert [(driver.span, driver.season_length) for driver in task.predictors] == [(3, 1), (1, 3)]
    grid = counter.expand_dims(lat=[0.0, 1], lon=[0.0, 1]).rename("x")
    task = seasonal(RAIN, Input(grid, running_mean=3))
    assert_array_equal(task.predictors[0].values[:, 0], task.time - 2)
    task = monthly(Input(counter, running_mean=3))
    assert task.case.lead == 3
    assert_array_equal(task.target.values[:, 0], task.target.months - 1)
