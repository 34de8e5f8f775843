"""From a grid's cells to places. Each row is treated by itself, so nothing passes from one year to another."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from sstcast.climate.regions import EARTH_RADIUS, cell_areas

NEIGHBOURS = 16  # the cells within two steps
BEYOND_A_STEP = 1e-9  # the weight of those that count only where the four around a place have no value
KILOMETRES_A_DEGREE = EARTH_RADIUS * np.pi / 180
WIDTHS_REACHED = 3  # of a bell; cells that lie farther away do not count


def interpolated(maps: np.ndarray, grid: tuple[np.ndarray, np.ndarray], lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """[row, lat, lon] to [row, place], bilinearly among the cells that have a value. NaN two steps from any."""
    steps = np.array([np.median(np.diff(axis)) if len(axis) > 1 else 1.0 for axis in grid])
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


def smoothed(maps: np.ndarray, grid: tuple[np.ndarray, np.ndarray], width: float) -> np.ndarray:
    """[row, lat, lon] means under a bell whose standard deviation is that many kilometres."""
    lat, lon = grid
    north = _bell(KILOMETRES_A_DEGREE * (lat[:, None] - lat) / width)
    degrees_east = (lon[:, None] - lon + 180) % 360 - 180
    sums, weights = north @ np.nan_to_num(maps), north @ np.isfinite(maps)
    for row, shortening in enumerate(cell_areas(lat)):
        east = _bell(KILOMETRES_A_DEGREE * shortening * degrees_east / width)
        sums[:, row], weights[:, row] = sums[:, row] @ east, weights[:, row] @ east
    return _ratio(sums, weights)


def area_means(values: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """[row, cell] to [row, 1]."""
    areas = cell_areas(lat)[:, None]
    return _ratio(np.nan_to_num(values) @ areas, np.isfinite(values) @ areas)


def _bell(widths: np.ndarray) -> np.ndarray:
    return np.exp(-(widths**2) / 2) * (np.abs(widths) <= WIDTHS_REACHED)


def _ratio(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.divide(sums, weights, out=np.full(sums.shape, np.nan), where=weights > 0)
