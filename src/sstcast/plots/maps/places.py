"""What part of the Earth a map shows, and where on it each place is drawn."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import NamedTuple, Self

import numpy as np
import shapely
import xarray as xr
from shapely.affinity import translate

from sstcast.climate.geography import Geography, Places, between, coordinates_of
from sstcast.climate.regions import cell_edges, unbroken
from sstcast.plots.maps.ambient import geography_for

AROUND_A_LONE_STATION = 10.0  # degrees across: enough for a border or a coast, nearly anywhere
NARROWEST = 2.0  # degrees across, for stations
FLATTEST, TALLEST = 0.4, 1.2  # a view's height over its width, where it is free
ROUND_THE_GLOBE = 340  # degrees across, from which a grid may be cut at any meridian
MOST_NAMED_TILES = 80
NAMED_TILE = 0.25  # its height over its width


class View(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @property
    def width(self) -> float:
        return self.east - self.west

    @property
    def height(self) -> float:
        return self.north - self.south

    @property
    def finest(self) -> float:
        """In degrees, the smallest detail that print can show."""
        return max(self.width, self.height) / 3000

    def widened(self, margin: float, narrowest: float = 0) -> "View":
        """By a share of its longer side, and so that it is no strip."""
        rim = 2 * margin * max(self.width, self.height)
        width, height = max(self.width + rim, narrowest), self.height + rim
        height = max(height, FLATTEST * width, 0.75 * narrowest)
        width = min(max(width, height / TALLEST), 360 + rim)
        lon, lat = (self.west + self.east) / 2, (self.south + self.north) / 2
        return View(lon - width / 2, max(lat - height / 2, -90), lon + width / 2, min(lat + height / 2, 90))


@dataclass(frozen=True)
class Layout:
    """Stations without coordinates are tiles: in rows below the map or, where none has any, in its place."""

    x: np.ndarray  # [station], or [lat, lon]
    y: np.ndarray
    view: View | None
    shapes: dict[int, shapely.Geometry]  # of the stations that are zones, by their numbers
    tiles: dict[int, View]  # likewise

    @classmethod
    def of(cls, field: Places, geography: Geography) -> Self:
        if "station" not in field.dims:
            lat, lon = field.lat.values, unbroken(field.lon.values)
            if geography.clip is not None and np.ptp(lon) > ROUND_THE_GLOBE:
                lon = _turned_to(geography.clip.centroid.x, lon)
            parallels, meridians = cell_edges(np.sort(lat), np.sort(lon))
            view = View(meridians[0], parallels[0], meridians[-1], parallels[-1])
            if min(len(lat), len(lon)) < 3:
                view = view.widened(0.2)
            x, y = np.meshgrid(lon, lat)
            return cls(x, y, _clipped(view, geography.clip), {}, {})

        y, x = coordinates_of(field)
        is_placed = np.isfinite(x)
        shown = is_placed & geography.holds(field).values
        shown = shown if shown.any() else is_placed
        if shown.any():
            east_of = unbroken(x[shown])
            x = _turned_to((east_of.min() + east_of.max()) / 2, x)
        shapes = {
            number: translate(shape, 360 * round((x[number] - shape.centroid.x) / 360))
            for number, shape in enumerate(geography.shapes_of(field))
            if shape is not None
        }
        around = _around(x, y, shown, shapes, geography.clip) if shown.any() else None
        tiles = dict(zip(np.flatnonzero(~is_placed).tolist(), _tiles(int((~is_placed).sum()), around), strict=True))
        for number, tile in tiles.items():
            x[number], y[number] = (tile.west + tile.east) / 2, (tile.south + tile.north) / 2
        return cls(x, y, around, shapes, tiles)

    @property
    def limits(self) -> View:
        """Of the axes: the view and the tiles."""
        boxes = np.array([*self.tiles.values(), *([self.view] if self.view else [])])
        return View(*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0))


def positions(field: Places, geography: Geography | None = None) -> tuple[xr.DataArray, xr.DataArray]:
    """The data coordinates of each station, or of each cell by `lat` and `lon`, on the map of `draw_field`."""
    layout = Layout.of(field, geography_for(field, geography))
    dims = ("station",) if "station" in field.dims else ("lat", "lon")
    coords = {dim: field[dim] for dim in dims}
    return xr.DataArray(layout.x, coords, dims), xr.DataArray(layout.y, coords, dims)


def panel_height(field: Places, width: float, geography: Geography | None = None) -> float:
    """Inches for a map of that width with its title and labels."""
    if not {"station", "lat"} & set(field.dims):
        return 0.2 * width + 0.45
    limits = Layout.of(field, geography_for(field, geography)).limits
    return width * float(np.clip(limits.height / limits.width, 0.2, TALLEST)) + 0.45


def _turned_to(middle: float, lon: np.ndarray) -> np.ndarray:
    """Each by whole turns, to within 180° of that meridian."""
    return lon + 360 * np.round((middle - lon) / 360)


def _around(
    x: np.ndarray, y: np.ndarray, shown: np.ndarray, shapes: dict[int, shapely.Geometry], clip: shapely.Geometry | None
) -> View:
    zones = [shape for number, shape in shapes.items() if shown[number]]
    bounds = View(*shapely.total_bounds([*shapely.points(x[shown], y[shown]), *zones]))
    if zones:
        return _clipped(bounds.widened(0.04), clip)
    is_lone = bounds.width == bounds.height == 0
    view = _clipped(bounds.widened(0.1, AROUND_A_LONE_STATION if is_lone else NARROWEST), clip)
    rim = bounds.widened(0.02)  # a station may lie just beyond the clip
    return View(*np.minimum(view[:2], rim[:2]), *np.maximum(view[2:], rim[2:]))


def _clipped(view: View, clip: shapely.Geometry | None) -> View:
    """The whole of the clip, as far as it lies near the data: a service shows all its territory."""
    if clip is None:
        return view
    reach = max(view.width, view.height, AROUND_A_LONE_STATION)
    sideways = min(reach, max(360 - view.width, 0) / 2)
    near = View(view.west - sideways, view.south - reach, view.east + sideways, view.north + reach)
    parts = shapely.get_parts(between(clip, near.west, near.east))
    parts = shapely.intersection(parts, shapely.box(*near))
    parts = parts[shapely.area(parts) > 0]
    return View(*shapely.total_bounds(parts)).widened(0.03) if len(parts) else view


def _tiles(count: int, below: View | None) -> list[View]:
    """Row by row. Below a map they leave a gap for their heading, and take about as much room as a flat map."""
    if not count:
        return []
    shape = NAMED_TILE if count <= MOST_NAMED_TILES else 1.0
    if below is None:
        columns = min(count, ceil(sqrt(count * shape / 0.6)))
        west, north, width = 0.0, 0.0, 1.0
    else:
        columns = max(4, ceil(sqrt(count * shape / 0.4)))
        west, north, width = below.west, below.south - 0.055 * below.width, below.width / columns
    height = width * shape
    row, column = np.divmod(np.arange(count), columns)
    corners = zip(west + column * width, north - row * height, strict=True)
    return [View(left, top - height, left + width, top) for left, top in corners]
