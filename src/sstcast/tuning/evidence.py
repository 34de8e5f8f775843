"""Whether a trial's gain over the defaults is more than luck."""

import numpy as np

from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import mean

FLIPS = 500
MOST_PERSISTENCE = 0.8  # of gains from one year to the next; nearer 1, no gain of any size could count

_TINY = 1e-18


def yearly_errors(predictions: Predictions, years: list[int]) -> list[float]:
    """Each year's share of the squared error. They add up to 1 - `msss`."""
    squared = np.where(predictions.scored, predictions.forecast - predictions.observed, 0) ** 2
    shares = squared / squared.sum(axis=0).clip(min=_TINY)
    relative = shares * (1 - predictions.column_msss())  # NaN at a place that is not scored
    by_sample = mean(relative.T)
    return np.bincount(np.searchsorted(years, predictions.time // 12), by_sample, len(years)).tolist()


def chances_of_luck(gains: np.ndarray) -> np.ndarray:
    """[trial], from [trial, year]: how often luck would give any of these trials so steady a gain.

    Were no trial better than the defaults, each year's gain might as well have had the other sign. So signs are
    flipped at random, and each trial's t is held against the largest of all the trials' (Westfall and Young's max-t).
    All trials share the flips, so that two hundred which forecast alike count as one.
    """
    years = gains.shape[1]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (years, FLIPS))
    luckiest = _t(gains, signs).max(axis=0)
    persistence = _persistence(gains)
    independent_share = (1 - persistence) / (1 + persistence)  # of the years, in an AR(1) series
    found = _t(gains, np.ones((years, 1)))[:, 0] * np.sqrt(independent_share)
    return 1 - np.searchsorted(np.sort(luckiest), found - 1e-9) / FLIPS  # a tie counts as luck


def _t(gains: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """[trial, flip]: the mean gain over its standard error, with the [year, flip] signs."""
    years = gains.shape[1]
    means = gains @ signs / years
    variances = (gains**2).mean(axis=1, keepdims=True) - means**2
    return means * np.sqrt((years - 1) / variances.clip(min=_TINY))


def _persistence(gains: np.ndarray) -> np.ndarray:
    """[trial]: the correlation of one year's gain with the next."""
    anomalies = gains - gains.mean(axis=1, keepdims=True)
    lagged = (anomalies[:, 1:] * anomalies[:, :-1]).sum(axis=1)
    variance = (anomalies**2).sum(axis=1).clip(min=_TINY)
    return (lagged / variance).clip(0, MOST_PERSISTENCE)
