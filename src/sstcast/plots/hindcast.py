"""One hindcast of one target."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.plots.style import (
    BLACK,
    BLUE,
    GREY,
    VERMILION,
    is_yearly,
    new_figure,
    plot_series,
    quick_figure,
    reach,
    styled,
    zero_line,
)
from sstcast.verify.scores import event_thresholds


@styled
def forecast_figure(months: np.ndarray, observed: np.ndarray, forecast: np.ndarray, *, units: str, kind: str) -> Figure:
    """Two anomaly series with the event thresholds, their difference, and one against the other."""
    known = np.isfinite(observed)
    months, observed, forecast = months[known], observed[known], forecast[known]
    figure = quick_figure(10, 4.6, left=0.85, top=0.3)
    layout: list = [["series", "scatter"], ["errors", "scatter"]]
    axes = figure.subplot_mosaic(
        layout, width_ratios=[2.3, 1], height_ratios=[2.4, 1], gridspec_kw={"hspace": 0.1, "wspace": 0.24}
    )
    series, errors, scatter = axes["series"], axes["errors"], axes["scatter"]
    errors.sharex(series)
    plot_series(series, months, observed, color=BLACK, label="observed")
    plot_series(series, months, forecast, color=VERMILION, label=kind)
    low, high = event_thresholds(observed)
    for threshold, label in ((low, "event thresholds"), (high, None)):
        series.axhline(float(threshold), color=GREY, lw=0.7, ls="--", zorder=0, label=label)
    if is_yearly(months):
        for values, colour, name in ((observed, BLACK, "observed"), (forecast, VERMILION, kind)):
            event = (values <= low) | (values >= high)
            series.plot(months[event] // 12, values[event], "o", color=colour, ms=4, label=f"{name} event")
    limit = 1.15 * reach([observed, forecast])
    series.set(ylabel=f"Anomaly ({units})", ylim=(-limit, limit))
    series.tick_params(labelbottom=False)
    series.legend(ncols=5, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, columnspacing=1, handlelength=1.5)

    plot_series(errors, months, forecast - observed, color=BLUE)
    zero_line(errors)
    errors.set(xlabel="Year", ylabel=f"Error ({units})")

    scatter.axline((0, 0), slope=1, color=GREY, lw=0.8, ls="--", label="1:1")
    scatter.scatter(observed, forecast, s=10, color=VERMILION, alpha=0.6, lw=0)
    if observed.std() > 0:
        slope, intercept = np.polyfit(observed, forecast, 1)
        scatter.axline((0, intercept), slope=slope, color=BLACK, lw=1, label="least squares")
    scatter.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal")
    scatter.set(xlabel=f"Observed ({units})", ylabel=f"{kind.capitalize()} ({units})")
    scatter.legend(loc="upper left")
    return figure


@styled
def stability_figure(months: np.ndarray, observed: np.ndarray, members: np.ndarray, *, units: str) -> Figure:
    """[member, sample] anomalies, each from its own seed."""
    figure = new_figure(9, 3.4)
    axes = figure.subplots()
    plot_series(axes, months, observed, color=GREY, lw=0.8, label="observed")
    for number, member in enumerate(members):
        label = "each seed kept" if number == 0 else None
        plot_series(axes, months, member, color=BLUE, lw=0.6, alpha=0.5, label=label)
    plot_series(axes, months, members.mean(axis=0), color=VERMILION, lw=1.6, label="their mean")
    axes.set(xlabel="Year", ylabel=f"Anomaly ({units})")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def loss_figure(curves: dict[str, np.ndarray]) -> Figure:
    """One line for each member of each [member, epoch] array."""
    figure = new_figure(8, 4)
    axes = figure.subplots()
    for (name, losses), colour in zip(curves.items(), (BLUE, VERMILION), strict=False):
        epochs = np.arange(1, losses.shape[1] + 1)
        lines = axes.plot(epochs, losses.T, color=colour, lw=1, alpha=0.7, marker="." if len(epochs) == 1 else "")
        lines[0].set_label(name.replace("_", " "))
    axes.set(xlabel="Epoch", ylabel="Mean squared error / training variance", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure
