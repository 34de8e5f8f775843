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
from sstcast.climate.regions import cell_edges
from sstcast.plots.maps import base
from sstcast.plots.maps.ambient import geography_for
from sstcast.plots.maps.labels import MOST_NAMED, SIZE, Arrangement, Label
from sstcast.plots.maps.places import MOST_NAMED_TILES, Layout, View
from sstcast.plots.maps.shorelines import lines_in
from sstcast.plots.style import BLACK, DIVERGING

TILE_EDGE = "#666666"
_BRIGHTNESS = np.array([0.299, 0.587, 0.114])  # of red, green and blue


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
    norm = colours.get("norm") or Normalize(colours.get("vmin"), colours.get("vmax"))
    scale = {"cmap": colours.get("cmap"), "norm": norm}
    if is_grid:
        drawn = _draw_cells(axes, field, layout, geography, scale)
    else:
        norm.autoscale_None(np.ma.masked_invalid(field.values))  # markers, zones and tiles share it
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
    field = field.assign_coords(lon=layout.x[0]).sortby(["lat", "lon"]).transpose("lat", "lon")
    parallels, meridians = cell_edges(field.lat.values, field.lon.values)
    mesh = axes.pcolormesh(meridians, parallels, field.values, rasterized=True, zorder=base.VALUES, **scale)
    _clip(axes, mesh, layout, geography)
    return mesh


def _draw_stations(axes: Axes, field: xr.DataArray, layout: Layout, geography: Geography, scale: Any) -> Collection:
    """Each as its zone, a marker or a tile."""
    values, names = field.values.astype(float), field.station.values.astype(str)
    if layout.tiles:
        tiles = _draw_tiles(axes, values, names, layout, scale)
        if layout.view is None:
            return tiles
    is_shown = geography.holds(field).values
    zones = {number: shape for number, shape in layout.shapes.items() if is_shown[number]}
    labels = []
    if zones and layout.view:
        paths = {number: base.path_of(shape, layout.view) for number, shape in zones.items()}
        areas = _filled(axes, paths, values, scale | {"linewidths": 0})
        _clip(axes, areas, layout, geography)
        edges = lines_in(shapely.boundary(list(zones.values())), layout.view)
        base.draw_lines(axes, layout.view, edges, base.BORDER, 0.65, gid="zones")
        for number in sorted(zones, key=lambda number: -zones[number].area):
            room = View(*zones[number].bounds).widened(0.2)  # a name may stick out a little
            labels.append(Label(names[number], layout.x[number], layout.y[number], room))

    points = np.setdiff1d(np.flatnonzero(is_shown & np.isfinite(values)), [*layout.shapes, *layout.tiles]).astype(int)
    zorder = base.MARKERS if len(points) <= MOST_NAMED else base.VALUES  # a crowd would hide the borders
    markers = axes.scatter(layout.x[points], layout.y[points], c=values[points], ec=BLACK, zorder=zorder, **scale)
    labels += [Label(names[number], layout.x[number], layout.y[number]) for number in points]
    Arrangement(axes, labels, markers, are_tiles=False)
    return areas if zones else markers


def _draw_tiles(axes: Axes, values: np.ndarray, names: np.ndarray, layout: Layout, scale: Any) -> Collection:
    is_named = len(layout.tiles) <= MOST_NAMED_TILES
    edges = {"edgecolors": TILE_EDGE, "linewidths": 0.5 if is_named else 0.15}
    tiles = _filled(axes, {number: _tile(tile) for number, tile in layout.tiles.items()}, values, scale | edges)
    if is_named:
        fills = tiles.to_rgba(np.ma.masked_invalid(values))
        is_dark = (fills[:, :3] @ _BRIGHTNESS < 0.5) & np.isfinite(values)
        labels = [
            Label(names[number], layout.x[number], layout.y[number], tile, "white" if is_dark[number] else BLACK)
            for number, tile in layout.tiles.items()
        ]
        Arrangement(axes, labels, None, are_tiles=True)
    first = next(iter(layout.tiles.values()))
    if layout.view or not is_named:
        heading = "Without coordinates" if layout.view else f"{len(values):,} places without coordinates, row by row"
        corner = (first.west, first.north) if layout.view else (first.west, layout.limits.south)
        shift, align = ((3, 1), "bottom") if layout.view else ((0, -2), "top")
        axes.annotate(heading, corner, shift, textcoords="offset points", va=align, size=SIZE, annotation_clip=False)
    return tiles


def _filled(axes: Axes, paths: dict[int, Path], values: np.ndarray, style: dict[str, Any]) -> Collection:
    areas = PathCollection(list(paths.values()), transform=axes.transData, zorder=base.VALUES, **style)
    areas.set_array(np.ma.masked_invalid(values[list(paths)]))
    return axes.add_collection(areas, autolim=False)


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
