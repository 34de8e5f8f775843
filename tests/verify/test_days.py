import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from sstcast.verify import days
from sstcast.verify.days import WholeDays
from sstcast.verify.distribution import Distribution
from sstcast.verify.probabilistic import categories
from sstcast.verify.terciles import terciles_of_days


def known(low, high, alpha, beta, at_low, at_high):
    values = np.arange(low, high + 1)
    between = stats.betabinom(high - low - 2, alpha, beta).pmf(np.arange(high - low - 1))
    return stats.rv_discrete(values=(values, [at_low, *(1 - at_low - at_high) * between, at_high]))


def test_its_chances_quantiles_and_crps_are_those_of_scipys_mixture(monkeypatch):
    monkeypatch.setattr(days, "BLOCK_FLOATS", 1000)
    settings = [(0, 92, 2, 5, 0.02, 0.2), (46, 91, 0.7, 3, 0.4, 0.0), (0, 28, 30, 50, 0.0, 0.0)]
    truths = [known(*each) for each in settings]
    low, high, _, _, at_low, at_high = np.array(settings).T
    mean, spread = np.array([[truth.mean(), truth.std()] for truth in truths]).T
    stored = Distribution(mean, spread, low, high, at_low, at_high, whole_days=True).parameters()
    ours = Distribution.of(stored)
    values, levels = np.arange(-2, 95, 0.5)[:, None], np.array([[0.01], [0.3], [0.55], [0.9]])
    assert_allclose(ours.cdf(values), np.hstack([truth.cdf(values) for truth in truths]), atol=1e-9)
    assert_array_equal(ours.quantile(levels), np.hstack([truth.ppf(levels) for truth in truths]))
    observed = np.array([92, 50, 0])
    expected = [
        truth.pk @ abs(truth.xk - value) - truth.pk @ abs(truth.xk - truth.xk[:, None]) @ truth.pk / 2
        for truth, value in zip(truths, observed, strict=True)
    ]
    assert_allclose(ours.crps(observed), expected)
    lower, upper = ours.interval()
    held = [truth.cdf(last) - truth.cdf(first - 1) for truth, first, last in zip(truths, lower, upper, strict=True)]
    assert_allclose(held, 0.8, atol=0.04)
    assert np.isnan(ours.cdf(np.array([np.nan, 1, 1]))).tolist() == [True, False, False]


def climatology(values, failures=(False, True)):
    return WholeDays.fit(values, np.zeros(values.shape[1]), np.full(values.shape[1], 92.0), failures)


def test_a_climatology_keeps_the_share_of_years_with_no_onset_and_can_be_narrow():
    rng = np.random.default_rng(0)
    onsets = np.where(rng.random(2000) < 0.3, 92, rng.normal(25, 7, 2000).round())
    values = np.column_stack([onsets, rng.normal(45, 2, 2000).round(), rng.poisson(1.2, 2000), np.full(2000, np.nan)])
    thresholds = np.arange(93.0)[:, None]
    found = climatology(values).cdf(thresholds)
    assert_allclose(found[:, :3], (values[:, None, :3] <= thresholds).mean(axis=0), atol=0.025)
    assert np.isnan(found[:, 3]).all()


def test_a_later_forecast_moves_the_mean_that_far_and_raises_the_chance_of_no_onset():
    values = np.random.default_rng(0).gamma(4, 10, (200, 1)).round().clip(max=92)
    usual = climatology(values)
    early, same, late = (usual.moved(np.array([anomaly]), np.ones(1)) for anomaly in (-5, 0, 5))
    assert_allclose([same.mean, same.spread, same.at_high], [usual.mean, usual.spread, usual.at_high], rtol=1e-6)
    assert_allclose([early.mean, late.mean], [usual.mean - 5, usual.mean + 5], atol=0.5)
    assert early.at_high < 0.7 * usual.at_high < 1.4 * usual.at_high < late.at_high
    assert usual.moved(np.zeros(1), np.array([0.5])).spread == pytest.approx(usual.spread / 2, rel=0.1)


def test_years_that_were_all_alike_make_nothing_certain():
    values = np.array([[92.0, 0.0]] * 15)
    likeliest = climatology(values).moved(np.zeros(2), np.ones(2))
    chances = likeliest.cdf(values[0]) - likeliest.cdf(values[0] - 1)
    assert (chances > 0.7).all()
    assert (chances < 0.995).all()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3, 9, 12, 20, 21, 30, 41, 50, 92], [0, 0, 0, 1, 1, 1, 2, 2, 2]),
        ([3, 9, 12, 20, 21, 92, 92, 92, 92], [0, 0, 0, 1, 1, 2, 2, 2, 2]),  # no onset is late, although it is common
        ([0, 0, 0, 0, 1, 1, 2, 2, 5], [0, 0, 0, 0, 1, 1, 2, 2, 2]),
        ([1, 2, 3, 3, 3, 3, 3, 4, 5], [0, 0, 1, 1, 1, 1, 1, 2, 2]),
        ([0, 0, 0, 0, 0, 0, 0, 1, 1], [np.nan] * 9),
    ],
)
def test_terciles_lie_between_days_and_keep_tied_years_together(values, expected):
    observed = np.array([*values, np.nan])[:, None]
    lower, upper = terciles_of_days(12 * np.arange(10), observed, np.array([120]))
    assert_array_equal(categories(observed, lower, upper)[:-1, 0], expected)
    assert np.isnan(lower) or lower % 1 == upper % 1 == 0.5
