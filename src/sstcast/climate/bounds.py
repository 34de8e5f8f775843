"""The values that a target cannot pass, such as zero for rain. Values are [time, column] arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A value this far below zero is rounding error:
ROUNDING = 1e-3  # as a share of its column's largest value
ROUNDING_OF_ALL = 1e-6  # or of any column's
PERCENTAGES = ("%", "percent", "percentage", "pct")


@dataclass(frozen=True)
class Bounds:
    low: np.ndarray  # [column]; -inf where there is none
    high: np.ndarray
    rounding: np.ndarray  # how far below `low` a value may lie, and still be taken for it
    noise: np.ndarray  # how far above: as far as the values have strayed below

    @classmethod
    def of(cls, values: np.ndarray, stated: tuple[float, float] | None = None, units: str = "") -> Self:
        """Unless they are `stated`: zero for a column that is never negative, and 100 for such a percentage."""
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        rounding = np.fmax(ROUNDING * np.abs(most), ROUNDING_OF_ALL * np.fmax.reduce(np.abs(most)))
        if stated:
            low = np.full(len(least), stated[0], float)
            high = np.full(len(least), stated[1], float)
        else:
            low = np.where(least >= -rounding, 0, -np.inf)
            is_percentage = (low == 0) & (most <= 100 + rounding) & (units.lower() in PERCENTAGES)
            high = np.where(is_percentage, 100, np.inf)
        noise = np.fmax(2 * (low - least), 0)
        return cls(low, high, rounding, noise)

    def clip(self, values: np.ndarray) -> np.ndarray:
        return np.clip(values, self.low, self.high)

    def without_rounding(self, values: np.ndarray) -> np.ndarray:
        """Rain of -1e-7 becomes zero, so that a dry month counts as one. Values with none are not copied."""
        if not np.isfinite(self.low).any() or not (np.fmin.reduce(values) < self.low).any():
            return values
        is_at_bound = (values >= self.low - self.rounding) & (values <= self.low + self.noise)
        return np.where(is_at_bound, self.low, values)
