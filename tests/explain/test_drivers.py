"""On the simulated ocean the NPI lowers the PDO, ENSO raises it, and the AO and the AMO do nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from sstcast.data.datasets import pdo
from sstcast.data.simulated import SimulatedOcean
from sstcast.explain.attribution import attribute, evenly, season_rows
from sstcast.explain.collinearity import variance_inflation
from sstcast.explain.overview import overview
from sstcast.explain.selection import forward_selection
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Strict, plan
from sstcast.models import Stepwise
from sstcast.models.nets import Net
from tests.configs import config_of, run
from tests.hindcast.test_no_leak import Corrupted


@pytest.mark.parametrize("model", ["gru", "xgboost"])
def test_shapley_values_find_the_true_drivers_with_their_signs(model):
    result = run(config_of("source=simulated", "data=pdo", f"model={model}", "split.first=1960"))
    found = attribute(result, evenly(result.plan.tested, 100), background=12)
    assert set(found.importance.index[:2]) == {"npi", "nino34"}
    assert found.importance[["ao", "amo"]].max() < 0.25 * found.importance.max()
    signs = found.values.corrwith(found.predictors)
    assert signs["npi"] < -0.3 < 0.1 < signs["nino34"]  # ENSO acts mostly through its earlier lags
    forecast = pd.Series(result.predictions.forecast[:, 0], result.predictions.time)
    assert_allclose(found.samples.base + found.values.sum(axis=1), forecast[found.values.index], atol=1e-4)


def test_a_winter_is_the_december_of_its_year_and_the_two_months_after():
    result = run(config_of("source=simulated", "data=pdo", "model=lr"))
    found = attribute(result, season_rows(result, 1981, [12, 1, 2]), background=4)
    assert found.samples.tested.to_dict() == {12 * 1981 + 11: False, 12 * 1982: True, 12 * 1982 + 1: True}


def selection(ocean, model):
    return forward_selection(plan(pdo(ocean), Lags(6), Holdout(1982), Strict(), by_month=False), model)


def test_selection_takes_the_main_driver_first_and_trains_each_step_as_one_stack(monkeypatch):
    calls, fit = [], Net.fit_folds
    monkeypatch.setattr(Net, "fit_folds", lambda self, sets: calls.append(len(sets)) or fit(self, sets))
    table = selection(SimulatedOcean(), Net("mlp", seeds=2, epochs=15, linear_start=False))
    assert calls[:4] == [20, 15, 10, 5]
    assert table.groupby("repeat").added.agg(sorted).tolist() == [["amo", "ao", "nino34", "npi"]] * 5
    assert table[table.step == 1].added.tolist() == ["npi"] * 5


def selection_of_a_target(rule, model):
    """Of a target that is a rule of the latest nino34, and a little noise."""
    whole = plan(pdo(SimulatedOcean()), Lags(1), Holdout(1982), Strict(), by_month=False)
    (training,) = whole.sets
    nino = training.x[:, -1, whole.preparations[0].names.index("nino34")]
    training.y[:, 0] = rule(nino / nino.std()) + 0.3 * np.random.default_rng(0).normal(size=len(nino))
    return forward_selection(whole, model, repeats=2, steps=2)


def test_selection_leaves_out_networks_that_add_nothing_and_ends_alike(monkeypatch):
    net, calls, fit = Net("mlp", seeds=3, blocks=3, epochs=2), [], Net.fit_folds
    monkeypatch.setattr(Net, "fit_folds", lambda self, sets: calls.append(len(sets)) or fit(self, sets))
    quick = selection_of_a_target(np.negative, net)
    assert calls == [1 + 4]
    monkeypatch.setattr(Net, "simplified", lambda self, _: self)
    pd.testing.assert_frame_equal(quick, selection_of_a_target(np.negative, net), atol=5e-3)


def test_selection_keeps_the_networks_for_a_link_that_no_line_can_show():
    table = selection_of_a_target(np.abs, Net("mlp", seeds=2, blocks=2, epochs=8, learning_rate=0.05, weight_decay=0))
    first = table[table.step == 1]
    assert first.added.tolist() == ["nino34"] * 2
    assert (first.held_out_cor > 0.7).all()


def test_the_test_years_are_scored_and_choose_nothing():
    clean, corrupted = (selection(ocean, Stepwise()) for ocean in (SimulatedOcean(), Corrupted(12 * 1982)))
    chosen = ["added", "held_out_cor", "held_out_rmse"]
    pd.testing.assert_frame_equal(clean[chosen], corrupted[chosen])
    assert (clean.test_rmse < corrupted.test_rmse).all()
    whole = run(config_of("source=simulated", "data=pdo", "model=lr", "extractor.window=6")).predictions.scores()
    assert_allclose(clean[clean.step == 4][["test_cor", "test_rmse"]], [[whole["cor"], whole["rmse"]]] * 5)


def test_variance_inflation_agrees_with_statsmodels():
    x = np.random.default_rng(0).normal(size=(50, 4)).cumsum(axis=1)
    design = np.column_stack([x, np.ones(50)])
    assert_allclose(variance_inflation(pd.DataFrame(x)), [variance_inflation_factor(design, i) for i in range(4)])


def test_study_bs_correlations_agree_with_an_independent_computation(real_data):
    result = run(config_of("data=pdo", "model=lr", "protocol=paper"))
    stored = overview(result.plan.task, result)
    drivers = stored.predictors.to_pandas()
    correlations = drivers.corrwith(stored.target_anomaly.to_pandas())
    assert correlations.to_dict() == pytest.approx({"npi": -0.54, "nino34": 0.53, "ao": -0.21, "amo": -0.02}, abs=0.02)
    assert variance_inflation(drivers).agg(["min", "max"]).tolist() == pytest.approx([1.18, 1.32], abs=0.02)


def test_the_base_is_the_mean_forecast_of_the_training_rows():
    result = run(config_of("source=simulated", "data=pdo", "model=lr"))
    for background in (12, 32):
        samples = attribute(result, result.plan.tested[:2], background=background).samples
        assert_allclose(samples.base, samples.baseline, atol=0.06)
