"""The ocean model's forecast as a source of `model=auto`."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sstcast.data.datasets import pdo_forecast, wpshrl
from sstcast.data.observed import Observed
from sstcast.data.record import Columns, Record
from sstcast.data.simulated import SimulatedOcean
from sstcast.data.task import Driver, Task
from sstcast.explain.sensitivity import sensitivity
from sstcast.extractors import Oceans
from sstcast.hindcast import Blocked, Holdout, Pipeline, Strict, hindcasts
from sstcast.hindcast.ocean import SOURCE
from sstcast.models import Auto
from sstcast.ocean import shipped
from sstcast.upgrade import upgraded_config, without_later_keys

MODEL = shipped()
MONTHS = np.arange(12 * 1971, 12 * 2001)
SQUARES = MODEL.squares
PLACES = np.flatnonzero((SQUARES.lat == 2.5) & np.isin(SQUARES.lon, [182.5, 212.5, 242.5]))


@cache
def amplitudes():
    """Of an ocean that obeys the model."""
    found = np.random.default_rng(0).normal(size=(len(MONTHS), 40)) * np.sqrt(MODEL.covariance.diagonal() / 8)
    for row in range(len(MONTHS) - 1):
        found[row + 1] += MODEL.forecast(found[: row + 1], MONTHS, np.array([row]), [1])[0]
    return found


def sst():
    return amplitudes() @ MODEL.patterns


def pipeline(field=None, target=None, lead=6, split=None, model=None, span=1, **of_field):
    field = sst() if field is None else field
    target = sst()[:, PLACES[1:2]] if target is None else target
    record = Record(MONTHS, target, Columns(np.array([f"place{number}" for number in range(target.shape[1])])))
    driver = Driver(MONTHS, field, SQUARES, **{"called": "sst"} | of_field)
    task = Task("mine", "", "°C", driver, record.smoothed(span), MONTHS).ahead_by([lead])
    return Pipeline(task, Oceans(modes=1, window=3), model or Auto(mixes=16), split or Holdout(1991), Strict())


def reads_it(pipeline):
    return SOURCE in {feature.source for feature in pipeline.plan().preparations[0].features}


def test_it_is_read_from_sst_within_its_leads_and_costs_no_sample():
    without = pipeline(model=Auto(ocean=False))
    assert reads_it(pipeline(lead=24))
    assert not reads_it(without)
    assert not reads_it(pipeline(lead=25))
    assert not reads_it(pipeline(called="t2m"))
    assert not reads_it(pipeline(box=(-10, 10, 160, 270)))
    assert not reads_it(Pipeline(wpshrl(SimulatedOcean(), (1981, 2000)), Oceans(), Auto(), Holdout(1995), Strict()))
    np.testing.assert_array_equal(pipeline().plan().samples.rows, without.plan().samples.rows)


@pytest.mark.parametrize("span", [1, 3])
def test_places_of_the_sea_get_the_true_forecast_undiluted_and_noise_gets_none(span):
    target = np.column_stack([sst()[:, PLACES] * [1, 100, -1], np.random.default_rng(1).normal(size=len(MONTHS))])
    found = pipeline(target=target, span=span).run().predictions
    starts = found.time - 6 - MONTHS[0]
    best = MODEL.forecast(amplitudes(), MONTHS, starts, range(7 - span, 7)) @ MODEL.patterns[:, PLACES] * [1, 100, -1]
    errors, least = (((each - found.observed[:, :3]) ** 2).mean(axis=0) for each in (found.forecast[:, :3], best))
    assert (errors < 1.25 * least).all()
    assert (found.forecast - found.baseline)[:, 3].std() < 0.15


def test_places_lend_each_other_no_trend_on_top_of_it():
    near = np.flatnonzero((np.abs(SQUARES.lat) < 5) & (SQUARES.lon > 190) & (SQUARES.lon < 230))
    field = sst() + np.linspace(0, 1, len(MONTHS))[:, None]

    def forecast(model):
        given = pipeline(field, field[:, near], model=model)
        places = Columns(np.array([f"place{cell}" for cell in near]), SQUARES.lat[near], SQUARES.lon[near])
        task = Task("mine", "", "°C", given.task.predictors[0], Record(MONTHS, field[:, near], places), MONTHS)
        return replace(given, task=task.ahead_by([6])).run().predictions.forecast

    assert abs((forecast(Auto(mixes=64)) - forecast(Auto(mixes=64, sharing=0))).mean()) < 0.02


def test_what_a_teacher_leaves_is_not_expected_to_follow_it():
    training = pipeline().plan().sets[0]
    of_ocean = training.x[:, -1, [feature.source == SOURCE for feature in training.features]].mean(axis=1)
    faint = replace(training, y=0.2 * training.y + np.random.default_rng(4).normal(size=training.y.shape))
    fits = Auto(mixes=16).fit_folds([faint, replace(faint, is_residual=True)])
    whole, residual = (np.polyfit(of_ocean, fit.predict(training.x)[:, 0], 1)[0] for fit in fits)
    assert residual < 0.8 * whole


def test_training_rows_after_a_tested_block_do_not_read_it():
    clean = pipeline(split=Blocked(3)).plan()
    tested = np.isin(MONTHS, clean.samples.timing.time[clean.folds[1].test])[:, None]
    changed = pipeline(sst() + 5 * tested, sst()[:, PLACES[1:2]] - 5 * tested, split=Blocked(3)).plan()
    np.testing.assert_allclose(changed.sets[1].x, clean.sets[1].x, atol=1e-6)
    assert changed.sets[1].features == clean.sets[1].features


def test_the_sensitivity_is_the_change_in_the_forecast_also_with_gaps():
    rng = np.random.default_rng(2)
    field = sst()
    field[rng.random(field.shape) < 0.1 * (SQUARES.lon < 30)] = np.nan
    target = sst()[:, PLACES[1:2]] + 0.05 * rng.normal(size=(len(MONTHS), 1)).cumsum(axis=0)  # with a misfit that lasts
    before = pipeline(field, target).run()
    slopes = sensitivity(before).sel(year=1995)
    warming = rng.normal(size=field.shape[1]) * np.isfinite(SQUARES.gathered(slopes.sensitivity.values))
    read = np.isin(MONTHS, 12 * 1995 - 6 - np.arange(3))
    after = pipeline(field + np.outer(read, warming), target).run()
    change = (after.predictions.forecast - before.predictions.forecast)[before.predictions.time == 12 * 1995]
    assert np.nansum(SQUARES.gathered(slopes.sensitivity.values) * warming) == pytest.approx(change.item(), rel=1e-3)


def test_an_index_that_knows_more_still_counts_beside_it():
    told = np.random.default_rng(3).normal(size=(len(MONTHS), 1))
    alone = pipeline(target=sst()[:, PLACES[1:2]] + 0.25 * np.roll(told, 6, axis=0))
    index = Driver(MONTHS, told, Columns(np.array(["told"])))
    found = replace(alone, task=replace(alone.task, predictors=(*alone.task.predictors, index))).run().predictions
    added = (found.forecast - alone.run().predictions.forecast)[:, 0]
    assert np.polyfit(told[found.time - 6 - MONTHS[0], 0], added, 1)[0] > 0.12


def test_a_run_from_before_it_keeps_going_without_it():
    stored = {"name": "auto", "strength": 1.0, "sharing": 4.0, "mixes": 128, "threads": None}
    assert upgraded_config({"model": stored})["model"]["ocean"] is False
    assert upgraded_config({"model": stored | {"ocean": True}})["model"]["ocean"] is True
    assert without_later_keys({"model.ocean": "True"}) == {}


@pytest.mark.slow
def test_it_raises_the_skill_for_the_pdo_before_1982(real_data):
    task = pdo_forecast(Observed(), (1871, 1981), 12, Oceans().box)
    with_it, without = (hindcasts(task, Oceans(), Auto(ocean=on), Holdout(1950))[0] for on in (True, False))
    assert with_it.predictions.scores()["cor"] > without.predictions.scores()["cor"] + 0.08
