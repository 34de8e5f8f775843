"""Where networks have no linear start: in the papers' experiments, and in whatever an earlier release wrote."""

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

from sstcast.config.checks import checked_training
from sstcast.config.files import read_settings
from sstcast.upgrade import upgraded_fold_header
from tests.configs import config_of, options

EARLIER_RUN = Path(__file__).parents[2] / "runs" / "format_1" / "gru" / "run.json"


@pytest.mark.parametrize(
    ("experiment", "model"),
    [*((name, "gru") for name in options("experiment")), *(("study_b", name) for name in ("ann", "cnn", "lstm"))],
)
def test_the_papers_experiments_switch_it_off(experiment, model):
    assert config_of(f"experiment={experiment}", f"model={model}")["model"]["linear_start"] is False


def test_earlier_settings_stay_plain_and_a_users_short_file_does_not():
    config, file = json.loads(EARLIER_RUN.read_text())["config"], Path("settings.yaml")
    assert checked_training(config)["model"]["linear_start"] is False
    file.write_text(yaml.safe_dump({"model": {"name": "blend", "members": {"net": config["model"]}}}))
    assert read_settings(file)["model.members.net.linear_start"] is False
    file.write_text("model: {name: gru, hidden: 4}")
    assert "model.linear_start" not in read_settings(file)
    blend = {"settings": {"members": {"net": {"model": "Net", "settings": config["model"]}}}}
    (fold,) = upgraded_fold_header({"folds": [blend]})["folds"]
    assert fold["settings"]["members"]["net"]["settings"]["linear_start"] is False


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.slow
def test_a_study_of_format_2_goes_on_with_plain_networks(train):
    words = ["source=simulated", "model=ann", "model.epochs=2", "model.seeds=1", "extractor.window=2", "tune=bayes"]
    words += ["shap=false", "probabilities=false"]
    train(*words, "tune.trials=2", "model.linear_start=false", "hydra.run.dir=a")
    (note,) = Path("mlruns/studies").glob("*/study.json")
    stored = json.loads(note.read_text())
    assert "model.linear_start" not in stored["subject"]  # which format 2 lacked
    with pytest.raises(SystemExit, match=r"begun with model\.linear_start=False, and now it is True"):
        train(*words, f"tune.name='{note.parent.name}'")
    note.write_text(json.dumps(stored | {"format_version": 2}))
    train(*words, "tune.trials=3", "hydra.run.dir=b")
    columns = ["value", "model.hidden", "model.learning_rate"]
    pd.testing.assert_frame_equal(pd.read_csv("b/trials.csv")[columns][:2], pd.read_csv("a/trials.csv")[columns][:2])
    assert json.loads(Path("b/run.json").read_text())["config"]["model"]["linear_start"] is False
