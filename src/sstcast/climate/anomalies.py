"""The curves that anomalies are measured from. Values are [time, column] arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MIN_VALUES = 10  # a calendar month that gaps leave with fewer has no climatology


@dataclass(frozen=True)
class Climatology:
    """A mean for each calendar month, plus one linear trend."""

    cycle: np.ndarray  # [12, column], at the month `origin`; NaN for calendar months never seen
    slope: np.ndarray  # [column], per month
    origin: float

    @classmethod
    def fit(cls, months: np.ndarray, values: np.ndarray, *, trend: bool = True) -> Self:
        """Least squares for both at once, on the values that there are."""
        origin = float(months.mean())
        time = months - origin
        seen = np.flatnonzero(np.bincount(months % 12))
        groups = (months % 12 == seen[:, None]).astype(float)
        sums = np.vstack([groups, time])
        totals, known = sums @ values, np.ones((len(months), 1))
        if not np.isfinite(totals).all():
            known = np.isfinite(values).astype(float)
            totals = sums @ np.where(known, values, 0)
        counts = groups @ known
        mean, mean_time = (each / counts.clip(min=1) for each in (totals[:-1], groups * time @ known))
        spread = time**2 @ known - (counts * mean_time**2).sum(axis=0)
        covariance = totals[-1] - (counts * mean_time * mean).sum(axis=0)
        # The trend of a short stretch would run wild outside it, so it shrinks with the stretch.
        whole_spread = time @ time - ((groups @ time) ** 2 / groups.sum(axis=1)).sum()
        slope = covariance / (np.maximum(spread, whole_spread / 2) if trend and whole_spread > 0.5 else np.inf)
        cycle = np.full((12, values.shape[1]), np.nan)
        enough = counts >= groups.sum(axis=1, keepdims=True).clip(max=MIN_VALUES)
        cycle[seen] = np.where(enough, mean - mean_time * slope, np.nan)
        return cls(cycle, slope, origin)

    def at(self, months: np.ndarray) -> np.ndarray:
        if len(calendar := np.unique(months % 12)) == 1:  # a season's: one product, and no copy of the cycle
            return np.stack([np.ones(months.shape), months - self.origin], -1) @ [self.cycle[calendar[0]], self.slope]
        curve = np.multiply.outer(months - self.origin, self.slope)
        curve += self.cycle[months % 12]
        return curve


@dataclass(frozen=True)
class CentredMean:
    """Each calendar month's mean over the years around it. It looks ahead, so it leaks."""

    months: np.ndarray
    values: np.ndarray
    years: int

    def at(self, months: np.ndarray) -> np.ndarray:
        """The window shrinks at the ends of the record; past its reach the result is NaN."""
        apart = months[..., None] - self.months
        near = (apart % 12 == 0) & (np.abs(apart) <= 12 * (self.years // 2))
        known = np.isfinite(self.values)
        with np.errstate(invalid="ignore"):
            return near @ np.where(known, self.values, 0) / (near @ known.astype(float))


Baseline = Climatology | CentredMean


def trailing_mean(values: np.ndarray, length: int) -> np.ndarray:
    """The mean of each row and the `length - 1` before it; NaN where one of them is missing."""
    means = np.full(values.shape, np.nan)
    if len(values) >= length:
        means[length - 1 :] = np.lib.stride_tricks.sliding_window_view(values, length, axis=0).mean(axis=-1)
    return means


def floor_of(values: np.ndarray) -> np.ndarray:
    """Zero for a column that is never negative, such as rain; no floor for any other."""
    return np.where(np.fmin.reduce(values) >= 0, 0, -np.inf)
