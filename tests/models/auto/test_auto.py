"""`model=auto` on the simulated ocean, with targets whose truth is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sstcast
from sstcast.audit.null_test import null_skill
from sstcast.audit.surrogates import surrogates, with_target
from sstcast.data.localities import MOST_LOCALITIES, Localities
from sstcast.data.own import Input, monthly, seasonal
from sstcast.data.record import Columns
from sstcast.data.simulated import SimulatedOcean
from sstcast.errors import InputError
from sstcast.extractors import Lags, Oceans
from sstcast.hindcast import Forward, Holdout, Pipeline, Strict, hindcast
from sstcast.models import Auto, Blend, Ridge
from sstcast.models.auto import posterior
from tests.configs import config_of

YEARS = np.arange(1961, 2021)
MONTHS = np.arange(12 * YEARS[0], 12 * YEARS[-1] + 12)


@cache
def sst():
    return SimulatedOcean().sst(MONTHS).assign_attrs(units="degC").load()


def may_mean(south, north, west, east):
    series = sst().sel(lat=slice(south, north), lon=slice(west, east)).mean(["lat", "lon"]).values[4::12]
    series = series - np.polyval(np.polyfit(YEARS, series, 1), YEARS)
    return series / series.std()


def summers(values, **coords):
    """[year, station], of the last years."""
    stations = [f"S{number}" for number in range(values.shape[1])]
    coords = {name: ("station", value) for name, value in coords.items()}
    return xr.DataArray(values, {"year": YEARS[-len(values) :], "station": stations, **coords}, ("year", "station"))


def persistent_months(places=4, seed=0):
    """Each station's months carry on from the last, and warm."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(len(MONTHS), places))
    for month in range(1, len(values)):
        values[month] += 0.8 * values[month - 1]
    stations = [f"S{number}" for number in range(places)]
    position = {"lat": ("station", np.linspace(-20, 20, places)), "lon": ("station", np.linspace(60, 300, places))}
    coords = {"time": sst().time, "station": stations, **position}
    return xr.DataArray(values + 0.002 * (MONTHS[:, None] - MONTHS.mean()), coords, ("time", "station"), name="heat")


def predictions(target, split=Forward(), networks=1, model=Auto(), **options):  # noqa: B008
    task = seasonal(Input(target, "JJA"), Input(sst())).with_target(networks=networks)
    return hindcast(task, Oceans(), model, split, **options).predictions


