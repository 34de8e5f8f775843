"""From a curvilinear or an unstructured grid to a regular one. Each map is treated by itself."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from sstcast.climate.regions import cell_areas
from sstcast.errors import InputError

STEPS = np.array([0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 2.5, 5, 10])  # degrees
MOST_CELLS = 1_100_000  # the globe at 0.25°
POINTS_ALONG_A_SIDE = 4  # of a new cell; each counts for the old cell that is nearest to it
_SAME_PLACE = 1e-6  # radians
_POINTS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Weights:
    """Of some rows and columns of the regular grid."""

    stored: tuple[slice, slice]  # the part of the stored map that they need
    to_places: sparse.csr_array  # [stored cell, place]: halos and folds repeat a place
    shares: sparse.csr_array  # [place, cell]: of each new cell's area
    shape: tuple[int, int]

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """[..., y, x] to [..., lat, lon]: means over the part of a cell that has values, if that is most of it."""
        values = maps.reshape(-1, self.to_places.shape[0])
        copies = np.isfinite(values) @ self.to_places
        sums = (np.nan_to_num(values) @ self.to_places / copies.clip(min=1)) @ self.shares
        held = (copies > 0) @ self.shares
        return (sums / np.where(held > 0.5 + 1e-9, held, np.nan)).reshape(*maps.shape[:-2], *self.shape)


class Mesh:
    """Cells at [y, x] latitudes and longitudes, or at [1, cell] ones. Equal meshes share their weights."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray, where: str) -> None:
        self.shape = lat.shape
        self._digest = hashlib.sha256(lat.tobytes() + lon.tobytes()).digest()
        is_placed = (np.abs(lat) <= 90.001) & (np.abs(lon) <= 720)  # models leave land's blocks unfilled
        self._lat, self._lon = np.where(is_placed, lat, np.nan), np.where(is_placed, lon, np.nan)
        if len(np.unique((self._lat + 1j * self._lon)[is_placed][::-1][:: 1 + lat.size // 10_000])) < 4:
            raise InputError(f"{where} has fewer than four cells whose latitude and longitude are known")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mesh) and (self.shape, self._digest) == (other.shape, other._digest)

    def __hash__(self) -> int:
        return hash(self._digest)

    @cached_property
    def step(self) -> float:
        """Of the regular grid: the nearest to that of a typical cell."""
        usual = np.rad2deg(np.median(self._reach)) * np.sqrt(2)
        wanted = STEPS[np.abs(np.log(STEPS / usual)).argmin() :]
        return float(next(step for step in wanted if np.prod(list(map(len, self._axes(step)))) <= MOST_CELLS))

    @cached_property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Ascending latitudes, and longitudes in 0-360°."""
        return self._axes(self.step)

    @lru_cache(maxsize=4)  # noqa: B019 (it is meant to outlive the mesh)
    def weights(self, rows: tuple[int, ...], columns: tuple[int, ...]) -> Weights:
        lat, lon = self.grid[0][list(rows)], self.grid[1][list(columns)]
        bands = np.array_split(lat, min(len(lat), 1 + len(lat) * len(lon) * POINTS_ALONG_A_SIDE**2 // _POINTS_AT_ONCE))
        shares = sparse.hstack([self._shares(band, lon) for band in bands], format="csr")
        used = np.flatnonzero(np.diff(shares.indptr)) if shares.nnz else np.array([0])
        place_of = self._places[1].reshape(self.shape)
        ys, xs = np.nonzero(np.isin(place_of, used))
        stored = slice(ys.min(), ys.max() + 1), slice(xs.min(), xs.max() + 1)
        height, width = place_of[stored].shape
        entries = (ys - ys.min()) * width + xs - xs.min(), used.searchsorted(place_of[ys, xs])
        to_places = sparse.csr_array((np.ones(len(ys)), entries), shape=(height * width, len(used)))
        return Weights(stored, to_places, shares[used], (len(lat), len(lon)))

    def _shares(self, lat: np.ndarray, lon: np.ndarray) -> sparse.csr_array:
        """[place, cell]. A point beyond the edge of its nearest cell lies off the mesh, and counts for none."""
        offsets = self.step * ((np.arange(POINTS_ALONG_A_SIDE) + 0.5) / POINTS_ALONG_A_SIDE - 0.5)
        north, east = np.broadcast_arrays(
            lat[:, None, None, None] + offsets[:, None], lon[None, :, None, None] + offsets
        )
        areas = cell_areas(north).reshape(len(lat) * len(lon), -1)
        areas = (areas / areas.sum(axis=1, keepdims=True)).ravel()
        spots = _on_sphere(north, east).reshape(-1, 3)
        farthest = 2 * min(self._reach.max(), 20 * np.median(self._reach))  # the search is slow far from any cell
        distance, place = self._tree.query(spots, distance_upper_bound=farthest)
        reach = np.append(self._reach, 0)[place]
        is_on_mesh = distance <= reach
        if min(self.shape) == 1 and (in_doubt := ~is_on_mesh & (distance <= 2 * reach)).any():
            is_on_mesh[in_doubt] = self._surround(spots[in_doubt])
        points = np.flatnonzero(is_on_mesh)
        entries = place[points], points // POINTS_ALONG_A_SIDE**2
        return sparse.csr_array((areas[points], entries), shape=(self._tree.n, len(lat) * len(lon)))

    def _surround(self, spots: np.ndarray) -> np.ndarray:
        """Whether cells lie on all sides of each spot, as at a corner between them, and not as beyond a coast."""
        distances, around = self._tree.query(spots, k=4)
        directions = (self._tree.data[around] - spots[:, None]) / distances[..., None]
        return np.linalg.norm(directions.mean(axis=1), axis=-1) < 0.5

    def _axes(self, step: float) -> tuple[np.ndarray, np.ndarray]:
        known = np.isfinite(self._lat)
        rows = ((self._lat[known] + 90) // step).clip(0, round(180 / step) - 1)
        around = round(360 / step)
        columns = np.unique(self._lon[known] % 360 // step % around)
        gaps = np.diff(columns, append=columns[0] + around)
        if gaps.max() * step > 3 * np.rad2deg(np.median(self._reach)) + step:  # a region
            columns = (columns[gaps.argmax()] - np.arange(around - gaps.max() + 1)) % around
        else:
            columns = np.arange(around)
        lat = (np.arange(rows.min(), rows.max() + 1) + 0.5) * step - 90
        return lat.round(6), ((np.sort(columns) + 0.5) * step).round(6)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """A stored cell at each distinct place; and each stored cell's place, or -1."""
        known = np.flatnonzero(np.isfinite(self._lat))
        keys = np.round(self._lat.ravel()[known], 4) + 1j * (np.round(self._lon.ravel()[known], 4) % 360).round(4)
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        place_of = np.full(self._lat.size, -1)
        place_of[known] = numbers
        return known[firsts], place_of

    @cached_property
    def _tree(self) -> KDTree:
        cells = self._places[0]
        return KDTree(_on_sphere(self._lat.ravel()[cells], self._lon.ravel()[cells]), balanced_tree=False)

    @cached_property
    def _reach(self) -> np.ndarray:
        """[place]: from its centre to its corners or, in a list of cells, to about its edge; in radians."""
        if min(self.shape) == 1:
            distances, around = self._tree.query(self._tree.data, k=min(5, self._tree.n))
            # A cell on a coast has neighbours on one side only, so theirs tell its size better.
            return 0.6 * np.sort(distances[:, -1][around], axis=1)[:, 1]
        centres, sides = _on_sphere(self._lat, self._lon), []
        for axis in (0, 1):
            apart = np.moveaxis(np.linalg.norm(np.diff(centres, axis=axis), axis=-1), axis, 0)
            apart = np.pad(np.where(apart > _SAME_PLACE, apart, np.nan), [(1, 1), (0, 0)], constant_values=np.nan)
            sides.append(np.moveaxis(np.fmin(apart[:-1], apart[1:]), 0, axis))
        reach = 0.55 * np.hypot(*sides).ravel()[self._places[0]]  # a tenth more, as cells widen along a grid
        return np.nan_to_num(reach, nan=np.nanmedian(reach))


@lru_cache(maxsize=2)
def shared(mesh: Mesh) -> Mesh:
    """The first of those equal to it, so that the files of a folder are worked on once."""
    return mesh


def _on_sphere(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    north, east = np.deg2rad(lat), np.deg2rad(lon)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)
