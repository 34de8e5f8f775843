import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client
from numpy.testing import assert_allclose

from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError
from sstcast.extractors import Eofs, Lags
from sstcast.hindcast import Holdout, Pipeline, Strict
from sstcast.hindcast.pretraining import Pretraining
from sstcast.models import Auto, Cca, Local, Mean, MultipleRegression, Pcr, Ridge
from sstcast.models.cluster import dask_fitter
from sstcast.settings.commands import Pretrain
from sstcast.tuning.search import Search, tune
from tests import toy_climate as toy
from tests.configs import config_of, pipeline_of, shortened
from tests.ensembles import task_of, world
from tests.weather import weather

CELLS = ("data=pdo_cells", "data.box=[32,36,200,212]", "extractor.window=4")


def pipeline(*overrides):
    return pipeline_of(config_of("source=simulated", *overrides))


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback, each in a folder of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    private = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--host", address]]
    commands += [["worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]] * 2
    processes = []
    for number, words in enumerate(commands):
        (folder := tmp_path / f"node{number}").mkdir()
        processes.append(subprocess.Popen([Path(sys.executable).with_name("dask"), *words, *private], cwd=folder))
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_serves_the_seasonal_models_with_their_probabilities(tmp_path):
    observed, models = world({"good": 0.4, "poor": 1.5}, years=np.arange(2001, 2021))
    observed[:3, 2, 3] = np.nan
    of_models = task_of(observed, models)
    rain, index = weather(years=20, places=3)
    field, target, _ = toy.observations()
    box = (-10, 10, 180, 215)
    taught = Pretraining(Pretrain(toy.stacked(tmp_path / "sst.nc")), toy.reader(field))
    jobs = [(of_models, Lags(), model, None) for model in (Auto(mixes=16), Local(), Mean(), Pcr(), Cca())]
    for statistic, model in (("rainy_days", Auto(mixes=16)), ("onset", MultipleRegression())):
        jobs.append((seasonal(Input(rain, "OND", statistic=statistic), indices=Input(index)), Lags(), model, None))
    ahead = monthly(Input(target), field=Input(field, box=box), leads=3)
    jobs += [(ahead, Eofs(box=box, modes=3, window=2), model, taught) for model in (Ridge(), Auto(mixes=16))]

    with dask_fitter(workers=2) as fit:
        for task, extractor, model, pretraining in jobs:
            job = Pipeline(task, extractor, model, Holdout(), Strict(), probabilities=True, pretraining=pretraining)
            here, there = job.run().predictions, job.run(fit).predictions
            for name, values in here.arrays.items():
                assert_allclose(there.arrays[name], values, rtol=1e-4, atol=1e-6, err_msg=f"{name} of {model}")


@pytest.mark.slow
def test_results_equal_the_local_ones_and_a_killed_worker_loses_nothing(cluster):
    with dask_fitter(cluster.scheduler.address) as fit:
        for settings in (
            [*CELLS, "model=lr"],
            [*CELLS, *shortened("xgboost")],
            [*CELLS, *shortened("nn_ensemble")],
            ["data=wpshrl", "extractor=nino34", *shortened("gru")],
        ):
            here, there = pipeline(*settings).run(), pipeline(*settings).run(fit=fit)
            assert_allclose(there.predictions.forecast, here.predictions.forecast, atol=1e-4)

        base = pipeline("model=ann", "extractor.window=4", "model.epochs=3")
        search = Search({"model.learning_rate": [0.003, 1e30, 0.01], "model.hidden": [2, 4]}, "grid")
        here, there = (tune(base, search, **options)[1][0].trials for options in ({}, {"fit": fit}))
        assert [trial.value for trial in there] == pytest.approx([trial.value for trial in here], abs=1e-4)

        victim, pid = next(iter(cluster.run(os.getpid).items()))

        def kill_when_busy():
            while not cluster.processing()[victim]:
                time.sleep(0.01)
            os.kill(pid, signal.SIGKILL)

        slow = pipeline(*CELLS, "model=gru", "model.epochs=40")
        threading.Thread(target=kill_when_busy, daemon=True).start()
        assert_allclose(slow.run(fit=fit).predictions.forecast, slow.run().predictions.forecast, atol=1e-4)
        assert len(cluster.nthreads()) == 1


@pytest.mark.slow
def test_the_local_cluster_listens_on_loopback_alone():
    local = pipeline(*CELLS, "model=lr")
    with dask_fitter(workers=2) as fit:
        assert_allclose(local.run(fit=fit).predictions.forecast, local.run().predictions.forecast)
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        hosts = {c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"}
    assert hosts == {"127.0.0.1"}


def test_an_address_without_a_scheduler_is_one_line(monkeypatch):
    monkeypatch.setattr("sstcast.models.cluster.CONNECT", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler"), dask_fitter(f"127.0.0.1:{ours.getsockname()[1]}"):
            pass
