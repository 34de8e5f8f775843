"""From a forecast and its past errors to a distribution, and to probabilities. Arrays are [sample, target]."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sstcast.climate.anomalies import Baseline
from sstcast.climate.bounds import Bounds, kept_clear
from sstcast.verify import scores
from sstcast.verify.days import WholeDays
from sstcast.verify.shapes import SHAPES

INTERVAL = 0.8
CATEGORIES = ("p_below", "p_normal", "p_above")
# The share of a forecast's anomaly that may come true, and the chance of each before any error is seen.
TRUSTS = np.linspace(0, 1, 11)
TRUST_CHANCES = np.array([0.7, *[0.03] * 10])
OFTEN_AT_BOUND = 0.05  # a target that lies on a bound this often has an interval that begins there
MIN_ERRORS = 5
# The parameters of a distribution that a run keeps only where a target has that bound, with their values otherwise.
UNBOUNDED = {"floor": -np.inf, "at_floor": 0.0, "ceiling": np.inf, "at_ceiling": 0.0}
PARAMETERS = ("distribution_mean", "distribution_spread", *UNBOUNDED, "whole_days")  # all that a run may keep
_TINY = 1e-12


@dataclass(frozen=True)
class Distribution:
    """Normal, gamma or beta, as each target has no bound, one or two; or of whole days, as in `verify.days`."""

    mean: np.ndarray
    spread: np.ndarray
    low: np.ndarray  # [target], or [sample, target]
    high: np.ndarray
    # How often it has lain exactly on each bound, as rain does on zero and those shapes never do.
    at_low: np.ndarray | float = 0.0
    at_high: np.ndarray | float = 0.0
    whole_days: bool = False  # if so, those two are the forecast's own chances of its bounds

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """From its `parameters`."""
        found = {name: np.asarray(arrays.get(name, value)) for name, value in UNBOUNDED.items()}
        mean, spread = arrays["distribution_mean"], arrays["distribution_spread"]
        bounds = found["floor"], found["ceiling"], found["at_floor"], found["at_ceiling"]
        return cls(mean, spread, *bounds, whole_days="whole_days" in arrays)

    @classmethod
    def of_days(cls, days: WholeDays) -> Self:
        return cls(**vars(days), whole_days=True)

    def parameters(self) -> dict[str, np.ndarray]:
        """[sample, target] arrays, by the names that a run keeps them under."""
        found = {"distribution_mean": self.mean, "distribution_spread": self.spread}
        for name, bound, share in (("floor", self.low, self.at_low), ("ceiling", self.high, self.at_high)):
            if np.isfinite(bound).any():
                found[name] = np.broadcast_to(bound, self.mean.shape)
                found[f"at_{name}"] = np.broadcast_to(share, self.mean.shape)
        if self.whole_days:
            found["whole_days"] = np.ones(self.mean.shape)
        return found

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return self._by_shape("cdf", values)

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self._by_shape("quantile", levels)

    def crps(self, observed: np.ndarray) -> np.ndarray:
        return self._by_shape("crps", observed)

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The central one; or, where a bound is often reached, the one that holds as much and begins there."""
        if self.whole_days:
            return self._days.interval(INTERVAL)
        from_low, to_high = (np.asarray(share) >= OFTEN_AT_BOUND for share in (self.at_low, self.at_high))
        tail = (1 - INTERVAL) / 2
        lower = self.quantile(np.where(to_high, 2 * tail, tail))
        upper = self.quantile(1 - np.where(from_low, 2 * tail, tail))
        exists = np.isfinite(lower)
        return np.where(from_low & exists, self.low, lower), np.where(to_high & exists, self.high, upper)

    @property
    def _days(self) -> WholeDays:
        return WholeDays(self.mean, self.spread, self.low, self.high, np.asarray(self.at_low), np.asarray(self.at_high))

    def _by_shape(self, method: str, values: np.ndarray) -> np.ndarray:
        if self.whole_days:
            return getattr(self._days, method)(values)
        mean, spread, low, high, values = np.broadcast_arrays(self.mean, self.spread, self.low, self.high, values)
        bounds = np.isfinite(low).astype(int) + np.isfinite(high)
        if bounds.min() == bounds.max():  # as is usual, and it needs no copies
            return getattr(SHAPES[bounds.max()](mean, spread, low, high), method)(values)
        result = np.empty(mean.shape)
        for count in np.unique(bounds):
            alike = bounds == count
            shape = SHAPES[count](mean[alike], spread[alike], low[alike], high[alike])
            result[alike] = getattr(shape, method)(values[alike])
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
        month = time % 12
        mean = baseline + self.trust * (forecast - baseline)
        mean = kept_clear(mean, self.usual[month], self.bounds.low, self.bounds.high)
        return self._bounded(month, mean, self.variance[month] + doubt, self.usual[month])

    def by_month(self, time: np.ndarray, mean: np.ndarray, variance: np.ndarray, baseline: Baseline) -> Distribution:
        """A model's own distribution, whose variance is of an ordinary month. The errors say how the months differ."""
        month = time % 12
        scale = baseline.scale_at(np.arange(12))
        share = self.variance / scores.mean(self.variance / scale**2)
        share = np.where(np.isfinite(share), share, scale**2)  # with too few errors
        return self._bounded(month, mean, variance * share[month] + _TINY**2, baseline.normal_at(time))

    def _bounded(self, month: np.ndarray, mean: np.ndarray, variance: np.ndarray, usual: np.ndarray) -> Distribution:
        """`variance` is that of a forecast of the `usual`. Wet years vary more, and dry ones less."""
        low = self.bounds.low
        high = self.bounds.high
        for bound, direction in ((low, 1), (high, -1)):
            bounded = np.isfinite(bound)
            if bounded.any():
                edge = np.where(bounded, bound, 0)
                room = np.maximum(direction * (mean - edge), _TINY)
                share = room / np.maximum(direction * (usual - edge), _TINY * (1 + np.abs(edge)))
                # A spread beyond the distance to the bound piles the chances up there, so it may be no more than usual.
                most = np.maximum(room**2, variance * share**2)
                variance = np.where(bounded, np.minimum(variance * share, most), variance)
        return Distribution(mean, np.sqrt(variance), low, high, self.at_low[month], self.at_high[month])


