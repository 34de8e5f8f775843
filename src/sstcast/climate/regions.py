"""Latitude-longitude boxes and the geometry of a grid's cells."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class Box(NamedTuple):
    """Degrees north and east, edges included. It runs eastward from `west`, across 0° or 180° if need be."""

    south: float
    north: float
    west: float
    east: float

    @property
    def width(self) -> float:
        return 360 if self.east - self.west >= 360 else (self.east - self.west) % 360

    def holds_lat(self, lat: np.ndarray) -> np.ndarray:
        return (lat >= self.south) & (lat <= self.north)

    def holds_lon(self, lon: np.ndarray) -> np.ndarray:
        return (lon - self.west) % 360 <= self.width

    def holds(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return self.holds_lat(lat) & self.holds_lon(lon)


NINO34 = Box(-5, 5, 190, 240)
GLOBAL_OCEAN = Box(-50, 50, 0, 360)
INDO_PACIFIC = Box(-50, 30, 40, 290)
PACIFIC = Box(-30, 60, 110, 290)
NORTH_PACIFIC = Box(20, 60, 120, 255)


def cell_areas(lat: np.ndarray) -> np.ndarray:
    """Relative areas on a regular grid."""
    return np.cos(np.deg2rad(lat)).clip(min=0)


def neighbours(lat: np.ndarray, lon: np.ndarray) -> sparse.csr_array:
    """Which cells of a rectangular grid share an edge. Longitude wraps."""
    _, row = np.unique(lat, return_inverse=True)
    meridians, column = np.unique(lon % 360, return_inverse=True)
    cell_at = np.full((row.max() + 2, len(meridians)), -1)
    cell_at[row, column] = np.arange(len(lat))
    step_east = (np.roll(meridians, -1) - meridians) % 360
    touches_east = step_east < 1.5 * np.median(step_east)
    east = np.where(touches_east[column], cell_at[row, (column + 1) % len(meridians)], -1)
    others = np.concatenate([cell_at[row + 1, column], east])
    cells = np.tile(np.arange(len(lat)), 2)[others >= 0]
    links = sparse.csr_array((np.ones(len(cells), bool), (cells, others[others >= 0])), (len(lat),) * 2)
    return links + links.T
