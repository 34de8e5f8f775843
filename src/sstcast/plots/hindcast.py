"""Forecast against observation."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.plots.style import BLACK, GREY, VERMILION, new_figure


def forecast_figure(
    months: np.ndarray, observed: np.ndarray, forecast: np.ndarray, *, title: str, units: str, kind: str
) -> Figure:
    """Two anomaly series over time, and one against the other. `kind` is what the second is called."""
    figure = new_figure(title, 11, 4)
    series, scatter = figure.subplots(1, 2, width_ratios=[3, 1], sharey=True)
    yearly = len(np.unique(months % 12)) == 1
    every = np.arange(months[0], months[-1] + 1, 12 if yearly else 1)
    for values, label, colour in ((observed, "observed", BLACK), (forecast, kind, VERMILION)):
        broken = np.full(len(every), np.nan)  # the line stops where samples are missing
        broken[np.searchsorted(every, months)] = values
        years = every // 12 if yearly else every / 12
        series.plot(years, broken, color=colour, label=label, lw=1.3, marker="o" if yearly else "", ms=3)
    series.axhline(0, color=GREY, lw=0.6, zorder=0)
    series.set(xlabel="Year", ylabel=f"Anomaly from the baseline ({units})")
    series.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    series.legend(frameon=False, ncols=2, loc="upper right")

    reach = 1.2 * max(np.abs(observed).max(), np.abs(forecast).max())
    scatter.axline((0, 0), slope=1, color=GREY, lw=0.8, ls="--")
    scatter.scatter(forecast, observed, s=10, color=VERMILION, alpha=0.6, lw=0)
    scatter.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel=f"{kind.capitalize()} ({units})")
    scatter.set_ylabel(f"Observed ({units})")
    return figure
