"""The places where a hindcast beat climatology by more than luck. It needs no fit, so every outlook can afford it."""

import numpy as np
from scipy.special import stdtr

from sstcast.audit.null_test import discoveries
from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import autocorrelation, memory

LUCKY_SHARE = 0.1  # of the places that pass, at most, on average


def has_skill(predictions: Predictions) -> np.ndarray:
    """[place]. Where `msss` is against the trend, it must also beat the flat climatology: a noisy trend is no match."""
    rivals = {"climatology", predictions.reference}
    return _beats(predictions, predictions.forecast, sorted(rivals))


def has_useful_trend(predictions: Predictions) -> np.ndarray:
    """[place]: whether the baseline alone beat the flat climatology."""
    return _beats(predictions, predictions.baseline, ["climatology"])


def _beats(predictions: Predictions, forecast: np.ndarray, rivals: list[str]) -> np.ndarray:
    """With the false discovery rate held at `LUCKY_SHARE`."""
    observed = np.where(predictions.scored, predictions.observed, np.nan)
    p_values = np.max([_p_value(observed, forecast, predictions.references[name]) for name in rivals], axis=0)
    errors = [np.nansum((each - observed) ** 2, axis=0) for each in map(predictions.references.get, rivals)]
    errs_less = np.nansum((forecast - observed) ** 2, axis=0) < np.min(errors, axis=0)
    return discoveries(p_values, LUCKY_SHARE) & errs_less


def _p_value(observed: np.ndarray, forecast: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """One-sided, that the forecast's departures from its rival say nothing of the rival's errors.

    That is the test of forecast encompassing, as a regression through the origin, with Bartlett's effective samples.
    """
    known = np.isfinite(observed + forecast + rival)
    happened, called = (np.where(known, values - rival, 0) for values in (observed, forecast))
    size = np.sqrt((happened**2).sum(axis=0) * (called**2).sum(axis=0))
    r = np.divide((happened * called).sum(axis=0), size, out=np.zeros(len(size)), where=size > 0)
    misses = np.where(known, observed - forecast, np.nan)
    samples = known.sum(axis=0) / memory(autocorrelation(misses) * autocorrelation(np.where(known, called, np.nan)))
    freedom = np.maximum(samples - 1, 1)
    t = r * np.sqrt(freedom / np.maximum(1 - r**2, 1e-12))
    return np.where(known.any(axis=0), stdtr(freedom, -t), np.nan)
