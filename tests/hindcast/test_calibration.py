from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sstcast.data.datasets import pdo_forecast, wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import BoxMean, Eofs, Lags
from sstcast.hindcast import Forward, Holdout, Strict, TwoWay, hindcast, hindcasts, plan
from sstcast.hindcast.calibration import InnerFolds
from sstcast.models import Lim, Ridge, Stepwise

TASKS = [wpshrl(SimulatedOcean(seed), (1901, 2020)) for seed in range(4)]


@pytest.mark.parametrize(("extractor", "model"), [(BoxMean(), Ridge()), (Eofs(), Stepwise())], ids=repr)
def test_seasonal_intervals_cover_80_in_100(extractor, model):
    scores = [
        hindcast(task, extractor, model, Forward(1931), probabilities=True).predictions.scores() for task in TASKS
    ]
    assert 0.75 <= np.mean([each["coverage"] for each in scores]) <= 0.85
    assert np.mean([each["rpss"] for each in scores]) > 0.1


def test_monthly_intervals_cover_80_in_100_at_every_lead():
    """One ocean's 29 years hold few independent samples, so six are pooled."""
    tasks = [pdo_forecast(SimulatedOcean(seed), leads=(1, 6, 12), box=None) for seed in range(6)]
    for lead in zip(
        *(hindcasts(task, Lags(6), Lim(), Holdout(1982), probabilities=True) for task in tasks), strict=True
    ):
        assert 0.75 <= np.mean([result.predictions.scores()["coverage"] for result in lead]) <= 0.85


def with_values(task, values):
    return replace(
        task, target=replace(task.target, values=values, columns=task.target.columns.take([0] * values.shape[1]))
    )


def test_warming_alone_earns_no_skill_beyond_the_trend():
    values = np.random.default_rng(0).normal(size=(120, 40)) + 0.03 * np.arange(120)[:, None] - 9
    scores = hindcast(with_values(TASKS[0], values), BoxMean(), Ridge(), Forward(1961), probabilities=True).predictions
    assert scores.odds["p_above"].mean() > 0.6
    assert abs(scores.scores()["rpss_beyond_trend"]) < 0.02 < 0.5 < scores.scores()["rpss"]


def test_rain_never_gets_a_negative_bound_and_a_desert_no_terciles():
    rng = np.random.default_rng(0)
    rain = rng.gamma(0.9, 30, (120, 40))
    rain[:, 0] *= rng.random(120) < 0.3
    found = hindcast(with_values(TASKS[0], rain), Eofs(), Stepwise(), Forward(1941), probabilities=True).predictions
    assert min(found.odds["lower"].min(), found.forecast.min()) >= 0
    assert np.isnan(found.odds["p_below"][:, 0]).all()
    assert found.column_scores()["coverage"][0] > 0.8
    assert np.isfinite(found.odds["p_below"][:, 1:]).all()
    assert 0.75 <= found.take(targets=slice(1, None)).scores()["coverage"] <= 0.85


def test_rolling_folds_reuse_earlier_errors():
    for split, inner in ((Forward(1961), 5), (TwoWay(1961), 10)):
        assert len(InnerFolds.of(plan(TASKS[0], BoxMean(), split, Strict(), by_month=False)).plan.folds) == inner
    values = TASKS[0].target.values.copy()
    values[70:] += 10 * np.random.default_rng(0).normal(size=(50, 1))
    odds = hindcast(
        with_values(TASKS[0], values - 99), BoxMean(), Ridge(), Forward(1961), probabilities=True
    ).predictions.odds
    assert (odds["upper"] - odds["lower"])[-1] > 4 * (odds["upper"] - odds["lower"])[10]
    assert_allclose(odds["tercile_lower"][-1], np.quantile(values[:-1] - 99, 1 / 3))
