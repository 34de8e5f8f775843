"""Shapley values. Tables have a row for each sample and a column for each predictor, the most important first."""

from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from sstcast.plots.maps import diverging
from sstcast.plots.style import (
    BLACK,
    BLUE,
    GREY,
    VERMILION,
    new_figure,
    panels,
    quick_figure,
    reach,
    room_for,
    styled,
    wrapped,
    zero_line,
)

SHOWN = 12  # predictors in the bars and the beeswarm
DETAILED = 6


@styled
def importance_figure(values: pd.DataFrame, *, units: str) -> Figure:
    importance = values.iloc[:, :SHOWN].abs().mean()
    labels = list(map(wrapped, importance.index))
    figure = quick_figure(7, 1.4 + 0.3 * len(importance), left=room_for(labels))
    axes = figure.subplots()
    axes.bar_label(axes.barh(range(len(importance)), importance, color=BLUE), fmt="%.3g", padding=3)
    axes.set_yticks(range(len(importance)), labels)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(f"Mean absolute Shapley value ({units})")
    return figure


@styled
def beeswarm_figure(values: pd.DataFrame, predictors: pd.DataFrame, *, units: str) -> Figure:
    names = values.columns[:SHOWN]
    labels = list(map(wrapped, names))
    figure = quick_figure(7.5, 1.8 + 0.42 * len(names), left=room_for(labels), right=0.1)
    axes = figure.subplots()
    widest = reach(values)
    for row, name in enumerate(names):
        # Points in the same narrow bin fan out to either side of the row.
        bins = (40 * values[name] / widest).round()
        place = values[name].groupby(bins).cumcount().to_numpy()
        fan = (place + 1) // 2 * (-1) ** place  # 0, -1, 1, -2, 2, ...
        heights = row + 0.4 * fan / max(reach(fan), 6)
        anomalies = _standard(predictors[name])
        dots = axes.scatter(values[name], heights, c=anomalies, s=13, ec=GREY, lw=0.2, **diverging(2.5))
    axes.axvline(0, color=GREY, lw=0.6, zorder=0)
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlabel=f"Shapley value ({units})", ylim=(len(names) - 0.5, -0.5))
    figure.colorbar(dots, label="Predictor's anomaly (std. dev.)", extend="both")
    return figure


@styled
def dependence_figure(values: pd.DataFrame, predictors: pd.DataFrame, *, units: str) -> Figure:
    names = values.columns[:DETAILED]
    columns = 2 if len(names) == 4 else min(len(names), 3)
    rows = ceil(len(names) / columns)
    figure = new_figure(max(3.3 * columns, 7), 0.7 + 2.6 * rows)
    for axes, name in zip(panels(figure, len(names), columns, sharey=True), names, strict=True):
        anomalies = _standard(predictors[name])
        histogram = axes.twinx()
        counts, _, _ = histogram.hist(anomalies, 20, color=GREY, alpha=0.35)
        histogram.set(ylim=(0, 4 * np.max(counts)), yticks=[])
        axes.scatter(anomalies, values[name], s=9, color=BLUE, alpha=0.7, lw=0)
        zero_line(axes)
        axes.set_xlabel(f"{wrapped(name)} (std. dev.)")
    figure.supylabel(f"Shapley value ({units})", size="medium")
    return figure


@styled
def pairs_figure(values: pd.DataFrame, predictors: pd.DataFrame, *, units: str) -> Figure:
    """The joint effect of each pair of the three leading predictors."""
    pairs = list(combinations(values.columns[:3], 2))
    figure = new_figure(max(4 * len(pairs), 7), 4.4)
    limit = max(reach(values[one] + values[other]) for one, other in pairs)
    all_axes = panels(figure, len(pairs), len(pairs), subplot_kw={"projection": "3d"})
    for axes, (one, other) in zip(all_axes, pairs, strict=True):
        both = values[one] + values[other]
        place = _standard(predictors[one]), _standard(predictors[other]), both
        dots = axes.scatter(*place, c=both, ec=GREY, lw=0.2, depthshade=False, **diverging(limit))
        axes.set(xlabel=f"{wrapped(one, 24)} (std. dev.)", ylabel=f"{wrapped(other, 24)} (std. dev.)")
        axes.set(zlabel=f"Sum ({units})", zlim=(-limit, limit))
        axes.locator_params(nbins=4)
        axes.set_box_aspect(None, zoom=0.78)  # type: ignore[call-arg]
    figure.colorbar(dots, ax=all_axes, label=f"Sum of the two Shapley values ({units})", shrink=0.7)
    return figure


@styled
def force_figure(values: pd.DataFrame, base: pd.Series, observed: pd.Series, *, units: str) -> Figure:
    """A strip for each labelled row: pushes up from the left and down from the right meet at the prediction."""
    predictions = base + values.sum(axis=1)
    left_ends = predictions - values.clip(lower=0).sum(axis=1)
    right_ends = predictions - values.clip(upper=0).sum(axis=1)
    low = min(left_ends.min(), observed.min())
    high = max(right_ends.max(), observed.max())
    width = (high - low) or 1
    figure = new_figure(10, 1.1 + 1.5 * len(values))
    for axes, (label, row) in zip(panels(figure, len(values), 1, sharex=True), values.iterrows(), strict=True):
        _draw_pushes(axes, row, predictions[label], width)
        for value, marker, name in (
            (base[label], "|", "base"),
            (predictions[label], "v", "prediction"),
            (observed[label], "x", "observed"),
        ):
            axes.plot(value, 1.8, marker, color=BLACK, ms=7, label=name if axes is figure.axes[0] else None)
        axes.set_title(f"{label}: prediction {predictions[label]:+.2f}, observed {observed[label]:+.2f}", loc="left")
        axes.set(xlim=(low - 0.06 * width, high + 0.06 * width), ylim=(-5.2, 2.6), yticks=[])
        axes.spines[["top", "left", "right"]].set_visible(False)
    axes.set_xlabel(f"Anomaly ({units})")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _draw_pushes(axes: Axes, values: pd.Series, prediction: float, width: float) -> None:
    """An arrow for each predictor, the largest next to the prediction. `width` is the span of the axis."""
    for sign, colour, first_line in ((1, VERMILION, 0), (-1, BLUE, 1)):
        pushes = values[sign * values > 0].sort_values(key=abs, ascending=False)
        tip = prediction
        for place, (name, value) in enumerate(pushes.items()):
            tail = tip - value
            shoulder = tip - sign * min(0.008 * width, abs(value))
            outline = [(tail, -1), (shoulder, -1), (tip, 0), (shoulder, 1), (tail, 1)]
            axes.add_patch(Polygon(outline, fc=colour, ec="white", lw=0.8))
            if abs(value) > 0.02 * width:
                line = (first_line + place) % 3  # labels take turns on three lines, so that they do not collide
                height = -1.3 - 1.25 * line
                axes.text(tip - value / 2, height, f"{name} {value:+.2f}", color=colour, ha="center", va="top", size=8)
            tip = tail


def _standard(series: pd.Series) -> pd.Series:
    """Zero stays where the training years had it."""
    return series / (float(np.sqrt((series**2).mean())) or 1)
