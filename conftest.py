import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# As in the commands: searching the imports' millions of objects for garbage would take much of the time.
gc.set_threshold(200_000, 20, 20)

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

REAL_DATA = os.environ.get("SSTCAST_DATA")
REAL_DATA = REAL_DATA and Path(REAL_DATA).absolute()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test touches the network, the user's cache or the user's runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSTCAST_OFFLINE", "1")
    monkeypatch.setenv("SSTCAST_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path.parent / "matplotlib"))
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    for name in ("SSTCAST_MIRROR", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def real_data(monkeypatch, isolated):
    if not REAL_DATA:
        pytest.skip("needs the observations: set SSTCAST_DATA")
    monkeypatch.setenv("SSTCAST_DATA", str(REAL_DATA))
    return REAL_DATA
