"""What a hindcast is made from: series, zones, EOFs."""

from math import ceil

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from scipy import ndimage

from sstcast.plots.maps import cropped, diverging, draw_field, panel_height
from sstcast.plots.style import (
    BLACK,
    BLUE,
    GREY,
    PALETTE,
    VERMILION,
    new_figure,
    panels,
    plot_series,
    reach,
    styled,
    wrapped,
    zero_line,
)
from sstcast.verify.scores import correlation

SHOWN = 6  # predictors drawn in detail


@styled
def detrending_figure(months: np.ndarray, series: dict[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """For each label, the raw values with the baseline, beside the anomalies."""
    figure = new_figure(10, 0.9 + 2 * len(series))
    axes = panels(figure, 2 * len(series), 2, sharex=True)
    for (label, (raw, anomaly)), left, right in zip(series.items(), axes[::2], axes[1::2], strict=True):
        plot_series(left, months, raw, color=BLACK)
        plot_series(left, months, raw - anomaly, color=VERMILION)
        plot_series(right, months, anomaly, color=BLUE)
        zero_line(right)
        left.set_ylabel(wrapped(label, 22))
    axes[0].set_title("Raw, and its baseline")
    axes[1].set_title("Detrended")
    figure.supxlabel("Year", size="medium")
    return figure


@styled
def indices_figure(months: np.ndarray, series: pd.DataFrame) -> Figure:
    figure = new_figure(9, 0.9 + 1.1 * series.shape[1])
    for axes, name in zip(panels(figure, series.shape[1], 1, sharex=True), series, strict=True):
        values = series[name].to_numpy() / (series[name].std() or 1)
        plot_series(axes, months, values, color=BLACK, lw=0.4)
        years, broken = axes.lines[0].get_data()
        for colour, side in ((VERMILION, np.maximum), (BLUE, np.minimum)):
            axes.fill_between(years, side(broken, 0), color=colour, lw=0)
        axes.set_ylabel(str(name))
        axes.margins(x=0)
    axes.set_xlabel("Year")
    figure.supylabel("Anomaly (standard deviations)", size="medium")
    return figure


@styled
def collinearity_figure(correlations: pd.DataFrame, p_values: pd.DataFrame, inflation: pd.Series) -> Figure:
    larger = max(len(correlations) / 6, 1)
    figure = new_figure(9 * larger, 4.2 * larger)
    triangle, bars = figure.subplots(1, 2, width_ratios=[1.5, 1], gridspec_kw={"wspace": 0.1})
    lower = correlations.where(np.tri(len(correlations), k=-1, dtype=bool)).iloc[1:, :-1]
    figure.colorbar(triangle.imshow(lower, **diverging(1)), label="Correlation", shrink=0.8)
    for row, column in np.argwhere(lower.notna().to_numpy()):
        r = lower.iloc[row, column]
        p_value = p_values.iloc[row + 1, column]
        significance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        colour = "white" if abs(r) > 0.6 else BLACK
        triangle.text(column, row, f"{r:.2f}\n{significance}", ha="center", va="center", size=8, color=colour)
    triangle.set_xticks(range(lower.shape[1]), lower.columns)
    triangle.set_yticks(range(len(lower)), lower.index)
    triangle.spines[:].set_visible(False)
    bars.bar_label(bars.bar(inflation.index, inflation, color=BLUE), fmt="%.3g", size=8)
    longest_name = max(len(name) for name in correlations.columns)
    if larger > 1 or longest_name > 8:
        triangle.tick_params(axis="x", labelrotation=90)
        bars.tick_params(axis="x", labelrotation=90)
    bars.axhline(1, color=GREY, lw=0.8, ls="--")
    bars.set_ylabel("Variance inflation factor")
    return figure


@styled
def zones_figure(months: np.ndarray, overview: xr.Dataset, *, simulated: bool) -> Figure:
    """All the zones, numbered, and the series of those that correlate best with the target."""
    inside = cropped(overview.weight > 0, overview.weight.notnull())
    best = _best_predictors(overview)
    map_height = panel_height(inside, 9.3)
    series_height = 1.3 * ceil(len(best) / 2)
    figure = new_figure(10, 1 + map_height + series_height)
    above, below = _halves(figure, [map_height, 0.4 + series_height])
    axes = above.subplots()
    colours = (inside.argmax("predictor") % len(PALETTE)).where(inside.any("predictor"))
    if simulated:  # its free ocean must not look like its land
        colours = colours.fillna(-1).where(cropped(overview.pattern[0].notnull(), overview.weight.notnull()))
    draw_field(axes, colours, simulated=simulated, cmap=ListedColormap(["white", *PALETTE]), vmin=-1.5, vmax=5.5)
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for number, zone in enumerate(inside.values, 1):  # colours repeat, so every sizeable patch gets its number
        for row, column in _patch_centres(zone):
            lon, lat = float(inside.lon[column]), float(inside.lat[row])
            if lon > axes.get_xlim()[1]:
                lon -= 360
            axes.text(lon, lat, str(number), ha="center", va="center", size=8, path_effects=halo)
    for series, (name, r) in zip(panels(below, len(best), 2, sharex=True), best.items(), strict=True):
        plot_series(series, months, overview.predictors.sel(predictor=name).values, color=BLUE)
        zero_line(series)
        series.set(
            title=f"{name}: correlation with the target {r:+.2f}", ylabel=overview.pattern.attrs.get("units", "°C")
        )
    return figure


@styled
def eofs_figure(months: np.ndarray, overview: xr.Dataset, *, simulated: bool) -> Figure:
    """Every mode's variance; the patterns and series of those that correlate best with the target."""
    best = _best_predictors(overview)
    shares = 100 * overview.explained_variance
    patterns = cropped(overview.pattern.sel(predictor=list(best)), overview.weight.notnull())
    height = len(best) * panel_height(patterns, 4)
    figure = new_figure(10, 2.4 + height)
    above, below = _halves(figure, [1.8, height])
    bars = above.subplots()
    colours = [VERMILION if name in best else GREY for name in overview.predictor.values]
    bars.bar_label(bars.bar(1 + np.arange(len(shares)), shares, color=colours), fmt="%.1f", size=7)
    bars.set(xlabel=f"Mode (together {float(shares.sum()):.2f}%; those drawn below in colour)", ylabel="Variance (%)")
    bars.xaxis.set_major_locator(MaxNLocator(20, integer=True))
    bars.margins(y=0.15, x=0.01)
    axes = panels(below, 2 * len(best), 2)
    for (name, r), left, right in zip(best.items(), axes[::2], axes[1::2], strict=True):
        pattern = patterns.sel(predictor=name)
        mesh = draw_field(left, pattern, simulated=simulated, **diverging(reach(pattern)))
        below.colorbar(mesh, cax=left.inset_axes((1.02, 0, 0.025, 1)), label=pattern.attrs.get("units", "°C"))
        left.set_title(f"{name}: {float(shares.sel(predictor=name)):.2f}% of the variance")
        series = overview.predictors.sel(predictor=name)
        plot_series(right, months, (series / series.std()).values, color=BLUE)
        zero_line(right)
        right.set(title=f"correlation with the target {r:+.2f}", ylabel="Std. dev.")
    return figure


@styled
def chosen_figure(used: xr.DataArray) -> Figure:
    """[fold, predictor]: which predictors each year's model reads."""
    figure = new_figure(9, 1.4 + 0.14 * used.sizes["predictor"])
    axes = figure.subplots()
    fold, predictor = np.nonzero(used.values)
    axes.scatter(used.fold[fold], predictor, marker="s", s=22, color=BLUE)
    axes.set_yticks(range(used.sizes["predictor"]), used.predictor.values, size=7)
    axes.set(xlabel="First year tested", ylim=(used.sizes["predictor"], -1), xlim=(used.fold[0] - 1, used.fold[-1] + 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", lw=0.3)
    axes.set_axisbelow(True)
    return figure


def _best_predictors(overview: xr.Dataset) -> dict[str, float]:
    """In their own order, each with its correlation with the target."""
    correlations = correlation(overview.target_anomaly.values[:, None], overview.predictors.values)
    strongest = np.argsort(-np.abs(correlations))[:SHOWN]
    return {str(overview.predictor.values[number]): correlations[number] for number in sorted(strongest)}


def _patch_centres(zone: np.ndarray) -> np.ndarray:
    """The row and column of the innermost cell of each patch of 8 cells or more; failing that, of the largest."""
    patches, count = ndimage.label(zone, np.ones((3, 3)))
    sizes = np.bincount(patches.ravel())[1:]
    distance_to_edge = ndimage.distance_transform_edt(np.pad(zone, 1))[1:-1, 1:-1]
    centres = ndimage.maximum_position(distance_to_edge, patches, 1 + np.arange(count))
    return np.array(centres)[sizes >= min(sizes.max(), 8)]


def _halves(figure: Figure, heights: list[float]) -> tuple[SubFigure, SubFigure]:
    rows = figure.add_gridspec(2, height_ratios=heights)
    return figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
