"""Dynamical models side by side, and the pairs of a canonical correlation analysis."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sstcast.climate.months import months_of
from sstcast.plots.maps import cropped, diverging, draw_field, panel_height, skill_colours
from sstcast.plots.style import BLACK, BLUE, GREY, VERMILION, new_figure, panels, plot_series, styled, zero_line

MOST_BARS = 12
MAPS_ACROSS = 4
LOWEST = -1  # msss; a raw model that lies below gets an arrow there


@styled
def models_figure(table: pd.DataFrame) -> Figure:
    """Of a row for each source, with the combination's last."""
    figure = new_figure(9, 1.6 + 0.28 * len(table))
    of_cor, of_msss, of_weight = figure.subplots(1, 3, sharey=True)
    rows = np.arange(len(table))
    for axes, name, label in ((of_cor, "cor", "Correlation"), (of_msss, "msss", "msss")):
        raw = table[f"raw_{name}"]
        axes.hlines(rows, raw.clip(lower=LOWEST), table[name], color=GREY, lw=0.8)
        axes.plot(raw.where(raw >= LOWEST), rows, "o", mfc="white", color=GREY, label="raw")
        axes.plot(np.where(raw < LOWEST, LOWEST, np.nan), rows, "<", mfc="white", color=GREY)
        axes.plot(table[name].iloc[:-1], rows[:-1], "o", color=BLUE, label="calibrated alone")
        axes.plot(table[name].iloc[-1], rows[-1], "D", color=VERMILION, label="combined")
        axes.axvline(table[name].iloc[-1], color=VERMILION, lw=0.6, ls=":")
        axes.axvline(0, color=BLACK, lw=0.6)
        axes.set_xlabel(label)
    of_weight.barh(rows, table.weight, 0.6, color=BLUE)
    of_weight.set_xlabel("Weight")
    of_weight.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    of_cor.set_yticks(rows, [_short(name) for name in table.index])
    of_cor.set_ylim(len(table) - 0.5, -0.5)
    figure.legend(*of_cor.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def model_maps(compared: xr.Dataset, *, simulated: bool) -> Figure:
    """Each model's correlation, raw and calibrated; and last, the combination's."""
    *names, combination = compared.source.to_numpy().tolist()
    maps = [
        (f"{_short(name)}\n{state}", compared[score].sel(source=name))
        for name in names
        for state, score in (("raw", "raw_cor"), ("calibrated", "cor"))
    ]
    maps.append((combination, compared.cor.sel(source=combination)))
    across = min(MAPS_ACROSS, len(maps))
    figure = new_figure(10, 1.2 + -(-len(maps) // across) * (0.25 + panel_height(compared.cor, 9 / across)))
    grid = panels(figure, len(maps), across, sharex=True, sharey=True)
    for axes, (title, field) in zip(grid, maps, strict=True):
        mesh = draw_field(axes, field, simulated=simulated, **skill_colours("cor"))
        axes.set_title(f"{title}: mean {float(field.mean()):z.2f}")
    figure.colorbar(mesh, ax=grid, location="bottom", label="Correlation with the target", aspect=45, shrink=0.7)
    return figure


@styled
def canonical_figure(node: xr.DataTree, *, simulated: bool) -> Figure:
    """A row for each pair: the predictors' pattern, the two series, and the target's pattern if it has places."""
    sides = {name: child.dataset.pattern for name, child in node.children.items()}
    if "lat" in sides["predictors"].dims:
        sides["predictors"] = cropped(sides["predictors"], sides["predictors"].notnull())
    series, pairs = node.dataset, node.sizes["pair"]
    height = max(2.0, *(panel_height(side, 2.8) for side in sides.values()))
    figure = new_figure(10, 1.3 + pairs * height)
    grid = figure.subplots(pairs, 1 + len(sides), squeeze=False)
    months, mesh = months_of(series.time), None
    for pair, (of_predictors, of_series, *of_target) in enumerate(grid):
        pattern = sides["predictors"][pair]
        if "predictor" in pattern.dims:
            strongest = pattern[np.sort(np.argsort(-np.abs(pattern.to_numpy()))[:MOST_BARS])]
            of_predictors.barh([_short(name) for name in strongest.predictor.to_numpy()], strongest, color=BLUE)
            of_predictors.set(xlim=(-1, 1), xlabel="Correlation with the series")
        else:
            mesh = draw_field(of_predictors, pattern, simulated=simulated, **diverging(1))
        of_predictors.set_title(f"Pair {pair + 1}: predictors")
        plot_series(of_series, months, series.x_series[:, pair].to_numpy(), color=BLUE, label="predictors")
        plot_series(of_series, months, series.y_series[:, pair].to_numpy(), color=VERMILION, ls="--", label="target")
        zero_line(of_series)
        of_series.locator_params(axis="x", nbins=4)
        of_series.set(title=f"Canonical correlation {float(series.correlation[pair]):.2f}", ylabel="Standardised")
        for axes in of_target:
            mesh = draw_field(axes, sides["target"][pair], simulated=simulated, **diverging(1))
            axes.set_title("Target")
    figure.legend(*grid[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    if mesh:
        figure.colorbar(mesh, ax=grid, label="Correlation with the series", aspect=15 * pairs)
    return figure


def _short(name: str) -> str:
    return str(name) if len(name) <= 30 else f"{name[:29]}…"
