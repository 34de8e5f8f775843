"""A user's short YAML file, and the one that each run leaves."""

import json
from pathlib import Path

import pytest
import yaml

from sstcast.cli.words import for_hydra
from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.config.files import write_settings
from tests import files
from tests.configs import config_of, options

MINE = """\
data:
  target: {path: '夏 ${rain}.csv', season: JJAS}
  field: {path: sst.nc}
model: cca
extractor: {name: eofp, modes: 4}
split.first: 2005
"""


def config_from(*words):
    overrides = for_hydra(list(words))
    return checked_training(composed(overrides), overrides)


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.slow
def test_a_short_file_runs_from_any_folder_and_the_runs_own_repeats_it(train):
    Path("project").mkdir()
    Path("project/mine.yaml").write_text(MINE, encoding="utf-8")
    files.stations().to_csv("project/夏 ${rain}.csv", index=False)
    files.sst().to_netcdf("project/sst.nc")
    train("project/mine.yaml", "hydra.run.dir=first")
    train("--config-dir", "project", "--config-name", "mine", "-m", "model=cca,mlr", "hydra.sweep.dir=sweep")
    train("first/settings.yaml", "hydra.run.dir=again")
    first, again, same, other = (
        json.loads(Path(folder, "metrics.json").read_text()) for folder in ("first", "again", "sweep/0", "sweep/1")
    )
    assert first["n"] == 6
    assert first == again == same != other
    assert len(Path("first/settings.yaml").read_text(encoding="utf-8").splitlines()) < 20


@pytest.mark.parametrize(
    "words",
    [
        *(f"model={name}" for name in options("model")),
        *(f"data={name}" for name in options("data")),
        "data=pdo_cells model=lstm protocol=paper split=blocked source=simulated source.seed=3",
        "data=pdo_forecast extractor=lags data.leads=3",
        "data=seasonal data.target.path=a.csv data.field.box=null +data.more.slp.path=b.nc data.vouch=[x]",
        "model=blend +model@model.members.net=gru ~model.members.lim model.members.net.hidden=3",
        "model=lr model.name=mine data.name=other",
    ],
)
def test_the_file_that_a_run_leaves_composes_to_its_config(words):
    config = config_of(*words.split())
    write_settings(config, Path("settings.yaml"))
    again = config_from("settings.yaml")
    for each in (config, again):
        each.pop("first_tested", None)  # `split.first` has it
    assert again == config


def test_what_is_typed_wins_and_what_a_file_sets_is_not_tuned():
    settings = {"model": {"name": "gru", "hidden": 4, "space": {"weight_decay": [0.1, 1.0]}}, "tune": "grid", "seed": 1}
    Path("mine.yaml").write_text(yaml.safe_dump(settings))
    config = config_from("mine.yaml", "seed=2")
    assert config["seed"] == 2
    assert list(config["tune"]["space"]) == ["model.learning_rate", "model.weight_decay"]
    assert config["tune"]["space"]["model.weight_decay"] == [0.1, 1.0]
    assert config_from("mine.yaml", "model=lr")["model"]["p_enter"] == 0.05


def test_a_file_may_use_the_names_of_pythons_arguments():
    Path("mine.yaml").write_text("target: rain.csv\nseason: OND\nfield_season: JAS\nleads: []\nmodel_sharing: 3")
    typed = ["data=seasonal", "data.target.path=rain.csv", "data.target.season=OND", "data.field.season=JAS"]
    assert config_from("mine.yaml") == config_from(*typed, "model.sharing=3")


def test_the_winner_of_an_earlier_release_keeps_its_baseline():
    winner = {"defaults": ["command", "_self_"], **config_of("model=lr")}
    del winner["baseline"], winner["tuned_before"]
    Path("winner.yaml").write_text(yaml.safe_dump(winner))
    assert config_from("winner.yaml")["baseline"] == "trend"


def test_a_blends_members_are_listed_by_name():
    Path("mine.yaml").write_text("model: {name: blend, members: [ridge, mlr]}")
    assert list(config_from("mine.yaml")["model"]["members"]) == ["ridge", "mlr"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "mine.yaml cannot be read"),
        ("", "must hold settings"),
        ("- a", "must hold settings"),
        ("model: [", "mine.yaml is not YAML"),
        ("model: lr\nmodel: gru", "duplicate key"),
        ("modle: lr", "unknown key modle"),
        ("model: gur", "model=gur does not exist"),
        ("model: {name: lr, hidden: 3}", "unknown key model.hidden"),
        ("data: {target: rain.csv}", "rain.csv: no such file"),
        ("model: {_target_: os.system}", "cannot serve as a model"),
    ],
)
def test_a_mistake_in_it_gets_one_line(text, cause, train):
    if text is not None:
        Path("mine.yaml").write_text(text)
    with pytest.raises(SystemExit, match=f"^error: .*{cause}"):
        train("mine.yaml", "source=simulated")
