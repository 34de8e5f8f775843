"""From SST on any grid, with gaps or of part of the globe, to the amplitudes of the model's patterns."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from sstcast.climate.interpolation import grid_step
from sstcast.climate.regions import cell_areas
from sstcast.data.record import BLOCK_FLOATS, Columns, Record
from sstcast.ocean.model import OceanModel

Anomalies = Callable[[np.ndarray], np.ndarray]  # of [month, column] values; linear in each column

LEAST_COVERAGE = 0.1  # of the model's squares
LEFT_OUT_VARIANCE = 1.0  # °C² in a square, of all that the patterns cannot hold; raised, since neighbours share it


class Projection:
    """Cells are averaged over the model's squares. Each month then uses the squares that it has.

    What does not depend on the years that anomalies are measured from is done once.
    """

    def __init__(self, model: OceanModel, field: Record) -> None:
        self.model, self.field = model, field
        self.patterns = model.patterns.astype(float)
        self.overlaps = _overlaps(field.columns, model)
        is_inside = self.overlaps.sum(axis=1) > 0
        self.whole = np.flatnonzero(is_inside & field.always_known)
        self.gappy = np.flatnonzero(is_inside & field.ever_known & ~field.always_known)
        self.whole_areas = self.overlaps[self.whole].sum(axis=0)
        self.whole_sums = np.zeros((len(field.months), len(self.whole_areas)))
        for cells in np.array_split(self.whole, 1 + field.values.size // BLOCK_FLOATS):
            self.whole_sums += field.values[:, cells].astype(float) @ self.overlaps[cells]
        self.whole_sums[~field.present] = np.nan
        self._completions: dict[bytes, np.ndarray] = {}
        if not len(self.gappy):
            self._of_values = self.whole_sums @ self._from_sums(self.whole_areas).T

    def coverage(self, rows: np.ndarray) -> float:
        """The share of the model's squares that have a value in any of those months."""
        return float(np.mean(np.isfinite(self.field.values[rows]).any(axis=0) @ self.overlaps > 0))

    def amplitudes(self, anomalies: Anomalies) -> np.ndarray:
        """[month, mode]. A month without values has no anomaly."""
        if not len(self.gappy):
            return np.nan_to_num(anomalies(self._of_values))
        of_gappy, overlaps = anomalies(self.field.values[:, self.gappy].astype(float)), self.overlaps[self.gappy]
        sums = np.nan_to_num(anomalies(self.whole_sums)) + np.nan_to_num(of_gappy) @ overlaps
        areas = self.whole_areas + np.isfinite(of_gappy) @ overlaps
        seen = sums / np.where(areas > 0, areas, np.inf) @ self.patterns.T
        return np.array([self._completion(held) @ of_month for held, of_month in zip(areas > 0, seen, strict=True)])

    def on_cells(self, slopes: np.ndarray, rows: np.ndarray, anomalies: Anomalies) -> np.ndarray:
        """[cell]: from [row, mode] slopes by the amplitudes in some months, that by a cell's anomaly in them all."""
        is_known = np.isfinite(self.field.values[rows])
        if len(self.gappy):
            is_known[:, self.gappy] = np.isfinite(anomalies(self.field.values[:, self.gappy].astype(float))[rows])
        of_cells = np.zeros(is_known.shape[1])
        for slope, known in zip(slopes, is_known, strict=True):
            of_cells += known * (self.overlaps @ (slope @ self._from_sums(known @ self.overlaps)))
        return of_cells

    def _from_sums(self, areas: np.ndarray) -> np.ndarray:
        """[mode, square]: the amplitudes' weights on sums over those areas."""
        return self._completion(areas > 0) @ self.patterns / np.where(areas > 0, areas, np.inf)

    def _completion(self, held: np.ndarray) -> np.ndarray:
        """[mode, mode]: from the projection of the squares that are held, the expected projection of them all.

        It is the identity if all are held. Otherwise the climate models' covariance fills in the rest.
        """
        key = np.packbits(held).tobytes()
        if key not in self._completions:
            covariance = self.model.covariance
            left_out = min(LEFT_OUT_VARIANCE, np.linalg.eigvalsh(covariance)[0]) * np.eye(len(covariance))
            overlap = self.patterns[:, held] @ self.patterns[:, held].T
            self._completions[key] = covariance @ np.linalg.inv(overlap @ (covariance - left_out) + left_out)
        return self._completions[key]


def _overlaps(cells: Columns, model: OceanModel) -> sparse.csr_array:
    """[cell, square]: the area that they share."""
    assert cells.grid is not None and cells.lat is not None and cells.lon is not None
    lat, lon = cells.grid
    of_rows = _shared_degrees(lat, model.lat) * cell_areas(lat)[:, None]
    of_grids = sparse.kron(sparse.csr_array(of_rows), sparse.csr_array(_shared_degrees(lon, model.lon)), format="csr")
    numbers = lat.searchsorted(cells.lat) * len(lon) + lon.searchsorted(cells.lon)
    return of_grids[numbers][:, np.flatnonzero(model.is_sea)]


def _shared_degrees(centres: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[centre, other], along one axis of two grids."""
    step, other_step = grid_step(centres), grid_step(others)
    apart = np.abs((centres[:, None] - others + 180) % 360 - 180)
    shared = np.clip((step + other_step) / 2 - apart, 0, min(step, other_step))
    return np.where(shared > 0.01 * step, shared, 0)  # less is the rounding of coordinates
