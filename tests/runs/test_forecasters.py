import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor

from sstcast.data.datasets import wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.errors import InputError
from sstcast.extractors import Eofs
from sstcast.hindcast import Forward, hindcast
from sstcast.models import Estimator, Ridge
from sstcast.runs.forecasters import load_forecasters, save_forecasters
from tests.configs import config_of, options, run, shortened


def assert_survives_storage(result, path, monkeypatch):
    save_forecasters(path, result.forecasters)
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_, **__: pytest.fail("a stored run was unpickled"))
    forecasts = [
        loaded.anomaly(prepared.windows[fold.test]) + loaded.baseline.at(result.plan.samples.timing.time[fold.test])
        for loaded, prepared, fold in zip(
            load_forecasters(path), result.plan.preparations, result.plan.folds, strict=True
        )
    ]
    assert_allclose(np.concatenate(forecasts), result.predictions.forecast, rtol=1e-12)


@pytest.mark.parametrize("protocol", ["strict", "paper"])
@pytest.mark.parametrize("model", options("model"))
def test_every_fold_of_every_model_forecasts_the_same_once_loaded(model, protocol, tmp_path, monkeypatch):
    settings = ["source=simulated", "data=wpshrl", "split=blocked", f"protocol={protocol}"]
    assert_survives_storage(run(config_of(*settings, *shortened(model))), tmp_path / "folds.npz", monkeypatch)


def test_a_regressor_that_we_do_not_ship_is_stored_too(tmp_path, monkeypatch):
    result = hindcast(wpshrl(SimulatedOcean()), Eofs(), Estimator(RandomForestRegressor(5)), Forward(2019))
    assert_survives_storage(result, tmp_path / "folds.npz", monkeypatch)


def test_what_only_a_pickle_could_hold_is_not_stored(tmp_path, monkeypatch):
    result = hindcast(wpshrl(SimulatedOcean()), Eofs(), Ridge(), Forward(2019))
    monkeypatch.setattr(Ridge, "to_arrays", lambda _: {"weights": np.array([{}])})
    with pytest.raises(ValueError, match="allow_pickle"):
        save_forecasters(tmp_path / "folds.npz", result.forecasters)


def test_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "folds.npz", header=json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="later sstcast"):
        load_forecasters(tmp_path / "folds.npz")
