"""The outlook of an SST index: its plume, and the chances of its phases."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, MonthLocator
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sstcast.climate.phases import SstIndex
from sstcast.plots.style import BLACK, GREY, new_figure, styled, zero_line
from sstcast.verify.distribution import INTERVAL

BLUE, RED = "#2166AC", "#C8202B"
CHANCES = {"p_negative": BLUE, "p_neutral": GREY, "p_positive": RED}
_FORECAST = "#5E3C99"
_BAR = 0.27  # of a season's width


@styled
def phases_figure(recent: pd.Series, monthly: xr.Dataset, seasons: pd.DataFrame, index: SstIndex) -> Figure:
    """`monthly` has the variables of forecast.nc, and `seasons` the columns of phases.csv."""
    rows = 1 if seasons.empty else 2
    figure = new_figure(7.5, 0.6 + 2.9 * rows)
    axes = figure.subplots(rows, squeeze=False)[:, 0]
    _draw_plume(axes[0], recent, monthly, index)
    if rows > 1:
        _draw_chances(axes[1], seasons, index)
    return figure


def _draw_plume(axes: Axes, recent: pd.Series, monthly: xr.Dataset, index: SstIndex) -> None:
    time, skilful = monthly.time.values, monthly.skilful.values.astype(bool)
    axes.plot(recent.index, recent, color=BLACK, lw=1.4, marker=".", label="observed")
    interval: dict[str, Any] = {"color": _FORECAST, "alpha": 0.18, "label": f"{INTERVAL:.0%} interval"}
    if len(time) > 1:
        axes.fill_between(time, monthly.issued_lower, monthly.issued_upper, lw=0, **interval)
    else:
        axes.vlines(time, monthly.issued_lower, monthly.issued_upper, lw=8, **interval)
    axes.plot(time, monthly.issued_forecast, color=_FORECAST, lw=1.4)
    for shown, face, name in ((skilful, _FORECAST, "forecast"), (~skilful, "white", "no skill")):
        if shown.any():
            axes.plot(time[shown], monthly.issued_forecast[shown], "o", ms=5, color=_FORECAST, mfc=face, label=name)
    for sign, colour in ((1, RED), (-1, BLUE)):
        level = sign * index.threshold
        axes.axhline(level, color=colour, lw=0.9, ls="--", label=f"{level:+g} °C")
    zero_line(axes)
    axes.xaxis.set_major_locator(MonthLocator((1, 7) if len(time) > 12 else (1, 4, 7, 10)))
    axes.xaxis.set_major_formatter(DateFormatter("%b\n%Y"))
    axes.set_ylabel(f"Monthly anomaly from {monthly.attrs['normal']} (°C)")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=6, columnspacing=0.9, handlelength=1.4)


def _draw_chances(axes: Axes, seasons: pd.DataFrame, index: SstIndex) -> None:
    middles = np.arange(len(seasons))
    for shift, (name, colour) in zip((-_BAR, 0, _BAR), CHANCES.items(), strict=True):
        bars = axes.bar(middles + shift, 100 * seasons[name], _BAR, color=colour, zorder=2)
        for bar, trusted in zip(bars, seasons.skilful, strict=True):
            bar.set_alpha(1 if trusted else 0.4)
    spare = max(6 - len(seasons), 0) / 2  # so that a few bars do not fill the panel
    axes.set(xlim=(-0.6 - spare, len(seasons) - 0.4 + spare), ylim=(0, 100), ylabel="Probability (%)")
    axes.set_xticks(middles, [f"{label[:3]}\n{label[4:8]}" for label in seasons.season], size=7.5)
    axes.set_xlabel("Season, and the year in which it begins" + "; pale: no skill" * (not seasons.skilful.all()))
    axes.grid(axis="y", lw=0.4, alpha=0.5)
    handles = [Patch(color=colour, label=name) for colour, name in zip(CHANCES.values(), index.phases, strict=True)]
    axes.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
