"""`models`, from Python, from a file of settings and from the command line, as far as the task."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sstcast
from sstcast import InputError
from sstcast.api.arguments import Arguments
from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.config.files import read_settings, short_settings, with_dataset
from sstcast.config.overrides import overrides_of
from sstcast.workflows import training
from sstcast.workflows.building import build_task, file_stamps
from tests.data.hindcasts import expected, hindcast, observed

TYPED = ["data=dynamical", "data.target.path=rain.nc", "+data.models.cfs.path=cfs.nc"]


class Built(Exception):
    """Holds the config and the objects that a job would be made of."""


@pytest.mark.parametrize("track", [False, "run"])
def test_objects_reach_the_task_and_a_tracked_run_keeps_them(monkeypatch, track):
    def stop(config, *others):
        raise Built(build_task(config, others[-1], outlook=True)[0], sorted(Path().glob("run/inputs/*")))

    monkeypatch.setattr(training, "build_tracked_job" if track else "build_job", stop)
    model = {"path": hindcast(), "forecast": hindcast(years=[2007]), "box": [0, 9, 0, 360]}
    with pytest.raises(Built) as built:
        sstcast.train(observed(), "JJA", models={"cfs": model}, extractor="lags", track=track)
    task, saved = built.value.args
    assert_allclose(task.predictors[0].values[:17], expected(6, 7, 8, years=np.arange(1991, 2008))[:, 2:])
    assert [file.name for file in saved] == ["models.cfs.forecast.nc", "models.cfs.nc", "target.nc"] * bool(track)


def test_an_outlook_may_be_given_a_forecast_alone():
    new = hindcast(years=[2007])
    arguments = Arguments.of_data({"models": {"a": {"forecast": new}, "b": {"forecast": "b.nc"}}}, [])
    models = arguments.nested["data"]["models"]
    assert models["b"] == {"forecast": "b.nc"}
    assert arguments.objects[models["a"]["forecast"]] is new


def test_a_file_of_settings_implies_the_dataset_and_its_paths_are_its_folders():
    Path("job").mkdir()
    Path("job/cfs.nc").touch()
    Path("job/run.yaml").write_text("target: rain.nc\nmodels:\n  cfs: {path: cfs.nc, forecast: new.nc}\n  b: b.nc\n")
    config = checked_training(composed(overrides_of(with_dataset(read_settings(Path("job/run.yaml"))))))
    models = {"cfs": {"path": "job/cfs.nc", "forecast": "job/new.nc"}, "b": {"path": "b.nc"}}
    assert short_settings(config)["data"] == {"name": "dynamical", "target": {"path": "rain.nc"}, "models": models}
    before = file_stamps(config)
    Path("job/new.nc").touch()
    assert file_stamps(config) != before


@pytest.mark.parametrize(
    ("words", "extractor", "reads_a_field"),
    [([], "eoft", True), (["model=cca"], "lags", False), (["model=cca", "data.field.path=sst.nc"], "eofp", True)],
)
def test_the_default_extractor(words, extractor, reads_a_field):
    config = composed([*TYPED, *words])
    assert (config["extractor"]["name"], config["data"]["field"]["box"] is not None) == (extractor, reads_a_field)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("+data.models.cfs.season=JJA", r"unknown key data\.models\.cfs\.season; .* has path, forecast"),
        ("+data.models.b=b.nc", r"write \+data\.models\.b\.path=b\.nc"),
        ("+data.models.cfs.start_lead=2", r"data\.models\.cfs\.start_lead=2"),
    ],
)
def test_a_models_keys_are_checked(word, message):
    with pytest.raises(InputError, match=message):
        checked_training(composed([*TYPED, word]))


def test_mistakes_in_python_name_the_argument():
    with pytest.raises(InputError, match=r"set models\['cfs'\]\.level"):
        sstcast.train(observed(), "JJA", models={"cfs": hindcast().expand_dims(level=[1, 2])})
    with pytest.raises(InputError, match="data=seasonal reads no models"):
        sstcast.train(observed(), "JJA", models={"cfs": "cfs.nc"}, data="seasonal")
