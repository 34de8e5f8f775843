"""Maps of a hindcast's scores: white is no better than climatology, violet is better, and grey is worse."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from sstcast.plots.maps.ambient import geography_for
from sstcast.plots.maps.field import draw_field
from sstcast.plots.maps.places import panel_height, positions
from sstcast.plots.style import BLACK, SEQUENTIAL, new_figure, panels, reach, styled, wrapped

# Neither brown and green nor blue and red, which on other maps mean dry and wet, or cold and warm.
WORSE = ("#4D4D4D", "#858585", "#BDBDBD")
BETTER = ("#EBD7F0", "#D0A9DD", "#AE74C4", "#843FA3", "#4F1369")


class Scale(NamedTuple):
    title: str
    steps: tuple[float, ...]  # between the colours; the third and the fourth enclose climatology's score


_OF_SKILL = (-0.2, -0.1, -0.02, 0.02, 0.1, 0.2, 0.3, 0.5)
_OF_CORRELATION = (-0.4, -0.2, -0.1, 0.1, 0.2, 0.4, 0.6, 0.8)
_OF_ROC = (0.3, 0.4, 0.45, 0.55, 0.6, 0.7, 0.8, 0.9)
SCALES = {
    "msss": Scale("Mean squared skill score, msss", _OF_SKILL),
    "rpss": Scale("Ranked probability skill score, RPSS", _OF_SKILL),
    "roc_below": Scale("ROC area, below normal", _OF_ROC),
    "roc_above": Scale("ROC area, above normal", _OF_ROC),
    "spearman": Scale("Spearman's correlation", _OF_CORRELATION),
    "cor": Scale("Pearson's correlation", _OF_CORRELATION),
}


def skill_colours(score: str) -> dict[str, Any]:
    """For `draw_field`, of a key of `SCALES`."""
    colours = ListedColormap([*WORSE, "white", *BETTER])
    return {"cmap": colours, "norm": BoundaryNorm(SCALES[score].steps, colours.N, extend="both")}


@styled
def score_maps(scores: xr.Dataset, *, simulated: bool) -> Figure:
    """A map for each of `SCALES` that the run has."""
    names = [name for name in SCALES if name in scores]
    figure = new_figure(10, 0.7 + ceil(len(names) / 2) * (0.55 + panel_height(scores, 4.2)))
    for axes, name in zip(panels(figure, len(names), 2), names, strict=True):
        drawn = draw_field(axes, scores[name], simulated=simulated, **skill_colours(name))
        axes.set_title(f"{SCALES[name].title}: mean {_mean(scores[name]):z.2f}")
        _add_key(figure, drawn, axes)
    return figure


@styled
def skill_maps(maps: dict[str, tuple[xr.DataArray, xr.DataArray]], *, units: str, simulated: bool) -> Figure:
    """For each run, a row with its maps of correlation and of RMSE."""
    first = next(iter(maps.values()))[0]
    figure = new_figure(10, 1.2 + len(maps) * panel_height(first, 4.4))
    axes = panels(figure, 2 * len(maps), 2)
    worst = max(reach(rmse) for _, rmse in maps.values())
    for (name, (cor, rmse)), left, right in zip(maps.items(), axes[::2], axes[1::2], strict=True):
        cor_mesh = draw_field(left, cor, simulated=simulated, **skill_colours("cor"))
        rmse_mesh = draw_field(right, rmse, simulated=simulated, cmap=SEQUENTIAL, vmin=0, vmax=worst)
        left.set_title(f"{wrapped(name, 55)}\nmean R {_mean(cor):.3f}, mean |R| {_mean(abs(cor)):.3f}")
        right.set_title(f"mean RMSE {_mean(rmse):.4g}")
    _add_key(figure, cor_mesh, axes[::2], "Correlation R")
    figure.colorbar(rmse_mesh, ax=axes[1::2], location="bottom", label=f"RMSE ({units})", aspect=35, pad=0.01)
    return figure


@styled
def significance_map(skill: xr.DataArray, significant: xr.DataArray, *, simulated: bool) -> Figure:
    figure = new_figure(8, 1.4 + panel_height(skill, 6.5))
    axes = figure.subplots()
    _add_key(figure, draw_field(axes, skill, simulated=simulated, **skill_colours("msss")), axes, "msss")
    is_marked = significant & geography_for(skill, None).holds(skill)
    x, y = (along.values[is_marked.transpose(*along.dims).values] for along in positions(skill))
    size = np.clip(9000 / skill.size, 2, 50)
    casing = [withStroke(linewidth=1.6, foreground="white")] if size > 10 else []
    axes.scatter(x, y, marker="+", s=size, lw=0.8, color=BLACK, zorder=4, path_effects=casing)
    return figure


def _add_key(figure: Figure, drawn: Collection, axes: Axes | list[Axes], label: str = "") -> None:
    bar = figure.colorbar(drawn, ax=axes, location="bottom", label=label, aspect=35, pad=0.01, format="%g")
    bar.ax.tick_params(labelsize=8)


def _mean(scores: xr.DataArray) -> float:
    """Of the places that the map shows."""
    return float(scores.where(geography_for(scores, None).holds(scores)).mean())
