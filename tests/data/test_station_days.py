"""From stations' days, pentads and dekads to a task."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.own import Input, seasonal
from sstcast.data.own.arguments import opened_predictors, opened_target
from sstcast.errors import InputError

YEARS = np.arange(1981, 1997)
INDEX = Input(xr.DataArray(np.random.default_rng(0).normal(size=16), {"year": YEARS}), "SON")
DAYS = pd.date_range("1981", "1996-12-31")
RAIN = pd.Series(1.0 + DAYS.year - 1981, DAYS, name="rain")
JFM = (1 + YEARS - 1981) * (90 + (YEARS % 4 == 0))


def target(source, **keys):
    return seasonal(Input(source, "JFM", **keys), indices=INDEX)


@pytest.mark.parametrize("as_array", [False, True])
def test_a_total_needs_every_day_unless_a_key_allows_fewer_and_a_mean_does_not(as_array):
    rain = RAIN.drop(pd.Timestamp("1990-02-03"))
    source = rain.rename_axis("time").to_xarray() if as_array else rain
    strict = target(source, total=True)
    assert_allclose(strict.target.values[:, 0], np.where(YEARS == 1990, np.nan, JFM)[1:])
    assert "1 month lost for lack of a day (data.target.missing_days" in strict.notes[0]
    assert_allclose(target(source, total=True, missing_days=1).target.values[:, 0], JFM[1:])
    assert_allclose(target(source).target.values[:, 0], np.arange(2, 17))


@pytest.mark.parametrize(
    ("name", "per_day"), [("rain (mm)", False), ("rain (mm/dekad)", False), ("rain (mm/day)", True)]
)
def test_dekads_as_totals_or_as_rates(name, per_day):
    firsts = DAYS - pd.to_timedelta(np.where(DAYS.day == 31, 10, (DAYS.day - 1) % 10), "D")
    task = target(RAIN.groupby(firsts).agg("mean" if per_day else "sum").rename(name), total=True)
    assert task.units == "mm"
    assert_allclose(task.target.values[:, 0], JFM[1:])


def test_a_folders_days_have_the_places_of_its_months(tmp_path):
    for station, size in (("A", 1), ("B", 2), ("C", 3)):
        (size * RAIN[:400]).to_csv(tmp_path / f"{station}.csv", index_label="date")
    (tmp_path / "stations.csv").write_text("id,lat,lon\nA,1,30\nB,9,30\nC,2,31\n")
    goal = opened_target(Input(tmp_path, box=(0, 5, 0, 40)))
    assert goal.read(goal.months).columns.names.tolist() == ["A", "C"]
    assert [entry["files"] for entry in goal.provenance().values()] == ["4"]
    days = np.array(["1980-12-31", "1982-01-01"], "datetime64[D]")
    assert_array_equal(goal.read_days(days), [[np.nan, np.nan], [2, 6]])


def test_a_station_that_is_not_asked_for_need_not_parse(tmp_path):
    (path := tmp_path / "rain.csv").write_text("date,A,B\nlat,1,2\nlon,3,4\n1981-01,1,dry\n1981-02,2,3\n")
    assert len(opened_target(Input(path, column="A")).months) == 2
    for column in (None, "B"):
        with pytest.raises(InputError, match=r"'dry' is not a number.*data\.target\.missing"):
            opened_target(Input(path, column=column))


@pytest.mark.parametrize("name", ["OND_prev", "OND_lag1", "prior OND"])
def test_last_years_season_is_read_from_the_targets_row(name):
    values = np.random.default_rng(1).normal(size=16)
    task = seasonal(Input(RAIN, "JJA"), indices=Input(pd.DataFrame({"year": YEARS, name: values})))
    assert_allclose(task.predictors[0].values.ravel(), values)


def test_predictors_with_gaps_are_left_out_where_no_month_has_them_all():
    table = pd.DataFrame(np.random.default_rng(2).normal(size=(60, 3)), pd.date_range("1981", periods=60, freq="MS"))
    table.iloc[::2, 1] = table.iloc[1::2, 2] = np.nan
    (opened,) = opened_predictors(None, Input(table.add_prefix("i")), None, None, None)
    assert (opened.name, opened.remarks[0][:43]) == ("i0", "2 columns with gaps left out ('i1', 'i2'); ")
