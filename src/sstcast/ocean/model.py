"""The model: the amplitudes of some SST patterns in each coming month, as a linear function of their history.

It forecasts departures from the mean of the last century, so the base period of the anomalies hardly matters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from sstcast.data.record import Columns
from sstcast.settings.data import LONGEST_SST_LEAD

LONGEST_LEAD = LONGEST_SST_LEAD
WEIGHTS = Path(__file__).with_name("weights.npz")
LEVEL_MONTHS = 1200
# The history is a mean over each of these spans of months before the start, which is month 0.
SPANS = tuple(pairwise((0, 1, 2, 3, 5, 8, 12, 18, 24, 36, 120, 360)))


@dataclass(frozen=True)
class OceanModel:
    """A start is the last month that is read. Amplitudes are [month, mode] arrays of consecutive months."""

    lat: np.ndarray  # the ascending axes of its grid
    lon: np.ndarray
    is_sea: np.ndarray  # [lat, lon]: its squares
    patterns: np.ndarray  # [mode, square]; orthonormal
    covariance: np.ndarray  # [mode, mode]: of the departures
    weights: np.ndarray  # [lead - 1, span and mode of the history, wave, mode]
    credit: str

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        return cls(credit=str(arrays.pop("credit")), **arrays)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, **vars(self))

    @property
    def squares(self) -> Columns:
        return Columns.of_grid(self.lat, self.lon).take(np.flatnonzero(self.is_sea))

    def forecast(
        self, amplitudes: np.ndarray, months: np.ndarray, rows: np.ndarray, leads: Sequence[int]
    ) -> np.ndarray:
        """[row, mode]: from each of those rows as the start, the mean over those leads."""
        history, level = summarised(amplitudes, rows)
        weights = self._mean_weights(leads)
        by_wave = (history @ weights.reshape(len(weights), -1)).reshape(len(rows), *weights.shape[1:])
        return level + np.einsum("rw,rwm->rm", waves(months[rows]), by_wave)

    def response(self, start: int, leads: Sequence[int], lags: int) -> np.ndarray:
        """[months before the start, mode, mode forecast]: the slopes of `forecast`."""
        modes = len(self.patterns)
        of_span = np.einsum("w,hwm->hm", waves(np.array([start]))[0], self._mean_weights(leads))
        lag = np.arange(lags)[:, None]
        first, stop = np.array(SPANS).T
        in_level = (lag < LEVEL_MONTHS) / LEVEL_MONTHS
        in_span = ((lag >= first) & (lag < stop)) / (stop - first) - in_level
        return np.tensordot(in_span, of_span.reshape(-1, modes, modes), 1) + in_level[..., None] * np.eye(modes)

    def _mean_weights(self, leads: Sequence[int]) -> np.ndarray:
        return self.weights[np.asarray(leads) - 1].mean(axis=0, dtype=float)


@cache
def shipped() -> OceanModel:
    return OceanModel.load(WEIGHTS)


def summarised(amplitudes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Up to each of those rows: the [row, span and mode] history of the departures, and the [row, mode] level.

    A month that is missing, or lies before the record, counts as no anomaly.
    """
    padded = np.vstack([np.zeros((LEVEL_MONTHS, amplitudes.shape[1])), np.nan_to_num(amplitudes)])
    totals = padded.cumsum(axis=0)

    def mean_over(first: int, stop: int) -> np.ndarray:
        return (totals[LEVEL_MONTHS + rows - first] - totals[LEVEL_MONTHS + rows - stop]) / (stop - first)

    level = mean_over(0, LEVEL_MONTHS)
    return np.hstack([mean_over(*span) - level for span in SPANS]), level


def waves(starts: np.ndarray) -> np.ndarray:
    """[start, wave]: a constant and the annual harmonic, each with a mean square of 1."""
    angle = 2 * np.pi * (starts % 12) / 12
    return np.column_stack([np.ones(len(starts)), 2**0.5 * np.cos(angle), 2**0.5 * np.sin(angle)])
