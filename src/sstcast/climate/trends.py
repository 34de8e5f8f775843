"""How much of a least-squares trend the evidence earns.

A true slope is either zero or drawn from one of a few normal distributions, and the slope kept is its posterior mean.
Places share their evidence twice: their mean series earns a common trend, and they learn together how often a place
departs from it. Several networks of places may lie side by side, and never learn from each other.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

# Four kinds of trend: the variance of the true slope, as a multiple of its sampling variance, and their prior chances.
TREND_VARIANCES = np.array([0.0, 3.0, 30.0, 300.0])
COMMON_CHANCES = np.array([0.4, 0.02, 0.05, 0.53])  # for a lone series, or the mean of a network
DEPARTURE_CHANCES = np.array([0.96, 0.02, 0.01, 0.01])  # for one place, against its network
PRIOR_PLACES = 4  # those last chances count as that many independent places
SHORT_RECORD = 50  # years: in fewer, a common trend is that much less likely to show
LEARNING_ROUNDS = 12
MOST_PERSISTENCE = 0.8  # from one year to the next
SAMPLED_PLACES = 256  # are enough to learn what a network's places have in common
_TINY = 1e-100


@dataclass(frozen=True)
class Slopes:
    value: np.ndarray
    variance: np.ndarray  # of its error


def earned_slopes(
    months: np.ndarray, residuals: np.ndarray, slope: np.ndarray, leverage: np.ndarray, networks: int
) -> Slopes:
    """[column] slopes that the evidence supports, from least-squares lines and their [month, column] residuals.

    `leverage` is the sum of the squared times of each column's values. Below, arrays are [network, place] or
    [network, year, place].
    """
    residuals, years = _by_year(months, residuals)
    residuals = residuals.reshape(len(residuals), networks, -1).transpose(1, 0, 2)
    years = np.broadcast_to(years, slope.shape).reshape(networks, -1)
    leverage = np.broadcast_to(leverage.clip(min=_TINY), slope.shape).reshape(networks, -1)
    slope = slope.reshape(networks, -1)
    freedom = np.maximum(years - 2, 1)
    spread = np.sqrt(np.einsum("nyp,nyp->np", residuals, residuals) / freedom)
    varies = spread > 1e-9 * np.abs(slope) * np.sqrt(leverage) + _TINY
    per_spread = varies / spread.clip(min=_TINY)  # in units of its own spread, each place has the same say

    # The common trend is that of each network's mean series.
    weights = varies * leverage
    weights /= _over_places(weights).clip(min=_TINY)
    mean_slope = _over_places(weights * per_spread * slope)
    mean_residuals = residuals @ (weights * per_spread)[..., None]
    mean_squares = (mean_residuals**2).sum(axis=1)
    mean_freedom = freedom.max(axis=1, keepdims=True)
    sampling_variance = mean_squares / mean_freedom / _over_places(weights * leverage).clip(min=_TINY)
    sampling_variance = sampling_variance * _persistence_factor(mean_residuals) + _TINY
    likelihoods = _likelihoods(mean_slope**2 / sampling_variance, mean_freedom)
    likelihoods[:, 1:] *= np.minimum(mean_freedom / SHORT_RECORD, 1)[:, None]
    common = _posterior(mean_slope, sampling_variance, likelihoods * COMMON_CHANCES[:, None])

    # A place's departure is the trend of its series less the mean series.
    departures = Slopes(np.zeros(slope.shape), np.zeros(slope.shape))
    places = slope.shape[1]
    if places > 1:
        sampled = slice(None, None, ceil(places / SAMPLED_PLACES))
        sampled_residuals = residuals[..., sampled] * per_spread[:, None, sampled] - mean_residuals
        sampled_residuals *= varies[:, None, sampled]
        products_with_mean = (mean_residuals.transpose(0, 2, 1) @ residuals)[:, 0] * per_spread
        squares = (freedom - 2 * products_with_mean + mean_squares).clip(min=1e-9)  # (place - mean)², expanded
        sampling_variance = squares / freedom / leverage * _persistence_factor(sampled_residuals)
        departure = slope * per_spread - mean_slope
        likelihoods = _likelihoods(departure**2 / sampling_variance, freedom)
        chances = _learnt_chances(likelihoods[..., sampled], varies[:, sampled], sampled_residuals)
        departures = _posterior(departure, sampling_variance, likelihoods * chances[..., None])

    earned = np.where(varies, (common.value + departures.value) * spread, slope)  # a perfect line is kept whole
    variance = np.where(varies, (common.variance + departures.variance) * spread**2, 0)
    return Slopes(earned.ravel(), variance.ravel())


def _by_year(months: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each year's sum over the root of its count, and how many years have a value.

    Years are the unit of evidence, since the months of one are far from independent.
    """
    starts = np.flatnonzero(np.diff((months - months[0]) // 12, prepend=-1))
    known = np.ones((len(months), 1), bool)
    totals = np.ones(len(months)) @ residuals  # the quickest way to find that there are no gaps
    if not np.isfinite(totals).all():
        known = np.isfinite(residuals)
        residuals = np.where(known, residuals, 0)
    counts = np.add.reduceat(known, starts, dtype=int)
    if len(starts) < len(months):
        residuals = np.add.reduceat(residuals, starts) / np.sqrt(counts.clip(min=1))
    return residuals, np.count_nonzero(counts, axis=0)


def _persistence_factor(residuals: np.ndarray) -> np.ndarray:
    """[network, 1]: how much wider a slope's variance is because each year resembles the last."""
    lagged = (residuals[:, 1:] * residuals[:, :-1]).sum(axis=(1, 2))
    correlation = lagged / (residuals**2).sum(axis=(1, 2)).clip(min=_TINY)
    correlation += 2 / residuals.shape[1]  # about what removing a line took from it
    correlation = correlation.clip(0, MOST_PERSISTENCE)[:, None]
    return (1 + correlation) / (1 - correlation)


def _likelihoods(t_squared: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """[network, kind of trend, place], from Student's t, as ratios to that of the widest kind."""
    widening = 1 + TREND_VARIANCES[:, None]
    logs = np.log(1 + (t_squared / freedom)[:, None] / widening)
    logs -= logs[:, -1:].copy()
    logs *= -0.5 * (freedom[:, None] + 1)
    return np.exp(logs, out=logs) / np.sqrt(widening)


def _posterior(slope: np.ndarray, sampling_variance: np.ndarray, weights: np.ndarray) -> Slopes:
    """`weights` are [network, kind of trend, place]: each kind's prior chance times its likelihood."""
    kept = TREND_VARIANCES / (1 + TREND_VARIANCES)
    total = weights.sum(axis=1)
    share = kept @ weights / total
    share_variance = (kept**2 @ weights / total - share**2).clip(min=0)
    return Slopes(share * slope, share * sampling_variance + share_variance * slope**2)


def _learnt_chances(likelihoods: np.ndarray, varies: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """[network, kind of trend], by expectation-maximisation. Places that move together count as fewer."""
    products = residuals @ residuals.transpose(0, 2, 1)
    squared_correlation = (products**2).sum(axis=(1, 2)) / (products.trace(axis1=1, axis2=2) ** 2).clip(min=_TINY)
    beyond_chance = squared_correlation[:, None] - 1 / max(residuals.shape[1] - 2, 1)
    worth = varies / np.maximum(beyond_chance * _over_places(varies), 1)
    chances = np.tile(DEPARTURE_CHANCES, (len(likelihoods), 1))
    for _ in range(LEARNING_ROUNDS):
        evidence = (chances[:, None] @ likelihoods)[:, 0]
        places_of_kind = chances * (likelihoods @ (worth / evidence)[..., None])[..., 0]
        places_of_kind += PRIOR_PLACES * DEPARTURE_CHANCES
        chances = places_of_kind / places_of_kind.sum(axis=1, keepdims=True)
    return chances


def _over_places(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=1, keepdims=True)
