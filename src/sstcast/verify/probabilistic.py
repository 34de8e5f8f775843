"""Scores of tercile probabilities. `chances` are [category, sample, target]; NaN is left out."""

import numpy as np
from scipy.stats import rankdata


def categories(observed: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """0 below, 1 normal, 2 above. A value on a tercile is normal. NaN where it or the terciles are missing."""
    known = np.isfinite(observed + lower)
    return np.where(known, (observed >= lower).astype(float) + (observed > upper), np.nan)


def ranked_probability_score(chances: np.ndarray, category: np.ndarray) -> np.ndarray:
    """For each sample, (chance of below - was below)² + (chance of above - was above)².

    That is the squared error of the cumulative chances, summed over the two terciles. NaN where either input is.
    """
    score = (chances[0] - (category == 0)) ** 2 + (chances[2] - (category == 2)) ** 2
    return np.where(np.isnan(category), np.nan, score)


def generalised_roc(chances: np.ndarray, category: np.ndarray) -> np.ndarray:
    """For each target, how often the forecasts put two samples of different categories in the right order.

    Mason and Weigel (2009) compare each pair. With three categories one number orders them all alike.
    A tie counts half. Samples with a NaN are in no pair, and a target without a pair is NaN.
    """
    height = (1 - chances[0]) / (2 - chances[0] - chances[2])
    known = np.isfinite(height)
    pairs = np.zeros(category.shape[1])
    pairs_in_order = np.zeros(category.shape[1])
    for low, high in ((0, 1), (0, 2), (1, 2)):
        in_order, count = _pairs_in_order(height, (category == low) & known, (category == high) & known)
        pairs_in_order += in_order
        pairs += count
    return pairs_in_order / np.where(pairs > 0, pairs, np.nan)


def roc_area(chance: np.ndarray, category: np.ndarray, event: int) -> np.ndarray:
    """For each target, how often a sample in the category `event` had a higher `chance` of it than one outside it.

    That is the area under its ROC curve. A tie counts half. NaN for a target where it always or never came.
    """
    known = np.isfinite(chance + category)
    in_order, pairs = _pairs_in_order(chance, (category != event) & known, (category == event) & known)
    return in_order / np.where(pairs > 0, pairs, np.nan)


def _pairs_in_order(height: np.ndarray, is_low: np.ndarray, is_high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mann and Whitney's U, and the number of pairs of a low sample and a high one."""
    high_count = is_high.sum(axis=0)
    ranks = rankdata(np.where(is_low | is_high, height, np.inf), axis=0)
    return (ranks * is_high).sum(axis=0) - high_count * (high_count + 1) / 2, high_count * is_low.sum(axis=0)


def roc_curve(chance: np.ndarray, happened: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False alarm and hit rates of one event, as the chance that raises the alarm falls.

    They are the shares of the non-events and of the events that had an alarm. The samples must have no NaN.
    """
    _, level = np.unique(-chance, return_inverse=True)
    false_alarms = np.append(0, np.bincount(level, weights=~happened).cumsum())
    hits = np.append(0, np.bincount(level, weights=happened).cumsum())
    return false_alarms / max(false_alarms[-1], 1), hits / max(hits[-1], 1)


def reliability(chance: np.ndarray, happened: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bin that has any: the mean chance given, the share that happened, and the count.

    The samples must have no NaN.
    """
    bin_number = (chance * bins).astype(int).clip(0, bins - 1)
    counts = np.bincount(bin_number)
    filled = counts > 0
    mean_chance = np.bincount(bin_number, weights=chance)[filled] / counts[filled]
    share_happened = np.bincount(bin_number, weights=happened)[filled] / counts[filled]
    return mean_chance, share_happened, counts[filled]


def whole_percents(chances: np.ndarray) -> np.ndarray:
    """[row, outcome]. Each row adds up to 100, but for a third each: those that lose most are rounded up."""
    percents = np.floor(100 * chances + 1e-9)
    rank = (percents - 100 * chances).argsort(axis=1).argsort(axis=1)
    is_even = np.ptp(chances, axis=1, keepdims=True) < 1e-9
    return percents + ((rank < 100 - percents.sum(axis=1, keepdims=True)) & ~is_even)
