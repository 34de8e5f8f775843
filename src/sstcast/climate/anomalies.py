"""The curves that anomalies are measured from. Values are [time, column] arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Climatology:
    """A mean for each calendar month, plus one linear trend."""

    cycle: np.ndarray  # [12, column], at the month `origin`; NaN for calendar months never seen
    slope: np.ndarray  # [column], per month
    origin: float

    @classmethod
    def fit(cls, months: np.ndarray, values: np.ndarray, *, trend: bool = True) -> Self:
        """Least squares for both at once. A column with a missing value comes out as NaN."""
        origin = float(months.mean())
        seen, group, counts = np.unique(months % 12, return_inverse=True, return_counts=True)
        averaging = (group == np.arange(len(seen))[:, None]) / counts[:, None]
        mean_time = averaging @ (months - origin)
        time = months - origin - mean_time[group]
        spread = time @ time
        slope = time @ values / spread if trend and spread > 0 else np.zeros(values.shape[1])
        cycle = np.full((12, values.shape[1]), np.nan)
        cycle[seen] = averaging @ values - np.outer(mean_time, slope)
        return cls(cycle, slope, origin)

    def at(self, months: np.ndarray) -> np.ndarray:
        return self.cycle[months % 12] + (months - self.origin)[..., None] * self.slope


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
        with np.errstate(invalid="ignore"):
            return near @ self.values / near.sum(axis=-1, keepdims=True)


Baseline = Climatology | CentredMean


def trailing_mean(values: np.ndarray, length: int) -> np.ndarray:
    """The mean of each row and the `length - 1` before it; NaN where one of them is missing."""
    means = np.full(values.shape, np.nan)
    if len(values) >= length:
        means[length - 1 :] = np.lib.stride_tricks.sliding_window_view(values, length, axis=0).mean(axis=-1)
    return means
