"""What a map shows besides its values: borders, a clip and zones. Shapes are shapely's, in degrees."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import shapely
import xarray as xr
from shapely import Geometry
from shapely.affinity import translate

from sstcast.climate.regions import cell_edges, unbroken

Places = xr.DataArray | xr.Dataset  # on `station`, or on `lat` and `lon`

NEAR = 0.03  # degrees, about 3 km: a coastal station often lies just beyond an outline
LEAST_OVERLAP = 0.1  # of a zone with the clip; two files' versions of one border leave slivers
_SAME_POINT = 1e-4  # degrees


@dataclass(frozen=True, eq=False)
class Zone:
    name: str
    shape: Geometry

    @cached_property
    def point(self) -> tuple[float, float]:
        """The latitude and longitude that stand for it: its centre, or else a point in its largest part."""
        point = self.shape.centroid
        if not self.shape.contains(point):
            point = max(shapely.get_parts(self.shape), key=shapely.area).representative_point()
        return point.y, point.x % 360


@dataclass(frozen=True, eq=False)
class Geography:
    """By default, the built-in borders and no clip.

    Examples
    --------
    >>> stations = xr.DataArray([1, 2], {"lat": ("station", [5, 5]), "lon": ("station", [358, 20])}, "station")
    >>> Geography(clip=shapely.box(-10, 0, 10, 10)).holds(stations).values.tolist()
    [True, False]
    """

    borders: Geometry | None = None  # lines that replace the built-in ones, and may be empty
    clip: Geometry | None = None
    zones: tuple[Zone, ...] = ()
    grids: tuple[tuple[np.ndarray, np.ndarray], ...] = ()  # the axes of targets that lie on the real Earth

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With new names for some zones."""
        return replace(self, zones=tuple(Zone(names.get(zone.name, zone.name), zone.shape) for zone in self.zones))

    def is_of(self, places: Places) -> bool:
        """Whether they are the target's, and not the cells of a predictor."""
        if "station" in places.dims:
            return True
        axes = np.sort(places.lat.values), np.sort(places.lon.values % 360)
        return any(_are_equal(axes[0], lat) and _are_equal(axes[1], lon) for lat, lon in self.grids)

    def shapes_of(self, stations: Places) -> list[Geometry | None]:
        """Of each station that is one of the zones. A zone that has been redrawn since has another point."""
        by_name: dict[str, list[Zone]] = {}
        for zone in self.zones:
            by_name.setdefault(zone.name, []).append(zone)
        shapes = []
        for name, lat, lon in zip(stations.station.values, *coordinates_of(stations), strict=True):
            same = (zone.shape for zone in by_name.get(str(name), []) if _are_equal(zone.point, (lat, lon % 360)))
            shapes.append(next(same, None))
        return shapes

    def holds(self, places: Places) -> xr.DataArray:
        """Which places the clip leaves on the map, by `station` or by `lat` and `lon`. Without a clip, all.

        A cell needs only some part inside. A station without coordinates is kept.
        """
        dims = ("station",) if "station" in places.dims else ("lat", "lon")
        inside = np.ones([places.sizes[dim] for dim in dims], bool)
        if self.clip is not None:
            inside = self._stations_in(self.clip, places) if "station" in dims else _cells_in(self.clip, places)
        return xr.DataArray(inside, {dim: places[dim] for dim in dims}, dims)

    def _stations_in(self, clip: Geometry, stations: Places) -> np.ndarray:
        lat, lon = coordinates_of(stations)
        inside = np.isnan(lat + lon)
        turned = between(clip, -NEAR, 360 + NEAR)
        shapely.prepare(turned)
        inside[~inside] = shapely.dwithin(turned, shapely.points(lon[~inside] % 360, lat[~inside]), NEAR)
        for number, shape in enumerate(self.shapes_of(stations)):
            if shape is not None and not inside[number]:
                west, _, east, _ = shape.bounds
                shared = shapely.area(shapely.intersection(shapely.get_parts(between(clip, west, east)), shape)).sum()
                inside[number] = shared > LEAST_OVERLAP * min(shape.area, clip.area)
        return inside


def coordinates_of(stations: Places) -> tuple[np.ndarray, np.ndarray]:
    """Latitudes and longitudes; both NaN for a station that lacks either."""
    if "lat" not in stations.coords or "lon" not in stations.coords:
        return np.full(stations.sizes["station"], np.nan), np.full(stations.sizes["station"], np.nan)
    lat, lon = stations.lat.values.astype(float), stations.lon.values.astype(float)
    is_known = np.isfinite(lat + lon)
    return np.where(is_known, lat, np.nan), np.where(is_known, lon, np.nan)


def between(shape: Geometry, west: float, east: float) -> Geometry:
    """Its parts that reach between two meridians, each moved by as many whole turns as that takes."""
    parts = shapely.get_parts(shape)
    left, _, right, _ = shapely.bounds(parts).T
    turned = [
        translate(part, turn) if turn else part
        for turn in (-720, -360, 0, 360, 720)
        for part in parts[(right + turn >= west) & (left + turn <= east)]
    ]
    return shapely.GeometryCollection(turned)


def overlaps(shape: Geometry, lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells of a grid that a shape covers in part, as flat indices of [lat, lon]; and its area in each.

    An area is in square degrees of the equator.
    """
    lon = unbroken(lon)
    rows, columns = np.argsort(lat), np.argsort(lon)
    parallels, meridians = cell_edges(lat[rows], lon[columns])
    cells, areas = [np.zeros(0, int)], [np.zeros(0)]
    for part in shapely.get_parts(between(shape, meridians[0], meridians[-1])):
        west, south, east, north = part.bounds
        reached = np.flatnonzero((meridians[1:] > west) & (meridians[:-1] < east))
        # Row by row, so that no cell meets the whole of a detailed outline.
        for row in np.flatnonzero((parallels[1:] > south) & (parallels[:-1] < north)):
            low, high = parallels[row : row + 2]
            strip = part.intersection(shapely.box(west, low, east, high))
            shapely.prepare(strip)
            boxes = shapely.box(meridians[reached], low, meridians[reached + 1], high)
            whole = shapely.area(boxes)
            area = np.where(shapely.covers(strip, boxes), whole, 0)
            is_cut = (area == 0) & shapely.intersects(strip, boxes)
            area[is_cut] = shapely.area(shapely.intersection(strip, boxes[is_cut]))
            is_covered = area > 1e-4 * min(whole.min(initial=np.inf), part.area)  # more than rounding of the axes
            cells.append(rows[row] * len(lon) + columns[reached[is_covered]])
            areas.append(area[is_covered] * np.cos(np.deg2rad((low + high) / 2)))
    distinct, of_piece = np.unique(np.concatenate(cells), return_inverse=True)
    return distinct, np.bincount(of_piece, np.concatenate(areas), len(distinct))


def _cells_in(clip: Geometry, grid: Places) -> np.ndarray:
    inside = np.zeros((grid.sizes["lat"], grid.sizes["lon"]), bool)
    inside.flat[overlaps(clip, grid.lat.values, grid.lon.values)[0]] = True
    return inside


def _are_equal(these: np.ndarray | tuple[float, float], those: np.ndarray | tuple[float, float]) -> bool:
    return len(these) == len(those) and np.allclose(these, those, rtol=0, atol=_SAME_POINT)
