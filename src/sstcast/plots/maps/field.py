"""A grid, stations or zones on a map."""

from typing import Any

import numpy as np
import shapely
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection
from matplotlib.colors import Normalize
from matplotlib.path import Path

from sstcast.climate.geography import Geography, between
from sstcast.climate.regions import cell_edges, unbroken
from sstcast.plots.maps import base
from sstcast.plots.maps.ambient import geography_for
from sstcast.plots.maps.labels import Arrangement, Label
from sstcast.plots.maps.places import MOST_NAMED_TILES, Layout, View
from sstcast.plots.maps.shorelines import lines_in
from sstcast.plots.style import BLACK, DIVERGING

TILE_EDGE = "#666666"


def draw_field(
    axes: Axes, field: xr.DataArray, *, simulated: bool, geography: Geography | None = None, **colours: Any
) -> Collection:
    """Values by `station`, or by `lat` and `lon`, with degrees for data coordinates. Returns what a colour bar needs.

    `colours` are `cmap`, and `norm` or `vmin` and `vmax`. Without a `geography` it takes that of `drawn_on`, or else
    the built-in borders. A `simulated` grid has its own land, unless the geography knows it for a real target's.
    """
    geography = geography_for(field, geography)
    layout = Layout.of(field, geography)
    is_grid = "station" not in field.dims
    scale = {"cmap": colours.get("cmap"), "norm": colours.get("norm")}
    scale["norm"] = scale["norm"] or Normalize(colours.get("vmin"), colours.get("vmax"))
    if is_grid:
        drawn = _draw_cells(axes, field, layout, geography, scale)
    else:
        scale["norm"].autoscale_None(np.ma.masked_invalid(field.values))  # markers, zones and tiles share it
        drawn = _draw_stations(axes, field, layout, geography, scale)

    if layout.view is None:
        axes.set_axis_off()
    else:
        invented = simulated and not geography.is_of(field)
        base.draw_ground(axes, layout.view, hatched=is_grid or bool(layout.shapes), invented=invented)
        if not invented:
            base.draw_outlines(axes, layout.view, geography, has_zones=bool(layout.shapes))
        base.draw_degrees(axes, layout.view)
    limits = layout.limits
    axes.set(xlim=(limits.west, limits.east), ylim=(limits.south, limits.north), aspect="equal")
    return drawn


def _draw_cells(axes: Axes, field: xr.DataArray, layout: Layout, geography: Geography, scale: Any) -> Collection:
    field = field.assign_coords(lon=unbroken(field.lon.values)).sortby(["lat", "lon"]).transpose("lat", "lon")
    parallels, meridians = cell_edges(field.lat.values, field.lon.values)
    mesh = axes.pcolormesh(meridians, parallels, field.values, rasterized=True, zorder=base.VALUES, **scale)
    _clip(axes, mesh, layout, geography)
    return mesh


def _draw_stations(axes: Axes, field: xr.DataArray, layout: Layout, geography: Geography, scale: Any) -> Collection:
    values, names = field.values.astype(float), field.station.values.astype(str)
    is_shown = geography.holds(field).values
    zones = {number: shape for number, shape in layout.shapes.items() if is_shown[number]}
    points = np.setdiff1d(np.flatnonzero(is_shown & np.isfinite(values)), [*layout.shapes, *layout.tiles]).astype(int)

    def labels(rooms: dict[int, Any]) -> list[Label]:
        return [Label(names[number], layout.x[number], layout.y[number], room) for number, room in rooms.items()]

    def filled(paths: dict[int, Path], **edges: Any) -> Collection:
        areas = PathCollection(list(paths.values()), transform=axes.transData, zorder=base.VALUES, **scale, **edges)
        areas.set_array(np.ma.masked_invalid(values[list(paths)]))
        return axes.add_collection(areas, autolim=False)

    drawn, markers = [], None
    if layout.tiles:
        paths = {number: _tile(tile) for number, tile in layout.tiles.items()}
        is_named = len(paths) <= MOST_NAMED_TILES
        drawn.append(filled(paths, edgecolors=TILE_EDGE, linewidths=0.5 if is_named else 0.15))
        Arrangement(axes, labels(layout.tiles) if is_named else [], None, are_tiles=True)
    if layout.view is None:
        return drawn[0]
    if zones:
        drawn.append(filled({number: base.path_of(shape, layout.view) for number, shape in zones.items()}, lw=0))
        _clip(axes, drawn[-1], layout, geography)
        edges = lines_in(shapely.boundary(list(zones.values())), layout.view)
        base.draw_lines(axes, edges, base.BORDER, 0.5 if len(zones) < 200 else 0.15, gid="zones")
    if len(points) or not drawn:
        x, y = layout.x[points], layout.y[points]
        drawn.append(markers := axes.scatter(x, y, c=values[points], ec=BLACK, zorder=base.MARKERS, **scale))
    # A zone's name may stick out of it a little. The largest are named first.
    rooms = {
        number: View(*zones[number].bounds).widened(0.15) for number in sorted(zones, key=lambda n: -zones[n].area)
    }
    Arrangement(axes, labels(rooms | dict.fromkeys(points.tolist())), markers, are_tiles=False)
    return drawn[-1]


def _tile(tile: View) -> Path:
    """With a gap to its neighbours."""
    return base.path_of(shapely.box(*tile).buffer(-0.05 * tile.height), tile)


def _clip(axes: Axes, drawn: Collection, layout: Layout, geography: Geography) -> None:
    if geography.clip is not None and (view := layout.view):
        parts = shapely.get_parts(between(geography.clip, view.west, view.east))
        drawn.set_clip_path(base.path_of(shapely.intersection(parts, shapely.box(*view)), view), axes.transData)


def diverging(limit: float) -> dict[str, Any]:
    return {"cmap": DIVERGING, "vmin": -limit, "vmax": limit}


def cropped(field: xr.DataArray, keep: xr.DataArray) -> xr.DataArray:
    """The rows and columns of the grid in which `keep` holds anywhere."""
    return field.isel({axis: keep.any(set(keep.dims) - {axis}).to_numpy() for axis in ("lat", "lon")})
