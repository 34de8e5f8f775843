"""From a grid's cells to places. Each row is treated by itself, so nothing passes from one year to another."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from sstcast.climate.regions import cell_areas

NEIGHBOURS = 16  # the cells within two steps
BEYOND_A_STEP = 1e-9  # the weight of those that count only where the four around a place have no value


def interpolated(maps: np.ndarray, grid: tuple[np.ndarray, np.ndarray], lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """[row, lat, lon] to [row, place], bilinearly among the cells that have a value. NaN two steps from any."""
    steps = np.array([grid_step(axis) for axis in grid])
    cells = np.stack(np.meshgrid(grid[0] + 90, grid[1] % 360, indexing="ij"), axis=-1).reshape(-1, 2) / steps
    places = np.column_stack([lat + 90, lon % 360]) / steps
    around = np.array([1000, 360]) / steps  # longitude wraps
    distance, nearest = KDTree(cells, boxsize=around).query(places, NEIGHBOURS, p=np.inf, distance_upper_bound=2)
    place, rank = np.nonzero(np.isfinite(distance))
    cell = nearest[place, rank]
    apart = np.abs((cells[cell] - places[place] + around / 2) % around - around / 2)
    weights = (1 - apart).clip(min=0).prod(axis=1) + BEYOND_A_STEP * (2 - apart).prod(axis=1) ** 4
    matrix = sparse.csr_array((weights, (cell, place)), shape=(len(cells), len(places)))
    values = maps.reshape(len(maps), -1)
    return _ratio(np.nan_to_num(values) @ matrix, np.isfinite(values) @ matrix)


def grid_step(axis: np.ndarray) -> float:
    """In degrees. A lone row or column counts as one degree wide."""
    return float(np.median(np.diff(axis))) if len(axis) > 1 else 1.0


def area_means(values: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """[row, cell] to [row, 1]."""
    areas = cell_areas(lat)[:, None]
    return _ratio(np.nan_to_num(values) @ areas, np.isfinite(values) @ areas)


def _ratio(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.divide(sums, weights, out=np.full(sums.shape, np.nan), where=weights > 0)
