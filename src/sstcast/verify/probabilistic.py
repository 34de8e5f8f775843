"""Scores of tercile probabilities. `chances` are [category, sample, target]; NaN is left out."""

import numpy as np
from scipy.stats import rankdata


def categories(observed: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """0 below, 1 normal, 2 above. A value on a tercile is normal."""
    return np.where(np.isfinite(observed + lower), (observed >= lower).astype(float) + (observed > upper), np.nan)


def ranked_probability_score(chances: np.ndarray, category: np.ndarray) -> np.ndarray:
    """For each sample, summed over the two terciles."""
    score = (chances[0] - (category == 0)) ** 2 + (chances[2] - (category == 2)) ** 2
    return np.where(np.isnan(category), np.nan, score)


def generalised_roc(chances: np.ndarray, category: np.ndarray) -> np.ndarray:
    """For each target, how often the forecasts put two samples of different categories in the right order.

    Mason and Weigel (2009) compare each pair. With three categories one number orders them all alike.
    """
    height = (1 - chances[0]) / (2 - chances[0] - chances[2])
    right, pairs = np.zeros((2, category.shape[1]))
    for low, high in ((0, 1), (0, 2), (1, 2)):
        lows, highs = ((category == each) & np.isfinite(height) for each in (low, high))
        ranks, count = rankdata(np.where(lows | highs, height, np.inf), axis=0), highs.sum(axis=0)
        right += (ranks * highs).sum(axis=0) - count * (count + 1) / 2
        pairs += count * lows.sum(axis=0)
    return right / np.where(pairs > 0, pairs, np.nan)


def roc_curve(chance: np.ndarray, happened: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False alarm and hit rates of one event, as the chance that raises the alarm falls."""
    _, level = np.unique(-chance, return_inverse=True)
    alarms = (np.append(0, np.bincount(level, weights).cumsum()) for weights in (~happened, happened))
    false, hits = (counts / max(counts[-1], 1) for counts in alarms)
    return false, hits


def reliability(chance: np.ndarray, happened: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bin that has any: the mean chance given, the share that happened, and the count."""
    number = (chance * bins).astype(int).clip(0, bins - 1)
    counts = np.bincount(number)
    given, came = (np.bincount(number, each)[counts > 0] / counts[counts > 0] for each in (chance, happened))
    return given, came, counts[counts > 0]
