"""An outlook, as it is issued. Datasets are on `time`, with the variables of forecast.nc."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from sstcast.plots.maps import draw_field, panel_height
from sstcast.plots.probabilities import TERCILES
from sstcast.plots.style import BLACK, BLUE, GREY, VERMILION, new_figure, panels, styled
from sstcast.verify.distribution import CATEGORIES, INTERVAL

_BELOW = ("#053061", "#2166AC", "#4393C3", "#A6CEE3")
_ABOVE = ("#FDDBC7", "#F4A582", "#D6604D", "#8E0B25")
_MASKED, _NORMAL, _EVEN = "#9A9A9A", "#A8D5A2", "#FFFFFF"
DRIVERS_SHOWN = 7


@styled
def plume_figure(past: pd.Series, outlook: xr.Dataset, labels: list[str], *, units: str) -> Figure:
    """The latest observations, by date, running into the forecasts; and the chances of each tercile."""
    figure = new_figure(10, 4.2)
    plume, odds = figure.subplots(1, 2, width_ratios=[2, 1])
    time, skilful = outlook.time.values, outlook.skilful.values.astype(bool)
    plume.plot(past.index, past, color=BLACK, lw=1.2, marker=".", label="observed")
    if len(time) > 1:
        plume.fill_between(time, outlook.lower, outlook.upper, color=VERMILION, alpha=0.12, lw=0)
    for shown, colour, name in ((skilful, VERMILION, "forecast"), (~skilful, GREY, "forecast without hindcast skill")):
        if shown.any():
            plume.vlines(time[shown], outlook.lower[shown], outlook.upper[shown], color=colour, lw=2)
            plume.plot(
                time[shown], outlook.forecast[shown], "o", color=colour, label=f"{name}, {INTERVAL:.0%} interval"
            )
    for name in ("tercile_lower", "tercile_upper"):
        plume.plot(time, outlook[name], "_", color=BLUE, ms=14, mew=1.5, label="terciles" if "lower" in name else None)
    plume.set(ylabel=units)
    plume.tick_params(axis="x", labelsize=8)

    left = np.zeros(len(time))
    for category, (name, colour) in zip(CATEGORIES, TERCILES.items(), strict=True):
        share = 100 * outlook[category].fillna(0).values
        bars = odds.barh(labels, share, 0.6, left, color=colour, label=name)
        texts = odds.bar_label(bars, [f"{each:.0f}" * (each >= 6) for each in share.tolist()], label_type="center")
        for bar, text, trusted in zip(bars, texts, skilful, strict=True):
            bar.set_alpha(1 if trusted else 0.4)
            text.set_color("white" if trusted else BLACK)
        left += share
    odds.set(
        xlim=(0, 100), ylim=(max(len(time), 3) / 2 + len(time) / 2 - 0.5, len(time) / 2 - max(len(time), 3) / 2 - 0.5)
    )
    odds.set_xlabel("Probability (%)" + "; pale: no hindcast skill" * (not skilful.all()))
    figure.legend(loc="outside lower center", ncols=7, columnspacing=1, handlelength=1.2)
    return figure


@styled
def tercile_maps(outlook: xr.Dataset, labels: list[str], *, simulated: bool) -> Figure:
    """The likeliest tercile and its chance, in steps of 10% from 40%."""
    columns = min(len(labels), 2)
    figure = new_figure(9, 1.6 + -(-len(labels) // columns) * panel_height(outlook.forecast, 7.5 / columns))
    chances = outlook[list(CATEGORIES)].to_dataarray("category")
    likeliest, step = chances.fillna(0).argmax("category"), (10 * chances.max("category") // 1 - 3).clip(0, 4)
    code = xr.where(likeliest == 1, 5 * (step > 0), (likeliest - 1) * step)
    code = code.where((outlook.skilful == 1) & step.notnull(), 6).where(outlook.forecast.notnull())
    colours = ListedColormap([*_BELOW, _EVEN, *_ABOVE, _NORMAL, _MASKED])
    norm, all_axes = BoundaryNorm(np.arange(-4.5, 7), colours.N), panels(figure, len(labels), columns)
    for number, (axes, label) in enumerate(zip(all_axes, labels, strict=True)):
        drawn = draw_field(axes, code.isel(time=number), simulated=simulated, cmap=colours, norm=norm)
        axes.set_title(label)
    steps = ["40%", "50%", "60%", "70%"]
    names = [*(f"below\n{each}" for each in steps[::-1]), "none\nat 40%", *(f"above\n{each}" for each in steps)]
    bar = figure.colorbar(drawn, ax=all_axes, location="bottom", aspect=40, pad=0.02)
    bar.set_ticks(range(-4, 7), labels=[*names, "normal\n40%", "no skill,\nor too dry"], size=8)
    bar.minorticks_off()
    return figure


@styled
def drivers_figure(values: pd.DataFrame, *, units: str, always: str) -> Figure:
    """[outlook, driver] shares of the anomaly: the largest, one that is `always` shown, and the others' sum."""
    columns = min(len(values), 3)
    figure = new_figure(max(3.3 * columns, 7), 0.9 + 2.4 * -(-len(values) // columns))
    for axes, (label, row) in zip(panels(figure, len(values), columns, sharex=True), values.iterrows(), strict=True):
        shown = [*row.drop(always).sort_values(key=abs).index[-DRIVERS_SHOWN:], always]
        largest = row[shown].sort_values(key=abs)
        if len(others := row.drop(shown)):
            largest = pd.concat([pd.Series({f"{len(others)} others": others.sum()}), largest])
        axes.barh(largest.index, largest, color=[VERMILION if value > 0 else BLUE for value in largest])
        axes.axvline(0, color=GREY, lw=0.6)
        axes.set_title(str(label))
        axes.tick_params(labelbottom=True)
    figure.supxlabel(f"Push on the forecast ({units})", size="medium")
    return figure
