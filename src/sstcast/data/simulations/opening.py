"""From a path to simulations: a stacked file of patterns and their series, or files of model output."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of
from sstcast.data.grids import open_field
from sstcast.data.grids.stores import Store, combined, is_store, provenance_of, stores_of
from sstcast.data.simulations.fields import Piece, reduced
from sstcast.data.simulations.names import model_of, run_and_model
from sstcast.data.simulations.runs import FEWEST_YEARS, Run, Simulations, anomalies_of
from sstcast.errors import InputError

_STACKED = {"pc": {"run", "time", "mode"}, "eof": {"mode", "lat", "lon"}}
Stamps = tuple[tuple[Path, int], ...]  # files with their times, so that one which has changed is read again


def open_simulations(path: str, variable: str | None = None, key: str = "pretrain") -> Simulations:
    """A file, a folder with any subfolders, or a pattern of files. `key` names its settings, for messages."""
    return _opened(_stamps(path, key), variable, key)


def simulation_files(path: str, key: str = "pretrain") -> dict[str, dict[str, str]]:
    """Their hash, by their name."""
    return _provenance(_stamps(path, key))


def _stamps(path: str, key: str) -> Stamps:
    if "://" in path:
        raise InputError(f"{key}.path must be on this machine; download the runs")
    folder = Path(path).expanduser()
    try:
        if folder.is_dir() and not is_store(folder):
            files = sorted(_stores_under(folder.absolute()))
        else:
            files = [Path(str(store.place)) for store in stores_of(path)]
    except (InputError, OSError) as error:
        raise InputError(f"{key}.path: {error}") from error
    if not files:
        raise InputError(f"{key}.path: {path} holds no netCDF file")
    return tuple((file, file.stat().st_mtime_ns) for file in files)


def _stores_under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.exists() and is_store(path):
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _stores_under(path)


@lru_cache(maxsize=4)
def _provenance(stamps: Stamps) -> dict[str, dict[str, str]]:
    return provenance_of([file for file, _ in stamps])


@lru_cache(maxsize=2)
def _opened(stamps: Stamps, variable: str | None, key: str) -> Simulations:
    digest = combined([*(entry["sha256"] for entry in _provenance(stamps).values()), variable or ""])
    pieces = []
    for file, _ in stamps:
        with Store(str(file), file).opened() as dataset:
            if all(name in dataset and set(dataset[name].dims) == dims for name, dims in _STACKED.items()):
                if len(stamps) > 1:
                    raise InputError(f"{key}.path holds the stacked file {file.name} among others; name that file")
                if variable:
                    raise InputError(f"{key}.path is a stacked file, of one variable; leave {key}.variable out")
                return replace(_stacked(dataset, file), digest=digest)
            if variable and variable not in dataset:
                continue
            run, model = run_and_model(file, dataset.attrs, [str(name) for name in dataset.data_vars])
        pieces.append(Piece(run, model, open_field(file, variable, key=key)))
    if not pieces:
        raise InputError(f"{key}.variable={variable} is in none of the files of {key}.path")
    if len({(piece.run, piece.field.name) for piece in pieces}) > len({piece.run for piece in pieces}):
        names = sorted({piece.field.name for piece in pieces})
        raise InputError(f"{key}.path holds {' and '.join(names)}; choose one with {key}.variable")
    return replace(reduced(pieces, f"{key}.path"), digest=digest)


def _stacked(dataset: xr.Dataset, file: Path) -> Simulations:
    months = months_of(xr.decode_cf(dataset[["time"]]).time)
    eof = dataset.eof.transpose("mode", "lat", "lon").sortby(["lat", "lon"])
    runs = []
    for name, series in zip(dataset.run.values.astype(str), dataset.pc.transpose("run", "time", "mode"), strict=True):
        values = series.values
        is_known = np.isfinite(values).all(axis=1)
        if is_known.sum() < 12 * FEWEST_YEARS:
            raise InputError(f"{file}: the run {name} has {is_known.sum()} months, and needs {FEWEST_YEARS} years")
        anomalies = anomalies_of(months[is_known], values[is_known]).astype(np.float32)
        runs.append(Run(str(name), model_of(name), months[is_known], anomalies))
    grid = eof.lat.values.astype(float), eof.lon.values.astype(float)
    return Simulations(runs, eof.values.astype(float), grid, str(eof.attrs.get("units", "°C")))
