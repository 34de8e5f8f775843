"""From a forecast and its past errors to a distribution, and to probabilities. Arrays are [sample, target]."""

from dataclasses import dataclass

import numpy as np

from sstcast.climate.bounds import Bounds
from sstcast.verify.shapes import SHAPES

INTERVAL = 0.8
CATEGORIES = ("p_below", "p_normal", "p_above")
# The share of a forecast's anomaly that may come true, and the chance of each before any error is seen.
TRUSTS = np.linspace(0, 1, 11)
TRUST_CHANCES = np.array([0.7, *[0.03] * 10])
LEAST_ROOM = 0.05  # between a mean and a bound, as a share of the usual distance
OFTEN_AT_BOUND = 0.05  # a target that lies on a bound this often has an interval that begins there
MIN_ERRORS = 5
_TINY = 1e-12


@dataclass(frozen=True)
class Distribution:
    """Normal, gamma or beta, as each target has no bound, one or two."""

    mean: np.ndarray
    spread: np.ndarray
    low: np.ndarray  # [target]
    high: np.ndarray
    # How often it has lain exactly on each bound, as rain does on zero and those shapes never do.
    at_low: np.ndarray | float = 0.0
    at_high: np.ndarray | float = 0.0

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return self._by_shape("cdf", values)

    def crps(self, observed: np.ndarray) -> np.ndarray:
        return self._by_shape("crps", observed)

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The central one; or, where a bound is often reached, the one that holds as much and begins there."""
        from_low, to_high = (np.asarray(share) >= OFTEN_AT_BOUND for share in (self.at_low, self.at_high))
        tail = (1 - INTERVAL) / 2
        lower = self._by_shape("quantile", np.where(to_high, 2 * tail, tail))
        upper = self._by_shape("quantile", 1 - np.where(from_low, 2 * tail, tail))
        exists = np.isfinite(lower)
        return np.where(from_low & exists, self.low, lower), np.where(to_high & exists, self.high, upper)

    def _by_shape(self, method: str, values: np.ndarray) -> np.ndarray:
        result, values = np.empty(self.mean.shape), np.broadcast_to(values, self.mean.shape)
        bounds = np.isfinite(self.low).astype(int) + np.isfinite(self.high)
        for count in np.unique(bounds):
            targets = bounds == count
            shape = SHAPES[count](self.mean[:, targets], self.spread[:, targets], self.low[targets], self.high[targets])
            result[:, targets] = getattr(shape, method)(values[:, targets])
        return result


@dataclass(frozen=True)
class Errors:
    trust: np.ndarray  # [target]: the share of a forecast anomaly that came true, from 0 to 1
    variance: np.ndarray  # [calendar month, target]: of what is left
    usual: np.ndarray  # the same: the mean observed
    at_low: np.ndarray  # the same: the share of observations on each bound
    at_high: np.ndarray
    bounds: Bounds

    def around(
        self, time: np.ndarray, forecast: np.ndarray, baseline: np.ndarray, doubt: np.ndarray | float = 0.0
    ) -> Distribution:
        """`doubt` is a variance that the past errors could not show."""
        month, low, high = time % 12, self.bounds.low, self.bounds.high
        mean = baseline + self.trust * (forecast - baseline)
        variance = self.variance[month] + doubt
        for bound, direction in ((low, 1), (high, -1)):
            if (bounded := np.isfinite(bound)).any():
                edge = np.where(bounded, bound, 0)
                usual_room = np.maximum(direction * (self.usual[month] - edge), _TINY * (1 + np.abs(edge)))
                room = np.maximum(direction * (mean - edge), LEAST_ROOM * usual_room)
                mean = np.where(bounded, edge + direction * room, mean)
                variance = variance * np.where(bounded, room / usual_room, 1)  # wet years vary more
        return Distribution(mean, np.sqrt(variance), low, high, self.at_low[month], self.at_high[month])


def fit_errors(
    time: np.ndarray, observed: np.ndarray, forecast: np.ndarray, baseline: np.ndarray, bounds: Bounds
) -> Errors:
    """From forecasts made out of sample. A sample with a gap in any of the three is left out."""
    known = np.isfinite(observed + forecast + baseline)
    happened, called = (np.where(known, each - baseline, 0) for each in (observed, forecast))
    months = (time % 12 == np.arange(12)[:, None]).astype(float)
    counts = months @ known

    def monthly_mean(values: np.ndarray) -> np.ndarray:
        return months @ np.where(known, values, 0) / counts.clip(min=1)

    # Each month has the same say, however much it varies.
    weights = 1 / (monthly_mean(happened**2 + called**2) + _TINY**2)[time % 12]
    squares, hits, calls = ((weights * each).sum(axis=0) for each in (happened**2, happened * called, called**2))
    misses = (squares - 2 * np.outer(TRUSTS, hits) + np.outer(TRUSTS**2, calls)).clip(min=_TINY)
    posterior = TRUST_CHANCES[:, None] * (misses / misses.min(axis=0)) ** (-known.sum(axis=0) / 2)
    trust = TRUSTS @ posterior / posterior.sum(axis=0)
    # Two fewer than the count widens a short record's distribution as Student's t would.
    variance = months @ (happened - trust * called) ** 2 / np.where(counts >= MIN_ERRORS, counts - 2, np.nan)
    at_low, at_high = monthly_mean(observed <= bounds.low), monthly_mean(observed >= bounds.high)
    return Errors(trust, variance.clip(min=_TINY**2), monthly_mean(observed), at_low, at_high, bounds)


def terciles(time: np.ndarray, observed: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[lower and upper, wanted, target], by calendar month. NaN where ties leave a category empty: a dry place."""
    limits = np.full((2, 12, observed.shape[1]), np.nan)
    for month in np.intersect1d(wanted % 12, time % 12):
        ranked = np.sort(observed[time % 12 == month], axis=0)  # gaps go last
        position = np.outer([1 / 3, 2 / 3], (np.isfinite(ranked).sum(axis=0) - 1).clip(min=0))
        below, above = (np.take_along_axis(ranked, side(position).astype(int), 0) for side in (np.floor, np.ceil))
        lower, upper = below + (above - below) * (position % 1)
        limits[:, month] = np.where((ranked[0] < lower) & (lower < upper), [lower, upper], np.nan)
    return limits[:, wanted % 12]


def odds(
    forecast: Distribution, baseline: Distribution, climatology: Distribution, limits: np.ndarray, observed: np.ndarray
) -> dict[str, np.ndarray]:
    """What is issued and what is scored; the baseline's under `baseline_`."""
    result = {"tercile_lower": limits[0], "tercile_upper": limits[1], "climatology_crps": climatology.crps(observed)}
    for prefix, distribution in (("", forecast), ("baseline_", baseline)):
        below, not_above = distribution.cdf(limits[0]), distribution.cdf(limits[1])
        parts = dict(zip(CATEGORIES, (below, (not_above - below).clip(min=0), 1 - not_above), strict=True))
        parts["lower"], parts["upper"] = distribution.interval()
        parts["crps"] = distribution.crps(observed)
        result |= {prefix + name: values for name, values in parts.items()}
    return result
