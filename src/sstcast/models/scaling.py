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
        centre = rows.mean(axis=0)
        mean_square = np.einsum("ij,ij->j", rows, rows) / len(rows)
        if (centre**2 > mean_square / 2).any():  # anomalies are spared this copy: their mean is too small to matter
            return cls._safe(centre, rows.std(axis=0))
        return cls._safe(centre, np.sqrt(mean_square - centre**2))

    @classmethod
    def min_max(cls, values: np.ndarray) -> Self:
        """To the range -1 to 1."""
        rows = values.reshape(-1, values.shape[-1])
        low, high = rows.min(axis=0), rows.max(axis=0)
        return cls._safe((high + low) / 2, (high - low) / 2)

    @classmethod
    def _safe(cls, centre: np.ndarray, scale: np.ndarray) -> Self:
        return cls(centre, np.where(scale > 1e-10, scale, 1))  # a constant column's anomalies are rounding error

    def apply(self, values: np.ndarray, *, in_place: bool = False) -> np.ndarray:
        centred = np.subtract(values, self.centre, out=values if in_place else None)
        return np.divide(centred, self.scale, out=centred)

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * self.scale + self.centre
