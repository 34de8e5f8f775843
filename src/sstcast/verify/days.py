"""Distributions of a whole number of days: a count, a spell, a date or a length. Arrays are [sample, target].

Each bound has a chance of its own, such as that of no onset, and the days between them are beta-binomial.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, ndtr, ndtri, stdtr

from sstcast.verify import scores

BLOCK_FLOATS = 2**18
PRIOR_YEARS = 3  # for which a smooth tail counts, beside the years that lay on a bound
LOGISTIC_SCALE = np.pi / np.sqrt(3)  # gives the logistic distribution a spread of 1
LEAST_SPREAD = 0.3  # days
NARROWEST, WIDEST = 0.3, 1.5  # a forecast's spread, as a share of climatology's
LARGEST_SHIFT = 4.0  # standard deviations
_TINY = 1e-12


@dataclass(frozen=True)
class WholeDays:
    """As the shapes of `verify.shapes`. The mean and the spread are those of the whole, with its bounds."""

    mean: np.ndarray
    spread: np.ndarray
    low: np.ndarray
    high: np.ndarray
    at_low: np.ndarray
    at_high: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, low: np.ndarray, high: np.ndarray, failures: tuple[bool, bool]) -> Self:
        """The climatology of [year, target] values, as [target] arrays.

        `failures` says of each bound whether it stands for an event that never came, as for no onset.
        """
        years, (mean, spread) = np.isfinite(values).sum(axis=0), mean_and_spread(values)
        at_low = (values <= low).sum(axis=0) + PRIOR_YEARS * _tail((mean - low - 0.5) / spread, failures[0])
        at_high = (values >= high).sum(axis=0) + PRIOR_YEARS * _tail((high - 0.5 - mean) / spread, failures[1])
        at_low, at_high = at_low / (years + PRIOR_YEARS), at_high / (years + PRIOR_YEARS)
        between = np.where((values > low) & (values < high), values, np.nan)
        count = np.isfinite(between).sum(axis=0)
        centre = np.where(count > 0, scores.mean(between), mean.clip(low + 1, high - 1))
        # The variance of all the years stands in for one more, so that a lone value has a spread.
        of_between = (np.nansum((between - centre) ** 2, axis=0) + spread**2) / count.clip(min=1)
        rest = 1 - at_low - at_high
        mean = at_low * low + at_high * high + rest * centre
        squares = at_low * (low - mean) ** 2 + at_high * (high - mean) ** 2 + rest * ((centre - mean) ** 2 + of_between)
        return cls(mean, np.sqrt(squares), low, high, at_low, at_high)

    def moved(self, anomaly: np.ndarray, spread_share: np.ndarray) -> Self:
        """Of a climatology: given a forecast's anomaly, and its spread as a share of the climatology's.

        The days are mapped to a standard normal variable, which is shifted and narrowed. So a late forecast raises the
        chance of no onset, and a forecast near a bound is skewed away from it.
        """

        def of_block(usual: Self, anomaly: np.ndarray, spread_share: np.ndarray) -> np.ndarray:
            edges = ndtri(usual.table().clip(_TINY, 1 - _TINY))[:, :-1]  # between each day and the next
            days_per_unit = np.exp(-(edges**2) / 2).sum(axis=1) / np.sqrt(2 * np.pi)  # the slope of a regression on it
            shift = (anomaly / days_per_unit).clip(-LARGEST_SHIFT, LARGEST_SHIFT)
            below = ndtr((edges - shift[:, None]) / spread_share.clip(NARROWEST, WIDEST)[:, None])
            last = (usual.high - usual.low).astype(int)
            below[np.arange(below.shape[1]) >= last[:, None]] = 1
            chances, days = np.diff(below, prepend=0, append=1), np.arange(below.shape[1] + 1)
            mean = chances @ days
            spread = np.sqrt((chances * (days - mean[:, None]) ** 2).sum(axis=1))
            return np.stack([usual.low + mean, spread, chances[:, 0], chances[np.arange(len(last)), last]])

        mean, spread, at_low, at_high = self._in_blocks(of_block, 4, anomaly, spread_share)
        return type(self)(mean, spread, self.low, self.high, at_low, at_high)

    def cdf(self, values: np.ndarray) -> np.ndarray:
        """Values may have further dimensions in front, as for a curve. They then share each forecast's table."""

        def of_block(block: Self, *values: np.ndarray) -> np.ndarray:
            table = np.pad(block.table(), ((0, 0), (1, 0)))
            day = np.floor(np.array(values) - block.low + 1).clip(0, table.shape[1] - 1).astype(int)
            return table[np.arange(len(table)), day]

        values = np.broadcast_arrays(values, self.mean)[0]
        rows = np.nan_to_num(values).reshape(-1, *values.shape[values.ndim - self.mean.ndim :])
        return np.where(np.isnan(values), np.nan, self._in_blocks(of_block, len(rows), *rows).reshape(values.shape))

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        def of_block(block: Self, levels: np.ndarray) -> np.ndarray:
            return block.low + (block.table() < levels[:, None]).sum(axis=1)

        return self._in_blocks(of_block, 1, levels)[0]

    def crps(self, observed: np.ndarray) -> np.ndarray:
        def of_block(block: Self, observed: np.ndarray) -> np.ndarray:
            table = block.table()
            has_passed = np.arange(table.shape[1]) >= (observed - block.low)[:, None]
            return ((table - has_passed) ** 2).sum(axis=1)

        return self._in_blocks(of_block, 1, observed)[0]

    def interval(self, chance: float) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last of the middle days that together come nearest to that chance."""

        def of_block(block: Self) -> np.ndarray:
            table = block.table()
            before, after, rows = np.pad(table[:, :-1], ((0, 0), (1, 0))), 1 - table, np.arange(len(table))
            last = np.abs(after - (1 - chance) / 2).argmin(axis=1)
            # What one tail cannot hold, since a single day is too likely, goes to the other.
            first = np.abs(before + after[rows, last, None] - (1 - chance)).argmin(axis=1)
            last = np.abs(after + before[rows, first, None] - (1 - chance)).argmin(axis=1)
            return block.low + np.sort([first, last], axis=0)

        lower, upper = self._in_blocks(of_block, 2)
        return lower, upper

    def table(self) -> np.ndarray:
        """Of [forecast] arrays: [forecast, day from `low`], the chance of that day or an earlier one."""
        width = self.high - self.low
        rest = (1 - self.at_low - self.at_high).clip(min=_TINY)
        above_low = self.mean - self.low
        centre = (above_low - self.at_high * width) / rest
        variance = (self.spread**2 + above_low**2 - self.at_high * width**2) / rest - centre**2
        between = _beta_binomial((width - 2).clip(min=0).astype(int), centre - 1, variance).cumsum(axis=1)
        table = self.at_low[:, None] + rest[:, None] * np.pad(between, ((0, 0), (1, 1)))
        table[np.arange(table.shape[1]) >= width[:, None]] = 1
        return table.clip(max=1)

    def _in_blocks(self, compute: Callable[..., np.ndarray], results: int, *more: np.ndarray) -> np.ndarray:
        """[result, sample, target], with NaN where any input has it. Tables for all at once would be too large."""
        inputs = np.array(np.broadcast_arrays(*vars(self).values(), *more), float)
        flat = inputs.reshape(len(inputs), -1)
        found = np.full((results, flat.shape[1]), np.nan)
        known = np.flatnonzero(~np.isnan(flat).any(axis=0))
        size = BLOCK_FLOATS // int(np.nanmax(self.high, initial=1))
        for start in range(0, len(known), size):
            block = flat[:, known[start : start + size]]
            parameters, others = np.split(block, [len(block) - len(more)])
            found[:, known[start : start + size]] = compute(type(self)(*parameters), *others)
        return found.reshape(results, *inputs.shape[1:])


def mean_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of [year, target] values. Years that were all alike do not make the next one certain."""
    years, mean = np.isfinite(values).sum(axis=0), scores.mean(values)
    variance = scores.mean((values - mean) ** 2) * years / (years - 1).clip(min=1)
    return mean, np.sqrt(variance).clip(min=LEAST_SPREAD)


