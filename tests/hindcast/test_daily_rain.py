"""Hindcasts and outlooks of the statistics of daily rain."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sstcast
from sstcast.climate.months import to_dates
from sstcast.climate.spi import spi
from sstcast.data.own import Input, seasonal
from sstcast.errors import InputError
from tests.weather import weather

RAIN, INDEX = weather(years=24, places=3)


def train(statistic, rain=RAIN, season="OND", index=INDEX, **settings):
    return sstcast.train(rain, season, indices=index, extractor="lags", statistic=statistic, threads=1, **settings)


def test_each_years_index_is_by_the_years_before_it_and_the_outlook_knows_its_target():
    run = train("spi", model="ridge", split_first=1985)
    totals = RAIN.resample(time="QS").sum().to_numpy()[3::4]
    expected = [spi(12 * np.arange(24), totals, np.arange(year))[year] for year in range(14, 24)]
    assert_allclose(run.predictions.observed, expected)
    assert "floor" not in run.predictions
    outlook = run.forecast(as_of="1994-09").predictions
    assert_allclose(outlook.forecast[0], run.predictions.forecast[-1])
    assert_allclose(outlook.normal, 0, atol=0.02)
    with pytest.raises(InputError, match="its statistic is rainy_days, and the run's spi"):
        run.forecast(statistic="rainy_days", as_of="1994-09")


def test_years_with_no_onset_are_late_and_scored_and_no_fault_to_an_outlook():
    rain = RAIN.isel(station=0, drop=True).copy()
    for year in range(1971, 1995):  # so steady that a failure lies as far out as other units would
        rain.loc[f"{year}-10-01" : f"{year}-11-30"] = 10
        rain.loc[f"{year}-10-01" : f"{year}-10-0{4 + year % 3}"] = 0
    rain.loc["1992-10-01":"1993-01-31"] = 0
    run = train("onset", rain, model="ridge", split_first=1988)
    failed = run.predictions.sel(time="1992-10-01")
    assert failed.observed == 92 > failed.tercile_upper
    assert run.scores.n == 7
    outlook = run.forecast(as_of="1994-09")
    assert 0.01 < outlook.predictions.at_ceiling.item() < 0.15
    assert_allclose(outlook.chance_above(91), outlook.predictions.at_ceiling)


@pytest.mark.parametrize("model", ["mean", pytest.param("auto", marks=pytest.mark.slow)])
def test_more_rain_in_a_dynamical_model_means_an_earlier_onset(model):
    onsets = seasonal(Input(RAIN, "OND", statistic="onset"), indices=Input(INDEX)).target
    rain = xr.DataArray(10 - onsets.values.mean(axis=1) / 10, {"init": to_dates(onsets.months - 2)})
    models = {"m": rain.expand_dims(lead=range(3)).assign_attrs(units="mm/day")}
    run = train("onset", index=None, models=models, model=model, split="holdout")
    assert run.scores.cor.mean() > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("statistic", ["days_above", "dry_spell", "onset", "season_length", "spi"])
def test_the_chances_come_true(statistic):
    rain, index = weather(years=40, places=60, seed=11, wetness=(0.3, 0.9))
    run = train(statistic, rain, "ONDJFM" if statistic == "season_length" else "OND", index)
    found = run.predictions
    assert 0.76 < run.scores.coverage.mean() < 0.86
    assert run.scores.rpss.mean() > 0.02
    chances = xr.concat([found.p_below, found.p_above], "side").to_numpy()
    happened = np.array([found.observed < found.tercile_lower, found.observed > found.tercile_upper])
    for among in (chances < 0.25, chances > 0.42):
        assert happened[among].mean() == pytest.approx(chances[among].mean(), abs=0.07)
    for threshold in np.quantile(found.observed, [0.1, 0.5, 0.85]):
        assert run.chance_above(threshold).mean() == pytest.approx((found.observed > threshold).mean().item(), abs=0.06)


def test_rains_that_always_ended_long_before_the_season_did_are_all_but_sure_to_end():
    found = train("cessation", season="ONDJFMAM", cessation_from="15Dec", model="ridge", split="holdout").predictions
    assert (found.observed < found.ceiling).all()
    assert found.at_ceiling.mean() < 0.001
