"""A shift and a stretch for each column."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Scaling:
    """Columns are the last axis."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def standard(cls, values: np.ndarray) -> Self:
        """To mean 0 and variance 1."""
        rows = values.reshape(-1, values.shape[-1])
        return cls._safe(rows.mean(axis=0), rows.std(axis=0))

    @classmethod
    def min_max(cls, values: np.ndarray) -> Self:
        """To the range -1 to 1."""
        rows = values.reshape(-1, values.shape[-1])
        low, high = rows.min(axis=0), rows.max(axis=0)
        return cls._safe((high + low) / 2, (high - low) / 2)

    @classmethod
    def _safe(cls, centre: np.ndarray, scale: np.ndarray) -> Self:
        return cls(centre, np.where(scale > 1e-10, scale, 1))  # a constant column's anomalies are rounding error

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.scale

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * self.scale + self.centre
