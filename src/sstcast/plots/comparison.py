"""Several hindcasts of the same samples."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.plots.style import BLACK, BLUE, GREY, PALETTE, VERMILION, new_figure, styled, wrapped
from sstcast.verify.scores import correlation


@styled
def ranking_figure(table: pd.DataFrame) -> Figure:
    """A row for each `run`, with `msss` and `cor` between their `_low` and `_high`."""
    names = [wrapped(name) for name in table.run]
    lines = max(name.count("\n") + 1 for name in names)
    figure = new_figure(9, 1.4 + (0.1 + 0.15 * lines) * len(table))
    rows = np.arange(len(table))
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, score, label in ((left, "msss", "Skill score msss"), (right, "cor", "Correlation")):
        axes.hlines(rows, table[f"{score}_low"], table[f"{score}_high"], color=BLUE, lw=1.5)
        axes.plot(table[score], rows, "o", color=BLUE)
        axes.axvline(0, color=GREY, lw=0.8)
        axes.set_xlabel(f"{label}, with its 95% interval")
    left.set_yticks(rows, names)
    left.set_ylim(len(table) - 0.5, -0.5)
    return figure


@styled
def taylor_figure(anomalies: dict[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """Each (observed, forecast) pair, with spreads as shares of the observed one."""
    correlations = [float(correlation(observed, forecast)) for observed, forecast in anomalies.values()]
    spreads = [forecast.std() / (observed.std() or 1) for observed, forecast in anomalies.values()]
    has_negative = min(correlations) < 0
    radius = max(1.25, *(1.1 * spread for spread in spreads))
    legend_lines = sum(wrapped(name).count("\n") + 1.5 for name in anomalies)
    figure = new_figure(10 if has_negative else 8, max(5.2, 1.5 + 0.14 * legend_lines))
    axes = figure.subplots()
    _draw_taylor_grid(axes, radius, half_circle=has_negative)
    axes.plot(1, 0, "*", color=BLACK, ms=12, clip_on=False, label="observed")
    for name, r, spread, colour, marker in zip(anomalies, correlations, spreads, cycle(PALETTE), cycle("os^DvPX")):
        x = spread * r
        y = spread * np.sqrt(max(1 - r * r, 0))
        axes.plot(x, y, marker, color=colour, mec="white", mew=0.5, ms=7, label=wrapped(name), clip_on=False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    return figure


def _draw_taylor_grid(axes: Axes, radius: float, *, half_circle: bool) -> None:
    """Arcs of equal spread, rays of equal correlation, and rings of equal error around the observations."""
    arc = np.linspace(0, np.pi if half_circle else np.pi / 2, 200)
    axes.plot(radius * np.cos(arc), radius * np.sin(arc), color=BLACK, lw=0.8)
    for spread in (0.25, 0.5, 0.75, 1):
        axes.plot(spread * np.cos(arc), spread * np.sin(arc), color=GREY, lw=1 if spread == 1 else 0.5, ls="--")

    ticks = [0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    if half_circle:
        ticks += [0, *(-r for r in ticks)]
    for r in ticks:
        x, y = radius * r, radius * np.sqrt(1 - r * r)
        axes.plot([0, x], [0, y], color=GREY, lw=0.4, ls=":")
        axes.text(1.05 * x, 1.05 * y, f"{r:g}", ha="center", va="center", size=8)
    axes.text(0.8 * radius, 0.84 * radius, "Correlation", rotation=-45, ha="center", va="center")

    left = -radius if half_circle else 0
    grid_x, grid_y = np.meshgrid(np.linspace(left, radius, 300), np.linspace(0, radius, 150))
    distance = np.where(np.hypot(grid_x, grid_y) <= radius, np.hypot(grid_x - 1, grid_y), np.nan)
    rings = axes.contour(grid_x, grid_y, distance, [0.25, 0.5, 0.75, 1, 1.25], colors=PALETTE[2], linewidths=0.6)
    axes.clabel(rings, fontsize=7)
    axes.plot([], [], color=PALETTE[2], lw=0.6, label="centred RMSE")

    axes.set(aspect="equal", xlim=(1.12 * left, 1.12 * radius), ylim=(0, 1.12 * radius))
    axes.set_xlabel("Standard deviation / the observed one")
    axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["left"].set_visible(not half_circle)
    axes.yaxis.set_visible(not half_circle)


@styled
def selection_figure(table: pd.DataFrame, *, units: str) -> Figure:
    """Scores by step of a forward selection: each repeat, and their mean."""
    figure = new_figure(10, 4.2)
    added = table.groupby("step").added.agg(
        lambda names: "\n".join(f"{wrapped(name, 10)} ×{count}" for name, count in names.value_counts().items())
    )
    left, right = figure.subplots(1, 2)
    for axes, score, label in ((left, "cor", "Correlation"), (right, "rmse", f"RMSE ({units})")):
        for part, colour, name in (
            ("held_out", BLUE, "held-out training years, which choose"),
            ("test", VERMILION, "test years, which do not"),
        ):
            lines = table.pivot(index="step", columns="repeat", values=f"{part}_{score}")
            axes.plot(lines, color=colour, lw=0.6, alpha=0.5)
            axes.plot(lines.mean(axis=1), "o-", color=colour, lw=2, label=name if score == "cor" else None)
        axes.set_xticks(added.index, added, size=7.5)
        axes.set(xlabel="Predictor added, and in how many repeats", ylabel=label)
        axes.yaxis.set_major_locator(MaxNLocator(6))
    figure.legend(loc="outside lower center", ncols=2)
    return figure
