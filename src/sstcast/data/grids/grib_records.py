"""A GRIB file of analyses as one dataset, in which each variable has its own times, levels and grid."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from sstcast.errors import InputError

_HOUR = 3600  # seconds
_SHORTEST_MONTH = 27 * 24 * _HOUR
_OVER_AN_INTERVAL = ("accum", "avg", "max", "min")  # ECMWF's monthly means have other step types, and no true interval
_WATER = {"m": "m", "m of water equivalent": "m", "kg m**-2": "mm"}
# They may change along one record, as where ERA5's preliminary months follow its final ones.
_FREE_KEYS = ("stepType", "stepUnits", "dataType", "edition", "centre", "centreDescription", "subCentre")


class _Header(NamedTuple):
    """Times are in seconds since 1970."""

    place: Any  # in the file
    step_type: str
    issued: int
    begins: int
    ends: int
    layer: tuple[float, int]  # its level and its member
    version: str  # ECMWF's `expver`: 0001 is final


class _Messages(Mapping):
    """Some of a file's, which are read only when they are asked for."""

    def __init__(self, stream: Any, places: list[Any]) -> None:
        self._stream, self._places = stream, places

    def __getitem__(self, place: Any) -> Any:
        return self._stream[place]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def record_in(stream: Any, label: str, options: dict[str, Any]) -> xr.Dataset:
    """`stream` is cfgrib's, and `options` are xarray's."""
    kinds: dict[tuple[Any, ...], list[_Header]] = defaultdict(list)
    for place, message in stream.items():
        header = _header(place, message)
        over = header.step_type if header.step_type in _OVER_AN_INTERVAL else ""
        kinds[message["paramId"], message["typeOfLevel"], over, message["gridType"], message["numberOfPoints"]].append(
            header
        )
    fields = [_field(stream, headers, label, options) for headers in kinds.values()]
    names = [str(next(iter(field.data_vars))) for field in fields]
    record = xr.Dataset()
    for number, (field, name, kind) in enumerate(zip(fields, names, kinds, strict=True), 1):
        # Such as `t` on pressure levels and at the surface.
        choices = [name] * (names.count(name) == 1) + [f"{name}_{kind[1]}", f"{name}_{number}"]
        field = field.rename({name: next(choice for choice in choices if choice not in record)})
        record = xr.merge([record, _apart_from(record, field, f"_{number}")], join="exact", compat="override")
    return record


def with_true_axes(dataset: xr.Dataset, message: Any, label: str) -> xr.Dataset:
    """cfgrib may sort the longitudes of a region across Greenwich, as GRIB 2 gives it, and not its values."""
    if "longitude" not in dataset.dims:
        return dataset
    if message.get("jPointsAreConsecutive"):
        raise InputError(f"{label} is stored column by column; convert it, for example: cdo -f nc copy in.grib out.nc")
    width = dataset.sizes["longitude"]
    axes = {"latitude": np.ravel(message["latitudes"])[::width], "longitude": np.ravel(message["longitudes"])[:width]}
    return dataset.assign_coords({name: (name, values, dataset[name].attrs) for name, values in axes.items()})


def _header(place: Any, message: Any) -> _Header:
    from cfgrib.cfmessage import from_grib_date_time

    issued, ends = from_grib_date_time(message), from_grib_date_time(message, "validityDate", "validityTime")
    step_type, begins = message["stepType"], ends
    if step_type in _OVER_AN_INTERVAL and (last := message["endStep:int"]):
        begins = issued + (ends - issued) * message["startStep:int"] // last  # whatever the steps' unit
    layer = message["level:float"], message.get("number") or 0
    return _Header(place, step_type, issued, begins, ends, layer, str(message.get("expver") or ""))


def _field(stream: Any, headers: list[_Header], label: str, options: dict[str, Any]) -> xr.Dataset:
    """One variable, with bounds for its times if it is over intervals."""
    # Of amounts that run on from one start, as through ERA5-Land's day, the last is the total.
    by_start = {(each.begins, each.layer, each.version): each for each in sorted(headers, key=lambda each: each.ends)}
    usual = Counter(each.ends - each.begins for each in by_start.values()).most_common(1)[0][0]
    whole = [each for each in by_start.values() if each.ends - each.begins >= min(usual, _SHORTEST_MONTH)]
    by_time = {(each.ends, each.layer): each for each in sorted(whole, key=lambda each: each.version, reverse=True)}
    if len({(each.ends, each.layer, each.issued) for each in headers}) > len({(h.ends, h.layer) for h in headers}):
        raise InputError(
            f"{label} holds forecasts of one time from several starts, and no forecastMonth; "
            "fetch monthly seasonal forecasts, or one step of each start"
        )
    messages = _Messages(stream, [each.place for each in by_time.values()])
    field = xr.open_dataset(messages, time_dims=("valid_time",), squeeze=False, ignore_keys=_FREE_KEYS, **options)  # type: ignore[arg-type]
    field = with_true_axes(field, stream[headers[0].place], label)
    (name,) = field.data_vars
    plain = [dim for dim in field[name].dims[:-1] if field.sizes[dim] == 1 and dim in field.indexes]
    field = field.squeeze([dim for dim in plain if dim not in ("valid_time", "latitude", "isobaricInhPa")], drop=True)
    variable = field.variables[name]
    variable.attrs["GRIB_stepType"] = headers[0].step_type
    variable.encoding = {"whole_maps": True}
    if not usual:
        return field
    if headers[0].step_type == "accum" and (water := _WATER.get(variable.attrs.get("units", ""))):
        variable.attrs["units"] = _per_interval(water, usual)
    bounds = sorted({each.ends: (each.begins, each.ends) for each in by_time.values()}.values(), key=lambda b: b[1])
    return field.assign_coords(valid_time_bnds=(("valid_time", "ends"), np.array(bounds)))


def _per_interval(units: str, seconds: int) -> str:
    if seconds >= _SHORTEST_MONTH:
        return f"{units}/month" if seconds < 2 * _SHORTEST_MONTH else units
    if seconds > 24 * _HOUR:
        return units
    hours = seconds / _HOUR
    return f"{units}/" + ("hour" if hours == 1 else "day" if hours == 24 else f"{hours:g}hr")


def _apart_from(record: xr.Dataset, field: xr.Dataset, suffix: str) -> xr.Dataset:
    """With names of its own for the axes that it does not share with the record."""
    held = record.variables
    dims: set[Any] = {dim for dim, size in field.sizes.items() if record.sizes.get(dim, size) != size}
    for name, axis in field.coords.items():
        if name in held and not held[name].equals(axis.variable):
            dims |= set(axis.dims) - {"ends"}
    if "valid_time" in held and ("valid_time_bnds" in held) != ("valid_time_bnds" in field.coords):
        dims.add("valid_time")
    names = map(str, dims | {name for name, axis in field.coords.items() if dims & set(axis.dims)})
    # Bounds are found by their name.
    return field.rename({name: re.sub("(_bnds)?$", rf"{suffix}\1", name, count=1) for name in names})
