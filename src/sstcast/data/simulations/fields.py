"""Runs that are stored as whole fields: brought to one coarse grid, and reduced to their leading patterns."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import xarray as xr

from sstcast.climate.interpolation import grid_step, interpolated
from sstcast.climate.modes import leading_modes
from sstcast.climate.months import months_of
from sstcast.data.grids import Field
from sstcast.data.record import Columns
from sstcast.data.simulations.runs import FEWEST_YEARS, Run, Simulations, anomalies_of
from sstcast.errors import InputError
from sstcast.parallel import progress_bar

MOST_CELLS = 2600  # the globe at 5°
MODES = 60
MODES_OF_A_RUN = 120  # each run is cut down as it is read, so that a hundred of them fit in memory
READ_FLOATS = 2**24  # at a time

Grid = tuple[np.ndarray, np.ndarray]


class Piece(NamedTuple):
    """Some months of a run."""

    run: str
    model: str
    field: Field


def reduced(pieces: Sequence[Piece], key: str) -> Simulations:
    by_run: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        by_run[piece.run].append(piece)
    first = pieces[0].field
    grid = _coarse_grid(first)
    runs, of_runs, has_value = [], [], []
    with progress_bar("Reading the runs", len(by_run)) as bar:
        for name, parts in sorted(by_run.items()):
            months, values = _joined([part.field for part in parts], grid, f"{key}: the run {name}")
            has_value.append(np.isfinite(values).all(axis=0))
            anomalies = anomalies_of(months, np.where(has_value[-1], values, 0))
            if not anomalies.any():
                raise InputError(f"{key}: the run {name} has no cell that varies and has no gap")
            patterns = leading_modes(anomalies, MODES_OF_A_RUN)[0].astype(np.float32)
            runs.append(Run(name, parts[0].model, months, (anomalies @ patterns.T).astype(np.float32)))
            of_runs.append(patterns)
            bar.update()

    is_kept = np.mean(has_value, axis=0) >= 0.5  # coasts differ; a run that lacks a cell has no anomaly there
    sized = [np.linalg.norm(run.series, axis=0)[:, None] * own for run, own in zip(runs, of_runs, strict=True)]
    shared = leading_modes(np.vstack(sized, dtype=float) * is_kept, MODES)[0]
    runs = [run._replace(series=run.series @ (own @ shared.T)) for run, own in zip(runs, of_runs, strict=True)]
    return Simulations(runs, np.where(is_kept, shared, np.nan).reshape(-1, *map(len, grid)), grid, first.units)


def on_grid(maps: xr.DataArray, grid: Grid) -> np.ndarray:
    """[time, lat, lon] to [time, cell]: means over blocks of about the grid's size, interpolated to its cells."""
    factors = {
        name: max(int(grid_step(axis) / grid_step(maps[name].values) + 0.01), 1)
        for name, axis in zip(("lat", "lon"), grid, strict=True)
    }
    if max(factors.values()) > 1:
        east = _unbroken(maps.lon.values)
        maps = maps.assign_coords(lon=east).sortby("lon").coarsen(factors, boundary="pad").mean()
    cells = Columns.of_grid(*grid)
    return interpolated(maps.values, (maps.lat.values, maps.lon.values), np.asarray(cells.lat), np.asarray(cells.lon))


def _joined(fields: list[Field], grid: Grid, subject: str) -> tuple[np.ndarray, np.ndarray]:
    """The months, in order, and their [month, cell] values."""
    months, values = [], []
    for field in fields:
        for some in np.array_split(
            field.months, ceil(len(field.months) * len(field.lat) * len(field.lon) / READ_FLOATS)
        ):
            maps = field.read(some)
            months.append(months_of(maps.time))
            values.append(on_grid(maps, grid))
    distinct, order = np.unique(np.concatenate(months), return_index=True)
    if len(distinct) < sum(map(len, months)):
        raise InputError(
            f"{subject} has some months twice, in {fields[0].label} to {fields[-1].label}; "
            "name each run's files MODEL_r1, MODEL_r2 and so on"
        )
    joined = np.concatenate(values)[order]
    is_present = np.isfinite(joined).any(axis=1)
    if is_present.sum() < 12 * FEWEST_YEARS:
        raise InputError(f"{subject} has {is_present.sum()} months, and a run needs {FEWEST_YEARS} years")
    return distinct[is_present], joined[is_present]


def _coarse_grid(field: Field) -> Grid:
    """Its own extent, in at most about MOST_CELLS."""
    east = np.sort(_unbroken(field.lon))
    factor = ceil((len(field.lat) * len(east) / MOST_CELLS) ** 0.5)
    lat, lon = (
        np.array([axis[at : at + factor].mean() for at in range(0, len(axis), factor)]) for axis in (field.lat, east)
    )
    return lat, lon


def _unbroken(lon: np.ndarray) -> np.ndarray:
    """Ascending longitudes of 0-360°, without the break that a region across Greenwich has."""
    steps = np.diff(lon)
    if len(steps) and steps.max() > 3 * np.median(steps):
        return np.where(lon > lon[steps.argmax()], lon - 360, lon)
    return lon
