"""Choosing series from a table, and reading them as a record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of
from sstcast.data.record import Columns, Record, at_months
from sstcast.data.tables import pick_column
from sstcast.errors import InputError

Name = str | int


def as_table(data: xr.DataArray | xr.Dataset, key: str) -> xr.Dataset:
    table = data.to_dataset(name=data.name or "value") if isinstance(data, xr.DataArray) else data
    dated = [
        dim for dim in table.dims if dim in table.coords and table[dim].dtype.kind in "MO" and hasattr(table[dim], "dt")
    ]
    if "year" not in table.dims:
        if len(dated) != 1:
            raise InputError(f"{key} needs one dimension of dates, or one called `year`; it has {list(table.dims)}")
        table = table.rename({dated[0]: "time"}).sortby("time")
        if (repeated := np.diff(months := months_of(table.time)) == 0).any():
            raise InputError(f"{key} has {month_label(months[repeated.argmax()])} more than once; make it monthly")
    others = [dim for dim in table.dims if dim not in ("time", "year")]
    table = table.rename({others[0]: "station"}) if others else table
    return table.rename({long: long[:3] for long in ("latitude", "longitude") if long in table.coords})


def picked(table: xr.Dataset, wanted: Name | Sequence[Name] | None, label: str, key: str) -> xr.DataArray:
    """On `time`, and on `station` or on `lat` and `lon` if it has several series."""
    if "station" in table.dims and len(table) == 1 and wanted not in (None, "all"):
        (only,) = table.values()
        if str(wanted).casefold() != str(only.name).casefold():  # it names stations
            table = only.drop_vars(["lat", "lon"], errors="ignore").to_dataset("station")
    file = Path(label)
    if len(table.dims) > 1:
        return pick_column(table, None if wanted in (None, "all") else str(wanted), file, key)
    if wanted == "all" and "all" not in table:
        wanted = list(map(str, table))
    if wanted is None or isinstance(wanted, str | int):
        return pick_column(table, wanted, file, key)
    columns = {column.name: column for column in (pick_column(table, name, file, key) for name in wanted)}
    if not columns:
        raise InputError(f"{label} has no other column for {key}")
    return (
        xr.Dataset(columns).to_dataarray("station", ", ".join(map(str, list(columns)[:6])) + "…" * (len(columns) > 6)).T
    )


def reading(chosen: xr.DataArray, label: str, span: int) -> dict[str, Any]:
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
        raise InputError(f"{label}: every value of {chosen.name!r} is missing")
    return {
        "months": months_of(chosen.time)[held],
        "read": read,
        "name": str(chosen.name),
        "units": chosen.attrs.get("units", ""),
    }
