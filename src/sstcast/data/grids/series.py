"""netCDF files that hold indices or stations, and no map."""

from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.data.grids.axes import role_of
from sstcast.data.grids.stores import stores_of
from sstcast.data.grids.times import steps_of
from sstcast.errors import InputError


def read_series(path: str | Path) -> xr.Dataset | None:
    """As `read_table` gives a table. None for several files, or one with a map or without a time axis."""
    store, *others = stores_of(path)
    with store.opened() as dataset:
        roles = {str(name): role_of(str(name), each) for name, each in dataset.variables.items() if each.ndim == 1}
        time = next((name for name, role in roles.items() if role == "time"), None)
        if others or time is None or any(each.squeeze().ndim > 2 for each in dataset.data_vars.values()):
            return None
        dim, places = dataset[time].dims[0], {name: role for name, role in roles.items() if role in ("lat", "lon")}
        names = [
            name
            for name, each in dataset.data_vars.items()
            if dim in each.dims
            and each.dtype.kind in "iuf"
            and name != time
            and not str(name).endswith(("bnds", "bounds"))
        ]
        if not names or len({dataset[name].dims[0] for name in places if dataset[name].size > 1}) > 1:
            return None
        steps = steps_of(dataset, time, f"{store.label}: {time}")
        table = dataset.set_coords(list(places))[names].rename(places).drop_vars(time, errors="ignore").load()
    months, counts = np.unique(steps.months, return_counts=True)
    if (counts > 1).any():
        raise InputError(
            f"{store.label}: {month_label(months[counts.argmax()])} appears more than once; make it monthly"
        )
    table = table.squeeze(drop=True).rename({dim: "time"}).assign_coords(time=to_dates(steps.months)).sortby("time")
    table = table.rename(dict.fromkeys(set(table.dims) - {"time"}, "station"))
    if "station" in table.dims:
        table = table.assign_coords(station=table.station.astype(str))
    return table.drop_attrs(deep=False).assign_attrs(span=steps.span).transpose("time", ...)
