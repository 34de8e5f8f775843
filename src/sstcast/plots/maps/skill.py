"""Maps of a hindcast's scores."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from sstcast.plots.maps.field import diverging, draw_field, panel_height
from sstcast.plots.maps.places import positions
from sstcast.plots.style import BLACK, SEQUENTIAL, new_figure, panels, reach, styled


@styled
def skill_maps(maps: dict[str, tuple[xr.DataArray, xr.DataArray]], *, units: str, simulated: bool) -> Figure:
    """For each run, a row with its maps of correlation and of RMSE."""
    first = next(iter(maps.values()))[0]
    figure = new_figure(10, 1.2 + len(maps) * panel_height(first, 4.4))
    axes = panels(figure, 2 * len(maps), 2)
    worst = max(reach(rmse) for _, rmse in maps.values())
    for (name, (cor, rmse)), left, right in zip(maps.items(), axes[::2], axes[1::2], strict=True):
        cor_mesh = draw_field(left, cor, simulated=simulated, **diverging(1))
        rmse_mesh = draw_field(right, rmse, simulated=simulated, cmap=SEQUENTIAL, vmin=0, vmax=worst)
        left.set_title(f"{name}: mean R {float(cor.mean()):.3f}, mean |R| {float(abs(cor).mean()):.3f}")
        right.set_title(f"mean RMSE {float(rmse.mean()):.3f} {units}")
    figure.colorbar(cor_mesh, ax=axes[::2], location="bottom", label="Correlation R", aspect=35, pad=0.01)
    figure.colorbar(rmse_mesh, ax=axes[1::2], location="bottom", label=f"RMSE ({units})", aspect=35, pad=0.01)
    return figure


@styled
def significance_map(skill: xr.DataArray, significant: xr.DataArray, *, simulated: bool) -> Figure:
    figure = new_figure(8, 1 + panel_height(skill, 6.5))
    axes = figure.subplots()
    mesh = draw_field(axes, skill, simulated=simulated, **diverging(0.5))
    figure.colorbar(mesh, label="msss", extend="both", shrink=0.8)
    x, y = (along.broadcast_like(skill).values[significant.values] for along in positions(skill))
    axes.scatter(x, y, marker="+", s=np.clip(9000 / skill.size, 2, 90), lw=0.8, color=BLACK, zorder=4)
    return figure
