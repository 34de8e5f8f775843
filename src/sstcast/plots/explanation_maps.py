"""Maps of the field that a forecast reads."""

from collections.abc import Callable
from itertools import cycle
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.climate.regions import Box
from sstcast.plots.maps import cropped, diverging, draw_field, panel_height
from sstcast.plots.style import BLACK, new_figure, panels, reach, styled, wrapped

STRIP, WIDE = 0.22, 0.5  # the most height that such maps have, as a share of their width


class Panel(NamedTuple):
    title: str
    field: xr.DataArray
    label: str  # of its scale
    colours: str
    outlined: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # whether each (lat, lon) lies inside
    limit: float = 0  # of its scale; by default its own reach
    robust: bool = False  # whether that leaves out its most extreme cells


@styled
def correlation_map(correlation: xr.DataArray, boxes: dict[Box, str], *, simulated: bool) -> Figure:
    colours = diverging(reach(correlation))
    if correlation.lat.min() < -66 and correlation.lat.max() > 66:  # a global map does without its poles
        correlation = correlation.sel(lat=slice(-66, 66))
    figure = new_figure(9, 1.3 + min(panel_height(correlation, 7.6), 4.5))
    axes = figure.subplots()
    mesh = draw_field(axes, correlation, simulated=simulated, **colours)
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    for (box, name), dashes in zip(boxes.items(), cycle(["-", "--", ":", "-."])):
        west = box.west % 360
        if box.width >= 360:  # it has no sides
            axes.hlines([box.south, box.north], *limits["xlim"], color=BLACK, ls=dashes, lw=1.3, label=name)
            continue
        lon = west + box.width * np.array([0, 1, 1, 0, 0])
        lat = [box.south, box.south, box.north, box.north, box.south]
        for turn, label in ((0, name), (-360, None)):
            axes.plot(lon + turn, lat, color=BLACK, ls=dashes, lw=1.3, label=label)
    axes.set(**limits)
    figure.colorbar(mesh, cax=axes.inset_axes((1.02, 0, 0.02, 1)), label="Correlation")
    figure.legend(loc="outside lower center", ncols=min(len(boxes), 3), title="Read by the extractor")
    return figure


@styled
def field_maps(maps: list[Panel], *, across: int, simulated: bool) -> Figure:
    """Each with a scale of its own. Wide maps go `across` abreast, strips alone, and others one more."""
    fields = [cropped(one.field, one.field.notnull()) if "lat" in one.field.dims else one.field for one in maps]
    shape = max(panel_height(field, 1) - panel_height(field, 0) for field in fields)  # its height over its width
    is_tall = shape > WIDE
    columns = 1 if shape < STRIP else min(len(maps), across + is_tall)
    width = 5.5 if is_tall and columns == 1 else 10 / columns - 1.4
    height = 0.15 * max(one.title.count("\n") + 1 for one in maps) + max(panel_height(field, width) for field in fields)
    figure = new_figure(7.5 if is_tall and columns == 1 else 10, 0.7 + ceil(len(maps) / columns) * height)
    for axes, panel, field in zip(panels(figure, len(maps), columns), maps, fields, strict=True):
        limit = panel.limit or (_robust_reach(field) if panel.robust else reach(field))
        mesh = draw_field(axes, field, simulated=simulated, cmap=panel.colours, vmin=-limit, vmax=limit)
        axes.set_title("\n".join(wrapped(line, int(15 * width)) for line in panel.title.splitlines()), size=9)
        if panel.outlined:
            lon, lat = np.meshgrid(np.linspace(*axes.get_xlim(), 400), np.linspace(*axes.get_ylim(), 200))
            axes.contour(lon, lat, panel.outlined(lat, lon), [0.5], colors=BLACK, linewidths=1.2, zorder=10)
        bar = axes.inset_axes((1.02, 0, 0.13 / width, 1))
        figure.colorbar(mesh, cax=bar, format="%.3g", extend="both" if panel.robust else "neither").set_label(
            wrapped(panel.label, max(int(12 * height) - 6, 12)), size=8
        )
    return figure


@styled
def sensitivity_figure(models: dict[str, xr.Dataset], *, units: str, colours: str, simulated: bool) -> Figure:
    """A row for each year: the SST anomaly, then each model's sensitivity on one shared scale."""
    first = next(iter(models.values()))
    keep = first.sst_anomaly.notnull()
    field_units = first.sst_anomaly.units
    anomaly = cropped(first.sst_anomaly, keep)
    columns = 1 + len(models)
    figure = new_figure(11, 1.5 + first.sizes["year"] * panel_height(anomaly, 10 / columns))
    grid = figure.subplots(first.sizes["year"], columns, squeeze=False, sharex=True, sharey=True)
    limit = _robust_reach([model.sensitivity for model in models.values()])
    scale: dict[str, Any] = {"cmap": colours, "vmin": -limit, "vmax": limit}
    for row, year in zip(grid, first.year.values, strict=True):
        sst = draw_field(row[0], anomaly.sel(year=year), simulated=simulated, **diverging(reach(anomaly)))
        now = first.sel(year=year)
        outcome = float(now.observed - now.baseline)
        row[0].set_title(f"{year}: the outcome was {outcome:+.3g} {units}" if np.isfinite(outcome) else str(year))
        for axes, (name, model) in zip(row[1:], models.items(), strict=True):
            now = model.sel(year=year)
            if now.sensitivity.fillna(0).any():
                slope = draw_field(axes, cropped(now.sensitivity, keep), simulated=simulated, **scale)
                axes.set_title(f"{name}: forecast {float(now.forecast - now.baseline):+.3g} {units}")
            else:
                axes.set_axis_off()
                axes.text(0.5, 0.5, f"{name} chose no predictor in {year}", ha="center", transform=axes.transAxes)
    figure.colorbar(sst, ax=grid[:, 0], location="bottom", label=f"Anomaly of the field ({field_units})", aspect=25)
    label = f"d forecast / d field ({units} per {field_units} in one cell)"
    bar: dict[str, Any] = {
        "location": "bottom",
        "aspect": 25 * len(models),
        "extend": "both",
        "ticks": MaxNLocator(5, symmetric=True),
    }
    figure.colorbar(slope, ax=grid[:, 1:], label=label, **bar)
    return figure


def _robust_reach(values: Any) -> float:
    """The cells of a tiny zone carry huge weights, which would bleach all the rest."""
    sizes = np.abs(np.asarray(values))
    return float(np.percentile(sizes[sizes > 0], 99)) if (sizes > 0).any() else 1.0


@styled
def precursor_maps(precursors: xr.DataArray, *, lead: int, simulated: bool) -> Figure:
    """A map for each of `months_before` the last month read, on one scale."""
    precursors = cropped(precursors, precursors.notnull())
    count = precursors.sizes["months_before"]
    figure = new_figure(10, 1.2 + ceil(count / 2) * panel_height(precursors, 4.5))
    grid = panels(figure, count, 2, sharex=True, sharey=True)
    for axes, pattern in zip(grid, precursors, strict=True):
        mesh = draw_field(axes, pattern, simulated=simulated, **diverging(reach(precursors)))
        before = pattern.months_before.item()
        when = f"{before} months before the start" if before else "At the start, the last month read"
        axes.set_title(f"{when} ({before + lead} before the target)")
    figure.colorbar(mesh, ax=grid, location="bottom", label=f"Anomaly ({precursors.units})", aspect=45, shrink=0.7)
    return figure
