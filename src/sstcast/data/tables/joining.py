"""Several tables as one: those of a file, its sheets, or a folder's files."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.data.tables.axes import check_fits
from sstcast.data.tables.headers import distinct, without_units
from sstcast.errors import InputError

log = logging.getLogger(__name__)


def side_by_side(found: list[xr.Dataset]) -> xr.Dataset:
    """The tables of one file. Those on other axes than the largest, such as a summary, are left out."""
    largest = max(found, key=lambda table: table.nbytes)
    kept = [table for table in found if (set(table.coords), table.attrs) == (set(largest.coords), largest.attrs)]
    for table in found:
        if not any(table is other for other in kept):
            log.warning("%s: this table is left out, because its axes are not the largest's", table.encoding["place"])
    if len(kept) == 1:
        return largest
    labels = [table.encoding["place"] for table in kept]
    if "step" in largest.attrs and are_pieces(kept):  # such as a sheet for each year
        return merged(named_alike(kept), labels)
    titles = Counter(line for table in kept for line in set(table.encoding["title"]))
    uses = Counter(name for table in kept for name in table)
    names = []
    for number, table in enumerate(kept, 1):
        unshared_titles = [line for line in table.encoding["title"] if titles[line] == 1]
        label = table.encoding["sheet"] or (unshared_titles[-1] if unshared_titles else f"table {number}")
        names += [str(name) if uses[name] == 1 else label if len(table) == 1 else f"{label} {name}" for name in table]
    unique = iter(distinct(names))
    return merged([table.rename({name: next(unique) for name in table}) for table in kept], labels)


def are_pieces(tables: Sequence[xr.Dataset]) -> bool:
    """Whether no two have a date in common."""
    return pd.Index(np.concatenate([table[_time(table)].to_numpy() for table in tables])).is_unique


def named_alike(tables: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """Tables of one column each may name it after their station or their year, or spell its name differently."""
    names = [without_units(str(name)).casefold() for table in tables for name in table]
    stations = pd.Index([name for table in tables if "station" in table.dims for name in table.station.to_numpy()])
    are_labels = len(set(names)) == len(names) > 1 and (stations.is_unique or are_pieces(tables))
    if len(names) > len(tables) or not (are_labels or len(set(names)) == 1):
        return list(tables)
    name = "value" if are_labels else next(iter(tables[0]))
    return [table.rename(dict.fromkeys(table, name)) for table in tables]


def merged(tables: Sequence[xr.Dataset], labels: Sequence[str]) -> xr.Dataset:
    """On all their dates and stations, with all their columns. They may overlap only where they agree."""
    time = _time(tables[0])
    coords: dict[str, Any] = {time: np.unique(np.concatenate([table[time].to_numpy() for table in tables]))}
    if "station" in tables[0].dims:
        coords["station"] = pd.unique(np.concatenate([table.station.to_numpy() for table in tables])).astype(str)
    dims, shape = list(coords), tuple(map(len, coords.values()))
    check_fits(labels[0], shape[0], int(np.prod(shape[1:])) * len({name for table in tables for name in table}))
    indexes = {dim: pd.Index(axis) for dim, axis in coords.items()}
    variables: dict[Any, xr.Variable] = {}
    for table, label in zip(tables, labels, strict=True):
        at = np.ix_(*(indexes[dim].get_indexer(table[dim].to_numpy()) for dim in dims))
        for name in table:
            part = table.variables[name]
            if name not in variables:
                variables[name] = xr.Variable(dims, np.full(shape, np.nan))
            whole, new = variables[name], part.to_numpy()
            if whole.attrs.get("units", part.attrs.get("units")) != part.attrs.get("units", whole.attrs.get("units")):
                raise InputError(f"{label} has {name!r} in {part.attrs['units']}, and others in {whole.attrs['units']}")
            held = whole.data[at]
            if (abs(held - new) > 0).any():
                raise InputError(f"{label} gives {name!r} other values than an earlier table does for the same dates")
            whole.data[at] = np.where(np.isnan(new), held, new)
            faults = whole.attrs.get("faults", {}) | part.attrs.get("faults", {})
            whole.attrs = part.attrs | whole.attrs | ({"faults": faults} if faults else {})
        for axis in {"lat", "lon"}.intersection(table.coords):
            coords.setdefault(axis, ("station", np.full(shape[1], np.nan)))[1][at[1].ravel()] = table[axis].to_numpy()
    return xr.Dataset(variables, coords, tables[0].attrs)


def _time(table: xr.Dataset) -> str:
    return "year" if "year" in table.dims else "time"
