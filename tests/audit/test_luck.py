"""Which places beat climatology by more than luck."""

import numpy as np
import pytest

from sstcast.audit.luck import LUCKY_SHARE, has_skill, has_useful_trend
from sstcast.verify.predictions import Predictions

YEARS, TESTED = 60, 30


def hindcast(observed, signal, *, holdout=False, trend=0.0):
    """Each forecast is its training mean, plus the signal."""
    counts = np.arange(TESTED, YEARS)[:, None]
    flat = observed.cumsum(axis=0)[TESTED - 1 : -1] / counts
    if holdout:
        flat = np.broadcast_to(flat[0], flat.shape)
    references = {"climatology": flat, "trend": flat + trend + (not np.any(trend)) * 9}
    time = 12 * np.arange(TESTED, YEARS)
    return Predictions(time, observed[TESTED:], flat + trend + signal[TESTED:], flat + trend, references)


@pytest.mark.parametrize("holdout", [False, True])
@pytest.mark.parametrize("places", [1, 160])
def test_noise_seldom_passes_anywhere_although_it_often_scores_above_zero(places, holdout):
    rng, passed, above_zero = np.random.default_rng(0), [], []
    for _ in range(150):
        observed = rng.gamma(4, 0.5, (YEARS, places)) + rng.normal(size=(YEARS, 1))
        drifting = 0.1 * rng.normal(size=(YEARS, 1)) + 0.2 * rng.normal(size=places)
        found = hindcast(observed, drifting, holdout=holdout)
        passed.append(has_skill(found).any())
        above_zero.append((found.column_msss() > 0).mean())
    assert np.mean(above_zero) > 0.2
    assert np.mean(passed) <= 1.3 * LUCKY_SHARE


def test_the_places_with_a_signal_are_found_among_those_without():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(YEARS, 100))
    observed = np.where(np.arange(100) < 20, signal, 0) + rng.normal(size=signal.shape)
    found = has_skill(hindcast(observed, 0.5 * signal))
    assert found[:20].sum() >= 18
    assert found[20:].sum() <= 2 * LUCKY_SHARE * found.sum()


def test_a_weak_signal_that_all_places_share_is_not_blanked():
    rng = np.random.default_rng(0)
    signal = 0.25 * rng.normal(size=(YEARS, 300))
    assert has_skill(hindcast(signal + rng.normal(size=signal.shape), signal)).mean() > 0.6


def test_a_trend_is_no_skill_of_the_predictors():
    rng = np.random.default_rng(0)
    observed = 0.06 * np.arange(YEARS)[:, None] + rng.normal(size=(YEARS, 50))
    beyond_the_mean = 0.03 * np.arange(TESTED + 1, YEARS + 1)[:, None]
    found = hindcast(observed, 0.1 * rng.normal(size=observed.shape), trend=beyond_the_mean)
    assert not has_skill(found).any()
    assert has_useful_trend(found).all()
