"""Dynamical models in the fold loop and in an outlook."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import xarray as xr

import sstcast
from sstcast.climate.months import month_index, months_of, to_dates
from sstcast.extractors import Eofs, Lags
from sstcast.hindcast import Blocked, Forward, Holdout, Paper, hindcast
from sstcast.models import Auto, Cca, Local, Mean, Pcr, Ridge
from sstcast.runs.forecasters import load_forecasters, save_forecasters
from tests import files
from tests.ensembles import task_of, world

YEARS = np.arange(1989, 2013)
LAST_USABLE = month_index(2010, 4)  # before the start of 1 May
MODELS = [Auto(), Cca(transform="normal"), Cca(3, 2, 2, search=False), Pcr(), Local(), Mean(), Ridge()]


def corrupted(array, is_unknown):
    return array.where(~is_unknown, array + np.random.default_rng(0).normal(3, 5, array.shape))


@cache
def tasks(with_sst):
    """Clean, and with all that a forecaster could not know on 1 May 2010 corrupted: May's SST and later starts too."""
    observed, models = world({"a": 0.5, "b": 1.0}, years=YEARS)
    models["b"] = models["b"].drop_isel(init=[2, 5])
    sst = files.sst().sel(time=slice("1989", None))[:, ::3, ::6]
    later = [
        corrupted(observed, xr.DataArray(months_of(observed.time) > LAST_USABLE, dims="time")),
        {
            name: corrupted(model, xr.DataArray(months_of(model.init) > LAST_USABLE + 1, dims="init"))
            for name, model in models.items()
        },
        corrupted(sst, xr.DataArray(months_of(sst.time) > LAST_USABLE, dims="time")),
    ]
    later[1]["a"][:, -1, 0, 0] = np.nan  # the mask of missing cells is fitted state too
    return [
        task_of(target, given, field={"path": field} if with_sst else None)
        for target, given, field in ((observed, models, sst), later)
    ]


def pair(model, split, **more):
    with_sst = not isinstance(model, Local)
    extractor = Eofs(modes=3) if with_sst else Lags()
    return [hindcast(task, extractor, model, split, **more).predictions for task in tasks(with_sst)]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_nothing_after_a_start_moves_its_forecast(model):
    clean, other = pair(model, Forward(2009), probabilities=True)
    for name in clean.arrays.keys() - {"observed", "crps", "baseline_crps", "climatology_crps"}:
        np.testing.assert_allclose(clean.arrays[name][:2], other.arrays[name][:2], atol=1e-5, err_msg=name)
    assert np.abs(clean.forecast - other.forecast)[2:].mean() > 0.01
    clean, other = pair(model, Holdout(2009), protocol=Paper())
    assert np.abs(clean.forecast - other.forecast)[:2].mean() > 0.01


@pytest.mark.parametrize("model", [Auto(), Cca(search=False)], ids=repr)
def test_in_cross_validation_a_block_moves_only_by_its_own_forecasts(model):
    clean, other = (task_of(*world({"a": 0.5}, seed)) for seed in (0, 1))
    mixed = clean.with_target(values=np.vstack([other.target.values[:6], clean.target.values[6:]]))
    first, second = (
        hindcast(task, Lags(), model, Blocked(5), probabilities=True).predictions for task in (clean, mixed)
    )
    for name in ("forecast", "p_below", "upper"):
        np.testing.assert_allclose(first.arrays[name][:6], second.arrays[name][:6])
        assert np.abs(first.arrays[name] - second.arrays[name])[6:].mean() > 0.005


@pytest.mark.parametrize("model", MODELS[:2] + MODELS[3:5], ids=repr)
def test_a_stored_calibration_forecasts_the_same(model):
    result = hindcast(tasks(False)[0], Lags(), model, Holdout(2009))
    save_forecasters("folds.npz", result.forecasters)
    again = result.plan.forecast(load_forecasters("folds.npz"))
    np.testing.assert_array_equal(again.predictions.forecast, result.predictions.forecast)


@cache
def operational():
    """Observations and hindcasts to 2019, and each model's forecast of 2020."""
    observed, models = world({"a": 0.5, "b": 0.7})
    hindcasts = {name: model.isel(init=slice(-1)) for name, model in models.items()}
    return observed[:-3], hindcasts, {name: model.isel(init=[-1]) for name, model in models.items()}


def trained(*names, **more):
    observed, hindcasts, _ = operational()
    return sstcast.train(observed, "JJA", models={name: hindcasts[name] for name in names}, extractor="lags", **more)


def test_an_outlook_is_the_next_fold_and_reads_a_forecast_with_more_members():
    forecasts = operational()[2]
    members = xr.DataArray([-1.0, 0.25, 0.75], dims="member")
    given = {name: {"forecast": (forecast + members).rename("t")} for name, forecast in forecasts.items()}
    outlook = trained("a", "b").forecast(models=given).predictions
    whole = hindcast(
        task_of(*world({"a": 0.5, "b": 0.7})), Lags(), Auto(), Forward(2017), probabilities=True
    ).predictions
    assert outlook.time.values == to_dates(month_index(2020, 6))
    for name in ("forecast", "p_above"):
        np.testing.assert_allclose(outlook[name].values.ravel(), whole.arrays[name][-1], atol=1e-4)


def test_a_late_model_is_left_out_and_named_and_so_is_its_skill():
    given = {"a": {"forecast": operational()[2]["a"]}}
    late, alone = (trained(*names, split="blocked").forecast(models=given) for names in (["a", "b"], ["a"]))
    assert "Left out, for lack of this start's data: b." in str(late)
    for name in ("forecast", "p_below", "hindcast_msss"):
        np.testing.assert_allclose(late.predictions[name], alone.predictions[name], atol=1e-5)


