"""Regressors on many targets: one kernel for a fold's SVRs, and other processes for their fits."""

import os
import time
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVR
from xgboost import XGBRegressor

from sstcast import parallel, processes
from sstcast.models import Estimator, TrainingSet
from sstcast.models.registry import described, restored
from sstcast.processes import map_processes

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(40, 2, 3)), RNG.normal(size=(40, 120))
NEW = RNG.normal(size=(7, 2, 3))
TREES = XGBRegressor(n_estimators=3, max_depth=2, subsample=0.5, random_state=0, n_jobs=1)


def fitted(regressor, y, threads=1):
    return Estimator(regressor, threads=threads).fit_folds([TrainingSet(X, y, None, None)])[0]


@pytest.mark.parametrize("regressor", [SVR(gamma=0.1), SVR(gamma=0.1, epsilon=9), SVR(), TREES], ids=range(4))
def test_each_target_gets_the_regressors_own_forecast_also_joined_and_stored(regressor):
    expected = np.column_stack([regressor.fit(X.reshape(40, -1), y).predict(NEW.reshape(7, -1)) for y in Y.T[:3]])
    model = Estimator(regressor).joined([fitted(regressor, Y[:, :1]), fitted(regressor, Y[:, 1:3])])
    for each in (model, restored(described(model), model.to_arrays())):
        assert_allclose(each.predict(NEW), expected, atol=1e-12)


def test_a_small_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(parallel, "_asked_of_many", 0)
    monkeypatch.setattr(processes, "_pool", lambda _: pytest.fail("a process was started"))
    assert parallel.map_many(abs, range(-200, 0), threads=2, label="") == list(range(200, 0, -1))


@pytest.mark.slow
@pytest.mark.parametrize("regressor", [SVR(gamma=0.1), TREES], ids=["svr", "xgboost"])
def test_other_processes_give_the_same_forecasts(regressor, monkeypatch):
    monkeypatch.setattr(parallel, "_asked_of_many", 99)
    monkeypatch.setattr(parallel, "BATCH", 0)
    submitted, futures = processes._submitted, []

    def waited_for(*job):
        futures.append(submitted(*job))
        futures[-1].result()
        return futures[-1]

    monkeypatch.setattr(processes, "_submitted", waited_for)
    assert_array_equal(fitted(regressor, Y, threads=2).predict(NEW), fitted(regressor, Y).predict(NEW))
    assert len(futures) > 60


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["raises", "dies"])
def test_what_fails_in_a_worker_is_done_here(fate):
    def work(parent, number):
        if os.getpid() != parent and number:
            os._exit(1) if fate == "dies" else 1 / 0
        time.sleep(0.01)
        return number

    processes._pool(1).submit(processes._quieten).result()
    assert map_processes(partial(work, os.getpid()), range(30), cores=2, advance=lambda: None) == list(range(30))
    processes._pool.cache_clear()
