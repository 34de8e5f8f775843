"""An outlook's maps. Each place gets one of a few colours, and a key says in words what they mean."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sstcast.climate.geography import Geography
from sstcast.plots.maps import draw_field, positions
from sstcast.plots.style import ANOMALY_COLOURS, BLACK, NotebookFigure, styled, title_lines

WHITE, NEAR_NORMAL, NO_SKILL, DRY_SEASON = "#FFFFFF", "#FFFB80", "#A9A9A9", "#F7C6DC"
MOST_DOTS = 1600
# In inches. They are laid out by hand: that is quicker, and the page must know where each place lies.
WIDTH, TALLEST, LEFT, RIGHT, BELOW = 5.2, 4.2, 0.55, 0.2, 0.3
LINE, BAR, SWATCH = 0.2, 0.56, 0.21


class Bar(NamedTuple):
    """Steps of colour. Each label stands at a step's left edge, and one more may stand at the end."""

    title: str
    colours: Sequence[str]
    labels: Sequence[str]


@dataclass(frozen=True)
class Key:
    """A place's code is its colour's number: through the bars, and then the swatches."""

    bars: Sequence[Bar]
    swatches: Mapping[str, str]  # colours, by their meanings
    dotted: str  # what a dot on a place means

    @property
    def colours(self) -> list[str]:
        return [*(colour for bar in self.bars for colour in bar.colours), *self.swatches.values()]

    def code_of(self, swatch: str) -> int:
        return len(self.colours) - len(self.swatches) + list(self.swatches).index(swatch)

    @property
    def words(self) -> str:
        return "; ".join(bar.title for bar in self.bars)


class Panel(NamedTuple):
    label: str
    codes: xr.DataArray
    dotted: xr.DataArray  # 1 where it has a dot


def shades(colours: str, side: int, count: int) -> list[str]:
    """From pale to dark, of a quantity's low (-1) or high (1) side."""
    return [to_hex(colormaps[ANOMALY_COLOURS[colours]](0.5 + side * far)) for far in np.linspace(0.16, 0.46, count)]


@styled
def coded_maps(panels: Sequence[Panel], key: Key, title: str, *, simulated: bool, geography: Geography) -> Figure:
    """The figure leaves room for its title."""
    columns = 1 if len(panels) == 1 else 2 if len(panels) <= 4 else 3
    rows = ceil(len(panels) / columns)
    figure = NotebookFigure(figsize=(WIDTH * columns, WIDTH * rows))
    colours = ListedColormap(key.colours)
    norm = BoundaryNorm(np.arange(colours.N + 1) - 0.5, colours.N)
    all_axes = [figure.add_axes((0.1, 0.1, 0.85 / columns, 0.8 / rows)) for _ in panels]
    for axes, panel in zip(all_axes, panels, strict=True):
        draw_field(axes, panel.codes, simulated=simulated, geography=geography, cmap=colours, norm=norm)
        _draw_dots(axes, panel.dotted, geography)
        axes.tick_params(labelsize=8)
        if len(panels) > 1:
            axes.set_title(panel.label)

    used = {int(code) for panel in panels for code in np.unique(panel.codes) if np.isfinite(code)}
    swatches: dict[str, str | None] = {name: fill for name, fill in key.swatches.items() if key.code_of(name) in used}
    if any((panel.dotted == 1).any() for panel in panels):
        swatches[key.dotted] = None
    key_height = BAR * len(key.bars) + SWATCH * len(swatches) + 0.1
    across, first = WIDTH - LEFT - RIGHT, all_axes[0]
    tall = min(across * first.get_data_ratio(), TALLEST) if first.get_aspect() != "auto" else TALLEST
    row_height = BELOW + tall + 1.5 * LINE * (len(panels) > 1)
    width = WIDTH * columns
    height = key_height + rows * row_height + LINE * (len(title_lines(title, width)) + 1.2)
    figure.set_size_inches(width, height)

    def box(left: float, bottom: float, wide: float, high: float) -> tuple[float, float, float, float]:
        return left / width, bottom / height, wide / width, high / height

    for number, axes in enumerate(all_axes):
        row, column = divmod(number, columns)
        bottom = key_height + (rows - 1 - row) * row_height + BELOW
        axes.set_position(box(column * WIDTH + LEFT, bottom, across, tall))
        axes.apply_aspect()
    _draw_key(figure.add_axes(box((width - across) / 2, 0, across, key_height)), key.bars, swatches, key_height)
    return figure


def on_the_figure(figure: Figure, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[place, 2]: where `positions` lie on its first map, as shares of the figure from its top left."""
    across, up = (figure.axes[0].transData + figure.transFigure.inverted()).transform(np.column_stack([x, y])).T
    return np.column_stack([across, 1 - up])


def _draw_dots(axes: Axes, dotted: xr.DataArray, geography: Geography) -> None:
    x, y = (along.broadcast_like(dotted).to_numpy() for along in positions(dotted, geography))
    marked = (dotted == 1).to_numpy()
    if dotted.ndim == 2:
        every = np.s_[:: ceil(sqrt(dotted.size / MOST_DOTS))]
        x, y, marked = x[every, every], y[every, every], marked[every, every]
    size = float(np.clip(600 / marked.size, 2.5, 10))
    axes.scatter(x[marked], y[marked], s=size, c=WHITE, ec=BLACK, lw=0.35, zorder=6).set_in_layout(False)


def _draw_key(axes: Axes, bars: Sequence[Bar], swatches: Mapping[str, str | None], height: float) -> None:
    """Downwards in inches. A swatch without a colour is the dot."""
    axes.set(xlim=(0, 1), ylim=(height, 0))
    axes.set_axis_off()
    outline = {"ec": "#555555", "lw": 0.5, "clip_on": False}
    for number, bar in enumerate(bars):
        top, step = number * BAR, 1 / len(bar.colours)
        axes.text(0, top + 0.14, textwrap.shorten(bar.title, 72, placeholder="…"), size=9.5)
        for place, colour in enumerate(bar.colours):
            axes.add_patch(Rectangle((place * step, top + 0.2), step, 0.14, fc=colour, **outline))  # type: ignore[arg-type]
        for place, label in enumerate(bar.labels):
            axes.text(place * step, top + 0.37, label, size=9, ha="center", va="top")
    for number, (name, fill) in enumerate(swatches.items()):
        top = len(bars) * BAR + number * SWATCH + 0.03
        axes.add_patch(Rectangle((0, top), 0.06, 0.14, fc=fill or WHITE, **outline))  # type: ignore[arg-type]
        if fill is None:
            axes.plot(0.03, top + 0.07, "o", ms=3.5, mfc=WHITE, mec=BLACK, mew=0.5)
        axes.text(0.08, top + 0.075, name, size=9.5, va="center")
