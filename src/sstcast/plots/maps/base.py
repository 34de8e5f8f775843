"""The base map: land and sea under the values, and coasts, lakes and borders over them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sstcast.climate.geography import Geography, between
from sstcast.plots.maps.places import View
from sstcast.plots.maps.shorelines import lines_in, shorelines_in

LAND, SEA, HATCH = "#E6E4DE", "#E3ECF1", "#C4C7C9"
COAST, LAKE_SHORE, BORDER = "#22313A", "#17477A", "#111111"
WIDE = 100  # degrees across, from which lines are finer
DENSE = 12  # times across the map; lines that are longer in all get finer, or they would blacken it
# What is drawn over what.
GROUND, UNDER_THE_VALUES, VALUES, LINES, MARKERS, NAMES = 0, 0.5, 1, 2, 3, 5


def draw_ground(axes: Axes, view: View, *, hatched: bool, invented: bool) -> None:
    """Beside filled areas it is `hatched`, which no value is. The `invented` ocean's land is where it has no values."""
    corner = (view.west, view.south), view.width, view.height
    axes.add_artist(Rectangle(*corner, fc=LAND if invented else SEA, lw=0, zorder=GROUND - 0.1))
    if not invented:
        shorelines = shorelines_in(view)
        for paths, colour in ((shorelines.land, LAND), (shorelines.lakes, SEA)):
            filled = PathCollection(paths, facecolors=colour, linewidths=0, zorder=GROUND, transform=axes.transData)
            axes.add_collection(filled, autolim=False)
    if hatched:
        axes.add_artist(Rectangle(*corner, fill=False, hatch="//////", ec=HATCH, lw=0, zorder=GROUND + 0.1))


def draw_outlines(axes: Axes, view: View, geography: Geography, *, has_zones: bool) -> None:
    """Zones have edges of their own, so the built-in borders show only beyond them."""
    shorelines = shorelines_in(view)
    weight = 0.6 if view.width > WIDE else 1.0
    draw_lines(axes, view, shorelines.lake_shores, LAKE_SHORE, 0.5 * weight, gid="lakes")
    draw_lines(axes, view, shorelines.coasts, COAST, 0.55 * weight, gid="coasts")
    if geography.borders is None:
        zorder = UNDER_THE_VALUES if has_zones else LINES
        draw_lines(axes, view, shorelines.borders, BORDER, 0.7 * weight**2, gid="built-in borders", zorder=zorder)
    else:
        borders = lines_in(shapely.get_parts(between(geography.borders, view.west, view.east)), view)
        draw_lines(axes, view, borders, BORDER, 0.75 * weight, gid="borders")


def draw_lines(
    axes: Axes, view: View, lines: Sequence[np.ndarray], colour: str, width: float, *, gid: str, zorder: float = LINES
) -> None:
    """Dark in a white casing: the one shows on pale fills, and the other on dark ones."""
    if not lines:
        return
    length = sum(np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines)
    width *= max(0.15, 1 / max(1, length / np.sqrt(view.width * view.height) / DENSE))
    shape: dict[str, Any] = {"joinstyle": "round", "capstyle": "round"}
    casing = LineCollection(lines, colors="white", alpha=0.8, linewidths=2.6 * width, zorder=zorder, **shape)
    core = LineCollection(lines, colors=colour, linewidths=width, zorder=zorder + 0.1, gid=gid, **shape)
    for collection in (casing, core):
        axes.add_collection(collection, autolim=False)


def path_of(area: shapely.Geometry | np.ndarray, view: View) -> Path:
    """Of its polygons, with their holes open."""
    parts = shapely.get_parts(shapely.simplify(area, view.finest))
    polygons = shapely.orient_polygons(parts[shapely.get_dimensions(parts) == 2])
    return Path.make_compound_path(
        *(Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(polygons))
    )


def draw_degrees(axes: Axes, view: View) -> None:
    axes.xaxis.set_major_locator(_Degrees(view.west, view.east, most=6, inches=0.7))
    axes.yaxis.set_major_locator(_Degrees(view.south, view.north, most=5, inches=0.4))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda lon, _: _in_words((lon + 180) % 360 - 180, "W", "E")))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda lat, _: _in_words(lat, "S", "N")))
    axes.tick_params(labelsize=8)


class _Degrees(MaxNLocator):
    """As many round values as have `inches` of room each; and none beside the tiles, which lie beyond the view."""

    def __init__(self, low: float, high: float, *, most: int, inches: float) -> None:
        steps = [1, 2, 3, 6, 10] if high - low > WIDE else [1, 2, 3, 5, 10]  # steps of 50° would miss 180°
        super().__init__(most, steps=steps, min_n_ticks=1)
        self._low, self._high, self._most, self._inches = low, high, most, inches

    def __call__(self) -> Any:
        axis: Any = self.axis
        pixels = axis.axes.bbox.width if axis.axis_name == "x" else axis.axes.bbox.height
        self.set_params(nbins=int(np.clip(pixels / axis.figure.dpi / self._inches, 2, self._most)))
        ticks = np.asarray(self.tick_values(self._low, self._high))
        return ticks[(ticks >= self._low) & (ticks <= self._high)]


def _in_words(value: float, negative: str, positive: str) -> str:
    value = round(value, 6)
    degrees = f"{abs(value):g}°"
    if abs(value) in (0, 180):
        return degrees
    return degrees + (negative if value < 0 else positive)
