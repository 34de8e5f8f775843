"""netCDF files and xarray objects that hold indices or stations, and no map."""

from collections.abc import Hashable
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.steps import MODEL_CALENDARS, first_days
from sstcast.data.flags import Flags, doubtful_value, mask_flags
from sstcast.data.grids.accumulations import hours_between, in_their_own_hours, refuse_running_totals
from sstcast.data.grids.axes import Axes, role_of
from sstcast.data.grids.gaps import Gaps
from sstcast.data.grids.schedule import Schedule
from sstcast.data.grids.stations import on_one_time_axis, station_names
from sstcast.data.grids.stepping import Stepping
from sstcast.data.grids.stores import Store, stores_of
from sstcast.data.grids.times import Steps, steps_of
from sstcast.data.grids.units import stated_units
from sstcast.data.grids.variables import each_step_of, running_mean_of
from sstcast.errors import InputError


def read_series(path: str | Path, flags: Flags | None = None) -> xr.Dataset | None:
    """As `read_with_doubts` gives a table. None for a map, or a file without a time axis.

    Several files may hold other years, or other stations.
    """
    stores, tables = stores_of(path), []
    for store in stores:
        with store.opened() as dataset:
            table = _table_in(dataset, store.label, flags or Flags(), is_one_of_many=len(stores) > 1)
        if table is None and not tables:
            return None
        if table is None:
            raise InputError(f"{store.label} holds no series, and {stores[0].label} does")
        tables.append(table)
    return tables[0] if len(tables) == 1 else _joined(tables, stores)


def as_table(data: xr.DataArray | xr.Dataset, flags: Flags, key: str) -> xr.Dataset:
    """The same for an object, whose time is a dimension of dates or of `year`s."""
    given = data.to_dataset(name=data.name or "value") if isinstance(data, xr.DataArray) else data
    given = on_one_time_axis(given, key)
    dated = [
        dim for dim in given.dims if dim in given.coords and given[dim].dtype.kind in "MO" and hasattr(given[dim], "dt")
    ]
    if "year" not in given.dims and len(dated) != 1:
        raise InputError(f"{key} needs one dimension of dates, or one called `year`; it has {list(given.dims)}")
    with Store(key, given).opened() as dataset:
        dim = "year" if "year" in dataset.dims else dated[0]
        steps = None if dim == "year" else steps_of(dataset, str(dim), f"{key}: {dim}")
        table = dataset.set_coords(list(_places_in(dataset, dim)))[_series_along(dataset, dim)].load()
        table = table.rename({long: long[:3] for long in ("latitude", "longitude") if long in table.coords})
        if others := [other for other in table.dims if other != dim]:
            table = _by_station(table, others[0], dataset)
    table = _without_flags(table, flags, key, steps).drop_attrs(deep=False)
    table = table if steps is None else _dated(table, dim, steps, key)
    return table.assign_attrs(
        {"span": 1} | table.attrs | {name: given.attrs[name] for name in given.attrs if name != "step"}
    )


def _table_in(dataset: xr.Dataset, label: str, flags: Flags, is_one_of_many: bool) -> xr.Dataset | None:
    if any(
        variable.squeeze().ndim > 2
        for variable in dataset.data_vars.values()
        if variable.dtype.kind in "iuf" and _is_measured(variable)
    ):
        return None
    dataset = on_one_time_axis(dataset, label)
    axes = {str(name): variable for name, variable in dataset.variables.items() if variable.ndim == 1}
    times = [name for name in axes if role_of(name, axes[name]) == "time"]
    if not times:
        return None
    time = max(times, key=lambda name: (name in dataset.dims, name == "time"))  # a station's first day is a time too
    dim = dataset[time].dims[0]
    places = _places_in(dataset, dim)
    names = [name for name in _series_along(dataset, dim) if name != time]
    is_a_map = len({dataset[name].dims for name in places if dataset[name].size > 1}) > 1
    if is_one_of_many:  # of a file a month, each may have a single map
        is_a_map |= len({dataset[name].dims for name in places}) > 1
    if not names or is_a_map or any(Axes.of(dataset, str(name)).scattered for name in names):
        return None
    steps = steps_of(dataset, time, f"{label}: {time}")
    table = dataset.set_coords(list(places))[names].drop_vars(time, errors="ignore").rename(places).load()
    position = {
        role: table[role].values.reshape(1)
        for role in places.values()
        if role in table.coords and table[role].size == 1
    }
    table = table.squeeze([other for other in table.dims if other != dim and table.sizes[other] == 1], drop=True)
    if len(others := set(table.dims) - {dim}) > 1:
        raise InputError(f"{label} has series along {' and '.join(sorted(map(str, others)))}; keep the stations of one")
    if others:
        table = _by_station(table, others.pop(), dataset)
    elif is_one_of_many and ((lone := station_names(dataset, None)) is not None or position):
        named = [Path(label).stem] if lone is None else lone
        table = table.reset_coords(drop=True).expand_dims(station=named)
        table = table.assign_coords({role: ("station", value) for role, value in position.items()})
    if "station" in table.dims:
        table = table.assign_coords(station=table.station.astype(str))
    for name in names:
        refuse_running_totals(table.variables[name], str(dim), steps, f"{label}: {name}")
        steps = in_their_own_hours(steps, table.variables[name])
    return _dated(_without_flags(table, flags, label, steps), dim, steps, label).transpose("time", ...)


