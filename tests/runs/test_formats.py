"""Runs stored by earlier releases still open. Never regenerate a released format's folder; add one for a new format."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sstcast
from sstcast.config.checks import checked_training
from sstcast.runs.result import Result
from sstcast.runs.stored import StoredFiles
from sstcast.workflows.building import build_pipeline, build_task

STORED = sorted(Path(__file__).parent.glob("format_*/*"))
pytestmark = pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")


def test_a_stored_run_forecasts_what_it_did(folder):
    run = Result(StoredFiles(folder), "stored").by_case()[-1]
    config = checked_training(run.config)
    plan = build_pipeline(config, build_task(config)[0]).by_case()[-1].plan()
    again = plan.forecast(run.contents.forecasters(run.case)).predictions
    assert_allclose(again.forecast, run.predictions.forecast, atol=1e-5)
    then = replace(run.predictions, odds={}, scoring=again.scoring)
    assert again.own_scores() == pytest.approx(then.own_scores(), abs=1e-3, nan_ok=True)


def test_a_stored_run_loads_with_its_labels(folder):
    run, table = sstcast.load_run(folder), pd.read_csv(folder / "predictions.csv")
    assert_allclose(run.predictions.forecast.to_numpy().ravel(), table.forecast)
    assert ("lead" in run.scores.dims) == ("lead" in table)
    assert run.settings["baseline"] == ("auto" if folder.parent.name == "format_3" else "trend")
