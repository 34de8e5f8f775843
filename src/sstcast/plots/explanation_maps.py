"""Maps of the field that a forecast reads."""

from itertools import cycle
from math import ceil

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from sstcast.climate.regions import BASINS, Box, basin_of
from sstcast.plots.maps import cropped, diverging, draw_field, panel_height, unbroken
from sstcast.plots.style import BLACK, new_figure, panels, reach, styled


@styled
def correlation_map(correlation: xr.DataArray, boxes: dict[Box, str], *, simulated: bool) -> Figure:
    figure = new_figure(9, 4.3)
    axes = figure.subplots()
    colours = diverging(reach(correlation))
    if correlation.lat.min() < -66 and correlation.lat.max() > 66:  # a global map does without its poles
        correlation = correlation.sel(lat=slice(-66, 66))
    mesh = draw_field(axes, correlation, simulated=simulated, **colours)
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    for (box, name), dashes in zip(boxes.items(), cycle(["-", "--", ":", "-."])):
        west = box.west % 360
        lon = west + box.width * np.array([0, 1, 1, 0, 0])
        lat = [box.south, box.south, box.north, box.north, box.south]
        for turn, label in ((0, name), (-360, None)):
            axes.plot(lon + turn, lat, color=BLACK, ls=dashes, lw=1.3, label=label)
    axes.set(**limits)
    figure.colorbar(mesh, label="Correlation with the target", shrink=0.7)
    figure.legend(loc="outside lower center", ncols=len(boxes))
    return figure


@styled
def sensitivity_figure(models: dict[str, xr.Dataset], *, units: str, simulated: bool) -> Figure:
    """A row for each year: the SST anomaly, then each model's sensitivity on one shared scale."""
    first = next(iter(models.values()))
    keep = first.sst_anomaly.notnull()
    field_units = first.sst_anomaly.units
    anomaly = cropped(first.sst_anomaly, keep)
    columns = 1 + len(models)
    figure = new_figure(4 * columns, 1.2 + first.sizes["year"] * panel_height(anomaly, 3.5))
    grid = figure.subplots(first.sizes["year"], columns, squeeze=False, sharex=True, sharey=True)
    slopes = np.abs([model.sensitivity * 1000 for model in models.values()])
    # The cells of a tiny zone carry huge weights, which would bleach all the rest.
    limit = float(np.percentile(slopes[slopes > 0], 99)) if (slopes > 0).any() else 1.0
    for row, year in zip(grid, first.year.values, strict=True):
        sst = draw_field(row[0], anomaly.sel(year=year), simulated=simulated, **diverging(reach(anomaly)))
        now = first.sel(year=year)
        row[0].set_title(f"{year}: observed anomaly {float(now.observed - now.baseline):+.2f} {units}")
        for axes, (name, model) in zip(row[1:], models.items(), strict=True):
            now = model.sel(year=year)
            slope = draw_field(axes, 1000 * cropped(now.sensitivity, keep), simulated=simulated, **diverging(limit))
            idle = "" if now.sensitivity.fillna(0).any() else ", no predictor chosen"
            axes.set_title(f"{name}: forecast {float(now.forecast - now.baseline):+.2f} {units}{idle}")
    figure.colorbar(sst, ax=grid[:, 0], location="bottom", label=f"Anomaly of the field ({field_units})", aspect=25)
    label = f"d forecast / d field (0.001 {units} per {field_units} in one cell)"
    figure.colorbar(slope, ax=grid[:, 1:], location="bottom", label=label, aspect=25 * len(models), extend="both")
    return figure


@styled
def source_maps(patterns: xr.DataArray, *, units: str, simulated: bool) -> Figure:
    """A map for each source, with its basin outlined if it has one."""
    patterns = cropped(patterns, patterns.notnull())
    count = patterns.sizes["source"]
    columns = min(count, 2)
    figure = new_figure(10, 1.2 + ceil(count / columns) * panel_height(patterns, 9 / columns))
    grid = panels(figure, count, columns, sharex=True, sharey=True)
    basins = basin_of(*np.meshgrid(patterns.lat, patterns.lon, indexing="ij"))
    lon = unbroken(patterns.lon.values)
    west_to_east = lon.argsort()
    for axes, pattern in zip(grid, patterns, strict=True):
        mesh = draw_field(axes, pattern, simulated=simulated, **diverging(reach(patterns)))
        source = pattern.source.item()
        axes.set_title(f"{source}: {pattern.effect.item():+.2g} {units}")
        if source in BASINS and min(basins.shape) > 1:
            inside = basins[:, west_to_east] == list(BASINS).index(source)
            axes.contour(lon[west_to_east], patterns.lat, inside, [0.5], colors=BLACK, linewidths=1.2, zorder=3)
    label = f"Anomaly in the last month read ({patterns.units})"
    figure.colorbar(mesh, ax=grid, location="bottom", label=label, aspect=45, shrink=0.7)
    return figure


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
