"""Predictions as files, both ways, and the one place that writes CSV."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import from_dates, months_of, to_dates
from sstcast.data.task import Task
from sstcast.verify.predictions import Predictions

SERIES = ("observed", "forecast", "baseline")
REFERENCES = ("climatology", "trend")
CF_UNITS = {"°C": "degC", "°N": "degrees_north"}


def write_csv(table: pd.DataFrame, path: Path, *, simulated: bool) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell

    table = table.assign(**{name: table[name].map(inert) for name in table.select_dtypes(["object", "string"])})
    (table.assign(source="simulated") if simulated else table).rename(columns=inert).to_csv(path, index=False)


def write_netcdf(dataset: xr.Dataset, path: Path, title: str) -> None:
    packed = {
        name: {"zlib": True, "complevel": 1, "dtype": "float32"} for name in dataset if "lat" in dataset[name].dims
    }
    axes = {name: {"_FillValue": None} for name in ("lat", "lon") if name in dataset}
    dataset.assign_attrs(title=title, Conventions="CF-1.10").to_netcdf(path, encoding=packed | axes)


def dated(months: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.DataFrame({"time": to_dates(months)}), table.reset_index(drop=True)], axis=1)


def write_predictions(folder: Path, predictions: Predictions, task: Task, title: str) -> None:
    """Two CSV files for one target; one netCDF file, with maps of the scores, for the cells of a grid."""
    arrays = {name: getattr(predictions, name) for name in SERIES} | predictions.references
    cells = task.target.columns
    if cells.grid is None:
        for file, names in (("predictions.csv", SERIES), ("references.csv", REFERENCES)):
            table = dated(predictions.time, pd.DataFrame({name: arrays[name][:, 0] for name in names}))
            write_csv(table, folder / file, simulated=task.simulated)
        return
    units, scores = CF_UNITS.get(task.units, task.units), predictions.column_scores()
    fields = {name: cells.on_grid(values, "time").assign_attrs(units=units) for name, values in arrays.items()}
    for name, unit in (("cor", "1"), ("msss", "1"), ("rmse", units)):
        fields[name] = cells.on_grid(scores[name]).assign_attrs(units=unit)
    write_netcdf(xr.Dataset(fields, {"time": to_dates(predictions.time)}), folder / "predictions.nc", title)


def read_predictions(file: Callable[[str], Path], *, gridded: bool) -> Predictions:
    """`file` gives the path of a file by its name."""
    if gridded:
        dataset = xr.load_dataset(file("predictions.nc"))
        time, ocean = months_of(dataset.time), dataset.cor.notnull().to_numpy()
        arrays = {name: dataset[name].to_numpy()[:, ocean].astype(float) for name in SERIES + REFERENCES}
    else:
        table = pd.read_csv(file("predictions.csv")).merge(pd.read_csv(file("references.csv")), on="time")
        time = from_dates(table.time.to_numpy(str))
        arrays = {name: table[[name]].to_numpy(float) for name in SERIES + REFERENCES}
    observed, forecast, baseline = (arrays.pop(name) for name in SERIES)
    return Predictions(time, observed, forecast, baseline, arrays)
