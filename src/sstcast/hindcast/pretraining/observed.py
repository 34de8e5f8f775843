"""The observed field, as series of the simulations' patterns. A fold is fitted to its training months alone."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of
from sstcast.data.record import Record
from sstcast.data.simulations import Simulations
from sstcast.data.simulations.fields import on_grid
from sstcast.data.simulations.runs import anomalies_of

UNRESOLVED = 0.3  # of a cell's variance: what the patterns are taken to miss, where few cells must tell them apart
MONTHS_AT_A_TIME = 600
KEPT = 256  # projections
# A free run's changes from month to month have nothing to do with the real ones.
MOST_LIKENESS, FEWEST_SHARED_MONTHS = 0.5, 60

ReadField = Callable[[np.ndarray], xr.DataArray]  # those of the months that it has, on time, lat and lon


class ObservedField:
    def __init__(self, read: ReadField, simulations: Simulations) -> None:
        self._read, self._simulations = read, simulations
        self._maps: dict[int, np.ndarray | None] = {}  # by month, on the simulations' cells
        self._projections: dict[bytes, np.ndarray] = {}

    def modes(self, months: np.ndarray) -> np.ndarray:
        """[month, mode] for every month from the first of these to the last; NaN for any other, and in a gap."""
        if (found := self._projections.get(months.tobytes())) is None:
            found = self._projected(months)
            if len(self._projections) < KEPT:
                self._projections[months.tobytes()] = found
        return found

    def run_that_repeats(self, months: np.ndarray) -> str | None:
        """The name of a run that follows the observed field in these months, if there is one."""
        observed = self.modes(months)
        for run in self._simulations.runs:
            _, ours, theirs = np.intersect1d(np.arange(months[0], months[-1] + 1), run.months, return_indices=True)
            changes = np.diff([observed[ours], run.series[theirs]], axis=1)  # [observed and run, month, mode]
            changes = changes[:, np.isfinite(changes).all(axis=(0, 2))]
            if changes.shape[1] >= FEWEST_SHARED_MONTHS and np.corrcoef(changes.reshape(2, -1))[0, 1] > MOST_LIKENESS:
                return run.name
        return None

    def _projected(self, months: np.ndarray) -> np.ndarray:
        self._load([month for month in months.tolist() if month not in self._maps])
        patterns = self._simulations.patterns.reshape(len(self._simulations.patterns), -1)
        series = np.full((months[-1] - months[0] + 1, len(patterns)), np.nan)
        maps = {month: found for month in months.tolist() if (found := self._maps[month]) is not None}
        if not maps:
            return series
        known, values = np.array(list(maps)), np.array(list(maps.values()))
        values = Record(known, values, self._simulations.cells).without_scattered_gaps(np.arange(len(known))).values
        is_used = np.isfinite(values).all(axis=0) & np.isfinite(patterns).all(axis=0)
        if not is_used.any():
            return series
        sizes = self._simulations.series[::13].std(axis=0)
        typical = patterns[:, is_used] * sizes[:, None]
        products = typical @ typical.T
        products += UNRESOLVED * products.trace() / is_used.sum() * np.eye(len(products))
        projected = values[:, is_used] @ np.linalg.solve(products, typical).T * sizes
        series[known - months[0]] = anomalies_of(known, projected)
        return series

    def _load(self, months: list[int]) -> None:
        for first in range(0, len(months), MONTHS_AT_A_TIME):
            some = months[first : first + MONTHS_AT_A_TIME]
            self._maps |= dict.fromkeys(some)
            if len(maps := self._read(np.array(some))):
                values = on_grid(maps, self._simulations.grid)
                pairs = zip(months_of(maps.time).tolist(), values, strict=True)
                self._maps |= {month: cells for month, cells in pairs if np.isfinite(cells).any()}
