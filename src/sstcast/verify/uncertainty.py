"""Intervals and tests for autocorrelated samples, by the circular block bootstrap.

A plain percentile interval is too narrow when a record holds few independent blocks. So the bootstrap gives only
a standard error, on a scale where the score is nearly normal, and Student's t allows for how few the blocks are.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import correlation, mean

RESAMPLES = 1000
BLOCK_MEMORIES = 2.5  # a block is this many times the series' memory
MIN_BLOCKS = 5

_TINY = 1e-9
_PLACES_AT_ONCE = 32


class _Scale(NamedTuple):
    """The way to a scale on which a score is nearly normal, and the way back."""

    there: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]


_FISHER = _Scale(lambda r: np.arctanh(r.clip(_TINY - 1, 1 - _TINY)), np.tanh)
_LOG = _Scale(lambda size: np.log(size + _TINY), np.exp)
_SKILL = _Scale(lambda skill: -np.log(1 - skill + _TINY), lambda z: 1 - np.exp(-z))
_SHARE = _Scale(lambda share: share, lambda share: share.clip(0, 1))
_SCALES = {
    "msss": _SKILL,
    "rpss": _SKILL,
    "crpss": _SKILL,
    "rpss_equal_odds": _SKILL,
    "rpss_beyond_trend": _SKILL,
    "crpss_beyond_trend": _SKILL,
    "hit_rate": _SHARE,
    "coverage": _SHARE,
    "baseline/coverage": _SHARE,
    "cor": _FISHER,
    "cor_detrended": _FISHER,
    "abs_cor": _Scale(_FISHER.there, lambda z: np.tanh(z).clip(min=0)),
}
_SHARES_OF = {"pod": "events", "far": "events_forecast", "false_alarm_ratio": "events_forecast"}


def autocorrelation(series: np.ndarray) -> np.ndarray:
    """By lag from 0, of a [sample, column] array whose columns are pooled. A gap counts as the column's mean."""
    samples = len(series)
    anomalies = np.nan_to_num(series - mean(series), copy=False)
    if anomalies.shape[1] > samples:  # a wide array has a small matrix of products, with a lag on each diagonal
        products = anomalies @ anomalies.T
        covariance = np.array([products.trace(lag) for lag in range(samples)], float)
    else:
        spectrum = np.fft.rfft(anomalies, 2 * samples, axis=0)  # padded, so that no lag wraps around
        covariance = np.fft.irfft((np.abs(spectrum) ** 2).sum(axis=1))[:samples]
    if covariance[0] > 0:
        return covariance / covariance[0]
    return np.eye(1, samples)[0]  # a constant series has no memory


def memory(correlations: np.ndarray) -> float:
    """How many samples are worth one independent one. Lags count until the first that is not positive."""
    counted = np.logical_and.accumulate(correlations > 0)
    return float(2 * correlations[counted].sum() - 1)


