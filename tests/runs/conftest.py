import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from sstcast.runs.store import Store


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("new")), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        return Store().folder / "mlflow.db"


@pytest.fixture
def put_database(new_database):
    """Saves the time that making one takes."""

    def put_database(path="mlruns/mlflow.db"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(new_database, path)).absolute()

    return put_database


@pytest.fixture
def store(put_database):
    put_database()
    return Store()
