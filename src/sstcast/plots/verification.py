"""Issued forecasts beside what was observed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import ScaledTranslation

from sstcast.climate.geography import Geography
from sstcast.climate.quantities import Quantity
from sstcast.plots.maps import draw_field, panel_height, skill_colours
from sstcast.plots.maps.skill import BETTER, WORSE
from sstcast.plots.style import BLACK, BLUE, GREY, VERMILION, category_colours, new_figure, styled, zero_line

WHITE, DRY = "#FFFFFF", "#F6CFE0"
OUTCOMES = {"hit": BETTER[3], "half a hit": BETTER[1], "one category off": WORSE[2], "the opposite came": WORSE[0]}
HIT_RATES = (0.1, 0.2, 0.3, 0.37, 0.45, 0.55, 0.65, 0.8)  # white, between the third and the fourth, is guessing
LONGEST_NAME = 36  # characters
MOST_TICKS = 24


@styled
def season_maps(season: xr.Dataset, quantity: Quantity, geography: Geography) -> Figure:
    """`likeliest` and `category` count from 0, with 3 for none and 4 for too dry; `outcome` is one of `OUTCOMES`."""
    figure = new_figure(10, 2.2 + 2 * panel_height(season.rpss, 4.2))
    forecast, observed, hits, skill = figure.subplots(2, 2).ravel()
    categories = category_colours(quantity) | {"no likeliest category": WHITE, "too dry or tied": DRY}
    _draw_classes(forecast, season.likeliest, categories, "Forecast: the likeliest category", geography)
    _draw_classes(observed, season.category, categories, "Observed", geography)
    _draw_classes(hits, season.outcome, OUTCOMES | {"no likeliest category": WHITE}, "Hits", geography)
    _draw_rpss(skill, season.rpss, geography)
    return figure


@styled
def overall_maps(rpss: xr.DataArray, hit_rate: xr.DataArray, geography: Geography) -> Figure:
    figure = new_figure(10, 1.5 + panel_height(rpss, 4.2))
    hits, skill = figure.subplots(1, 2)
    colours = skill_colours("rpss")["cmap"]
    steps = BoundaryNorm(HIT_RATES, colours.N, extend="both")
    mesh = draw_field(hits, hit_rate, cmap=colours, norm=steps, simulated=False, geography=geography)
    _add_key(hits, mesh, "Share of the forecasts; guessing hits 33%", PercentFormatter(1, 0))
    hits.set_title("Hits")
    _draw_rpss(skill, rpss, geography)
    return figure


@styled
def chances_figure(names: Sequence[str], chances: np.ndarray, category: np.ndarray, quantity: Quantity) -> Figure:
    """A bar for each of [category, row] chances, with a mark in the category that came."""
    figure = new_figure(8, 1.6 + 0.24 * len(names))
    axes = figure.subplots()
    rows, ends = np.arange(len(names)), chances.cumsum(axis=0)
    for (words, colour), chance, end in zip(category_colours(quantity).items(), chances, ends, strict=True):
        axes.barh(rows, chance, left=end - chance, color=colour, ec=WHITE, label=words)
    middles = (ends - chances / 2)[category.astype(int), rows]
    axes.scatter(middles, rows, s=45, c=WHITE, ec=BLACK, zorder=3, clip_on=False, label="what was observed")
    axes.set_yticks(rows, [_shortened(name) for name in names])
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel="Chances as issued")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=4)
    return figure


@styled
def seasons_figure(names: Sequence[str], rpss: np.ndarray, overall: float) -> Figure:
    figure = new_figure(9, 3.8)
    axes = figure.subplots()
    axes.bar(np.arange(len(names)), rpss, color=BLUE)
    axes.axhline(overall, color=BLACK, ls="--", lw=1, label="all together")
    zero_line(axes)
    ticks = range(0, len(names), -(-len(names) // MOST_TICKS))
    axes.set_xticks(ticks, [_shortened(names[tick]) for tick in ticks], rotation=45, ha="right", rotation_mode="anchor")
    axes.set_ylabel("RPSS")
    axes.legend()
    return figure


@styled
def reliability_figure(table: pd.DataFrame, quantity: Quantity) -> Figure:
    figure = new_figure(8.5, 4.4)
    curves, counts = figure.subplots(1, 2, width_ratios=[1, 0.85])
    groups = table.groupby("category", sort=False)
    for (words, colour), (_, bins) in zip(category_colours(quantity).items(), groups, strict=True):
        sizes = 10 + 150 * bins["count"] / bins["count"].sum()
        curves.plot(bins.mean_chance, bins.share_observed, color=colour, lw=1, label=words)
        curves.scatter(bins.mean_chance, bins.share_observed, sizes, colour, clip_on=False, zorder=3)
        counts.plot(bins.mean_chance, bins["count"], "o-", color=colour, lw=1, ms=4)
    curves.plot([0, 1], [0, 1], color=BLACK, lw=0.6, ls="--", label="perfectly reliable")
    curves.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xlabel="Chance given", ylabel="Share that came")
    counts.set(xlim=(0, 1), ylim=(0, None), xlabel="Chance given", ylabel="How often it was given")
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    for axis in (curves.xaxis, curves.yaxis, counts.xaxis):
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=4)
    return figure


@styled
def luck_figure(rpss: float, by_luck: np.ndarray) -> Figure:
    figure = new_figure(7, 3.2)
    axes = figure.subplots()
    axes.hist(by_luck, 15, color=GREY, label="against the wrong years")
    axes.axvline(rpss, color=VERMILION, lw=2, label="against what came")
    axes.set(xlabel="RPSS of the same chances", ylabel="Years")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _draw_classes(axes: Axes, field: xr.DataArray, classes: dict[str, str], title: str, geography: Geography) -> None:
    draw_field(
        axes,
        field,
        cmap=ListedColormap([*classes.values()]),
        vmin=-0.5,
        vmax=len(classes) - 0.5,
        simulated=False,
        geography=geography,
    )
    present = [
        Patch(fc=colour, ec=BLACK, lw=0.3, label=words)
        for number, (words, colour) in enumerate(classes.items())
        if (field == number).any()
    ]
    axes.legend(handles=present, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2, ncols=2)
    axes.set_title(title)


def _draw_rpss(axes: Axes, rpss: xr.DataArray, geography: Geography) -> None:
    mesh = draw_field(axes, rpss, **skill_colours("rpss"), simulated=False, geography=geography)
    _add_key(axes, mesh, "Above 0 beat climatology", "%g")
    axes.set_title("RPSS")


def _add_key(axes: Axes, drawn: Collection, label: str, numbers: str | PercentFormatter) -> None:
    """It hangs from the map, as its neighbour's legend does, so that the two maps stay level."""
    below = axes.transAxes + ScaledTranslation(0, -0.45, axes.figure.dpi_scale_trans)
    bar = axes.inset_axes((0.05, 0, 0.9, 0.035), transform=below)
    axes.figure.colorbar(drawn, bar, orientation="horizontal", label=label, format=numbers)


def _shortened(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