@dataclass(frozen=True)
class Bootstrap:
    weights: np.ndarray  # [resample, sample]; each row sums to 1
    block: int

    @classmethod
    def of(cls, *series: np.ndarray, seed: int = 0) -> Self:
        """Blocks long enough for the most persistent of these [sample, column] series."""
        samples = len(series[0])
        longest_memory = max(memory(autocorrelation(values)) for values in series)
        longest_block = max(samples // MIN_BLOCKS, 1)
        block = int(np.clip(round(BLOCK_MEMORIES * longest_memory), 1, longest_block))
        starts = np.random.default_rng(seed).integers(samples, size=(RESAMPLES, ceil(samples / block), 1))
        blocks = (starts + np.arange(block)) % samples
        drawn = blocks.reshape(RESAMPLES, -1)[:, :samples]
        drawn = drawn + samples * np.arange(RESAMPLES)[:, None]  # numbered apart, so that one count serves them all
        counts = np.bincount(drawn.ravel(), minlength=RESAMPLES * samples).reshape(RESAMPLES, samples)
        return cls(counts / samples, block)

    @property
    def degrees_of_freedom(self) -> float:
        return 1.5 * (self.weights.shape[1] / self.block - 1)

    def standard_error(self, resampled: np.ndarray) -> float:
        return float(np.nanstd(resampled) / np.sqrt(1 - self.block / self.weights.shape[1]))

    def interval(self, name: str, score: float, resampled: np.ndarray, level: float = 0.95) -> np.ndarray:
        """The score ± t * its standard error, on the scale that its name has."""
        scale = _SHARE if name in _SHARES_OF else _SCALES.get(name, _LOG)
        reach = stdtrit(self.degrees_of_freedom, (1 + level) / 2) * self.standard_error(scale.there(resampled))
        return scale.back(scale.there(np.array(score)) + np.array([-reach, reach]))


def intervals(
    predictions: Predictions, names: Collection[str] | None = None, *, level: float = 0.95
) -> dict[str, tuple[float, float]]:
    """For every score that is not NaN, or those named; with many targets, for its mean over them.

    The interval is the score ± t * its standard error, on the score's scale.
    """
    scores = predictions.own_scores()
    # A score is NaN if every place is too dry for it, or raised no alarm.
    wanted = [name for name, score in scores.items() if not np.isnan(score) and (names is None or name in names)]
    known = predictions.resampled
    if not known:
        observed, forecast = predictions.anomalies
        known["bootstrap"] = Bootstrap.of(observed, forecast - observed)
    bootstrap = known["bootstrap"]
    if lacking := [name for name in wanted if name not in known]:
        known |= dict.fromkeys(lacking) | _resampled_scores(predictions, bootstrap, lacking)
    result = {}
    for name in wanted:
        if (resampled := known[name]) is None:  # a count, or a score of ranks
            continue
        bounds = bootstrap.interval(name, scores[name], resampled, level)
        if name in _SHARES_OF and predictions.observed.shape[1] == 1:  # resampling cannot vary a count of 0
            bounds = np.append(bounds, _wilson(scores[name], scores[_SHARES_OF[name]], level))
        result[name] = (float(bounds.min()), float(bounds.max()))
    return result


def _resampled_scores(predictions: Predictions, bootstrap: Bootstrap, names: list[str]) -> dict[str, np.ndarray]:
    """[resample] means over the targets. A few targets at a time stay in the processor's cache."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(RESAMPLES))
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(RESAMPLES))
    for block in predictions.blocks():
        # Targets with gaps take longer, and so does any group that has one of them.
        gaps = sum(np.isnan(values).sum(axis=0) for values in block.statistics.values())
        places = np.argsort(gaps, kind="stable")
        places = places[block.scored[:, places].any(axis=0)]
        for first in range(0, len(places), _PLACES_AT_ONCE):
            some = places[first : first + _PLACES_AT_ONCE]
            ones = np.ones(len(some))  # a product sums short rows several times faster than `sum`
            for name, values in block.weighted_scores(bootstrap.weights, some, names).items():
                total, count = values @ ones, ones.sum()
                if np.isnan(total).any():
                    is_known = ~np.isnan(values)
                    total, count = np.where(is_known, values, 0) @ ones, is_known @ ones
                totals[name] += total
                counts[name] += count
    with np.errstate(invalid="ignore"):
        return {name: totals[name] / counts[name] for name in totals}


def interval_bounds(predictions: Predictions, names: Collection[str] | None = None) -> dict[str, float]:
    """The bounds of `intervals` by flat names, as in `cor_low` and `cor_high`."""
    bounds = {}
    for name, (low, high) in intervals(predictions, names).items():
        bounds[f"{name}_low"] = low
        bounds[f"{name}_high"] = high
    return bounds


def gap_p_value(one: Predictions, other: Predictions) -> float:
    """Two-sided, that two hindcasts of the same samples have the same mean squared error (Diebold-Mariano).

    t is the mean gap between their squared errors over its standard error. A sample that no target scores in both
    has a gap of 0.
    """
    errors = [np.where(run.scored, run.forecast - run.observed, np.nan) for run in (one, other)]
    gap = np.nan_to_num(mean((errors[0] ** 2 - errors[1] ** 2).T))
    bootstrap = Bootstrap.of(gap[:, None], *errors)
    standard_error = bootstrap.standard_error(bootstrap.weights @ gap)
    if standard_error > 0:
        return _two_sided(gap.mean() / standard_error, bootstrap.degrees_of_freedom)
    return 1.0


def correlation_p_value(one: np.ndarray, other: np.ndarray) -> float:
    """Two-sided, with Bartlett's effective number of samples for two autocorrelated series.

    t = r * sqrt((effective samples - 2) / (1 - r²)). Gaps are left out of r, but not of the number of samples.
    """
    effective_samples = len(one) / memory(autocorrelation(one[:, None]) * autocorrelation(other[:, None]))
    freedom = max(effective_samples - 2, 1)
    r = float(correlation(one, other))
    return _two_sided(r * np.sqrt(freedom / max(1 - r * r, _TINY)), freedom)


def _two_sided(t: float, freedom: float) -> float:
    return float(2 * stdtr(freedom, -abs(t)))


def _wilson(share: float, count: float, level: float) -> np.ndarray:
    """Wilson's interval for a share of `count` cases."""
    z = ndtri((1 + level) / 2)
    centre = count * share + z * z / 2
    reach = z * np.sqrt(count * share * (1 - share) + z * z / 4)
    return (np.array([centre - reach, centre + reach]) / (count + z * z)).clip(0, 1)
