from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV
from statsmodels.multivariate.cancorr import CanCorr

from sstcast.data.datasets import wpshrl
from sstcast.data.samples import Timing
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Eofs
from sstcast.hindcast import Holdout, Paper, Strict, hindcast
from sstcast.hindcast.loop import inner_folds
from sstcast.models import Blend, Cca, Estimator, Lim, Ridge, Stepwise, TrainingSet
from sstcast.models.base import Feature
from sstcast.models.ridge import PENALTIES


def yearly(x, y):
    months = 12 * np.arange(len(x))
    return TrainingSet(x[:, None], y, Timing(*[months + 5] * 3, months, months), partial(inner_folds, Strict()))


def regression(rows=60, predictors=5, targets=3, noise=1.0):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, predictors)) + 1
    return x, x @ rng.normal(size=(predictors, targets)) + noise * rng.normal(size=(rows, targets)) + 3


@pytest.mark.parametrize("predictors", [5, 100])
def test_ridge_agrees_with_scikit_learn(predictors):
    x, y = regression(predictors=predictors)
    (ours,) = Ridge(7.0).fit_folds([yearly(x[:50], y[:50])])
    assert_allclose(ours.predict(x[50:, None]), linear_model.Ridge(7.0).fit(x[:50], y[:50]).predict(x[50:]))


def test_ridge_chooses_each_targets_penalty_as_a_grid_search_does():
    x, y = regression(noise=np.array([0.1, 3, 30]))
    (ours,) = Ridge().fit_folds([yearly(x, y)])
    chosen = []
    for column, coef in zip(y.T, ours.coef_.T, strict=True):
        search = GridSearchCV(linear_model.Ridge(), {"alpha": 48 * PENALTIES}, cv=5, scoring="neg_mean_squared_error")
        chosen.append(search.fit(x, column).best_params_["alpha"] * 60 / 48)
        assert_allclose(coef, linear_model.Ridge(chosen[-1]).fit(x, column).coef_)
    assert len(set(chosen)) == 3


@pytest.mark.parametrize("pairs", [1, 2, 3])
def test_cca_is_the_regression_on_the_leading_canonical_series(pairs):
    x, y = regression()
    (ours,) = Cca(5, 3, pairs, search=False).fit_folds([yearly(x, y)])
    series = (x - x.mean(axis=0)) @ CanCorr(y, x).x_cancoef[:, :pairs]
    assert_allclose(ours.predict(x[:, None]), linear_model.LinearRegression().fit(series, y).predict(series))


def test_cca_finds_one_pattern_in_many_noisy_places():
    rng = np.random.default_rng(0)
    x, pattern = rng.normal(size=(400, 6)) * [3, 1, 1, 1, 1, 1], rng.normal(size=80)
    signal = np.outer(x[:, 0], pattern) / 3
    training = yearly(x[:40], (signal + rng.normal(size=signal.shape))[:40])
    errors = [
        ((model.fit_folds([training])[0].predict(x[40:, None]) - signal[40:]) ** 2).mean()
        for model in (Cca(), Ridge(0))
    ]
    assert errors[0] < 0.5 * errors[1]


@pytest.mark.parametrize("steps", [1, 4])
def test_lim_recovers_an_operator_that_varies_with_the_season(steps):
    rng, months, lead = np.random.default_rng(0), np.arange(20_000), 4
    waves = np.column_stack([np.cos(months * np.pi / 6), np.sin(months * np.pi / 6)])

    def operator(month):
        return np.array([[0.7 + 0.25 * waves[month, 0], -0.3], [0.3 * waves[month, 1] + 0.2, 0.8]])

    state = rng.normal(size=(len(months), 2))
    for month in months[:-1]:
        state[month + 1] += operator(month) @ state[month]
    now = months[steps:-lead]
    x = np.hstack([state, waves])[now[:, None] + np.arange(1 - steps, 1)]
    timing = Timing(*[now + lead] * 3, now, now)
    training = TrainingSet(
        x,
        state[now + lead, :1],
        timing,
        None,
        tuple(Feature("", role) for role in ("own past", "", "calendar", "calendar")),
    )
    (lim,) = Lim(1.0, memory=0).fit_folds([training])
    best = [np.linalg.multi_dot([operator(m + k) for k in reversed(range(lead))])[0] @ state[m] for m in now[:24]]
    assert_allclose(lim.predict(x[:24])[:, 0], best, atol=0.15)
    assert np.std(best) > 0.7


def test_a_blend_weighs_by_forecasts_that_were_held_out():
    """The member that fits its training rows exactly forecasts nothing."""
    from sklearn.tree import DecisionTreeRegressor

    x, y = regression(200, noise=2.0)
    members = {
        "good": Ridge(1.0),
        "overfitted": Estimator(DecisionTreeRegressor()),
        "idle": Estimator(DummyRegressor()),
    }
    (blend,) = Blend(members, pull=0).fit_folds([yearly(x, y - y.mean(axis=0))])
    assert (blend.weights_[0] > 0.7).all()
    assert (blend.weights_[1] < 0.25).all()
    assert (blend.weights_ >= 0).all()
    assert (blend.weights_.sum(axis=0) <= 1 + 1e-9).all()
    forecasts = [member.predict(x[:5, None]) for member in blend.members.values()]
    assert_allclose(
        blend.predict(x[:5, None]), sum(w * each for w, each in zip(blend.weights_, forecasts, strict=True))
    )


@pytest.mark.parametrize("model", [Stepwise(), Ridge(), Lim(), Blend({"a": Ridge(), "b": Stepwise()})], ids=repr)
def test_targets_fitted_together_are_as_if_fitted_alone(model):
    x, y = regression(predictors=12, targets=7, noise=4.0)
    alone = model.joined(model.fit_folds([yearly(x, column[:, None]) for column in y.T]))
    assert_allclose(model.fit_folds([yearly(x, y)])[0].predict(x[:, None]), alone.predict(x[:, None]))


@pytest.mark.parametrize("protocol", [Strict(), Paper()], ids=["strict", "paper"])
def test_a_blends_members_forecast_as_they_would_alone(protocol):
    """Although one reads the season's months, and the others their mean."""
    task, members = wpshrl(SimulatedOcean()), {"ridge": Ridge(), "lr": Stepwise(), "lim": Lim()}
    result = hindcast(task, Eofs(modes=4), Blend(members), Holdout(2000), protocol)
    alone = [hindcast(task, Eofs(modes=4), each, Holdout(2000), protocol) for each in members.values()]
    (blend,), x = result.forecasters, result.plan.preparations[0].windows[:][-5:]
    centre, weights = blend.target_scaling.centre, blend.model.weights_[:, 0]
    anomalies = [each.predictions.anomalies[1] - centre for each in alone]
    assert_allclose(result.predictions.anomalies[1], centre + np.tensordot(weights, anomalies, 1), atol=1e-9)
    change = np.random.default_rng(0).normal(size=x.shape)
    slope = blend.gradient(x, result.predictions.time[-5:])
    assert_allclose((slope * change).sum(axis=(1, 2)), (blend.anomaly(x + change) - blend.anomaly(x))[:, 0])
