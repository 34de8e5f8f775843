"""Runs stored by earlier releases still open. Never regenerate `format_1`; add a folder for a new format."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from sstcast.cli.build import build_pipeline, build_task
from sstcast.cli.checks import checked_training
from sstcast.runs.forecasters import load_forecasters
from sstcast.runs.tables import read_predictions

STORED = sorted(Path(__file__).parent.glob("format_*/*"))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_stored_run_forecasts_what_it_did(folder):
    config = checked_training(json.loads((folder / "run.json").read_text(encoding="utf-8"))["config"])
    plan = build_pipeline(config, build_task(config)[0]).by_lead()[-1].plan()
    result = plan.forecast(load_forecasters(folder / "folds.npz")[-len(plan.folds) :])
    stored = read_predictions(folder.joinpath, gridded=False, lead=plan.task.lead)
    assert_allclose(result.predictions.forecast, stored.forecast, atol=1e-5)
    scores, then = result.predictions.own_scores(), replace(stored, odds={}, scoring=result.predictions.scoring)
    assert scores == pytest.approx(then.own_scores(), abs=1e-3, nan_ok=True)
