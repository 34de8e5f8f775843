"""`auto` with dynamical models, where the truth is known."""

import numpy as np
import pytest
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.explain.models import compare_models
from sstcast.extractors import Lags
from sstcast.hindcast import Blocked, Holdout, Pipeline, Strict, hindcast
from sstcast.models import Auto, Local
from sstcast.models.auto.combination import patterns
from sstcast.models.auto.mixes import Mixes
from tests.ensembles import YEARS, task_of, world


def scores(observed, models, model=None):
    task = task_of(observed, models)
    return hindcast(task, Lags(), model or Auto(), Blocked(6), probabilities=True).predictions.scores()


def test_useless_models_get_no_weight_and_cost_no_skill():
    observed, models = world({"good": 0.4, "useless": None, "idle": None, "fair": 0.8})
    pipeline = Pipeline(task_of(observed, models), Lags(), Auto(), Blocked(6), Strict())
    compared = compare_models(pipeline, pipeline.run()).mean(["lat", "lon"]).to_pandas()
    assert compared.weight.sum() == pytest.approx(1)
    assert compared.weight[["useless", "idle"]].max() < 0.03 < compared.weight["fair"] < compared.weight["good"]
    useful = {name: models[name] for name in ("good", "fair")}
    assert compared.msss["all combined"] > scores(observed, useful)["msss"] - 0.02 > 0.55
    assert compared.raw_bias["good"] == pytest.approx(3, abs=0.3)
    assert compared.raw_msss["good"] < 0 < compared.msss["good"]  # it swings twice too far


def test_on_noise_it_stays_near_climatology_and_its_intervals_hold():
    found = [scores(*world({"a": None, "b": None, "c": None}, seed)) for seed in range(5)]
    assert np.mean([each["msss"] for each in found]) > -0.04
    assert np.mean([each["coverage"] for each in found]) == pytest.approx(0.8, abs=0.04)


def test_it_finds_a_signal_that_the_model_puts_in_the_wrong_place():
    observed, models = world({"a": 0.3}, unforced=0.3)
    misplaced = {"a": -models["a"].assign_coords(lon=models["a"].lon + 150).assign_attrs(units="")}
    found = scores(observed, misplaced)
    assert found["msss"] > 0.6
    assert found["coverage"] == pytest.approx(0.8, abs=0.07)


def test_it_follows_each_cell_where_the_cells_have_nothing_in_common():
    rng = np.random.default_rng(0)
    grid = {"lat": np.arange(20.0), "lon": np.arange(20.0)}
    signal = rng.normal(size=(len(YEARS), 20, 20))
    model = xr.DataArray(signal, {"init": to_dates(12 * YEARS + 4), **grid}, name="t").expand_dims(lead=np.arange(4))
    months = (12 * YEARS[:, None] + np.arange(5, 8)).ravel()
    observed = xr.DataArray(
        (signal + rng.normal(size=signal.shape)).repeat(3, axis=0), {"time": to_dates(months), **grid}
    )
    assert (
        scores(observed.rename("t"), {"a": model})["msss"]
        > scores(observed.rename("t"), {"a": model}, Local())["msss"]
        > 0.4
    )


def test_it_follows_a_warming_that_the_models_lack():
    observed, _ = world({}, warming=0.3)
    found = hindcast(task_of(observed, world({"a": 0.4})[1]), Lags(), Auto(), Blocked(6), probabilities=True)
    assert found.predictions.reference == "trend"
    assert found.predictions.scores()["msss"] > 0.3


def test_in_a_year_that_a_model_lacks_the_others_stand_in_and_it_is_less_sure():
    observed, models = world({"best": 0.1, "other": 0.7}, unforced=0.2)
    whole, gappy, without = (
        hindcast(task_of(observed, given), Lags(), Auto(), Holdout(2011), probabilities=True).predictions
        for given in (models, models | {"best": models["best"].isel(init=slice(25))}, {"other": models["other"]})
    )
    np.testing.assert_allclose(gappy.forecast[:5], whole.forecast[:5])
    assert np.abs(gappy.forecast - without.forecast)[5:].mean() < 0.5 * np.abs(without.anomalies[1]).mean()
    spread = gappy.distribution.spread
    assert spread[5:].mean() == pytest.approx(without.distribution.spread.mean(), rel=0.25)
    assert spread[5:].mean() > 1.5 * spread[:5].mean()


def test_with_one_mix_and_one_strength_the_second_step_is_a_ridge_regression(monkeypatch):
    monkeypatch.setattr(patterns, "MULTIPLES", np.array([0, 0.5]))
    monkeypatch.setattr(patterns, "WILD_CHANCE", 1e-300)
    monkeypatch.setattr(patterns, "NOTHING_CHANCE", 1e-300)
    rng = np.random.default_rng(0)
    x, y = (values - values.mean(axis=0) for values in (rng.normal(size=(20, 4)), rng.normal(size=(20, 3))))
    variances, source_of = np.array([0.7, 0.3, 0.5, 0.5]), np.array([0, 0, 1, 1])
    found = patterns.regress(x, y, source_of, variances, Mixes(np.array([[2.0, 0.4]]), np.zeros(1)), sharing=1)

    penalty = np.diag(1 / (0.5 * variances * [2, 2, 0.4, 0.4]))

    def ridge(rows):
        return np.linalg.solve(x[rows].T @ x[rows] + penalty, x[rows].T @ y[rows])

    np.testing.assert_allclose(found.coef @ found.patterns, ridge(slice(None)))
    left_out = [x[row] @ ridge(np.arange(20) != row) for row in range(20)]
    np.testing.assert_allclose(found.left_out @ found.patterns, left_out)
