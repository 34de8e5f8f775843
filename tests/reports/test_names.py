"""What runs and their data are called."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import sstcast
from sstcast.plots.comparison import ranking_figure
from sstcast.reports.description import judged_alone, run_verdict
from sstcast.reports.ranking import with_intervals
from sstcast.runs.finding import labels
from sstcast.runs.origin import origin_of
from sstcast.runs.result import Result
from sstcast.runs.stored import StoredFiles
from tests.configs import config_of


@pytest.mark.parametrize(
    ("words", "origin"),
    [
        (["data=pdo"], "observations"),
        (["data=enso"], "observations"),
        (["data=enso", "data.field.path=sst.nc"], ""),
        (["data=seasonal", "data.target.path=rain.csv"], ""),
    ],
)
def test_only_the_built_in_data_are_known_to_be_observations(words, origin):
    assert origin_of(config_of(*words), simulated=False) == origin


def test_a_users_own_numbers_are_not_called_observations():
    values = np.random.default_rng(0).normal(size=(2, 30))
    target, index = (pd.Series(row, range(1981, 2011), name=name) for name, row in zip("yx", values, strict=True))
    run = sstcast.train(target, "JJA", indices={"path": index, "season": "MAM"}, extractor="lags", model="ridge")
    assert "forecast, strict protocol" in repr(run)
    assert "observation" not in repr(run) + " ".join(run_verdict(judged_alone(run._result)))
    assert (run._result.units, run._result.stated_units) == ("y", "")


def test_a_column_for_each_station_does_not_fill_the_title():
    values = np.random.default_rng(0).normal(size=(5, 30))
    table = pd.DataFrame(values[1:].T, range(1981, 2011), [f"rain at the airport of town {name}" for name in "ABCD"])
    index = {"path": pd.Series(values[0], table.index, name="x"), "season": "MAM"}
    options = {"model": "lr", "extractor": "lags", "split": "holdout", "probabilities": False}
    run = sstcast.train(table, "JJA", column="all", units="mm", indices=index, **options)._result
    assert run.heading.startswith("JJA rain at 4 stations, from ")
    assert run.stated_units == "mm"


@pytest.mark.parametrize(("scale", "text"), [(1e-5, "0.0000123 (0.0000100, 0.0000150)"), (1e3, "1234 (1000, 1500)")])
def test_errors_keep_their_digits_in_any_units(scale, text):
    table = scale * pd.DataFrame({"rmse": [1.2341], "rmse_low": [1.0], "rmse_high": [1.5]})
    assert with_intervals(table, ("rmse",), " ").rmse[0] == text


def test_a_run_that_called_them_so_is_still_ranked_with_a_new_one():
    def stored(name, heading):
        folder = shutil.copytree(Path(__file__).parents[1] / "runs/format_3/ridge", Path(name))
        manifest = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        manifest["config"]["data"] = config_of("data=seasonal", "data.target.path=rain.csv")["data"]
        manifest["task"]["simulated"] = False
        (folder / "run.json").write_text(json.dumps(manifest | {"heading": heading}), encoding="utf-8")
        return Result(StoredFiles(folder), name)

    old = stored("old", "rain, observations, from a.csv: forecast, observations, strict protocol")
    assert old.comparable == stored("new", "rain, observations, from a.csv: forecast, strict protocol").comparable


def test_a_sweep_over_boxes_names_each_box_once():
    def tracked(box):
        params = {"data.field.box": box, "extractor.box": box, "model": "ridge"}
        return SimpleNamespace(info=SimpleNamespace(run_id=box, run_name="ridge"), data=SimpleNamespace(params=params))

    found = labels([tracked("[-20, 20, 120, 290]"), tracked("[-5, 5, 190, 240]")])
    assert list(found.values()) == ["ridge extractor.box=[-20,20,120,290]", "ridge extractor.box=[-5,5,190,240]"]


def test_long_labels_neither_collide_nor_squeeze_the_figure():
    scores = dict.fromkeys(("msss", "msss_low", "msss_high", "cor", "cor_low", "cor_high"), 0.1)
    figure = ranking_figure(pd.DataFrame({"run": [f"ridge {'folder/' * 20}{end}.nc" for end in "abc"], **scores}))
    figure.draw_without_rendering()
    names = figure.axes[0].get_yticklabels()
    assert [name.get_text().replace("\n", "")[-4:] for name in names] == ["a.nc", "b.nc", "c.nc"]
    assert not names[0].get_window_extent().overlaps(names[1].get_window_extent())
    assert figure.axes[0].get_position().width > 0.25
