"""Pre-training, on a climate whose best forecast is known."""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.svm import SVR

import sstcast
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError
from sstcast.extractors import Eofs, Lags
from sstcast.hindcast import Holdout, Pipeline, Strict
from sstcast.hindcast.pretraining import Pretraining
from sstcast.models import Auto, Estimator, Lim, Ridge
from sstcast.models.fitting import fit_here
from sstcast.models.nets import Net
from sstcast.models.nets.pretraining import Pretrainer
from sstcast.models.pretrained import fit_pupils
from sstcast.runs.forecasters import load_forecasters, save_forecasters
from sstcast.runs.record import RunRecord
from sstcast.runs.store import Store
from sstcast.settings.commands import Pretrain, SimulatedTarget
from sstcast.tuning.evidence import chances_of_luck
from tests import toy_climate as toy
from tests.configs import config_of

FIELD, INDEX, STATE = toy.observations()
LEAD = 3
BOX = (-10, 10, 180, 215)
SMALL = {"hidden": 8, "epochs": 2, "learning_rate": 0.02}
TASK = monthly(Input(INDEX), field=Input(FIELD, box=BOX), leads=LEAD)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return toy.stacked(tmp_path_factory.mktemp("runs") / "sst.nc")


def pipeline(path, model, task=TASK, extractor=None, **settings):
    pretraining = Pretraining(Pretrain(path, **settings), toy.reader(FIELD))
    extractor = extractor or Eofs(box=BOX, modes=3, window=2)
    return Pipeline(task, extractor, model, Holdout(1974), Strict(), baseline="flat", pretraining=pretraining)


def distance_from_the_best(result):
    """The mean squared difference from the true operator's forecast, as a share of that forecast's variance."""
    best = (STATE @ np.linalg.matrix_power(toy.OPERATOR, LEAD))[result.predictions.time - 12 * 1960 - LEAD, 0]
    # The training years' means of each calendar month are part of any forecast's error, and are no teacher's doing.
    errors = (result.predictions.forecast[:, 0] - best).reshape(-1, 12)
    return errors.var(axis=0).mean() / best.var()


def test_the_linear_teacher_finds_the_true_operator(runs):
    assert distance_from_the_best(pipeline(runs, Ridge(), amount="all").run()) < 0.02


def test_indices_are_read_from_the_field_and_taught_alike(runs):
    other = xr.DataArray(STATE[:, 1], INDEX.coords, name="other")
    task = monthly(Input(INDEX), indices=Input(other), leads=LEAD)
    assert distance_from_the_best(pipeline(runs, Ridge(), task, Lags(2), amount="all").run()) < 0.02


def test_wrong_simulations_are_dropped_and_right_ones_rescue_a_poor_model(runs, tmp_path):
    wrong = pipeline(toy.stacked(tmp_path / "wrong.nc", -toy.OPERATOR), Ridge(alpha=100.0))
    found = wrong.run()
    assert found.forecasters[0].model.amount_ == 0
    assert distance_from_the_best(found) < 2 * distance_from_the_best(replace(wrong, pretraining=None).run()) + 0.02
    assert pipeline(runs, Estimator(SVR(C=100, gamma=1))).run().forecasters[0].model.amount_ >= 0.8


def test_no_amount_is_the_model_alone(runs):
    none = pipeline(runs, Lim(), amount=0.0)
    np.testing.assert_allclose(
        none.run().predictions.forecast, replace(none, pretraining=None).run().predictions.forecast
    )


def test_a_second_variable_is_read_at_each_place_that_it_covers(runs, tmp_path):
    def rain(series):  # it follows the ocean by three months
        return np.roll(series, 3, axis=0)

    cells = toy.field_of(rain(STATE)).isel(
        lat=xr.DataArray([0, 2, 1], dims="station"), lon=xr.DataArray([1, 4, 2], dims="station")
    )
    cells = cells.assign_coords(station=["a", "b", "far"], lat=("station", [-7.5, 2.5, 50.0]))
    task = seasonal(Input(cells, season="OND"), field=Input(FIELD, box=BOX, season="JAS"))
    target = SimulatedTarget(toy.stacked(tmp_path / "rain.nc", change=rain))
    result = pipeline(runs, Ridge(), task, Eofs(box=BOX, modes=3), target=target, amount="all").run()
    assert result.forecasters[0].model.amount_.tolist() == [1, 1, 0]
    assert (result.predictions.column_scores()["cor"][:2] > 0.97).all()


