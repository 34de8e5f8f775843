import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError

RNG = np.random.default_rng(0)
YEARS = pd.Index(range(1981, 2011), name="year")
DATES = pd.date_range("1981", periods=360, freq="MS", name="date")
COPIES = {
    "renamed": lambda rain: rain,
    "in tenths of inches": lambda rain: (rain / 25.4).round(1),
    "in whole inches": lambda rain: (rain / 25.4).round(),
    "a standardised deficit": lambda rain: ((300 - rain) / 50).round(1),
    "with gaps": lambda rain: rain.where(np.arange(len(rain)) % 9 != 4) * 1.8 + 32,
}


def table(index):
    return pd.DataFrame({"rain": RNG.normal(300, 50, len(index)), "soi": RNG.normal(size=len(index))}, index).round(1)


def names(task):
    return [name for driver in task.predictors for name in driver.columns.names]


def test_the_targets_column_is_left_out_of_its_own_table():
    table(YEARS).to_csv("years.csv")
    table(DATES).to_csv("months.csv")
    for task in (
        seasonal(Input("years.csv", "JJA", "rain"), indices=Input("./years.csv", "MAM")),
        monthly(Input("months.csv", column="rain"), more={"again": Input("months.csv")}),
    ):
        assert names(task) == ["soi"]
        assert "'rain' is the target, and is left out" in task.notes[1]
    with pytest.raises(InputError, match=r"'rain' of years\.csv is the target 'rain' itself"):
        seasonal(Input("years.csv", "JJA", "rain"), indices=Input("years.csv", "MAM", ["rain", "soi"]))


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_is_refused_by_name(copy):
    years, months = table(YEARS), table(DATES)
    years.assign(rain=COPIES[copy](years.rain)).add_suffix("_x").to_csv("other.csv")
    with pytest.raises(InputError, match=r"'rain_x' of other\.csv is the target 'rain'.*data\.indices\.column"):
        seasonal(Input(years.rain.to_xarray(), "JJA"), indices=Input("other.csv", "MAM"))
    months.assign(wet=COPIES[copy](months.rain)).to_csv("months.csv")
    with pytest.raises(InputError, match=r"'wet' of months\.csv is the target 'rain'.*data\.predictors"):
        monthly(Input("months.csv", column="rain"))


def spi(rain):
    shape = rain.mean() ** 2 / rain.var()
    return stats.norm.ppf(stats.gamma.cdf(rain, shape, scale=rain.mean() / shape)).round(2)


def showers(index, seed=1):
    cycle = 1.2 + np.cos(np.arange(len(index)) * np.pi / 6) if len(index) > 100 else 1
    return pd.Series(50 * cycle * np.random.default_rng(seed).gamma(0.8, size=len(index)), index, name="rain") + 0.1


def task_with(rain, other):
    rain, other = rain.to_xarray(), other.rename("other").to_xarray()
    if "year" in rain.dims:
        return seasonal(Input(rain, "JJA"), indices=Input(other, "MAM"))
    return monthly(Input(rain), indices=Input(other))


SCALES = {
    "root": np.sqrt,
    "rounded logarithm": lambda rain: np.log(rain).round(1),
    "ranks from the wettest": lambda rain: rain.rank(ascending=False),
    "spi": spi,
    "standardised": lambda rain: ((rain - rain.mean()) / rain.std()).round(2),
    "logarithm with gaps": lambda rain: np.log(rain).where(np.arange(len(rain)) % 7 != 4),
}


@pytest.mark.parametrize("scale", SCALES)
def test_a_copy_on_another_scale_is_refused(scale):
    years, months = showers(YEARS).round(1), showers(DATES[:-5]).round(1)
    by_month = months.groupby(months.index.month).transform(SCALES[scale])
    for rain, copy in ((years, SCALES[scale](years)), (months, SCALES[scale](months)), (months, by_month)):
        with pytest.raises(InputError, match=r"'other' of indices is the target 'rain'.*another scale"):
            task_with(rain, pd.Series(copy, rain.index))


@pytest.mark.parametrize("index", [YEARS, DATES], ids=["yearly", "monthly"])
@pytest.mark.parametrize("seed", range(5))
def test_series_in_nearly_the_same_order_are_predictors(index, seed):
    one, other = showers(index, seed), showers(index, seed + 10)
    years = np.linspace(0, 30, len(index))
    storms = np.random.default_rng(seed).permutation(len(index)) < 0.15 * len(index)
    for rain, neighbour in (
        (one, one + 0.3 * other),
        (one + 100 * years, other + 200 * years),
        (one + 1000 * years, other + 1000 * years),
        (one * storms, (one + 0.5 * other) * storms),
    ):
        assert names(task_with(rain, neighbour)) == ["other"]


def test_stations_and_cells_do_not_predict_themselves():
    grid = xr.DataArray(RNG.normal(size=(30, 4, 5)), {"year": YEARS, "lat": range(4), "lon": range(5)}, name="rain")
    with pytest.raises(InputError, match=r"is the target.*data\.field\.path"):
        seasonal(Input(grid, "JJA"), Input(2 * grid, "MAM"))
    stations = xr.DataArray(grid.values[:, 0], {"year": YEARS, "station": list("abcde")}, name="rain")
    with pytest.raises(InputError, match="'e' of indices is the target"):
        seasonal(Input(stations, "JJA"), indices=Input(stations[:, 4].rename("e").drop_vars("station"), "MAM"))
    with pytest.raises(InputError, match=r"left out of data\.indices; there is no predictor"):
        seasonal(Input(stations, "JJA"), indices=Input(stations, "MAM"))


def test_a_series_of_few_values_has_copies_too():
    wet = (table(DATES).rain > 300).astype(float)
    with pytest.raises(InputError, match="is the target"):
        monthly(Input(wet.to_xarray()), indices=Input((1 - wet).to_xarray()))


def test_the_targets_earlier_months_and_its_close_relatives_are_predictors():
    months, years = table(DATES).to_xarray(), table(YEARS).to_xarray()
    assert names(seasonal(Input(months, "JJA", "rain"), indices=Input(months, "MAM"))) == ["rain", "soi"]
    assert "rain" in names(monthly(Input(months.rain), indices=Input(months), leads=1))
    last_year = Input(years, "JJA", previous_year=True)
    assert names(seasonal(Input(years, "JJA", "rain"), indices=last_year)) == ["rain", "soi"]
    shared = 5000 * np.cos(np.arange(360) * np.pi / 6) + 50 * np.arange(360)  # an annual cycle and a trend
    neighbour = (months.rain + shared + 5 * months.soi).rename("neighbour")
    assert names(monthly(Input(months.rain + shared), indices=Input(neighbour))) == ["neighbour"]


def test_the_other_stations_of_a_yearly_file_are_of_the_targets_season():
    pd.concat({name: table(YEARS).rain for name in "ABC"}, names=["station"]).to_csv("stations.csv")
    with pytest.raises(InputError, match=r"is the target, and is left out.*there is no predictor"):
        seasonal(Input("stations.csv", "JJA", "A"), indices=Input("stations.csv", "MAM"))
