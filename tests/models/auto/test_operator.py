"""The operator under `model=auto`, on a recharge oscillator whose equations are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from sstcast.data.own import Input, monthly
from sstcast.data.simulated import SimulatedOcean
from sstcast.explain.attribution import attribute
from sstcast.extractors import BoxMean, Lags
from sstcast.hindcast import Holdout, Pipeline, Strict, hindcast
from sstcast.models import Auto
from sstcast.models.auto import model as auto
from sstcast.models.auto.operator import fit_operator
from sstcast.models.auto.operator.fitting import MOST_INDICES
from sstcast.runs.forecasters import load_forecasters, save_forecasters

TIME = pd.date_range("1901-01", "1980-12", freq="MS")
FIRST = 1926
TRAINED = 12 * (FIRST - 1901)


def step(warmth, heat, month):
    """Warmth grows in one half of the year, feeds on stored heat, and spends it."""
    growth = 0.9 + 0.15 * np.cos(2 * np.pi * month / 12)
    return growth * warmth + 0.17 * heat, 0.95 * heat - 0.15 * warmth


@cache
def oscillator(idle=3):
    """Its partner comes after some indices that have nothing to do with it."""
    values = np.random.default_rng(0).normal(0, 0.25, size=(len(TIME), idle + 2))
    for month in range(len(TIME) - 1):
        values[month + 1, :idle] += 0.8 * values[month, :idle]
        values[month + 1, idle:] += step(*values[month, idle:], month)
    return pd.DataFrame(values, TIME, [*(f"idle{number}" for number in range(idle)), "warmth", "heat"])


def task_of(table, lead):
    return monthly(Input(xr.Dataset(table.rename_axis("time")), variable="warmth"), leads=lead)


def run(table, lead=6, window=24, **options):
    return hindcast(task_of(table, lead), Lags(window), Auto(), Holdout(FIRST), **options)


@cache
def usual_run():
    return run(oscillator(), probabilities=True)


def squared_error(result):
    return np.mean((result.predictions.forecast - result.predictions.observed) ** 2)


def without_operator(monkeypatch):
    monkeypatch.setattr(auto, "fit_operator", lambda training: None)


def test_it_finds_the_partner_and_nears_the_true_equations_where_the_regressions_alone_do_not(monkeypatch):
    result = usual_run()
    (forecaster,) = result.forecasters
    assert [forecaster.names[number] for number in forecaster.model.operator.state[:2]] == ["warmth", "heat"]
    starts = np.arange(TRAINED, len(TIME)) - 6
    state = oscillator()[["warmth", "heat"]].to_numpy()[starts].T
    for month in range(6):
        state = step(*state, starts + month)
    least = np.mean((state[0] - result.predictions.observed[:, 0]) ** 2)
    without_operator(monkeypatch)
    assert least < squared_error(result) < 1.2 * least < squared_error(run(oscillator()))


def test_its_80_percent_intervals_hold_about_that():
    arrays = usual_run().predictions.arrays
    assert 0.74 < np.mean((arrays["lower"] <= arrays["observed"]) & (arrays["observed"] <= arrays["upper"])) < 0.86


def test_no_later_month_moves_a_forecast_or_its_interval():
    table = oscillator().copy()
    table.iloc[TRAINED - 5 :] += np.random.default_rng(1).normal(5, 20, table.iloc[TRAINED - 5 :].shape)
    clean, corrupted = usual_run().predictions.arrays, run(table, probabilities=True).predictions.arrays
    for name in ("forecast", "lower", "upper"):
        np.testing.assert_allclose(corrupted[name][0], clean[name][0], atol=1e-9)
        assert abs(corrupted[name][1] - clean[name][1]) > 1e-3


def test_the_training_rows_own_forecasts_are_out_of_sample():
    (training,) = usual_run().plan.sets
    operator, held_out = fit_operator(training)
    inside, outside = (np.mean((each - training.y[:, 0]) ** 2) for each in (operator.predict(training.x), held_out))
    assert 1.05 * inside < outside < 1.5 * inside


def test_an_operator_that_fails_in_the_training_years_loses_its_weight(monkeypatch):
    (training,) = usual_run().plan.sets
    operator, held_out = fit_operator(training)
    monkeypatch.setattr(auto, "fit_operator", lambda training: (operator, 50 * held_out[::-1]))
    (fitted,) = Auto().fit_folds([training])
    assert (fitted.operator.gain < 0.02 * operator.gain).all()


@pytest.mark.parametrize("lead", [1, 6])
def test_on_noise_it_gives_nearly_climatology(lead):
    table = oscillator().assign(warmth=np.random.default_rng(2).normal(size=len(TIME)))
    predictions = run(table, lead).predictions
    assert np.var(predictions.forecast - predictions.references["climatology"]) < 0.01


def test_a_steep_trend_is_followed():
    table = oscillator().assign(warmth=oscillator().warmth + 0.05 * np.arange(len(TIME)))[:"1935"]
    assert squared_error(run(table)) < 1.5 * squared_error(run(oscillator()[:"1935"]))


@pytest.mark.parametrize("case", ["gaps", "one month", "many", "alone", "constant and copy"])
def test_awkward_tables_lose_nothing_by_it(case, monkeypatch):
    table = oscillator(25 if case == "many" else 3).copy()
    if case == "gaps":
        table.iloc[[70, 150, 151, 400], [0, 3]] = np.nan
    if case == "alone":
        table = table[["warmth"]]
    if case == "constant and copy":
        table = table.assign(idle0=1.0, idle1=table.heat)
    window = 1 if case == "one month" else 24
    result = run(table, window=window)
    assert len(result.forecasters[0].model.operator.state) <= MOST_INDICES
    without_operator(monkeypatch)
    assert squared_error(result) < squared_error(run(table, window=window))


def test_a_field_a_reconstruction_and_stations_have_none():
    table = oscillator()["1961":]
    field = Input(SimulatedOcean().sst(np.arange(12 * 1961, 12 * 1981), (-10, 10, 180, 250)))
    stations = xr.DataArray(table[["warmth", "heat"]].rename_axis(index="time", columns="station"), name="heat")
    for task, extractor in [
        (monthly(Input(table.warmth), field=field, leads=3), BoxMean(window=3)),
        (task_of(table, None), Lags(3)),
        (monthly(Input(stations), indices=Input(table[["idle0"]]), leads=3), Lags(3)),
    ]:
        (training,) = Pipeline(task, extractor, Auto(), Holdout(1976), Strict()).plan().sets
        assert fit_operator(training) is None


def test_it_is_stored_and_a_model_that_was_stored_without_one_still_forecasts(tmp_path):
    result = usual_run()
    (forecaster,) = result.forecasters
    arrays = {name: value for name, value in forecaster.model.to_arrays().items() if not name.startswith("operator")}
    save_forecasters(tmp_path / "both.npz", [forecaster, replace(forecaster, model=Auto().with_arrays(arrays))])
    whole, older = load_forecasters(tmp_path / "both.npz")
    np.testing.assert_array_equal(result.plan.forecast([whole]).predictions.forecast, result.predictions.forecast)
    x = result.plan.sets[0].x
    stepped = forecaster.model.operator.predict(x)[:, None]
    np.testing.assert_allclose(older.model.predict(x) + stepped, forecaster.model.predict(x))


def test_its_explanation_adds_up_and_names_the_partner():
    result = run(oscillator(14))  # two indices are left to the regressions
    found = attribute(result, result.plan.tested[::40], background=8)
    assert set(found.importance.index[:2]) == {"heat", "its own last months"}
    np.testing.assert_allclose(found.samples.base + found.values.sum(axis=1), result.predictions.forecast[::40, 0])