@pytest.mark.parametrize("model", [Auto(), Net("gru", epochs=2, seeds=2, blocks=2)], ids=["auto", "gru"])
def test_a_stored_model_forecasts_alike_and_has_its_own_slope(runs, model):
    result = pipeline(runs, model, amount=0.3, **SMALL).run()
    save_forecasters(Path("folds.npz"), result.forecasters)
    (stored,) = load_forecasters(Path("folds.npz"))
    np.testing.assert_allclose(
        result.plan.forecast([stored]).predictions.forecast, result.predictions.forecast, atol=1e-6
    )
    x, nudge = result.plan.sets[0].x[:5], 0.01 * np.random.default_rng(0).normal(size=result.plan.sets[0].x.shape[1:])
    change = (stored.model.predict(x + nudge) - stored.model.predict(x - nudge))[:, 0] / 2
    np.testing.assert_allclose((stored.model.gradient(x) * nudge).sum(axis=(1, 2)), change, atol=1e-4)


def test_one_network_serves_all_folds_and_leads_and_resumes_as_if_never_stopped(runs, monkeypatch):
    whole = pipeline(runs, Net("mlp"), amount="all", checkpoints="whole", **SMALL)
    assert distance_from_the_best(whole.run()) < 0.1

    def interrupt(_):
        raise InterruptedError

    cut = pipeline(runs, Net("mlp"), amount="all", checkpoints="cut", **SMALL)
    network = cut.pretraining.network(cut.plan(), 0, cut.model)
    with pytest.raises(InterruptedError):
        network.train(interrupt)
    epochs = []
    resumed = network.train(epochs.append)
    assert len(epochs) == 1
    np.testing.assert_array_equal(resumed.heads, whole.pretraining.network(whole.plan(), 0, whole.model).learnt.heads)

    monkeypatch.setattr(Pretrainer, "training_step", None)
    replace(whole, task=monthly(Input(INDEX), field=Input(FIELD, box=BOX), leads=7), split=Holdout(1980)).run()


def test_what_cannot_be_simulated_is_refused(runs):
    noise = INDEX.copy(data=np.random.default_rng(0).normal(size=len(INDEX)))
    tasks = {
        "name its simulations with pretrain.target.path": monthly(Input(noise), field=Input(FIELD, box=BOX), leads=1),
        "must simulate that field": monthly(
            Input(INDEX), field=Input(FIELD.rename("slp").assign_attrs(units="hPa"), box=BOX), leads=1
        ),
        "teaches forecasts": monthly(Input(INDEX), indices=Input(noise.rename("noise"))),
    }
    for cause, task in tasks.items():
        refused = pipeline(runs, Ridge(), task, None if task.field else Lags(2))
        with pytest.raises(InputError, match=cause):
            refused.pretraining.check(refused.plan())


def test_the_observations_are_no_simulations_but_a_free_run_of_the_same_years_is(tmp_path):
    longer = np.vstack([STATE, toy.states(1, 10)])
    (toy.field_of(longer) + 273.15).assign_attrs(units="K").to_netcdf(tmp_path / "reanalysis.nc")
    toy.field_of(toy.states(2, 34)).to_netcdf(tmp_path / "free.nc")
    free, copied = (pipeline(str(tmp_path / name), Ridge()) for name in ("free.nc", "reanalysis.nc"))
    free.pretraining.check(free.plan())
    with pytest.raises(InputError, match=r"reanalysis .* would teach the test years"):
        copied.pretraining.check(copied.plan())


def test_autos_operator_does_not_forecast_again_what_the_teacher_has(runs):
    task = monthly(Input(INDEX), indices=Input(xr.DataArray(STATE[:, 1], INDEX.coords, name="other")), leads=LEAD)
    parts = pipeline(runs, Auto(ocean=False), task, Lags(2), amount=0.3).run().forecasters[0].model.parts
    assert parts["alone"].operator is not None
    assert parts["tuned"].operator is None


def test_beside_the_ocean_model_a_teacher_must_show_that_it_adds(runs):
    given = pipeline(runs, Ridge())
    plan = given.plan()
    (pupil,) = given.pretraining.pupils(plan, [Ridge()])
    first, *others = pupil.training.features
    beside = replace(pupil.training, features=(first._replace(kind="ocean model", explained=0.9), *others))
    usual, wary = (model.amount_ for model in fit_pupils([pupil, pupil._replace(training=beside)], fit_here))
    assert wary < 0.5 < usual


