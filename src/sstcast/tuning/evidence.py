"""Whether a trial's gain over the defaults is more than luck."""

import numpy as np

from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import mean
from sstcast.verify.uncertainty import MIN_BLOCKS, autocorrelation, memory

FLIPS = 500
SPELL_MEMORIES = 4  # long, since the luckiest of many trials finds any memory that is left between spells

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

    Were no trial better than the defaults, each spell's gain might as well have had the other sign. So signs are
    flipped at random, and each trial's t is held against the largest of all the trials' (Westfall and Young's max-t).
    All trials share the flips, so that two hundred which forecast alike count as one.
    """
    by_spell = _in_spells(gains)
    spells = by_spell.shape[1]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (spells, FLIPS))
    luckiest = np.sort(_t(by_spell, signs).max(axis=0))
    found = _t(by_spell, np.ones((spells, 1)))[:, 0]
    beaten = np.searchsorted(luckiest, found - 1e-6 * np.abs(found))  # a tie counts as luck, however it is rounded
    return 1 - beaten / FLIPS


def _in_spells(gains: np.ndarray) -> np.ndarray:
    """[trial, spell]: summed over runs of years that are about independent. Without memory, each year is one."""
    years = gains.shape[1]
    length = 1 + round(SPELL_MEMORIES * (memory(autocorrelation(gains.T)) - 1))
    length = max(min(length, years // MIN_BLOCKS), 1)
    starts = np.linspace(0, years, years // length, endpoint=False).astype(int)
    return np.add.reduceat(gains, starts, axis=1)


def _t(gains: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """[trial, flip]: the mean gain over its standard error, with the [spell, flip] signs."""
    spells = gains.shape[1]
    means = gains @ signs / spells
    variances = (gains**2).mean(axis=1, keepdims=True) - means**2
    return means * np.sqrt((spells - 1) / variances.clip(min=_TINY))