def test_an_outlook_needs_a_new_start_that_is_like_the_hindcasts():
    run = trained("a", model="local", probabilities=False)
    with pytest.raises(sstcast.InputError, match=r"known by 1 May 2020; name its file.*as_of=2019-05"):
        run.forecast()
    assert run.forecast(as_of="2019-05").predictions.time.dt.year == 2019
    mislabelled = (operational()[2]["a"] + 273.15).assign_attrs(units="degC")
    with pytest.raises(sstcast.InputError, match=r"a in 2020-05 is unlike anything in training.*kelvin"):
        run.forecast(models={"a": {"forecast": mislabelled}})


def test_stations_without_positions_and_one_series_read_the_models_area():
    observed, models = world({"a": 0.4})
    series = observed.mean(["lat", "lon"])
    stations = xr.concat([series, series + 1], xr.DataArray(["x", "y"], dims="station"))
    index = models["a"].weighted(np.cos(np.deg2rad(models["a"].lat))).mean(["lat", "lon"])
    of_index, of_field, of_stations = (
        hindcast(task_of(target, {"a": model}), Lags(), Local(), Holdout(2011)).predictions.forecast
        for target, model in ((series, index), (series, models["a"]), (stations, models["a"]))
    )
    np.testing.assert_allclose(of_field, of_index, atol=1e-5)
    np.testing.assert_allclose(of_stations, of_index + np.array([0, 1]), atol=1e-5)


@pytest.mark.parametrize("model", [Auto(), Cca()], ids=repr)
def test_a_model_with_too_few_training_years_is_not_used(model):
    task = task_of(*world({"a": 0.5, "new": 0.1}))
    old, new = task.models
    new = replace(new, values=np.where(np.arange(30)[:, None] >= 17, new.values, np.nan))
    both, alone, neither = (
        hindcast(replace(task, predictors=drivers), Lags(), model, Holdout(2011), probabilities=True).predictions
        for drivers in ([old, new], [old], [new])
    )
    np.testing.assert_allclose(both.forecast, alone.forecast)
    assert abs(neither.msss()) < 0.1


def test_a_forecast_file_that_gives_nothing_is_named_and_no_old_outlook_is_issued():
    observed, hindcasts, forecasts = operational()
    april = forecasts["a"].isel(lead=[0, 0, 1, 2, 3])
    april = april.assign_coords(init=to_dates([month_index(2020, 4)]), lead=np.arange(5))
    for target in (observed, observed[:-3]):  # in the second, the hindcast's last season is yet to be observed
        run = sstcast.train(target, "JJA", models={"a": hindcasts["a"]}, model="local", probabilities=False)
        for forecast, message in ((april, r"starts on 1 April, .* leads=3"), ("new.nc", r"new\.nc is not there")):
            with pytest.raises(sstcast.InputError, match=message):
                run.forecast(models={"a": {"forecast": forecast}})


def test_a_model_with_too_few_years_is_named_and_issues_nothing():
    observed, hindcasts, forecasts = operational()
    models = {"a": hindcasts["a"], "b": hindcasts["b"].isel(init=slice(-5, None))}
    run = sstcast.train(observed, "JJA", models=models, model="local")
    assert "too few years to be calibrated" in run.notes[-1]
    assert run.models.cor.isna().to_dict() == {"a": False, "b": True, "all combined": False}
    given = {name: {"forecast": forecast} for name, forecast in forecasts.items()}
    assert "Left out, with too few years to be calibrated: b." in str(run.forecast(models=given))
    with pytest.raises(sstcast.InputError, match="no model is left for 2020-06"):
        run.forecast(models={"b": given["b"]})


def test_the_months_that_a_short_forecast_has_are_issued():
    observed, hindcasts, forecasts = operational()
    run = sstcast.train(observed, seasons=["jun", "aug"], models={"a": hindcasts["a"]}, model="local")
    outlook = run.forecast(models={"a": {"forecast": forecasts["a"].isel(lead=[0, 1])}})
    assert outlook.predictions.season.values.tolist() == ["June"]
    assert "No model has a forecast of August." in str(outlook)


def test_a_patchy_year_is_one_that_the_model_lacks():
    observed, models = world({"a": 0.5, "b": 0.7})
    patchy = models["b"].copy()
    patchy[:, 2, 1:] = np.nan
    found, lacking = (task_of(observed, models | {"b": b}) for b in (patchy, models["b"].drop_isel(init=2)))
    np.testing.assert_array_equal(found.models[1].values, lacking.models[1].values)
    assert "too many cells missing, so not used, in 1993" in found.notes[-1]


def test_a_model_alone_is_not_helped_by_the_trend_and_may_have_a_dot_in_its_name():
    observed, models = world({"GEM5.2-NEMO": None, "b": None}, warming=0.3)
    stacked = xr.concat(models.values(), xr.DataArray(list(models), dims="model", name="model"))
    table = sstcast.train(observed, "JJA", models={"nmme": stacked}, extractor="lags", probabilities=False).models
    assert table.msss["b"] < -1 < table.msss["all combined"]
    for model in (Pcr(modes={"GEM5.2-NEMO": 2}), {"name": "pcr", "modes": {"GEM5.2-NEMO": 2}}):
        run = sstcast.train(
            observed, "JJA", models={"nmme": stacked}, model=model, split="holdout", probabilities=False
        )
        assert run.settings["model"]["modes"] == {"GEM5.2-NEMO": 2}