def test_two_held_out_models_can_still_tell_a_steady_gain_from_luck(runs):
    taught = pipeline(runs, Net("mlp", epochs=1, seeds=1), **SMALL)
    errors = taught.pretraining.network(taught.plan(), 0, taught.model).learnt.held_errors
    assert chances_of_luck(0.05 * errors[None]) < 0.05


def test_an_outlook_from_other_simulations_does_not_claim_the_runs_skill(tmp_path):
    path = toy.stacked(tmp_path / "runs.nc")
    run = sstcast.train(INDEX, **arguments(path, leads=3, model="ridge", pretrain_amount="all", shap=False))
    assert "simulations are not" not in str(run.forecast())
    toy.stacked(path, operator=0.5 * toy.OPERATOR)
    assert "its simulations are not the run's" in str(run.forecast())


def test_an_amount_of_zero_is_none():
    for amount in ("0", "none"):
        config = config_of("data=pdo_forecast", "model=ridge", "pretrain.path=a.nc", f"pretrain.amount={amount}")
        assert config["extractor"] == config_of("data=pdo_forecast", "model=ridge")["extractor"]
        assert "pretrained" not in RunRecord(config, TASK, {}, []).name


def test_a_run_without_pretraining_is_described_as_before():
    record = RunRecord(config_of("model=ridge"), TASK, {}, [])
    assert not any("pretrain" in key for key in record.study_subject | record.params())


def arguments(runs, **more):
    given = {"field": FIELD, "leads": [2, 3], "extractor": {"name": "eofg", "modes": 3, "window": 2}}
    return given | {"pretrain": runs, "split_first": 1976} | more


@pytest.mark.slow
def test_a_search_is_scored_on_simulations_and_the_run_is_tracked_and_reloads(runs):
    given = arguments(runs, model={"name": "ann", "epochs": 2, "seeds": 2, "blocks": 2}, pretrain_epochs=2)
    run = sstcast.train(INDEX, **given, tune="bayes", tune_trials=2, tune_winner="best", shap=False, track="run")
    store = Store()
    trials = store.tagged_runs(job="trial")
    assert {trial.data.tags["period"] for trial in trials} == {"held-out climate models"}
    assert "pretrain.hidden" in trials[0].data.params
    for tracked in (run.id, trials[0].info.run_id):
        assert len(store.client.get_metric_history(tracked, "held_out_loss")) == 2
    logged = store.client.get_run(run.id).data.metrics["pretrain_msss"]
    assert logged == pytest.approx(pd.read_csv("run/pretraining.csv").pretrain_msss.mean())

    checkpoints = {file: file.stat().st_mtime_ns for file in Path("cache").rglob("*.npz")}
    again = sstcast.load_run(run.id)
    assert again.forecast().predictions.forecast.notnull().all()
    again.explain(selection_repeats=0)
    again.audit(surrogates=19)
    repeated = sstcast.train(settings="run/settings.yaml")
    xr.testing.assert_allclose(repeated.predictions.forecast, run.predictions.forecast)
    assert checkpoints == {file: file.stat().st_mtime_ns for file in Path("cache").rglob("*.npz")} != {}


@pytest.mark.slow
def test_training_that_is_killed_goes_on_from_its_checkpoint(runs):
    settings = SMALL | {"epochs": 12, "patience": 12, "amount": "all"}
    code = (
        "from tests.hindcast.test_pretraining import *;"
        f"pipeline({runs!r}, Net('mlp'), checkpoints={str(Path('killed').absolute())!r}, **{settings}).run()"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) as process:
        while process.poll() is None and not list(Path("killed").glob("?" * 20 + ".npz")):
            time.sleep(0.01)
        process.kill()
    resumed, whole = (pipeline(runs, Net("mlp"), checkpoints=folder, **settings) for folder in ("killed", "whole"))
    epochs = []
    resumed.pretraining.network(resumed.plan(), 0, resumed.model).train(epochs.append)
    assert 0 < len(epochs) < 12
    np.testing.assert_array_equal(resumed.run().predictions.forecast, whole.run().predictions.forecast)