def fit_errors(
    time: np.ndarray, observed: np.ndarray, forecast: np.ndarray, baseline: np.ndarray, bounds: Bounds
) -> Errors:
    """From forecasts made out of sample. A sample with a gap in any of the three is left out."""
    known = np.isfinite(observed + forecast + baseline)
    happened = np.where(known, observed - baseline, 0)
    called = np.where(known, forecast - baseline, 0)
    calendar = np.unique(time % 12)
    months = (time % 12 == calendar[:, None]).astype(float)
    counts = months @ known
    is_whole = known.all()

    def monthly_mean(values: np.ndarray) -> np.ndarray:
        return months @ (values if is_whole else np.where(known, values, 0)) / counts.clip(min=1)

    def all_year(values: np.ndarray, elsewhere: float) -> np.ndarray:
        by_month = np.full((12, values.shape[1]), elsewhere)
        by_month[calendar] = values
        return by_month

    trust = np.full(observed.shape[1], TRUSTS @ TRUST_CHANCES)
    if forecast is not baseline:
        # Each month has the same say, however much it varies.
        weights = 1 / (monthly_mean(happened**2 + called**2) + _TINY**2)
        trust = _trust(happened, called, months, weights, counts.sum(axis=0))
        happened -= trust * called
    # Two fewer than the count widens a short record's distribution as Student's t would.
    variance = months @ happened**2 / np.where(counts >= MIN_ERRORS, counts - 2, np.nan)
    usual, at_low, at_high = (
        all_year(monthly_mean(values), 0.0) for values in (observed, observed <= bounds.low, observed >= bounds.high)
    )
    return Errors(trust, all_year(variance.clip(min=_TINY**2), np.nan), usual, at_low, at_high, bounds)


def _trust(
    happened: np.ndarray, called: np.ndarray, months: np.ndarray, weights: np.ndarray, samples: np.ndarray
) -> np.ndarray:
    """[target]: the posterior mean of the factor that takes the anomalies that were called to those that happened.

    `months` is a [month, sample] mask, and `weights` is [month, target].
    """
    observed_squares, products, forecast_squares = (
        (weights * (months @ values)).sum(axis=0) for values in (happened**2, happened * called, called**2)
    )
    # [trust, target]: the weighted sum of (happened - trust * called) ** 2.
    misses = (observed_squares - 2 * np.outer(TRUSTS, products) + np.outer(TRUSTS**2, forecast_squares)).clip(min=_TINY)
    posterior = TRUST_CHANCES[:, None] * (misses / misses.min(axis=0)) ** (-samples / 2)
    return TRUSTS @ posterior / posterior.sum(axis=0)


def issued(
    forecast: Distribution,
    baseline: Distribution,
    climatology: Distribution,
    limits: np.ndarray,
    read_at: np.ndarray,
    observed: np.ndarray,
) -> dict[str, np.ndarray]:
    """What is issued and what is scored; the baseline's under `baseline_`. `read_at` is from `verify.terciles`."""
    result = {"tercile_lower": limits[0], "tercile_upper": limits[1], "climatology_crps": climatology.crps(observed)}
    result |= forecast.parameters()
    for prefix, distribution in (("", forecast), ("baseline_", baseline)):
        result |= {prefix + name: values for name, values in odds_of(distribution, read_at, observed).items()}
    return result


def odds_of(distribution: Distribution, read_at: np.ndarray, observed: np.ndarray) -> dict[str, np.ndarray]:
    """The terciles' chances, the interval and the CRPS."""
    below, not_above = distribution.cdf(read_at[0]), distribution.cdf(read_at[1])
    parts = dict(zip(CATEGORIES, (below, (not_above - below).clip(min=0), 1 - not_above), strict=True))
    parts["lower"], parts["upper"] = distribution.interval()
    parts["crps"] = distribution.crps(observed)
    return parts


def with_the_same_bounds(parts: Sequence[Mapping[str, np.ndarray]]) -> list[dict[str, np.ndarray]]:
    """Of [sample, target] arrays by name. A target may have a bound in some folds or seasons only."""
    names = [name for name in UNBOUNDED if any(name in part for part in parts)]
    completed = []
    for part in parts:
        shape = next(iter(part.values())).shape
        missing = {name: np.full(shape, UNBOUNDED[name]) for name in names if name not in part}
        completed.append({**part, **missing})
    return completed


def concatenated(parts: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    completed = with_the_same_bounds(parts)
    return {name: np.concatenate([part[name] for part in completed]) for name in completed[0]}
