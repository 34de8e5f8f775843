import numpy as np
import pytest
import shap
from numpy.testing import assert_allclose

from sstcast.explain.shapley import shapley


def tangled(x):
    """Of [row, step, predictor]: every order of interaction, and lags that matter."""
    weights = np.random.default_rng(0).normal(size=(x[0].size, 5)) / np.sqrt(x.shape[2])
    return np.tanh(x.reshape(len(x), -1) @ weights).sum(axis=1) + x[:, -1, 0] * x[:, 0, -1]


def data(players, samples=6, background=9):
    return np.split(np.random.default_rng(1).normal(size=(samples + background, 3, players)), [samples])


@pytest.mark.parametrize("players", [2, 4, 6])
def test_exact_values_agree_with_shaps_exact_explainer(players):
    x, background = data(players)
    pool = np.concatenate([x, background])

    def of_row_numbers(rows):
        """shap masks one number for each predictor: the row that all its lags are read from."""
        return tangled(pool[rows.astype(int), :, np.arange(players)].transpose(0, 2, 1))

    numbers = np.arange(len(pool), dtype=float)[:, None].repeat(players, axis=1)
    theirs = shap.explainers.Exact(of_row_numbers, shap.maskers.Independent(numbers[len(x) :]))(numbers[: len(x)])
    ours = shapley(tangled, x, background)
    assert_allclose(ours.values, theirs.values, atol=1e-9)
    assert_allclose(ours.base, theirs.base_values, atol=1e-9)
    assert not ours.error.any()


@pytest.mark.parametrize(("players", "exact_players"), [(1, 12), (5, 12), (5, 2), (20, 12)])
def test_base_and_values_add_up_to_the_prediction(players, exact_players):
    x, background = data(players)
    found = shapley(tangled, x, background, exact_players=exact_players)
    assert_allclose(found.base + found.values.sum(axis=1), tangled(x))
    assert found.error.any() == (players > exact_players)


def test_the_reported_error_is_the_real_error():
    x, background = data(9, samples=30, background=16)
    exact, sampled = (shapley(tangled, x, background, exact_players=limit) for limit in (12, 3))
    real, reported = (np.sqrt(np.mean(each**2)) for each in (sampled.values - exact.values, sampled.error))
    assert real == pytest.approx(reported, rel=0.25)
    assert real < 0.15 * exact.values.std()


def test_predictors_that_are_not_read_cost_nothing_and_change_nothing():
    x, background = data(20)
    read = np.isin(np.arange(20), [3, 11, 12])
    found = shapley(lambda rows: tangled(rows[:, :, read]), x, background, players=read)
    assert_allclose(found.values[:, read], shapley(tangled, x[:, :, read], background[:, :, read]).values)
    assert not found.values[:, ~read].any()
    assert not found.error.any()