def _tail(spreads: np.ndarray, is_failure: bool) -> np.ndarray:
    """The chance of lying that far out. Rains that have never failed yet may, so that tail is long: Student's t(2)."""
    return stdtr(2, -spreads) if is_failure else expit(-LOGISTIC_SCALE * spreads)


def _beta_binomial(trials: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """[forecast, successes]: their chances. Pólya's form of it, which can also be narrower than the binomial."""
    some = trials.clip(min=2)
    share = (mean / trials.clip(min=1)).clip(1e-6, 1 - 1e-6)
    correlation = ((variance / (some * share * (1 - share)) - 1) / (some - 1)).clip(-0.9 / some, 0.9)
    step = (correlation / (1 - correlation))[:, None]
    successes = np.arange(trials.max())
    failures = trials[:, None] - successes  # before one of them becomes a success
    gained = failures * (share[:, None] + successes * step).clip(min=_TINY)
    lost = (successes + 1) * (1 - share[:, None] + (failures - 1) * step).clip(min=_TINY)
    logarithms = np.pad(np.log((gained / lost).clip(min=1e-300)).cumsum(axis=1), ((0, 0), (1, 0)))
    logarithms[:, 1:][failures <= 0] = -np.inf
    chances = np.exp(logarithms - logarithms.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)
