import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn import metrics

from sstcast.verify import scores
from sstcast.verify.predictions import Predictions


@given(st.integers(0, 1000))
def test_scores_agree_with_scipy_and_scikit_learn(seed):
    observed, forecast, baseline, flat, trend = np.random.default_rng(seed).normal(size=(5, 40, 1))
    ours = Predictions(np.arange(40), observed, forecast, baseline, {"climatology": flat, "trend": trend}).scores()
    a, b = (observed - baseline)[:, 0], (forecast - baseline)[:, 0]
    error = metrics.mean_squared_error(observed, forecast)
    expected = {
        "n": 40,
        "cor": stats.pearsonr(a, b)[0],
        "cor_detrended": stats.pearsonr(signal.detrend(a), signal.detrend(b))[0],
        "rmse": error**0.5,
        "rmse_std": error**0.5 / a.std(),
        "mae": metrics.mean_absolute_error(observed, forecast),
        "msss": 1 - error / min(metrics.mean_squared_error(observed, each) for each in (flat, trend)),
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_a_forecast_that_never_leaves_the_baseline_correlates_zero():
    observed, rounding = np.random.default_rng(0).normal(size=(2, 30, 1))
    baseline = 20 + 0.1 * np.arange(30)[:, None]
    result = Predictions(np.arange(30), observed, baseline + 1e-14 * rounding, baseline, {"trend": baseline}).scores()
    assert (result["cor"], result["cor_detrended"]) == (0, 0)
    assert result["msss"] == pytest.approx(0, abs=1e-9)


def scored(observed, forecast):
    zero = np.zeros((len(observed), 1))
    return Predictions(np.arange(len(zero)), observed[:, None], forecast[:, None], zero, {"trend": zero}).scores()


def test_sixty_two_years_have_sixteen_low_and_fifteen_high_events():
    observed = np.arange(62.0)
    assert scores.event_thresholds(observed) == (15, 47)
    perfect = scored(observed, observed)
    assert (perfect["events"], perfect["pod"], perfect["far"]) == pytest.approx((31, 1, 0))


def test_far_counts_only_the_opposite_event():
    observed = np.arange(8.0)  # low: 0, 1; high: 6, 7
    result = scored(observed, np.array([0, 7, 0, 7, 3, 3, 3, 9.0]))
    assert (result["pod"], result["far"], result["false_alarm_ratio"]) == pytest.approx((2 / 4, 1 / 5, 3 / 5))
