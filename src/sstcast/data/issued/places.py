"""Which places of two files are the same, and how observations reach a forecast's places."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from sstcast.climate.interpolation import grid_step
from sstcast.climate.regions import EARTH_RADIUS, cell_areas, unbroken
from sstcast.data.issued.forecast import Issued
from sstcast.data.record import Columns
from sstcast.errors import InputError

SAME_SITE = 5  # km, within which stations of different names are one
FARTHEST_NAMESAKE = 200  # km; CPT may cut a station's position to whole degrees
CPT_NAME = 16  # characters, to which CPT cuts a name
LEAST_COVER = 0.5  # of a forecast's cell, by observed cells
USUAL_COVER = 0.9  # of the most that it has in any year
SLIVER = 0.02  # of a cell: a smaller overlap is the rounding of coordinates


@dataclass(frozen=True)
class Match:
    places: Columns  # that are scored
    forecast_column: np.ndarray  # [place]
    weights: sparse.csr_array  # [observed column, place]: the share of the place that the column covers
    is_direct: bool  # each place has an observation of its own, so that an outlook's terciles can hold for it
    remark: str = ""

    def known_parts(self, values: np.ndarray) -> np.ndarray:
        """From [year, observed column], [2, year, place]: the weighted sum of what is known, and its weight."""
        return np.array([np.nan_to_num(values) @ self.weights, np.isfinite(values) @ self.weights], values.dtype)

    @staticmethod
    def means(sums: np.ndarray, cover: np.ndarray) -> np.ndarray:
        """Of the `known_parts` of all years. NaN where a part that is there in other years is missing."""
        is_whole = (cover >= LEAST_COVER - SLIVER) & (cover >= USUAL_COVER * cover.max(axis=0))
        return sums / np.where(is_whole, cover, np.nan)


def united(forecasts: Sequence[Issued]) -> tuple[Columns, list[np.ndarray]]:
    """The places of them all; and for each forecast, its column at each of those places, or -1."""
    places = forecasts[0].places
    for forecast in forecasts[1:]:
        if (columns := _columns_of(places, forecast.places)) is None:
            raise InputError(
                f"{forecast.source} and {forecasts[0].source} are not on one grid, or one is of stations; "
                "verify them apart"
            )
        if (new := np.setdiff1d(np.arange(forecast.places.count), columns)).size:
            places = _joined(places, forecast.places.take(new))
    return places, [np.asarray(_columns_of(places, forecast.places)) for forecast in forecasts]


def match(forecast: Columns, observed: Columns, label: str) -> Match:
    """`label` names the observations."""
    every = np.arange(forecast.count)
    if forecast.grid is not None and observed.grid is not None:
        return _between_grids(forecast, observed, label)
    if forecast.grid is not None:
        cells = _cells_holding(forecast, observed, label)
        inside = np.flatnonzero(cells >= 0)
        remark = f"Each station of {label} is scored against the forecast of the cell that it lies in."
        return Match(observed.take(inside), cells[inside], _picking(inside, observed.count), False, remark)
    if observed.grid is not None:
        cells = _cells_holding(observed, forecast, "the forecast")
        remark = f"Each station is scored against the cell of {label} that it lies in."
        return Match(forecast, every, _picking(cells, observed.count), False, remark)

    columns, by_position = _same_stations(forecast, observed)
    if (columns < 0).all():
        some = [", ".join(map(repr, np.asarray(each.names)[:3].tolist())) for each in (forecast, observed)]
        if forecast.count == 1:
            raise InputError(f"the forecast is of one series, and {label} has {some[1]}; choose in data.target.column")
        raise InputError(
            f"no station of the forecast ({some[0]}) has the name or the position of one in {label} ({some[1]})"
        )
    remark = f"Stations of other names, matched within {SAME_SITE} km: {by_position}." if by_position else ""
    names, lat, lon = forecast.names, forecast.lat, forecast.lon
    if forecast.count == 1:
        names = observed.take(columns).names
    if lat is None and observed.lat is not None and observed.lon is not None:
        lat, lon = (np.where(columns >= 0, axis[columns], np.nan) for axis in (observed.lat, observed.lon))
    return Match(Columns(names, lat, lon), every, _picking(columns, observed.count), True, remark)


def _columns_of(places: Columns, other: Columns) -> np.ndarray | None:
    """For each place, its column in `other`, or -1. None if they are not of one kind, or of one lattice."""
    if places.grid is None and other.grid is None:
        return _same_stations(places, other)[0]
    if places.grid is None or other.grid is None or not _is_one_lattice(places, other):
        return None
    return _cells_holding(other, places, "")


def _joined(places: Columns, more: Columns) -> Columns:
    if places.grid is not None and more.grid is not None:
        axes = [
            np.sort([*own, *other[abs(other[:, None] - own).min(axis=1) > SLIVER * step]])
            for own, other, step in zip(places.grid, more.grid, _steps(places), strict=True)
        ]
        return Columns.of_grid(*axes)
    names = np.concatenate([np.asarray(places.names), np.asarray(more.names)])
    if repeated := names[pd.Index(names).duplicated()].tolist():
        raise InputError(f"the forecasts put station {repeated[0]!r} in places far apart; verify them apart")
    if places.lat is None and more.lat is None:
        return Columns(names)
    return Columns(names, *np.concatenate([_positions(places), _positions(more)], axis=1))


def _same_stations(wanted: Columns, held: Columns) -> tuple[np.ndarray, int]:
    """For each wanted station, its column among those held, or -1; and how many only their positions told."""
    if wanted.count == held.count == 1 and (wanted.lat is None or held.lat is None):
        return np.zeros(1, int), 0
    here, there = _in_space(wanted), _in_space(held)
    columns = np.full(wanted.count, -1)
    spellings: list[Callable[[str], str]] = [str, _folded, lambda name: _folded(name[:CPT_NAME])]
    for spelling in spellings:
        unmatched, free = np.flatnonzero(columns < 0), np.setdiff1d(np.arange(held.count), columns)
        sought, offered = (
            pd.Series(rows, [spelling(name) for name in np.asarray(places.names)[rows]])
            for places, rows in ((wanted, unmatched), (held, free))
        )
        sought, offered = (rows[~rows.index.duplicated(keep=False)] for rows in (sought, offered))
        sought, offered = (rows.to_numpy() for rows in sought.align(offered, join="inner"))
        is_namesake = np.linalg.norm(here[sought] - there[offered], axis=1) > FARTHEST_NAMESAKE
        columns[sought[~is_namesake]] = offered[~is_namesake]

    unmatched = np.flatnonzero((columns < 0) & np.isfinite(here).all(axis=1))
    free = np.setdiff1d(np.flatnonzero(np.isfinite(there).all(axis=1)), columns)
    if not (unmatched.size and free.size):
        return columns, 0
    distance, nearest = KDTree(there[free]).query(here[unmatched])
    nearest_back = KDTree(here[unmatched]).query(there[free])[1]
    is_pair = (distance <= SAME_SITE) & (nearest_back[nearest] == np.arange(len(unmatched)))
    columns[unmatched[is_pair]] = free[nearest[is_pair]]
    return columns, int(is_pair.sum())


def _folded(name: str) -> str:
    """Without case, accents, punctuation and leading zeros, which CPT and spreadsheets change."""
    return re.sub(r"[\W_]", "", normalize("NFKD", name).casefold()).lstrip("0") or name


def _positions(places: Columns) -> np.ndarray:
    """[lat and lon, place]"""
    return np.full((2, places.count), np.nan) if places.lat is None else np.array([places.lat, places.lon], float)


def _in_space(places: Columns) -> np.ndarray:
    """[place, xyz] kilometres from the Earth's centre."""
    north, east = np.deg2rad(_positions(places))
    return EARTH_RADIUS * np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


