"""MLflow and Hydra are imported where they are used, so that the networks' tests run on a box without them."""

import logging
import shutil
import signal
import sys
from concurrent.futures import Future
from functools import partial
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

from sstcast.cli.main import main
from sstcast.plots import page
from tests.browser import browser  # noqa: F401


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch):
    monkeypatch.setattr(page, "PRINT_DPI", 30)


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are made, but not laid out or saved, which is most of a command's time."""
    (nothing := Future()).set_result("")
    monkeypatch.setattr(page, "_painters", lambda: SimpleNamespace(submit=lambda *_: nothing))
    monkeypatch.setattr(Figure, "savefig", lambda _, path, **__: path.touch())


@pytest.fixture
def sstcast(monkeypatch):
    """Runs `sstcast ...` in this process, and puts back the settings of the process that it changes."""
    for name in ("HYDRA_FULL_ERROR", "SSTCAST_COMMAND_ID"):
        monkeypatch.setenv(name, "")
    for logger in (logging.getLogger(), logging.getLogger("sstcast")):
        monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["sstcast", *words])
        main()

    return command


@pytest.fixture
def train(sstcast):
    return partial(sstcast, "train")


@pytest.fixture
def stored_runs(tmp_path):
    from mlflow import MlflowClient

    def stored_runs():
        client = MlflowClient(f"sqlite:///{tmp_path}/mlruns/mlflow.db")
        return client, client.search_runs([client.get_experiment_by_name("sstcast").experiment_id])

    return stored_runs


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from mlflow import MlflowClient

    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def ready_store(empty_database, tmp_path):
    """Saves the two seconds that making a database takes."""
    (tmp_path / "mlruns").mkdir()
    shutil.copy(empty_database, tmp_path / "mlruns")
