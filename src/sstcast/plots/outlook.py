"""The outlook of one series, and an outlook's drivers. Datasets are on `time`, with the variables of forecast.nc."""

import textwrap
from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from sstcast.plots.outlook_maps import NEAR_NORMAL, shades
from sstcast.plots.style import BLACK, GREY, new_figure, panels, styled
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.probabilistic import whole_percents

DRIVERS_SHOWN = 7
_FORECAST = "#14507A"


@styled
def plume_figure(
    past: pd.Series,
    outlook: xr.Dataset,
    labels: list[str],
    *,
    has_forecast: np.ndarray,
    sides: Sequence[str],
    colours: str,
    units: str,
    ticks: Mapping[float, str] | None = None,
) -> Figure:
    """The latest observations, by date, running into what is issued; and the chances of the three `sides`."""
    bars_height = 0.17 * len(labels) + 0.33
    figure = new_figure(6, 4.2 + bars_height)
    plume, chances = figure.subplots(2, height_ratios=[2.4, bars_height])
    time = outlook.time.values
    plume.plot(past.index, past, color=BLACK, lw=1.2, marker=".", label="observed")
    for shown, colour, name in ((has_forecast, _FORECAST, "forecast"), (~has_forecast, GREY, "climatology")):
        if shown.any():
            plume.vlines(time[shown], outlook.issued_lower[shown], outlook.issued_upper[shown], color=colour, lw=2.5)
            plume.plot(time[shown], outlook.issued_forecast[shown], "o", color=colour, label=f"{name} and range")
    plume.plot(time, outlook.normal, "_", color=BLACK, ms=13, mew=1.3, label="normal")
    plume.set(ylabel=textwrap.fill(units, 36))
    if ticks:
        plume.set_yticks(list(ticks), list(ticks.values()))
    plume.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
    plume.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    plume.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, columnspacing=1, handlelength=1.2)
    low, high = (shades(colours, side, 4)[1] for side in (-1, 1))
    _draw_chances(chances, outlook, labels, dict(zip(sides, (low, NEAR_NORMAL, high), strict=True)))
    return figure


def _draw_chances(axes: Axes, outlook: xr.Dataset, labels: list[str], colours: dict[str, str]) -> None:
    """A bar for each forecast, divided among the terciles."""
    chances = np.column_stack([outlook[f"issued_{name}"] for name in CATEGORIES])
    shares, left = 100 * np.nan_to_num(chances), np.zeros(len(labels))
    for (name, colour), share, percents in zip(colours.items(), shares.T, whole_percents(chances).T, strict=True):
        bars = axes.barh(labels, share, 0.75, left, color=colour, label=name)
        numbers = [f"{percent:.0f}%" if percent >= 8 else "" for percent in percents]  # a narrower bar has no room
        axes.bar_label(bars, numbers, label_type="center")
        left += share
    axes.set(xlim=(0, 100), ylim=(len(labels) - 0.5, -0.5), xticks=[])
    axes.spines[:].set_visible(False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


@styled
def drivers_figure(values: pd.DataFrame, *, units: str, colours: str, always: str) -> Figure:
    """[outlook, driver] shares of the anomaly: the largest, one that is `always` shown, and the others' sum."""
    columns = min(len(values), 2)
    figure = new_figure(6 if columns == 1 else 8.4, 0.9 + 2.2 * ceil(len(values) / columns))
    low, high = (shades(colours, side, 4)[2] for side in (-1, 1))
    for axes, (label, row) in zip(panels(figure, len(values), columns, sharex=True), values.iterrows(), strict=True):
        shown = [*row.drop(always).sort_values(key=abs).index[-DRIVERS_SHOWN:], always]
        largest = row[shown].sort_values(key=abs)
        others = row.drop(shown)
        if len(others):
            largest = pd.concat([pd.Series({f"{len(others)} others": others.sum()}), largest])
        names = [name if len(name) <= 30 else f"{name[:29]}…" for name in map(str, largest.index)]
        axes.barh(range(len(names)), largest, color=[high if value > 0 else low for value in largest], tick_label=names)
        axes.axvline(0, color=GREY, lw=0.6)
        axes.set_title(str(label))
        axes.tick_params(labelbottom=True)
    figure.supxlabel(f"Push on the forecast{f' ({units})' if units else ''}", size="medium")
    return figure
