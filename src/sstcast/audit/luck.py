"""The places where a hindcast beat climatology by more than luck. It needs no fit, so every outlook can afford it."""

import numpy as np
from scipy.special import stdtr

from sstcast.audit.null_test import discoveries
from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import autocorrelation, memory

LUCKY_SHARE = 0.1  # of the places that pass, at most, on average
FIELD_LEVEL = 0.05  # the p below which the places have skill as a whole
LEAST_UNSKILLED = 0.25  # the share of the places that may be presumed to have none
_TINY = 1e-12


def has_skill(predictions: Predictions) -> np.ndarray:
    """[place]. Where `msss` is against the trend, it must also beat the flat climatology: a noisy trend is no match."""
    return _beats(predictions, predictions.forecast, sorted({"climatology", predictions.reference}), LUCKY_SHARE)


def has_useful_trend(predictions: Predictions) -> np.ndarray:
    """[place]: whether the baseline alone beat the flat climatology. As a second try, it is allowed less luck."""
    return _beats(predictions, predictions.baseline, ["climatology"], LUCKY_SHARE / 5)


def _beats(predictions: Predictions, forecast: np.ndarray, rivals: list[str], rate: float) -> np.ndarray:
    """With the false discovery rate held at `rate`.

    Benjamini and Hochberg presume that no place has skill, which would blank a short record of a predictable region.
    So where the places have skill as a whole, the share without any is estimated from their p-values, after Storey.
    """
    observed = np.where(predictions.scored, predictions.observed, np.nan)
    references = [predictions.references[name] for name in rivals]
    tests = [_p_values(observed, forecast, rival, _is_trained_once(predictions)) for rival in references]
    of_places, of_field = np.max([places for places, _ in tests], axis=0), max(field for _, field in tests)
    unskilled = 1.0
    if of_field < FIELD_LEVEL:
        tested = of_places[np.isfinite(of_places)]
        unskilled = np.clip(2 * (1 + (tested > 0.5).sum()) / len(tested), LEAST_UNSKILLED, 1)
    own_error, *their_errors = (np.nansum((each - observed) ** 2, axis=0) for each in (forecast, *references))
    return discoveries(of_places, rate / unskilled) & (own_error < np.min(their_errors, axis=0))


def _p_values(
    observed: np.ndarray, forecast: np.ndarray, rival: np.ndarray, is_trained_once: bool
) -> tuple[np.ndarray, float]:
    """One-sided, that the forecast's departures from its rival say nothing of the rival's errors: by place, and of all.

    That is the test of forecast encompassing, as a regression through the origin, with Bartlett's effective samples.
    """
    known = np.isfinite(observed + forecast + rival)
    happened, called = (np.where(known, values - rival, 0) for values in (observed, forecast))
    counts = known.sum(axis=0)
    size = np.sqrt((happened**2).sum(axis=0) * (called**2).sum(axis=0))
    shares = np.divide(happened * called, size, out=np.zeros(known.shape), where=size > 0)
    if is_trained_once:  # the error of one training mean is in every sample, and rewards any steady departure
        shares /= np.sqrt(1 + called.sum(axis=0) ** 2 / (counts * (called**2).sum(axis=0) + _TINY**2))
    misses, departures = (np.where(known, values, np.nan) for values in (observed - forecast, called))
    alike = memory(autocorrelation(misses) * autocorrelation(departures))

    r = shares.sum(axis=0)
    freedom = np.maximum(counts / alike - 1, 1)
    of_places = stdtr(freedom, -r * np.sqrt(freedom / np.maximum(1 - r**2, _TINY)))
    by_sample = shares.sum(axis=1)  # neighbours are alike, so only the years count as evidence
    freedom_of_field = max(len(by_sample) / alike - 1, 1)
    of_field = stdtr(freedom_of_field, -by_sample.mean() / (by_sample.std() + _TINY) * np.sqrt(freedom_of_field))
    return np.where(counts > 0, of_places, np.nan), float(of_field)


def _is_trained_once(predictions: Predictions) -> bool:
    """As under `split=holdout`."""
    of_one_month = predictions.references["climatology"][predictions.time % 12 == predictions.time[0] % 12]
    return np.array_equal(of_one_month[0], of_one_month[-1], equal_nan=True)
