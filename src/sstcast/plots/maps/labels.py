"""Names of places, where there is room. That is known only when the figure is drawn, after its layout."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.text import Text
from scipy.spatial import KDTree

from sstcast.plots.maps.base import NAMES
from sstcast.plots.maps.places import View

MOST_NAMED = 200  # of a map with more places, none is
LONGEST = 20  # letters; a Chinese character counts as two
SHORTEST = 10  # to which a name may be cut to fit its tile or its zone
SIZE = 7  # points
GAP = 1.2  # points
CROWDED_MARKER, LARGEST_MARKER = 6.0, 11.0  # points across
_PLATE = {"boxstyle": "round,pad=0.12", "fc": "white", "alpha": 0.75, "lw": 0}
# From a marker to its name, in the order of preference.
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])


@dataclass(frozen=True)
class Label:
    name: str
    x: float
    y: float
    room: View | None = None  # of a tile or a zone, in whose middle it stands; a station's stands beside it
    colour: str = "black"


def shortened(name: str, longest: int = LONGEST) -> str:
    """Its end is kept too, since that often tells two names apart.

    Examples
    --------
    >>> shortened("Kilimanjaro International Airport 2"), shortened("内蒙古自治区呼伦贝尔市海拉尔区")
    ('Kilimanjaro I…port 2', '内蒙古自治区…拉尔区')
    """
    name = " ".join(name.split())
    widths = [2 if east_asian_width(letter) in "WF" else 1 for letter in name]
    if sum(widths) <= longest:
        return name
    head = sum(width <= longest - 1 - longest // 3 for width in accumulate(widths))
    tail = sum(width <= longest // 3 for width in accumulate(reversed(widths)))
    return f"{name[:head].rstrip()}…{name[-tail:].lstrip()}"


class Arrangement(Artist):
    """Draws nothing itself. It comes first, sizes the markers to the map, and then places or hides each name."""

    zorder = -1

    def __init__(self, axes: Axes, labels: list[Label], markers: PathCollection | None, *, are_tiles: bool) -> None:
        super().__init__()
        self._labels = labels if len(labels) <= MOST_NAMED else []
        self._markers, self._are_tiles = markers, are_tiles
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": SIZE, "zorder": NAMES, "parse_math": False}
        style |= {"in_layout": False, "visible": False, "bbox": None if are_tiles else _PLATE}
        self._texts = [axes.text(each.x, each.y, each.name, color=each.colour, **style) for each in self._labels]
        self.set_in_layout(False)
        axes.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        axes: Any = self.axes
        point = float(np.asarray(renderer.points_to_pixels(1.0)))
        centres, radius = self._sized_markers(axes, point)
        taken = np.hstack([centres - radius, centres + radius])  # [box, 4], in pixels
        for label, text in zip(self._labels, self._texts, strict=True):
            size = self._measured(label, text, renderer, point)
            offsets = np.zeros((1, 2)) if label.room else _DIRECTIONS * (size / 2 + radius + 0.1)
            middles = axes.transData.transform((label.x, label.y)) + offsets
            boxes = np.hstack([middles - size / 2, middles + size / 2])
            collides: Any = ((boxes[:, None, :2] < taken[:, 2:]) & (boxes[:, None, 2:] > taken[:, :2])).all(axis=2)
            is_inside = ((boxes[:, :2] >= axes.bbox.min) & (boxes[:, 2:] <= axes.bbox.max)).all(axis=1)
            free = np.flatnonzero(is_inside & ~collides.any(axis=1) & (size[0] > 0))
            text.set_visible(bool(len(free)))
            if len(free):
                text.set_position(axes.transData.inverted().transform(middles[free[0]]))
                taken = np.vstack([taken, boxes[free[0]]])

    def _sized_markers(self, axes: Axes, point: float) -> tuple[np.ndarray, float]:
        """Their centres and radius in pixels. Few touch their neighbours, unless they would then be too small."""
        if self._markers is None:
            return np.zeros((0, 2)), 0.0
        offsets = np.ma.compress_rows(np.ma.masked_invalid(self._markers.get_offsets()))
        centres = axes.transData.transform(offsets).reshape(-1, 2)
        across = LARGEST_MARKER
        if len(centres) > 1:
            to_the_nearest = KDTree(centres).query(centres, k=[2])[0] / point
            room = np.sqrt(axes.bbox.width * axes.bbox.height / len(centres)) / point
            across = np.clip(np.percentile(to_the_nearest, 25), min(0.6 * room, CROWDED_MARKER), LARGEST_MARKER)
        self._markers.set_sizes(np.array([across**2]))
        self._markers.set_linewidth(min(across / 14, 0.6))
        return centres, across / 2 * point

    def _measured(self, label: Label, text: Text, renderer: RendererBase, point: float) -> np.ndarray:
        """Sets the longest form of the name that fits, and gives its size in pixels; zero if none does."""
        axes: Any = self.axes
        room = np.full(2, np.inf)
        if label.room:
            room = np.ptp(axes.transData.transform(np.reshape(label.room, (2, 2))), axis=0)
        text.set_visible(True)
        for longest in range(2 * LONGEST if self._are_tiles else LONGEST, SHORTEST - 1, -2):
            text.set_text(shortened(label.name, longest))
            size = np.array(text.get_window_extent(renderer).size) + 2 * GAP * point
            if (size <= room).all():
                return size
        return np.zeros(2)
