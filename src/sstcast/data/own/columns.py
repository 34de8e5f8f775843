"""Choosing series from a table, and reading them as a record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of
from sstcast.data.record import Columns, Record, at_months
from sstcast.data.tables import pick_column
from sstcast.errors import InputError

Name = str | int

MOST_IN_A_NAME = 6  # columns
HARDLY_ANY = 0.05  # of a table's rows
NEARLY_ALL = 0.995
_POSITION = "sstcast_position"  # an attribute of a station that has become a column


def picked(table: xr.Dataset, wanted: Name | Sequence[Name] | None, label: str, key: str) -> xr.Dataset:
    """The wanted columns, or stations. `attrs["columns"]` lists all that there were."""
    if "station" in table.dims and len(table) == 1 and wanted not in (None, "all"):
        (only,) = table.values()
        if str(wanted).casefold() != str(only.name).casefold():  # it names stations
            table = only.drop_vars(["lat", "lon"], errors="ignore").to_dataset("station")
            for number, station in enumerate(table.data_vars):
                position = (
                    {_POSITION: (only.lat.values[number], only.lon.values[number])} if "lat" in only.coords else {}
                )
                table.variables[station].attrs = only.attrs | position
    file = Path(label)
    names: Sequence[Name | None]
    if len(table.dims) > 1:
        names = [None if wanted in (None, "all") else str(wanted)]
    elif wanted == "all" and "all" not in table:
        names = list(map(str, table))
    else:
        names = [wanted] if wanted is None or isinstance(wanted, str | int) else wanted
    chosen = [pick_column(table, name, file, key) for name in names]
    columns = {column.name: column for column in chosen}
    if not columns:
        raise InputError(f"{label} has no other column for {key}")
    return xr.Dataset(columns, attrs={"columns": list(map(str, table))})


def without_the_emptiest(columns: xr.Dataset, key: str) -> tuple[xr.Dataset, list[str]]:
    """A month needs every predictor. Where hardly any has them all, the columns with gaps go, with a remark."""
    if len(columns.dims) > 1 or len(columns) == 1:
        return columns, []
    known = np.array([np.isfinite(columns.variables[name].to_numpy()) for name in columns])
    kept = known.sum(axis=1) >= NEARLY_ALL * known.sum(axis=1).max()
    if known.all(axis=0).mean() > HARDLY_ANY or kept.all():
        return columns, []
    names = np.array(list(columns), object)
    shown = ", ".join(map(repr, names[~kept][:MOST_IN_A_NAME])) + "…" * int((~kept).sum() > MOST_IN_A_NAME)
    return columns[names[kept].tolist()], [
        f"{(~kept).sum()} columns with gaps left out ({shown}); {key}.column chooses"
    ]


def stacked(columns: xr.Dataset) -> xr.DataArray:
    """On `time`, and on `station` or on `lat` and `lon` if it has several series."""
    if len(columns) == 1:
        return columns[next(iter(columns))]
    name = ", ".join(map(str, list(columns)[:MOST_IN_A_NAME]))
    if len(columns) > MOST_IN_A_NAME:
        name += "…"
    units = {columns.variables[column].attrs.get("units", "") for column in columns}
    array = columns.to_dataarray("station", name).T.drop_attrs()
    return array.assign_attrs(units=units.pop()) if len(units) == 1 else array


def with_positions(chosen: xr.DataArray, columns: xr.Dataset) -> xr.DataArray:
    """Stations that were picked by name get their coordinates back. `chosen` is those columns, stacked."""
    attrs = [columns.variables[column].attrs for column in columns]
    if not all(_POSITION in of_column for of_column in attrs):
        return chosen
    lat, lon = np.transpose([of_column[_POSITION] for of_column in attrs])
    if "station" in chosen.dims:
        return chosen.assign_coords(lat=("station", lat), lon=("station", lon))
    return chosen.assign_coords(lat=lat[0], lon=lon[0])


def reading(chosen: xr.DataArray, label: str, span: int, remarks: Sequence[str]) -> dict[str, Any]:
    """The fields of an `Opened` that depend on which series are read."""

    def read(months: np.ndarray) -> Record:
        if "lat" in chosen.dims:
            return replace(Record.of_field(chosen, months), span=span)
        names = np.atleast_1d(chosen.coords.get("station", chosen.name)).astype(str)
        lat, lon = np.atleast_1d(chosen.lat, chosen.lon % 360) if "lat" in chosen.coords else (None, None)
        values = at_months(chosen, months).reshape(len(months), -1).astype(float)
        return Record(months, values, Columns(names, lat, lon), span)

    held = np.isfinite(chosen.to_numpy()).reshape(len(chosen), -1).any(axis=1)
    if not held.any():
        raise InputError("; ".join([f"{label}: every value of {chosen.name!r} is missing", *remarks]))
    return {
        "months": months_of(chosen.time)[held],
        "read": read,
        "name": str(chosen.name),
        "units": chosen.attrs.get("units", ""),
    }
