"""A search for settings."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.plots.style import BLACK, BLUE, GREY, VERMILION, new_figure, panels, styled


@styled
def history_figure(trials: pd.DataFrame) -> Figure:
    """A panel for each `period`. Pruned and failed trials have no value, and are marked along the bottom."""
    by_period = trials.groupby("period", sort=False)
    figure = new_figure(8, 1.3 + 2.4 * len(by_period))
    for axes, (period, rows) in zip(panels(figure, len(by_period), 1), by_period, strict=True):
        are_defaults = rows.state == "DEFAULTS"
        search = rows[~are_defaults].astype({"number": int})
        axes.scatter(search.number, search.value, s=14, color=BLUE, label="complete")
        axes.step(search.number, search.value.cummax().ffill(), where="post", color=VERMILION, label="best so far")
        for value in rows.value[are_defaults].dropna():
            axes.axhline(value, color=BLACK, linestyle="--", linewidth=1, label="defaults")
        chosen = search[search.chosen]
        axes.scatter(chosen.number, chosen.value, s=90, facecolor="none", edgecolor=BLACK, label="chosen")
        for state, marker, label in (("PRUNED", "|", "pruned"), ("FAIL", "x", "failed")):
            numbers = search.number[search.state == state]
            heights = np.full(len(numbers), 0.03)  # of the panel
            axes.plot(numbers, heights, marker, color=GREY, label=label, transform=axes.get_xaxis_transform())
        outcome = f"trial {chosen.number.iloc[0]} is chosen" if len(chosen) else "the defaults are kept"
        scored_on = f"Inner folds of {period}" if str(period)[0].isdigit() else f"On {period}"
        axes.set(title=f"{scored_on}: {outcome}", xlabel="Trial", ylabel="msss")
        axes.margins(y=0.12)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


@styled
def settings_importance_figure(importance: pd.Series) -> Figure:
    figure = new_figure(7, 1.4 + 0.3 * len(importance))
    axes = figure.subplots()
    importance = importance.sort_values()
    axes.bar_label(axes.barh(importance.index, importance, color=BLUE), fmt="%.2f", padding=3)
    axes.set(xlabel="Share of the importance to the inner score", xlim=(0, 1.08))
    return figure
