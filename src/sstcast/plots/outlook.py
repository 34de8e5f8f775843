"""An outlook, as it is issued. Datasets are on `time`, with the variables of forecast.nc."""

from math import ceil

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from sstcast.plots.maps import draw_field, panel_height
from sstcast.plots.probabilities import TERCILES
from sstcast.plots.style import BLACK, BLUE, GREY, VERMILION, new_figure, panels, styled
from sstcast.verify.distribution import CATEGORIES, INTERVAL

_BELOW = ("#053061", "#2166AC", "#4393C3", "#A6CEE3")
_ABOVE = ("#FDDBC7", "#F4A582", "#D6604D", "#8E0B25")
_MASKED = "#9A9A9A"
_NORMAL = "#A8D5A2"
_EVEN = "#FFFFFF"
# A map's codes: -4 to -1 are the steps of below, 0 is even chances, and 1 to 4 are the steps of above.
_NORMAL_CODE = 5
_MASKED_CODE = 6
DRIVERS_SHOWN = 7


@styled
def plume_figure(past: pd.Series, outlook: xr.Dataset, labels: list[str], *, units: str) -> Figure:
    """The latest observations, by date, running into the forecasts; and the chances of each tercile."""
    figure = new_figure(10, 4.2)
    plume, chances = figure.subplots(1, 2, width_ratios=[2, 1])
    time = outlook.time.values
    skilful = outlook.skilful.values.astype(bool)
    plume.plot(past.index, past, color=BLACK, lw=1.2, marker=".", label="observed")
    if len(time) > 1:
        plume.fill_between(time, outlook.lower, outlook.upper, color=VERMILION, alpha=0.12, lw=0)
    for shown, colour, name in ((skilful, VERMILION, "forecast"), (~skilful, GREY, "forecast without hindcast skill")):
        if shown.any():
            plume.vlines(time[shown], outlook.lower[shown], outlook.upper[shown], color=colour, lw=2)
            plume.plot(
                time[shown], outlook.forecast[shown], "o", color=colour, label=f"{name}, {INTERVAL:.0%} interval"
            )
    for name, label in (("tercile_lower", "terciles"), ("tercile_upper", None)):
        plume.plot(time, outlook[name], "_", color=BLUE, ms=14, mew=1.5, label=label)
    plume.set(ylabel=units)
    plume.tick_params(axis="x", labelsize=8)
    _draw_chances(chances, outlook, labels, skilful)
    figure.legend(loc="outside lower center", ncols=7, columnspacing=1, handlelength=1.2)
    return figure


def _draw_chances(axes: Axes, outlook: xr.Dataset, labels: list[str], skilful: np.ndarray) -> None:
    """A bar for each forecast, divided among the terciles."""
    left = np.zeros(len(labels))
    for category, (name, colour) in zip(CATEGORIES, TERCILES.items(), strict=True):
        share = 100 * outlook[category].fillna(0).values
        bars = axes.barh(labels, share, 0.6, left, color=colour, label=name)
        numbers = [f"{percent:.0f}" if percent >= 6 else "" for percent in share]  # a narrower bar has no room
        texts = axes.bar_label(bars, numbers, label_type="center")
        for bar, text, trusted in zip(bars, texts, skilful, strict=True):
            bar.set_alpha(1 if trusted else 0.4)
            text.set_color("white" if trusted else BLACK)
        left += share
    middle = (len(labels) - 1) / 2
    rows = max(len(labels), 3)  # so that a lone bar does not fill the panel
    axes.set(xlim=(0, 100), ylim=(middle + rows / 2, middle - rows / 2))
    axes.set_xlabel("Probability (%)" if skilful.all() else "Probability (%); pale: no hindcast skill")


@styled
def tercile_maps(outlook: xr.Dataset, labels: list[str], *, simulated: bool) -> Figure:
    """The likeliest tercile and its chance, in steps of 10% from 40%."""
    columns = min(len(labels), 2)
    rows = ceil(len(labels) / columns)
    figure = new_figure(9, 1.6 + rows * panel_height(outlook.forecast, 7.5 / columns))
    code = _tercile_codes(outlook)
    colours = ListedColormap([*_BELOW, _EVEN, *_ABOVE, _NORMAL, _MASKED])
    norm = BoundaryNorm(np.arange(-4.5, 7), colours.N)
    all_axes = panels(figure, len(labels), columns)
    for number, (axes, label) in enumerate(zip(all_axes, labels, strict=True)):
        drawn = draw_field(axes, code.isel(time=number), simulated=simulated, cmap=colours, norm=norm)
        axes.set_title(label)
    steps = ["40%", "50%", "60%", "70%"]
    below = [f"below\n{step}" for step in reversed(steps)]
    above = [f"above\n{step}" for step in steps]
    bar = figure.colorbar(drawn, ax=all_axes, location="bottom", aspect=40, pad=0.02)
    bar.set_ticks(range(-4, 7), labels=[*below, "none\nat 40%", *above, "normal\n40%", "no skill,\nor too dry"], size=8)
    bar.minorticks_off()
    return figure


def _tercile_codes(outlook: xr.Dataset) -> xr.DataArray:
    """Each place's colour, by its code. NaN where there is no forecast."""
    chances = outlook[list(CATEGORIES)].to_dataarray("category")
    likeliest = chances.fillna(0).argmax("category")  # 0 below, 1 normal, 2 above
    tenths = (10 * chances.max("category")) // 1
    step = (tenths - 3).clip(0, 4)  # 0 under 40%, up to 4 from 70%
    code = xr.where(likeliest == 0, -step, step)
    code = xr.where((likeliest == 1) & (step > 0), _NORMAL_CODE, code)
    is_trusted = (outlook.skilful == 1) & step.notnull()
    return code.where(is_trusted, _MASKED_CODE).where(outlook.forecast.notnull())


@styled
def drivers_figure(values: pd.DataFrame, *, units: str, always: str) -> Figure:
    """[outlook, driver] shares of the anomaly: the largest, one that is `always` shown, and the others' sum."""
    columns = min(len(values), 3)
    rows = ceil(len(values) / columns)
    figure = new_figure(max(3.3 * columns, 7), 0.9 + 2.4 * rows)
    for axes, (label, row) in zip(panels(figure, len(values), columns, sharex=True), values.iterrows(), strict=True):
        shown = [*row.drop(always).sort_values(key=abs).index[-DRIVERS_SHOWN:], always]
        largest = row[shown].sort_values(key=abs)
        others = row.drop(shown)
        if len(others):
            largest = pd.concat([pd.Series({f"{len(others)} others": others.sum()}), largest])
        axes.barh(largest.index, largest, color=[VERMILION if value > 0 else BLUE for value in largest])
        axes.axvline(0, color=GREY, lw=0.6)
        axes.set_title(str(label))
        axes.tick_params(labelbottom=True)
    figure.supxlabel(f"Push on the forecast ({units})", size="medium")
    return figure