def _places_in(dataset: xr.Dataset, dim: Hashable) -> dict[str, str]:
    """Its latitude and its longitude, each with its role."""
    found: dict[str, str] = {}
    for name, variable in dataset.variables.items():
        role = role_of(str(name), variable)
        if role in ("lat", "lon") and variable.ndim <= 1 and dim not in variable.dims and role not in found.values():
            found[str(name)] = str(role)
    return found


def _by_station(table: xr.Dataset, dim: Hashable, dataset: xr.Dataset) -> xr.Dataset:
    names = station_names(dataset, dim)
    if names is not None and (dim not in table.indexes or (names != table[dim].values.astype(str)).any()):
        table = table.drop_vars("station", errors="ignore").assign_coords({dim: names})
    return table if dim == "station" else table.drop_vars("station", errors="ignore").rename({dim: "station"})


def _joined(tables: list[xr.Dataset], stores: list[Store]) -> xr.Dataset:
    first = tables[0]
    for table, store in zip(tables, stores, strict=True):
        shared = [name for name in table.data_vars if name in first]
        if (table.attrs, set(table.dims)) != (first.attrs, set(first.dims)) or any(
            table[name].attrs.get("units") != first[name].attrs.get("units") for name in shared
        ):
            raise InputError(
                f"{stores[0].label} and {store.label} differ in their time step, their units or their layout"
            )
    try:
        joined = xr.merge([table.reset_coords(drop=True) for table in tables], join="outer", compat="no_conflicts")
    except xr.MergeError as error:
        raise InputError(
            f"{stores[0].label} to {stores[-1].label} overlap: two hold other values for one date"
        ) from error
    if "station" in first.dims and all({"lat", "lon"} <= set(table.coords) for table in tables):
        places = xr.concat(
            [table.lat.reset_coords(drop=True).to_dataset().assign(lon=table.lon.variable) for table in tables],
            "station",
        )
        joined = joined.assign_coords(places.drop_duplicates("station").reindex(station=joined.station).data_vars)
    return joined


def _series_along(dataset: xr.Dataset, dim: Hashable) -> list[Hashable]:
    return [
        name
        for name, variable in dataset.data_vars.items()
        if dim in variable.dims and variable.dtype.kind in "iufb" and _is_measured(variable)
    ]


def _is_measured(variable: xr.DataArray) -> bool:
    """Not bounds, and not marks of quality."""
    return not str(variable.name).endswith(("bnds", "bounds")) and "flag_meanings" not in variable.attrs


def _dated(table: xr.Dataset, dim: Hashable, steps: Steps, label: str) -> xr.Dataset:
    """Hours become days. Days, pentads and dekads stay as they are, for `stepped.by_month`."""
    table = table.drop_attrs(deep=False).rename({dim: "time"})
    table = table.drop_vars([name for name, coord in table.coords.items() if "time" in coord.dims])
    schedule = Schedule.of([steps], [label])
    table = table.isel(time=schedule.places)
    if schedule.name == "monthly":
        return table.assign_coords(time=to_dates(schedule.steps.months)).assign_attrs(span=steps.span)
    if schedule.step is None:
        raise InputError(f"{label} has {schedule.name} values; give hours, days, pentads, dekads or months")
    attrs = {"span": 1, "step": schedule.step} | ({"hourly": 1} if schedule.per_day > 1 else {})
    if schedule.step != "daily":
        return table.assign_coords(
            time=first_days(schedule.steps.dates, schedule.step).astype("datetime64[s]")
        ).assign_attrs(attrs)
    table = table.assign_attrs(attrs, **({"calendar": steps.calendar} if steps.calendar in MODEL_CALENDARS else {}))
    days, columns = np.array([], "datetime64[D]"), {}
    for name in table.data_vars:
        variable = table.variables[name].transpose("time", ...)
        days, values = Stepping(schedule).as_days(variable.to_numpy().reshape(len(variable), -1))
        columns[name] = xr.Variable(variable.dims, values.reshape(-1, *variable.shape[1:]), variable.attrs)
    return xr.Dataset(columns, {**table.coords, "time": days.astype("datetime64[s]")}, table.attrs)


def _without_flags(table: xr.Dataset, flags: Flags, label: str, steps: Steps | None) -> xr.Dataset:
    """With the attributes that a table's columns have."""
    variables = {}
    for name in table.data_vars:
        variable = table.variables[name]
        stored = variable.to_numpy()
        if stored.dtype.kind != "f":
            stored = stored.astype(float)
        values = Gaps(variable, flags, f"{label}: {name}", stored.ravel).declared(stored)
        values = mask_flags(values.reshape(-1, 1), flags).reshape(stored.shape).astype(stored.dtype)
        attrs = {
            "units": stated_units(variable, hours_between(steps) if steps else np.inf) or None,
            "each_step": each_step_of(variable),
            "doubtful": doubtful_value(values, flags),
            "running_mean": running_mean_of(str(name), variable),
        }
        attrs = {key: value for key, value in attrs.items() if value is not None}
        variables[name] = xr.Variable(variable.dims, values, attrs)
    return table.assign(variables)
