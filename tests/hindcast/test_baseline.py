"""A trend has to be earned, months differ in spread, and bounds hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sstcast.climate.baselines import Baselines
from sstcast.climate.months import month_index
from sstcast.data.own import Input, monthly, seasonal
from sstcast.extractors import BoxMean, Eofs, Lags
from sstcast.hindcast import Forward, Holdout, Pipeline, Strict, hindcast, hindcasts
from sstcast.hindcast.outlook import outlook
from sstcast.models import Ridge
from tests import files

SST = files.sst()
YEARS = 12 * np.arange(30)


def stations(values, first=1981, **options):
    coords = {"year": first + np.arange(len(values)), "station": np.arange(values.shape[1]).astype(str)}
    return seasonal(Input(xr.DataArray(values, coords, name="x"), "JJAS"), Input(SST, "MAM"), **options)


def forward(task, baseline="auto"):
    pipeline = Pipeline(task, Eofs(), Ridge(mode_decay=0.5), Forward(), Strict(), probabilities=True, baseline=baseline)
    return pipeline.run().predictions


@pytest.mark.parametrize(("size", "most_cost"), [(30, 0.01), (1, 0.04)], ids=["networks", "lone series"])
def test_on_noise_the_trend_costs_little_and_chances_stay_near_even(size, most_cost):
    task = stations(np.random.default_rng(0).gamma(6, 50, (30, 600))).with_target(networks=600 // size)
    earned, flat, forced = (forward(task, baseline) for baseline in ("auto", "flat", "trend"))
    assert flat.msss() - earned.msss() < most_cost < 0.1 < flat.msss() - forced.msss()
    assert (np.maximum(earned.odds["p_below"], earned.odds["p_above"]) >= 0.5).mean() <= 0.05


def test_on_the_countries_temperatures_it_does_as_well_as_the_full_trend(real_data):
    if not (file := real_data.parent / "countries/temperature.nc").exists():
        pytest.skip("needs the countries")
    seasons = xr.load_dataset(file).temperature.astype(float).rolling(time=3).mean().sel(time=slice("1950", "2018"))
    skill = []
    for values in seasons.to_numpy().reshape(69, 12, -1)[:, 2::3].swapaxes(0, 1):
        fits = [(year, Baselines.fit(12 * np.arange(year), values[:year])) for year in range(35, 69)]
        earned, full = (
            np.mean([(each.named(name).at(np.array([12 * year]))[0] - values[year]) ** 2 for year, each in fits], 0)
            for name in ("auto", "trend")
        )
        skill.append(1 - earned / full)
    assert np.mean(skill) > -0.005


def share_earned(values):
    fitted = Baselines.fit(YEARS, values)
    return fitted.named("auto").slope / fitted.named("trend").slope


def test_places_share_their_evidence_and_keep_their_own():
    noise, years = np.random.default_rng(0).normal(size=(30, 50)), np.arange(30)[:, None]
    weak = noise + 0.03 * years
    together = Baselines.fit(YEARS, weak).named("auto").slope * 12
    apart = Baselines.fit(YEARS, weak, networks=50).named("auto").slope * 12
    assert np.abs(together - 0.03).mean() < 0.25 * np.abs(apart - 0.03).mean()
    one_strong = noise + 0.2 * years * (np.arange(50) == 7)
    assert share_earned(one_strong)[7] > 0.9
    assert np.abs(np.delete(Baselines.fit(YEARS, one_strong).named("auto").slope, 7)).mean() * 12 < 0.003


def test_copies_of_one_place_are_no_more_evidence_than_it():
    series = np.random.default_rng(1).normal(size=(30, 1)) + 0.07 * np.arange(30)[:, None]
    assert 0.1 < share_earned(series)[0] < 0.9
    assert_allclose(share_earned(series * np.arange(1, 101)), share_earned(series)[0], atol=1e-4)


@given(st.integers(0, 1000))
def test_networks_side_by_side_and_other_units_change_nothing(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(30, 12)) + rng.normal(0, 0.04, 12) * np.arange(30)[:, None]
    values[rng.random(values.shape) < 0.05] = np.nan
    units = rng.uniform(1e-5, 1e3, 12)
    both = Baselines.fit(YEARS, units * (values + 50), networks=2).earned.value / units
    assert_allclose(
        both, np.hstack([Baselines.fit(YEARS, half).earned.value for half in np.hsplit(values, 2)]), atol=1e-9
    )


def test_far_past_the_record_the_trend_stops_and_the_interval_widens():
    values = 50 + np.random.default_rng(0).normal(size=(16, 1)) + np.arange(16)[:, None]
    pipeline = Pipeline(stations(values, 1961, outlook=True), BoxMean(), Ridge(), Holdout(), Strict())
    soon, late = (outlook(pipeline, as_of=12 * year + 4).predictions for year in (1977, 2012))
    line = np.polyfit(np.arange(1961, 1977), values[:, 0], 1)
    assert [soon.baseline[0, 0], late.baseline[0, 0]] == pytest.approx(np.polyval(line, [1977, 1983.5]), abs=0.1)
    assert late.odds["lower"][0, 0] < 65 < np.polyval(line, 2012) < late.odds["upper"][0, 0]


def test_a_predictors_chance_trend_is_not_forced_on_the_forecast():
    """The target is its predictor and a little noise, so a flat baseline needs that predictor left flat too."""
    rng, skill = np.random.default_rng(0), []
    for _ in range(30):
        x = xr.DataArray(rng.normal(size=30), {"year": np.arange(1981, 2011)}, name="x")
        task = seasonal(Input((x + rng.normal(0, 0.3, 30)).rename("y"), "JJAS"), indices=Input(x, "MAM"))
        skill.append(Pipeline(task, Lags(), Ridge(0), Holdout(1996), Strict()).run().predictions.msss())
    assert np.mean(skill) > 0.86  # of 0.92 at best; 0.75 with the predictor detrended


def monthly_hindcast(values, units="", bounds=None):
    time = pd.date_range("1971", periods=len(values), freq="MS")
    target = xr.DataArray(values, {"time": time, "station": np.arange(values.shape[1]).astype(str)}, name="x")
    task = monthly(Input(target, units=units), field=Input(SST)).with_target(bounds=bounds)
    return hindcasts(task, Eofs(modes=5), Ridge(), Holdout(), probabilities=True)[0].predictions


MONSOON = np.tile([1, 2, 8, 30, 100, 220, 300, 280, 150, 50, 10, 2.0], 40)[:, None]


def test_a_first_shower_in_a_dry_month_does_not_blow_up_persistence():
    time = pd.date_range("1971", "2010-12", freq="MS")
    rain = xr.DataArray(np.random.default_rng(0).gamma(9, 10, len(time)), {"time": time}, name="rain")
    rain[time.month == 3] = 0
    rain.loc["2005-03"] = 2
    found = hindcasts(monthly(Input(rain), leads=1), Lags(1), Ridge(), Holdout(2000))[0].predictions
    april = found.time == month_index(2005, 4)
    assert (found.references["persistence"] - found.baseline)[april] == pytest.approx(2)
    assert abs(found.references["damped_persistence"] - found.baseline)[april] < float(rain.std())


@pytest.mark.parametrize("often_zero", [False, True])
def test_the_interval_holds_in_every_month_however_dry(often_zero):
    rng = np.random.default_rng(0)
    rain = rng.gamma(3, MONSOON / 3, (480, 60))
    if often_zero:
        rain = np.where(rng.random(rain.shape) < 0.4 / MONSOON**0.5, -1e-7, rain)
    found = monthly_hindcast(rain)
    by_month = [found.take(found.time % 12 == month).own_scores() for month in range(12)]
    assert all(0.72 <= each["coverage"] <= 0.88 and each["msss"] > -0.05 for each in by_month)
    assert min(found.forecast.min(), found.odds["lower"].min(), found.observed.min()) >= 0


@pytest.mark.parametrize(("units", "bounds"), [("%", None), ("", (0, 100)), ("", (-np.inf, 100))])
def test_a_bounded_target_stays_within_its_bounds(units, bounds):
    nino = files.spring_nino()[:, None]
    humidity = 100 / (1 + np.exp(-3 - nino - 0.5 * np.random.default_rng(0).normal(size=(50, 40))))
    task = replace(stations(humidity, 1961), units=units).with_target(bounds=bounds)
    found = hindcast(task, BoxMean(), Ridge(), Forward(), probabilities=True).predictions
    assert max(each.max() for each in (found.forecast, found.odds["upper"], *found.references.values())) <= 100
    assert 0.72 <= found.scores()["coverage"] <= 0.9
    unbounded = hindcast(stations(humidity, 1961), BoxMean(), Ridge(), Forward(), probabilities=True).predictions
    assert unbounded.odds["upper"].max() > 100
