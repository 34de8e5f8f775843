import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from sstcast.models import Stepwise, TrainingSet


def fit(x, y):
    return Stepwise().fit_folds([TrainingSet(x[:, None], y[:, None], None, None)])[0]


def by_statsmodels(x, y):
    """Refits at every step. Returns the coefficients, and whether any predictor left."""

    def ols(columns):
        return sm.OLS(y, np.column_stack([np.ones(len(y)), x[:, columns]])).fit()

    chosen, left = [], False
    while True:
        full = ols(chosen)
        leave = {i: full.compare_f_test(ols([j for j in chosen if j != i]))[1] for i in chosen}
        enter = {i: ols([*chosen, i]).compare_f_test(full)[1] for i in range(x.shape[1]) if i not in chosen}
        if leave and max(leave.values()) > 0.10:
            chosen.remove(max(leave, key=leave.get))
            left = True
        elif enter and min(enter.values()) < 0.05:
            chosen.append(min(enter, key=enter.get))
        else:
            coefficients = np.zeros(1 + x.shape[1])
            coefficients[[0, *(i + 1 for i in chosen)]] = full.params
            return coefficients, left


def test_selection_and_coefficients_agree_with_statsmodels():
    removals = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(35, 8)) + 1
        y = x[:, 0] + x[:, 1] + 0.3 * x[:, 3] + rng.normal(scale=0.7, size=35)
        x[:, 2] = x[:, 0] + x[:, 1] + rng.normal(scale=0.7, size=35)  # enters first, and is then redundant
        expected, left = by_statsmodels(x, y)
        model = fit(x, y)
        assert_allclose([*model.intercept_, *model.coef_[:, 0]], expected, atol=1e-9)
        removals += left
    assert removals > 3


def test_if_nothing_enters_the_forecast_is_the_mean_but_a_lone_predictor_stays():
    x = np.array([[1, 1], [-1, 1], [1, -1], [-1, -1]] * 3, float)
    y = 5 + x[:, 0] * x[:, 1] + 0.01 * x[:, 0]
    assert_allclose(fit(x, y).predict(x[:, None]), 5)
    assert fit(x[:, :1], y).coef_.item() == pytest.approx(0.01)


def test_copies_constants_and_perfect_fits_do_no_harm():
    a = np.random.default_rng(0).normal(size=20)
    x = np.column_stack([a, a, np.ones(20), np.sin(a)])
    assert_allclose(fit(x, 2 * a).predict(x[:, None])[:, 0], 2 * a, atol=1e-9)
    assert_allclose(fit(x, np.ones(20)).predict(x[:, None]), 1)