@pytest.mark.parametrize(("stations", "most_lost"), [(1, 0.05), (30, 0.02)])
def test_on_30_years_of_noise_it_gives_nearly_climatology(stations, most_lost):
    noise = summers(np.random.default_rng(0).normal(size=(30, 300)))
    found = predictions(noise, networks=300 // stations, probabilities=True)
    assert found.reference == "climatology"
    assert -most_lost < found.msss() < 0.005
    assert 0.77 < found.own_scores()["coverage"] < 0.83
    assert (np.fmax(found.odds["p_below"], found.odds["p_above"]) >= 0.5).mean() < 0.05


@pytest.mark.parametrize("stations", [1, 30])
def test_it_is_near_the_regression_that_was_told_of_nino34(stations):
    nino = may_mean(-5, 5, 190, 240)[-30:]
    nino = nino / nino.std()
    values = 0.4 * nino[:, None] + np.sqrt(0.84) * np.random.default_rng(1).normal(size=(30, 300))
    found = predictions(summers(values), networks=300 // stations)
    told = [np.polyval(np.polyfit(nino[:year], values[:year], 1), nino[year]) for year in range(15, 30)]
    assert found.msss() > replace(found, forecast=np.array(told)).msss() - 0.03


def test_places_share_strength_and_without_sharing_each_is_as_alone():
    values = 0.35 * may_mean(-5, 5, 190, 240)[:, None] + np.random.default_rng(2).normal(size=(60, 40))
    target = summers(values)[-40:]
    together, apart = (predictions(target, model=Auto(sharing=sharing)) for sharing in (4, 0))
    assert together.msss() > apart.msss() + 0.005
    alone = predictions(target[:, [7]])
    np.testing.assert_allclose(alone.forecast[:, 0], apart.forecast[:, 7], atol=1e-4)


def test_surrogates_side_by_side_are_forecast_as_each_would_be_alone():
    task = seasonal(Input(persistent_months(), "JJA"), Input(sst()))
    pipeline = Pipeline(task, Oceans(), Auto(), Holdout(), Strict())
    together = null_skill(pipeline, 3)
    alone = replace(pipeline, task=with_target(task, surrogates(task.target, [2], seed=0))).run().predictions
    np.testing.assert_allclose(together[2, 0], alone.column_msss(), atol=1e-4)


def test_the_forecast_is_the_mean_of_its_distribution_also_of_rain_that_is_often_zero_and_has_gaps():
    rng = np.random.default_rng(3)
    rain = rng.gamma(0.8, 20 * np.exp(0.8 * may_mean(-5, 5, 190, 240))[:, None], (60, 60)) * (
        rng.random((60, 60)) > 0.2
    )
    rain[rng.random(rain.shape) < 0.15] = np.nan
    found = predictions(summers(rain), Forward(2001), probabilities=True)
    np.testing.assert_allclose(found.odds["distribution_mean"], found.forecast, rtol=1e-12)
    np.testing.assert_array_equal(found.forecast, predictions(summers(rain), Forward(2001)).forecast)
    assert found.forecast.min() > 0
    scores = found.own_scores()
    assert scores["msss"] > 0.05
    assert 0.72 < scores["coverage"] < 0.88


def test_15_years_are_enough():
    values = 0.8 * may_mean(-5, 5, 190, 240)[:, None] + 0.6 * np.random.default_rng(4).normal(size=(60, 50))
    scores = predictions(summers(values[-15:]), probabilities=True).own_scores()
    assert scores["n"] == 4
    assert scores["rmse"] < 0.8
    assert 0.7 < scores["coverage"] < 0.92


def test_a_trend_is_weighed_or_forced_and_a_station_with_gaps_still_warms():
    values = 0.06 * (YEARS[:, None] - 1990) + np.random.default_rng(5).normal(0, 0.5, size=(60, 12))
    values[:12, 0] = values[20:45:3, 1] = np.nan
    weighed, flat = (predictions(summers(values), Holdout(2006), baseline=name) for name in ("auto", "flat"))
    bias = (weighed.forecast - 0.06 * (YEARS[45:, None] - 1990)).mean(axis=0)
    assert np.abs(bias).max() < 0.5
    assert np.ptp(flat.baseline, axis=0).max() < 1e-9 < np.ptp(weighed.baseline, axis=0).min()


def test_it_reads_the_targets_last_months_and_none_after_the_last_usable_one():
    target = persistent_months()
    last_usable = pd.Timestamp("2010-04-01")

    def forecasts(heat):
        task = seasonal(Input(heat, "JJA"), Input(sst(), "FMA"))
        return hindcast(task, Oceans(), Auto(), Forward(2009), probabilities=True).predictions

    clean = forecasts(target)
    later = forecasts(target.where(target.time <= last_usable, 3 - target))
    for name in ("forecast", "distribution_spread", "p_above"):
        np.testing.assert_allclose(later.arrays[name][:2], clean.arrays[name][:2], atol=1e-9)
    warmer = forecasts(target + 2 * (target.time == last_usable))
    assert (warmer.forecast[1] > clean.forecast[1] + 0.1).all()


def test_every_station_of_a_monthly_target_reads_its_own_past():
    target = persistent_months()
    result = hindcast(
        monthly(Input(target), field=Input(sst()), leads=1), Oceans(), Auto(), Holdout(), probabilities=True
    )
    scores = result.predictions.scores()
    assert scores["msss"] > scores["damped_persistence/msss"] - 0.02 > 0.5
    assert 0.77 < scores["coverage"] < 0.85


def test_an_outlook_that_lacks_last_months_reads_the_others_is_wider_and_has_the_skill_that_is_left():
    target = persistent_months(3)
    run = sstcast.train(target, "JJA", field=sst(), split="holdout", years=[1961, 2019])

    def issued(is_known):
        return run.forecast(as_of="2020-05", target=target.where(is_known))

    whole, late, later = (issued(target.time <= pd.Timestamp(month)) for month in ("2020-05", "2020-04", "2020-01"))
    assert "lacks" not in repr(whole)
    assert "The target lacks 2020-05, which" in repr(late)
    skill = [float(found.predictions.hindcast_msss.mean()) for found in (whole, late, later)]
    spread = [float(found.predictions.distribution_spread.mean()) for found in (whole, late, later)]
    assert skill[0] > skill[1] + 0.05 > skill[2] + 0.1
    assert spread[0] < spread[1] < spread[2]

    at_one = issued((target.time <= pd.Timestamp("2020-04")) | (target.station != "S0"))
    wider = (at_one.predictions.distribution_spread / whole.predictions.distribution_spread).values.ravel()
    assert wider[0] > 1.02
    np.testing.assert_allclose(wider[1:], 1, atol=1e-3)
    with pytest.raises(InputError, match=r"2020-05.*kelvin"):
        run.forecast(as_of="2020-05", target=target + 273.15 * (target.time >= pd.Timestamp("2020-05")))


@pytest.mark.parametrize("gaps", ["scattered", "late start"])
def test_gaps_leave_the_interval_of_a_strong_signal_right(gaps):
    rng = np.random.default_rng(10)
    values = 50 + 9 * may_mean(-5, 5, 190, 240)[:, None] + rng.normal(0, 4.4, size=(60, 60))
    if gaps == "scattered":
        values[:, 5:][rng.random((60, 55)) < 0.3] = np.nan
    else:
        values[:30, 5:] = np.nan
    found = predictions(summers(values), Forward(2001), probabilities=True)
    assert np.nanmax(found.odds["distribution_spread"]) < 20
    assert 0.76 < found.own_scores()["coverage"] < 0.87


def test_stations_that_warm_together_beat_their_own_trends():
    values = 0.06 * (YEARS[-45:, None] - 1990) + np.random.default_rng(11).normal(size=(45, 60))
    found = predictions(summers(values))
    assert found.reference == "trend"
    assert found.msss() > 0


@pytest.mark.parametrize("model", [Auto(), Ridge()], ids=["auto", "ridge"])
def test_a_dry_month_is_never_all_but_certain_to_be_drier_still(model):
    """The wet season's anomalies, and a drying trend, would take a linear forecast of the dry months below zero."""
    rng = np.random.default_rng(12)
    is_wet = np.isin(MONTHS % 12, [5, 6, 7, 8])[:, None]
    wetness = np.exp(0.4 * rng.normal(size=(60, 8)).repeat(12, axis=0) - 0.002 * (MONTHS[:, None] - MONTHS[0]))
    rain = np.where(is_wet, wetness * rng.gamma(30, 8, wetness.shape), rng.gamma(0.4, 3, wetness.shape))
    task = monthly(Input(persistent_months(8).copy(data=rain)), field=Input(sst()), leads=1)
    found = hindcast(task, Oceans(), model, Holdout(), probabilities=True).predictions
    is_dry = ~np.isin(found.time % 12, [5, 6, 7, 8])
    assert found.odds["p_below"][is_dry].max() < 0.9


def test_a_field_that_is_no_temperature_is_not_called_a_sea_and_a_far_sea_is_not_near():
    target = summers(np.random.default_rng(13).normal(size=(60, 1)), lat=[35], lon=[70])
    found = sstcast.train(target, "JJA", field=sst().assign_attrs(units="hPa"), split="holdout").explain().importance
    assert {"the field's mean", "the field nearby"} < set(found.index)
    far = sstcast.train(target, "JJA", field=sst().assign_attrs(units="degC"), extractor_box=[-20, 20, 160, 260])
    assert far.explain().importance["the sea nearby"] == 0


def test_its_explanation_names_the_sea_that_drives_each_station_and_maps_it(tmp_path, undrawn):
    noise = np.random.default_rng(6).normal(0, 0.4, size=(60, 2))
    values = np.column_stack([may_mean(-5, 5, 190, 240), 0.08 * (YEARS - 1990)]) + noise
    run = sstcast.train(summers(values, lat=[10, 45], lon=[20, 90]), "JJA", field=sst(), split="holdout")
    assert run.explain(station="S1").importance.index[0] == "trend"
    found = run.explain(station="S0")
    assert found.importance.index[0] == "tropical Pacific"
    np.testing.assert_allclose(found.shap.base + found.shap.value.sum("predictor"), run.predictions.forecast[:, 0])
    pattern = found.patterns.sel(source="tropical Pacific")
    assert pattern.sel(lat=0, lon=215, method="nearest") > 0.7 * pattern.max()
    assert "Where the drivers lie" in found.report(tmp_path / "explanation.html").read_text(encoding="utf-8")
    drivers = run.forecast(as_of="2020-05").drivers
    assert drivers["trend"].item() > 0.5


def test_sensitivity_counts_the_sea_nearby():
    near = may_mean(-8, 8, 60, 80)
    target = summers(near[:, None] + np.random.default_rng(7).normal(0, 0.3, size=(60, 1)), lat=[0], lon=[70])
    warmed = sst().copy()
    warmed[-9:-7] += 0.1 * (abs(warmed.lon - 70) < 10)  # two of the last season's three months
    warmed[-10] += 0.1 * (abs(warmed.lon - 70) < 10)
    runs = [sstcast.train(target, "JJA", field=field, split="holdout") for field in (sst(), warmed)]
    slopes = runs[0].explain().sensitivity.sensitivity.sel(year=2020)
    change = runs[1].predictions.forecast[-1] - runs[0].predictions.forecast[-1]
    assert float(change) == pytest.approx(0.1 * float(slopes.where(abs(slopes.lon - 70) < 10).sum()), rel=1e-3)


def test_a_users_indices_join_in_and_lags_means_no_field():
    rng = np.random.default_rng(8)
    indices = pd.DataFrame(rng.normal(size=(len(MONTHS), 12)), sst().time.to_index()).add_prefix("index")
    target = summers(indices.index7.to_numpy()[4::12, None] + rng.normal(0, 0.7, size=(60, 1)))
    for options in ({"field": sst()}, {"extractor": "lags"}):
        found = sstcast.train(target, "JJA", indices=indices, split="holdout", **options).explain()
        assert found.importance.index[0] == "index7"
        assert ("tropical Pacific" in found.importance) == ("field" in options)


def test_a_box_limits_what_is_read():
    task = seasonal(Input(persistent_months(), "JJA"), Input(sst()))
    outside = (sst().lon < 150) | (sst().lon > 260)
    changed = seasonal(Input(persistent_months(), "JJA"), Input(sst().where(~outside, sst() ** 2)))
    one, other = (hindcast(each, Oceans((-20, 20, 150, 260)), Auto(), Holdout()) for each in (task, changed))
    np.testing.assert_array_equal(one.predictions.forecast, other.predictions.forecast)


@pytest.mark.parametrize(
    ("words", "model", "extractor"),
    [
        ("data=seasonal", "auto", "oceans"),
        ("data=seasonal model=ridge", "ridge", "eofp"),
        ("data=seasonal extractor=nino34", "auto", "nino34"),
        ("data=monthly", "auto", "lags"),
        ("data=monthly data.field.path=sst.nc", "auto", "oceans"),
        ("data=monthly data.field.path=sst.nc model=gru", "gru", "eofp"),
        ("data=pdo_forecast model=auto", "auto", "oceans"),
    ],
)
def test_it_is_the_default_and_other_models_keep_their_extractors(words, model, extractor):
    config = config_of(*words.split())
    assert (config["model"]["name"], config["extractor"]["name"]) == (model, extractor)


def test_mistakes_say_what_to_do():
    with pytest.raises(InputError, match=r"unknown key model\.alpha.*model=ridge"):
        config_of("data=seasonal", "model.alpha=3")
    task = monthly(Input(persistent_months(1)), leads=1)
    with pytest.raises(InputError, match="run it by itself"):
        hindcast(task, Lags(), Blend({"auto": Auto(), "ridge": Ridge()}), Holdout())


def test_a_large_grid_has_few_localities_whose_cells_lie_together():
    grid = xr.DataArray(np.zeros((60, 90)), {"lat": np.linspace(-5, 5, 60), "lon": np.linspace(30, 45, 90)})
    cells = Columns.of_map(grid)
    found = Localities.of(cells, grid.size)
    assert MOST_LOCALITIES / 2 < len(found.central) <= MOST_LOCALITIES
    assert (found.of_place[found.central] == np.arange(len(found.central))).all()
    assert np.hypot(cells.lat - found.lat[found.of_place], cells.lon - found.lon[found.of_place]).max() < 1
    np.testing.assert_allclose(found.means(cells.lat[None])[0], found.lat, atol=0.3)


def test_a_grid_gets_the_same_forecasts_however_its_cells_are_batched(monkeypatch):
    values = may_mean(-5, 5, 190, 240)[:, None, None] + np.random.default_rng(9).normal(size=(60, 20, 40))
    grid = xr.DataArray(values, {"year": YEARS, "lat": np.linspace(-5, 5, 20), "lon": np.linspace(30, 45, 40)})
    together = predictions(grid, Holdout(), probabilities=True)
    monkeypatch.setattr(posterior, "LARGE_LOCALITY", 1)
    by_locality = predictions(grid, Holdout(), probabilities=True)
    for name in ("forecast", "distribution_spread"):
        np.testing.assert_allclose(by_locality.arrays[name], together.arrays[name], atol=1e-4)
    assert together.msss() > 0.3


@pytest.mark.parametrize("kind", ["counts", "often zero"])
def test_where_nothing_predicts_and_no_shape_fits_the_chances_are_still_climatologys(kind):
    rng = np.random.default_rng(14)
    values = rng.poisson(3, (50, 100)).astype(float)
    if kind == "often zero":
        values = rng.gamma(0.6, 30, (50, 100)) * (rng.random((50, 100)) > 0.3)
    assert predictions(summers(values), probabilities=True).own_scores()["rpss"] > -0.02