def _picking(columns: np.ndarray, count: int) -> sparse.csr_array:
    found = np.flatnonzero(columns >= 0)
    return sparse.csr_array((np.ones(len(found)), (columns[found], found)), shape=(count, len(columns)))


def _steps(cells: Columns) -> tuple[float, float]:
    """A lone row or column is as wide as the other axis's cells."""
    assert cells.grid is not None
    lat, lon = cells.grid[0], np.sort(unbroken(cells.grid[1]))
    return grid_step(lat if len(lat) > 1 else lon), grid_step(lon if len(lon) > 1 else lat)


def _apart(axis: np.ndarray, other: np.ndarray) -> np.ndarray:
    """[axis, other] degrees, the short way round."""
    return abs((axis[:, None] - other + 180) % 360 - 180)


def _is_one_lattice(cells: Columns, other: Columns) -> bool:
    assert cells.grid is not None and other.grid is not None
    for own, theirs, step, their_step in zip(cells.grid, other.grid, _steps(cells), _steps(other), strict=True):
        steps_apart = _apart(own, theirs).min() / step
        if abs(their_step / step - 1) > SLIVER or abs(steps_apart - round(steps_apart)) > SLIVER:
            return False
    return True


def _cells_holding(cells: Columns, points: Columns, label: str) -> np.ndarray:
    """The cell that each point lies in, or -1. `label` names the points."""
    if points.lat is None or points.lon is None:
        raise InputError(f"{label} gives no latitudes and longitudes, so it cannot be matched with a grid")
    assert cells.grid is not None
    indices, inside = [], np.ones(points.count, bool)
    for axis, step, position in zip(cells.grid, _steps(cells), (points.lat, points.lon), strict=True):
        distinct, of_point = np.unique(position, return_inverse=True)
        apart = _apart(distinct, axis)
        indices.append(apart.argmin(axis=1)[of_point])
        inside &= apart.min(axis=1)[of_point] <= (0.5 + SLIVER) * step
    return np.where(inside, indices[0] * len(cells.grid[1]) + indices[1], -1)


def _between_grids(forecast: Columns, observed: Columns, label: str) -> Match:
    """Each forecast cell gets the mean of the observed cells, by the area that they share with it."""
    assert forecast.grid is not None and observed.grid is not None
    shares = []
    for own, theirs, step, their_step in zip(
        forecast.grid, observed.grid, _steps(forecast), _steps(observed), strict=True
    ):
        narrower = min(step, their_step)
        overlap = ((step + their_step) / 2 - _apart(theirs, own)).clip(0, narrower)
        shares.append(np.where(overlap > SLIVER * narrower, overlap / step, 0))
    shares[0] *= cell_areas(observed.grid[0])[:, None] / cell_areas(forecast.grid[0]).clip(min=1e-9)
    rows, columns = (np.flatnonzero(share.any(axis=0)) for share in shares)  # a global forecast, in one country
    if not (rows.size and columns.size):
        raise InputError(f"{label} has no cell in the area of the forecast")
    weights = sparse.kron(sparse.csr_array(shares[0][:, rows]), sparse.csr_array(shares[1][:, columns]), "csr")
    covered = Columns.of_grid(forecast.grid[0][rows], forecast.grid[1][columns])
    cells = (rows[:, None] * len(forecast.grid[1]) + columns).ravel()
    is_direct = _is_one_lattice(forecast, observed)
    remark = (
        f"The {_steps(observed)[0]:.3g}° cells of {label} are averaged, by their overlap, to the forecast's "
        f"{_steps(forecast)[0]:.3g}° cells."
    )
    return Match(covered, cells, weights, is_direct, "" if is_direct else remark)
