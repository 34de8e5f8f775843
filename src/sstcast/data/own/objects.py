"""A user's pandas and xarray objects: made ready for the readers, and kept as files for a tracked run."""

from collections.abc import Hashable, Sequence
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.data.grids.axes import is_mesh, role_of
from sstcast.data.grids.stations import names_for_an_object
from sstcast.data.tables.units import units_named
from sstcast.errors import InputError

SAVED_INPUTS = "inputs"  # the folder in which a tracked run keeps them
Labelled = xr.DataArray | xr.Dataset

_MARK = "sstcast_object"  # a global attribute of the files that `save_object` writes
_SLASH = "\N{DIVISION SLASH}"  # netCDF allows no "/" in a name


def readable(given: object, key: str) -> Labelled | str:
    """Monthly numbers on an index of dates go to xarray. Any other frame becomes text, to be read as a file would."""
    if isinstance(given, xr.DataArray | xr.Dataset):
        return given
    if not isinstance(given, pd.Series | pd.DataFrame):
        kind = type(given).__name__
        raise InputError(f"{key}.path has the type {kind}; give a path, or an xarray or pandas object with dates")
    if given.empty:
        raise InputError(f"{key}.path is empty")
    frame = given.to_frame("value" if given.name is None else given.name) if isinstance(given, pd.Series) else given
    if isinstance(frame.columns, pd.MultiIndex) or frame.columns.has_duplicates:
        raise InputError(f"{key}.path needs one row of column names, each of them once")
    frame = frame.rename(columns=str).rename_axis(columns=None)
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.to_timestamp()
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.tz_localize(None).rename_axis("time")
        is_monthly = frame.index.to_period("M").is_unique and not frame.index.hasnans
        if is_monthly and all(pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes):
            columns = {}
            for name, column in frame.items():
                units = given.attrs.get("units") or units_named(name)
                columns[name] = "time", column.to_numpy(float, na_value=np.nan), {"units": units} if units else {}
            return xr.Dataset(columns, {"time": frame.index.to_numpy()})
    if frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index):
        # Row numbers, unless they are years and no column gives any.
        has_dates = any(name.casefold() in ("year", "date", "time") for name in frame.columns)
        if has_dates or not frame.index.to_series().between(1000, 2999).all():
            return frame.to_csv(sep="\t", index=False, lineterminator="\n")
        frame = frame.rename_axis("year")
    return frame.to_csv(sep="\t", lineterminator="\n")


def with_plain_places(content: Labelled) -> tuple[Labelled, bool]:
    """With a dimension for a strip's one latitude, and names for stacked places; and whether it is a map."""
    for dim in content.dims:
        if isinstance(index := content.indexes.get(dim), pd.MultiIndex):
            content = content.reset_index(dim).assign_coords({dim: [", ".join(map(str, labels)) for labels in index]})
    axes = [content[name] for name, role in _roles(content).items() if role in ("lat", "lon")]
    if len(axes) == 2 and axes[0].dims == axes[1].dims != () and is_mesh(_as_dataset(content), axes[0].variable):
        return content, True
    if len(axes) == 2 and axes[0].dims != axes[1].dims and axes[0].size * axes[1].size > 1:
        return content.expand_dims([axis.name for axis in axes if not axis.dims]), True
    arrays = content.data_vars.values() if isinstance(content, xr.Dataset) else [content]
    return content, any(sum(size > 1 for size in array.shape) >= 3 for array in arrays)


def labelling_of(content: Labelled) -> tuple[str, ...]:
    """See `Target.labelling`."""
    roles = _roles(content)
    found = []
    if any(role == "lon" and (content[name] < 0).any() for name, role in roles.items()):
        found.append("negative longitudes")
    stations = [dim for dim in content.dims if dim != "year" and not roles.get(dim) and content.sizes[dim] > 1]
    if (
        len(stations) == 1
        and content[stations[0]].dtype.kind in "iu"
        and names_for_an_object(_as_dataset(content), stations[0]) is None
    ):
        found.append("numbers")
    return tuple(found)


def as_labelled_by_the_user(dataset: xr.Dataset, labelling: Sequence[str]) -> xr.Dataset:
    """So that results line up with the object that they came from."""
    if "negative longitudes" in labelling and "lon" in dataset.coords:
        dataset = dataset.assign_coords(
            lon=dataset.lon.copy(data=((dataset.lon.to_numpy() + 180) % 360 - 180).round(10))
        )
        if "lon" in dataset.dims:
            dataset = dataset.sortby("lon")
    if "numbers" in labelling and "station" in dataset.dims:
        dataset = dataset.assign_coords(station=dataset.station.astype(int))
    return dataset


def _as_dataset(content: Labelled) -> xr.Dataset:
    return content.to_dataset(name=content.name or "value") if isinstance(content, xr.DataArray) else content


def _roles(content: Labelled) -> dict[Hashable, str | None]:
    return {name: role_of(str(name), axis.variable) for name, axis in content.coords.items() if axis.ndim <= 1}


def save_object(given: object, stem: Path, key: str) -> Path:
    """As a file from which the readers get what they would get from the object."""
    content = readable(given, key)
    stem.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path = stem.with_name(f"{stem.name}.tsv")
        path.write_text(content, encoding="utf-8")
        return path
    content = with_plain_places(content)[0]
    dataset = _as_dataset(content)
    dataset = dataset.drop_encoding().rename({name: str(name).replace("/", _SLASH) for name in dataset.data_vars})
    periods = {name: index.to_timestamp() for name, index in dataset.indexes.items() if hasattr(index, "to_timestamp")}
    dataset = dataset.assign_coords(periods)
    for variable in dataset.variables.values():
        variable.attrs = _storable(variable.attrs)
    dataset.attrs = _storable(content.attrs) | {_MARK: 1}
    path = stem.with_name(f"{stem.name}.nc")
    try:
        dataset.to_netcdf(path)
    except (TypeError, ValueError, NotImplementedError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{key}.path cannot be stored with the run ({cause}); save it, and give its path") from error
    return path


def saved_object(path: Path) -> xr.Dataset | None:
    """Read lazily. None unless `save_object` wrote that netCDF file."""
    if path.parent.name != SAVED_INPUTS:
        return None
    try:
        with xr.open_dataset(path, decode_cf=False) as raw:
            if _MARK not in raw.attrs:
                return None
    except (OSError, ValueError):  # the readers of grids say what is wrong with it
        return None
    dataset = xr.open_dataset(path)
    return dataset.rename({name: str(name).replace(_SLASH, "/") for name in dataset.data_vars})


def _storable(attrs: dict[Any, Any]) -> dict[Any, Any]:
    return {
        name: value
        for name, value in attrs.items()
        if isinstance(value, str | Number | np.ndarray) and not isinstance(value, bool)
    }
