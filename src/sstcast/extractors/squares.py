"""A field's anomalies summed over squares of a few degrees, so that a fold costs the same on any grid."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sstcast.climate.regions import cell_areas, squares_of
from sstcast.data.record import BLOCK_FLOATS, Record
from sstcast.extractors.view import TrainingView

LARGEST_SIDE = 5.0  # degrees
SQUARES_ACROSS = 20  # a small field, at least


class Sums(NamedTuple):
    """Of one fold. A cell that any of its training samples lacks is left out."""

    anomalies: np.ndarray  # [month, square]: each cell's times its area
    slopes: np.ndarray  # [square]: of the trends that were taken out of those; see `TrainingView.slopes`
    areas: np.ndarray  # [square]
    used: np.ndarray  # [cell]


class Squares:
    def __init__(self, field: Record) -> None:
        lat, lon = np.asarray(field.columns.lat, float), np.asarray(field.columns.lon, float) % 360
        side = np.clip(max(np.ptp(lat), np.ptp(lon)) / SQUARES_ACROSS, 0.01, LARGEST_SIDE)
        self.of_cell, first_cell = squares_of(lat, lon, side)
        self.lat = ((lat[first_cell] + 90) // side + 0.5) * side - 90
        self.lon = (lon[first_cell] // side + 0.5) * side
        self.cell_areas = cell_areas(lat)
        summing = sparse.csr_array((self.cell_areas, (np.arange(len(lat)), self.of_cell)))  # [cell, square]

        # Anomalies are linear in the values, so cells without gaps can be summed once for all the folds.
        self.is_whole = field.always_known
        self.whole = np.zeros((len(field.months), len(self.lat)))
        for cells in np.array_split(np.flatnonzero(self.is_whole), 1 + field.values.size // BLOCK_FLOATS):
            self.whole += field.values[:, cells].astype(float) @ summing[cells]
        self.gappy = field.values[:, ~self.is_whole].astype(float)
        self.summing_gappy = summing[~self.is_whole]

    def sums(self, view: TrainingView) -> Sums:
        """A gap outside the training samples counts as no anomaly."""
        anomalies = np.nan_to_num(view.anomalies(self.whole))
        slopes = view.slopes(self.whole)
        used = self.is_whole.copy()
        if self.gappy.size:
            of_gappy = view.anomalies(self.gappy)
            is_complete = np.isfinite(view.examples(of_gappy)).all(axis=0)
            anomalies += (np.nan_to_num(of_gappy) * is_complete) @ self.summing_gappy
            slopes = slopes + (view.slopes(self.gappy) * is_complete) @ self.summing_gappy
            used[~self.is_whole] = is_complete
        return Sums(anomalies, slopes, np.bincount(self.of_cell, self.cell_areas * used), used)

    def on_cells(self, weights: np.ndarray, used: np.ndarray) -> np.ndarray:
        """[..., square] weights on the sums, as [..., cell] weights on the anomalies."""
        return weights[..., self.of_cell] * (self.cell_areas * used)
