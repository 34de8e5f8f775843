"""Intervals and tests for autocorrelated samples, by the circular block bootstrap.

A plain percentile interval is too narrow when a record holds few independent blocks. So the bootstrap gives only
a standard error, on a scale where the score is nearly normal, and Student's t allows for how few the blocks are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import correlation, mean

RESAMPLES = 1000
BLOCK_MEMORIES = 2.5  # a block is this many times the series' memory
MIN_BLOCKS = 5

Map = Callable[[np.ndarray], np.ndarray]
_TINY = 1e-9
_FISHER: tuple[Map, Map] = (lambda r: np.arctanh(r.clip(_TINY - 1, 1 - _TINY)), np.tanh)
_LOG: tuple[Map, Map] = (lambda size: np.log(size + _TINY), np.exp)
_SKILL: tuple[Map, Map] = (lambda skill: -np.log(1 - skill + _TINY), lambda z: 1 - np.exp(-z))
_SHARE: tuple[Map, Map] = (lambda share: share, lambda share: share.clip(0, 1))
_SCALES = {
    "msss": _SKILL,
    "rpss": _SKILL,
    "crpss": _SKILL,
    "rpss_equal_odds": _SKILL,
    "rpss_beyond_trend": _SKILL,
    "crpss_beyond_trend": _SKILL,
    "coverage": _SHARE,
    "baseline/coverage": _SHARE,
    "cor": _FISHER,
    "cor_detrended": _FISHER,
    "abs_cor": (_FISHER[0], lambda z: np.tanh(z).clip(min=0)),
}
_SHARES_OF = {"pod": "events", "far": "events_forecast", "false_alarm_ratio": "events_forecast"}


def autocorrelation(series: np.ndarray) -> np.ndarray:
    """By lag from 0, of a [sample, column] array whose columns are pooled."""
    n = len(series)
    power = (np.abs(np.fft.rfft(np.nan_to_num(series - mean(series)), 2 * n, axis=0)) ** 2).sum(axis=1)
    covariance = np.fft.irfft(power)[:n]
    return covariance / covariance[0] if covariance[0] > 0 else np.eye(1, n)[0]


def memory(correlations: np.ndarray) -> float:
    """How many samples are worth one independent one. Lags count until the first that is not positive."""
    return float(2 * correlations[np.logical_and.accumulate(correlations > 0)].sum() - 1)


@dataclass(frozen=True)
class Bootstrap:
    weights: np.ndarray  # [resample, sample]; each row sums to 1
    block: int

    @classmethod
    def of(cls, *series: np.ndarray, seed: int = 0) -> Self:
        """Blocks long enough for the most persistent of these [sample, column] series."""
        n = len(series[0])
        longest = max(memory(autocorrelation(each)) for each in series)
        block = int(np.clip(round(BLOCK_MEMORIES * longest), 1, max(n // MIN_BLOCKS, 1)))
        starts = np.random.default_rng(seed).integers(n, size=(RESAMPLES, -(-n // block), 1))
        rows = ((starts + np.arange(block)) % n).reshape(RESAMPLES, -1)[:, :n] + n * np.arange(RESAMPLES)[:, None]
        return cls(np.bincount(rows.ravel(), minlength=RESAMPLES * n).reshape(RESAMPLES, n) / n, block)

    @property
    def degrees_of_freedom(self) -> float:
        return 1.5 * (self.weights.shape[1] / self.block - 1)

    def standard_error(self, resampled: np.ndarray) -> float:
        return float(np.nanstd(resampled) / np.sqrt(1 - self.block / self.weights.shape[1]))


def intervals(predictions: Predictions, *, level: float = 0.95) -> dict[str, tuple[float, float]]:
    """For every score; with many targets, for its mean over them."""
    observed, forecast = predictions.anomalies
    bootstrap = Bootstrap.of(observed, forecast - observed)
    t, scores = stdtrit(bootstrap.degrees_of_freedom, (1 + level) / 2), predictions.own_scores()
    result = {}
    for name, resampled in predictions.column_scores(bootstrap.weights).items():
        if np.isnan(scores.get(name, np.nan)):  # every place is too dry for it, or raised no alarm
            continue
        there, back = _SHARE if name in _SHARES_OF else _SCALES.get(name, _LOG)
        reach = t * bootstrap.standard_error(there(mean(resampled.T)))
        bounds = back(there(np.array(scores[name])) + np.array([-reach, reach]))
        if name in _SHARES_OF and observed.shape[1] == 1:  # resampling cannot vary a count of 0
            bounds = np.append(bounds, _wilson(scores[name], scores[_SHARES_OF[name]], level))
        result[name] = (float(bounds.min()), float(bounds.max()))
    return result


def interval_bounds(predictions: Predictions) -> dict[str, float]:
    """The bounds of `intervals` by flat names, as in `cor_low` and `cor_high`."""
    return {
        f"{name}_{end}": bound
        for name, pair in intervals(predictions).items()
        for end, bound in zip(("low", "high"), pair, strict=True)
    }


def gap_p_value(one: Predictions, other: Predictions) -> float:
    """Two-sided, that two hindcasts of the same samples have the same mean squared error (Diebold-Mariano)."""
    errors = [np.where(each.scored, each.forecast - each.observed, np.nan) for each in (one, other)]
    gap = np.nan_to_num(mean((errors[0] ** 2 - errors[1] ** 2).T))
    bootstrap = Bootstrap.of(gap[:, None], *errors)
    error = bootstrap.standard_error(bootstrap.weights @ gap)
    return float(2 * stdtr(bootstrap.degrees_of_freedom, -abs(gap.mean()) / error)) if error > 0 else 1.0


def correlation_p_value(a: np.ndarray, b: np.ndarray) -> float:
    """Two-sided, with Bartlett's effective number of samples for two autocorrelated series."""
    freedom = max(len(a) / memory(autocorrelation(a[:, None]) * autocorrelation(b[:, None])) - 2, 1)
    r = float(correlation(a, b))
    return float(2 * stdtr(freedom, -abs(r) * np.sqrt(freedom / max(1 - r * r, _TINY))))


def _wilson(share: float, count: float, level: float) -> np.ndarray:
    z = ndtri((1 + level) / 2)
    reach = z * np.sqrt(count * share * (1 - share) + z * z / 4)
    return ((count * share + z * z / 2 + np.array([-reach, reach])) / (count + z * z)).clip(0, 1)
