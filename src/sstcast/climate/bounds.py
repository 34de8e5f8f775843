"""The values that a target cannot pass, such as zero for rain. Values are [time, column] arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A value this far below zero is rounding error:
ROUNDING = 1e-3  # as a share of its column's largest value
ROUNDING_OF_ALL = 1e-6  # or of any column's
PERCENTAGES = ("%", "percent", "percentage", "pct")
LINEAR_ROOM = 1 / 3  # of the normal's distance from a bound: nearer than that, a mean slows down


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


def kept_clear(mean: np.ndarray, normal: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """A distribution's mean nears a bound ever more slowly, since one that reached it would be a certainty.

    A linear forecast of no rain at all becomes a sixth of the normal.
    """
    for bound, direction in ((low, 1), (high, -1)):
        is_bounded = np.isfinite(bound)
        if is_bounded.any():
            edge = np.where(is_bounded, bound, 0)
            turn = np.maximum(LINEAR_ROOM * direction * (normal - edge), 1e-12 * (1 + np.abs(edge)))
            room = direction * (mean - edge)
            slowed = turn**2 / (2 * turn - np.minimum(room, turn))  # meets the line, and its slope, at `turn`
            mean = np.where(is_bounded & (room < turn), edge + direction * slowed, mean)
    return mean
