"""Predictions as files, both ways, and the one place that writes CSV."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import from_dates, months_of, to_dates
from sstcast.data.task import Task
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.leads import ByLead
from sstcast.verify.predictions import SERIES, Predictions, Scoring

ISSUED = (*SERIES, *CATEGORIES, "lower", "upper")
MAPPED = ("cor", "msss", "rmse", "rpss")
CF_UNITS = {"°C": "degC", "°N": "degrees_north"}


def write_csv(table: pd.DataFrame, path: Path, *, simulated: bool) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell

    table = table.assign(**{name: table[name].map(inert) for name in table.select_dtypes(["object", "string"])})
    (table.assign(source="simulated") if simulated else table).rename(columns=inert).to_csv(path, index=False)


def write_netcdf(dataset: xr.Dataset, path: Path, title: str) -> None:
    dataset = dataset.copy()
    for variable in dataset.data_vars.values():
        if "units" in variable.attrs:
            variable.attrs["units"] = CF_UNITS.get(variable.units, variable.units)
    fields = [name for name, each in dataset.data_vars.items() if "lat" in each.dims and each.dtype.kind == "f"]
    packed = {name: {"zlib": True, "complevel": 1, "dtype": "float32"} for name in fields}
    axes = {name: {"_FillValue": None} for name in ("lat", "lon") if name in dataset}
    dataset.assign_attrs(title=title, Conventions="CF-1.10").to_netcdf(path, encoding=packed | axes)


def dated(months: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.DataFrame({"time": to_dates(months)}), table.reset_index(drop=True)], axis=1)


def with_leads(tables: Mapping[int | None, pd.DataFrame]) -> pd.DataFrame:
    """One below another, with the `lead`, if there is one, as the second column."""
    if None in tables:
        return tables[None]
    table = pd.concat(tables, names=["lead"]).reset_index("lead")
    return table[[table.columns[1], "lead", *table.columns[2:]]]


def units_of(name: str, task: Task) -> str:
    return "1" if name.endswith((*CATEGORIES, "cor", "ss")) else task.units


def write_predictions(folder: Path, by_lead: ByLead, task: Task, title: str) -> None:
    """Two CSV files for one target. For stations or cells, one netCDF file, and each one's scores."""
    if not task.gridded:
        for file, issued in (("predictions.csv", True), ("references.csv", False)):
            tables = {
                lead: dated(
                    own.time, pd.DataFrame({k: v[:, 0] for k, v in own.arrays.items() if (k in ISSUED) == issued})
                )
                for lead, own in by_lead.items()
            }
            write_csv(with_leads(tables), folder / file, simulated=task.simulated)
        return
    cells, datasets, scores = task.target.columns, {}, {lead: own.column_scores() for lead, own in by_lead.items()}
    for lead, own in by_lead.items():
        fields = {name: cells.placed(values, "time") for name, values in own.arrays.items()}
        fields |= {name: cells.placed(scores[lead][name]) for name in MAPPED if name in scores[lead]}
        fields = {name: field.assign_attrs(units=units_of(name, task)) for name, field in fields.items()}
        datasets[lead] = xr.Dataset(fields, {"time": to_dates(own.time)})
    whole = datasets.get(None) or xr.concat(list(datasets.values()), pd.Index(datasets, name="lead"), join="outer")
    whole["target"] = cells.placed(np.ones(task.target.values.shape[1])).assign_attrs(
        long_name="1 where it is forecast"
    )
    whole["msss"].attrs["reference"] = next(iter(by_lead.values())).reference
    write_netcdf(whole, folder / "predictions.nc", title)
    skill = {lead: pd.DataFrame(cells.labels() | own) for lead, own in scores.items()}
    write_csv(with_leads(skill), folder / "skill.csv", simulated=task.simulated)


def read_predictions(
    file: Callable[[str], Path], *, gridded: bool, lead: int | None = None, scoring: Scoring | None = None
) -> Predictions:
    """`file` gives the path of a file by its name."""
    if gridded:
        dataset = read_maps(file, lead)
        places, dataset = places_of(dataset), dataset.dropna("time", how="all", subset=["observed"])
        arrays = {
            str(k): v.to_numpy()[:, places].astype(float) for k, v in dataset.data_vars.items() if "time" in v.dims
        }
        return Predictions.of(months_of(dataset.time), arrays, scoring)
    table = pd.read_csv(file("predictions.csv")).merge(pd.read_csv(file("references.csv")))
    table = table if lead is None else table[table.lead == lead]
    numbers = table.drop(columns=["time", "lead", "source"], errors="ignore")
    return Predictions.of(
        from_dates(table.time.to_numpy(str)), {name: numbers[[name]].to_numpy(float) for name in numbers}, scoring
    )


def places_of(maps: xr.Dataset) -> np.ndarray:
    """A mask of the stations or cells that were targets."""
    return maps["target"].to_numpy() == 1 if "target" in maps else maps.cor.notnull().to_numpy()


def read_maps(file: Callable[[str], Path], lead: int | None, *, series: bool = True) -> xr.Dataset:
    with xr.open_dataset(file("predictions.nc")) as dataset:
        wanted = dataset if series else dataset.drop_dims("time")
        return (wanted if lead is None else wanted.sel(lead=lead, drop=True)).load()
