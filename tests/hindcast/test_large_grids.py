"""The ways of a large grid, forced on a small one, give what the plain ways give. What is too large is refused."""

import tracemalloc

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sstcast
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError
from sstcast.extractors import Eofs
from sstcast.hindcast import Blocked, Forward, Pipeline, Strict
from sstcast.hindcast.on_demand import OnDemand
from sstcast.hindcast.pipeline import run_together
from sstcast.models import Auto, Blend, Cca, Pcr, Ridge
from tests import toy_climate as toy

FIELD, INDEX, _ = toy.observations()
BOX = (-10, 10, 180, 215)


def small_grid():
    """With a coast, a gap, a cell that is mostly dry, and one that has a floor in its first years only."""
    rng = np.random.default_rng(0)
    values = 50 * np.exp(0.3 * INDEX.to_numpy()[:, None, None] + 0.3 * rng.normal(size=(len(INDEX), 3, 4)))
    values[:, 0, 0] = values[30:45, 1, 1] = np.nan
    values[:, 2, 2] = (values[:, 2, 2] - 90).clip(0)
    values[-30:, 0, 1] -= 200
    return xr.DataArray(values, {"time": INDEX.time, "lat": [0.0, 1, 2], "lon": [30.0, 31, 32, 33]}, name="rain")


def treat_as_huge(monkeypatch):
    for name, value in {
        "hindcast.loop.LARGE": 0,
        "hindcast.loop.HUGE": 0,
        "hindcast.waves.WAVE_VALUES": 0,
        "hindcast.calibration.BLOCK_VALUES": 100,
    }.items():
        monkeypatch.setattr(f"sstcast.{name}", value)


@pytest.mark.parametrize(
    ("model", "split"),
    [(Auto(mixes=16), Forward(1979)), (Ridge(), Forward(1979)), (Cca(), Forward(1979)), (Cca(), Blocked(4))],
    ids=["auto", "ridge", "cca", "blocked"],
)
def test_waves_of_folds_give_the_same_hindcast(model, split, monkeypatch):
    task = seasonal(Input(small_grid(), "JJA"), Input(FIELD, box=BOX))

    def run(needed):
        pipeline = Pipeline(task, Eofs(box=BOX, modes=3), model, split, Strict(), probabilities=True, threads=1)
        return run_together([pipeline], needed=needed)[0]

    plain = run("models").predictions.arrays
    treat_as_huge(monkeypatch)
    monkeypatch.setattr("sstcast.verify.predictions.SINGLE_PRECISION_FROM", 0)
    light, last = run("forecasts"), run("last fold")
    assert isinstance(light.plan.preparations, OnDemand)
    assert light.predictions.forecast.dtype == np.float32
    assert light.predictions.arrays.keys() == plain.keys()
    for name, values in plain.items():
        assert_allclose(light.predictions.arrays[name], values, rtol=1e-6, atol=1e-9, err_msg=name)
        assert_allclose(
            last.predictions.arrays[name], values[-len(last.predictions.time) :], rtol=1e-6, atol=1e-9, err_msg=name
        )


@pytest.mark.parametrize("model", [Cca(transform="normal"), Pcr(), Blend({"cca": Cca(), "ridge": Ridge()})], ids=repr)
def test_one_place_of_a_fitted_model_is_forecast_without_the_others(model):
    """Or its Shapley values would take memory for all the places."""
    task = seasonal(Input(small_grid(), "JJA"), Input(FIELD, box=BOX))
    result = Pipeline(task, Eofs(box=BOX, modes=3), model, Forward(1979), Strict(), threads=1).run()
    fitted, x = result.forecasters[-1].model, result.plan.sets[-1].x
    one, places = fitted.of_target(4), task.target.columns.count
    assert_allclose(one.predict(x), fitted.predict(x)[:, [4]], atol=1e-12)
    assert any(array.shape[-1:] == (places,) for array in fitted.to_arrays().values())
    assert all(array.shape[-1:] != (places,) for array in one.to_arrays().values())
    assert one.to_arrays().keys() == fitted.to_arrays().keys()


@pytest.mark.slow
def test_a_huge_run_has_the_same_outlook_and_explanation(monkeypatch):
    def answers():
        settings = {"field": FIELD, "model_mixes": 16, "split_first": 1978, "threads": 1}
        run = sstcast.train(small_grid()[:-12], "JJA", **settings)
        outlook = run.forecast(exceed=[40])
        tables = xr.Dataset(outlook.drivers), run.explain().shap
        return run.scores, outlook.predictions, outlook.exceedance, *tables

    plain = answers()
    treat_as_huge(monkeypatch)
    for ours, theirs in zip(answers(), plain, strict=True):
        xr.testing.assert_allclose(ours, theirs, atol=1e-6)


def unread_grid(path, rows, columns):
    """Its values are never written, so the file is small."""
    axes = {"time": INDEX.time, "lat": np.linspace(-30, 30, rows), "lon": np.linspace(0, 60, columns)}
    xr.Dataset(coords=axes).to_netcdf(path)
    with netCDF4.Dataset(path, "a") as file:
        file.createVariable("rain", "f4", tuple(axes), chunksizes=(1, 100, 100), fill_value=np.nan).units = "mm"
    return path


@pytest.mark.parametrize(
    ("side", "make", "complaint"),
    [
        (1800, lambda path: seasonal(Input(path, "JJA"), Input(FIELD)), "3,240,000 places.*3,000,000; set data.target"),
        (1000, lambda path: seasonal(Input(path), Input(FIELD), seasons=["JJA", "SON"], leads=range(1, 7)), "in 12 h"),
        (1000, lambda path: monthly(Input(path), field=Input(FIELD)), "288 samples make 288,000,000 values"),
    ],
    ids=["places", "cases", "months"],
)
def test_a_job_past_the_limits_is_refused_before_it_is_read(side, make, complaint, tmp_path):
    path = unread_grid(tmp_path / "rain.nc", side, side)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=complaint):
            make(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_a_box_brings_a_grid_within_the_limits(tmp_path):
    with pytest.raises(InputError) as refusal:
        seasonal(Input(unread_grid(tmp_path / "rain.nc", 1800, 1800), "JJA", box=(0, 0.2, 1, 1.2)), Input(FIELD))
    assert "places" not in str(refusal.value)  # it is read, and found empty
