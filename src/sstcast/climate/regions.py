"""Latitude-longitude boxes and the geometry of a grid's cells."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class Box(NamedTuple):
    """A region between two parallels and two meridians, edges included.

    Parameters
    ----------
    south, north : float
        Degrees north.
    west, east : float
        Degrees east, from -180 or from 0. The box runs eastward from `west`, across 0° or 180° if need be.

    Examples
    --------
    >>> atlantic = Box(south=0, north=60, west=280, east=10)
    >>> atlantic.width
    90
    >>> atlantic.holds(lat=np.array([30, 30, 30]), lon=np.array([-40, 5, 180])).tolist()
    [True, True, False]
    """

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
TROPICS = Box(-25, 25, 0, 360)
TROPICAL_NORTH_ATLANTIC = Box(10, 20, 280, 340)

# They cover the globe, land too. Where boxes overlap, the first counts.
BASINS = {
    "tropical Atlantic": (Box(-25, 25, 290, 30), Box(10, 25, 275, 290), Box(17, 25, 260, 275)),
    "tropical Indian Ocean": (Box(-25, 25, 30, 120),),
    "tropical Pacific": (TROPICS,),
    "North Pacific": (Box(25, 90, 100, 260),),
    "North Atlantic": (Box(25, 90, 0, 360),),
    "southern oceans": (Box(-90, -25, 0, 360),),
}
EARTH_RADIUS = 6371  # km


def basin_of(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Each point's number among the `BASINS`."""
    lat = lat.clip(-90, 90)
    return np.argmax([np.any([box.holds(lat, lon) for box in boxes], axis=0) for boxes in BASINS.values()], axis=0)


def distances(lat: np.ndarray, lon: np.ndarray, other_lat: np.ndarray, other_lon: np.ndarray) -> np.ndarray:
    """[point, other] kilometres along great circles."""
    north, other_north = np.deg2rad(lat)[:, None], np.deg2rad(other_lat)
    east_apart = np.deg2rad(lon[:, None] - other_lon)
    cosine = np.sin(north) * np.sin(other_north) + np.cos(north) * np.cos(other_north) * np.cos(east_apart)
    return EARTH_RADIUS * np.arccos(cosine.clip(-1, 1))


def squares_of(lat: np.ndarray, lon: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's number among the squares of that many degrees that hold any; and each square's first point."""
    row, column = (lat + 90) // side, lon % 360 // side
    _, first_point, of_point = np.unique(row * (1 + column.max()) + column, return_index=True, return_inverse=True)
    return of_point, first_point


def cell_areas(lat: np.ndarray) -> np.ndarray:
    """Relative areas on a regular grid."""
    return np.cos(np.deg2rad(lat)).clip(min=0)


def unbroken(lon: np.ndarray) -> np.ndarray:
    """Longitudes with no jump inside their region: across 0°, its western half goes below zero. NaN stays NaN.

    Examples
    --------
    >>> unbroken(np.array([350, 10])).tolist(), unbroken(np.array([170, -170])).tolist()
    ([-10, 10], [170, 190])
    """
    lon = lon % 360
    meridians = np.unique(lon[np.isfinite(lon)])
    if not len(meridians):
        return lon
    gaps = np.diff(meridians, append=meridians[0] + 360)
    gap_across_zero = gaps[-1]
    if gaps.max() > 1.5 * gap_across_zero:
        eastern_edge = meridians[gaps.argmax()]
        return np.where(lon > eastern_edge, lon - 360, lon)
    return lon


def cell_edges(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a grid's ascending axes. The cells of a single row or column are square, and a lone cell spans a degree."""
    steps = np.concatenate([np.diff(lat), np.diff(lon)])
    side = np.median(steps) if len(steps) else 1.0

    def edges(centres: np.ndarray) -> np.ndarray:
        first, last = np.diff(centres)[[0, -1]] if len(centres) > 1 else (side, side)
        return np.concatenate([[centres[0] - first / 2], (centres[:-1] + centres[1:]) / 2, [centres[-1] + last / 2]])

    return edges(lat.astype(float)).clip(-90, 90), edges(lon.astype(float))


def neighbours(lat: np.ndarray, lon: np.ndarray) -> sparse.csr_array:
    """Which cells of a rectangular grid share an edge. Longitude wraps."""
    _, row = np.unique(lat, return_inverse=True)
    meridians, column = np.unique(lon % 360, return_inverse=True)
    cell_at = np.full((row.max() + 2, len(meridians)), -1)  # -1 for no cell, as in the spare row to the north
    cell_at[row, column] = np.arange(len(lat))
    step_east = (np.roll(meridians, -1) - meridians) % 360
    touches_east = step_east < 1.5 * np.median(step_east)
    east = np.where(touches_east[column], cell_at[row, (column + 1) % len(meridians)], -1)
    north = cell_at[row + 1, column]
    cells = np.tile(np.arange(len(lat)), 2)
    neighbour = np.concatenate([north, east])
    exists = neighbour >= 0
    pairs = cells[exists], neighbour[exists]
    links = sparse.csr_array((np.ones(exists.sum(), bool), pairs), shape=(len(lat), len(lat)))
    return links + links.T
