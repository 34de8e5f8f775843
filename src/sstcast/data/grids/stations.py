"""The CF conventions' layouts of stations, each brought to a row for each time and a named column for each station."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
import xarray as xr

from sstcast.data.grids.axes import attribute, role_of
from sstcast.errors import InputError

_NAMES = ("station_name", "station_id", "station", "stn_name", "name", "site_name", "site", "stn", "id", "wmo_id")
_MOST_VALUES = 2**28  # in the table that ragged series come to


def on_one_time_axis(dataset: xr.Dataset, label: str) -> xr.Dataset:
    """Of ragged arrays, contiguous or indexed, and of stations with their own times. Other datasets pass."""
    times = [
        name for name, variable in dataset.variables.items() if variable.ndim and role_of(str(name), variable) == "time"
    ]
    times = [name for name in times if not str(name).endswith(("bnds", "bounds"))]
    if not times:
        return dataset
    name = min(times, key=lambda name: (name != "time", dataset.variables[name].ndim))
    time = dataset.variables[name]
    if (found := _owners(dataset, time, label)) is None:
        return dataset
    station_dim, owners = found
    count, stamps = dataset.sizes[station_dim], time.to_numpy().ravel()
    is_known = np.flatnonzero(time.notnull().to_numpy().ravel() & (owners >= 0) & (owners < count))
    distinct, firsts, rows = np.unique(stamps[is_known], return_index=True, return_inverse=True)
    cells = rows * count + owners[is_known].astype(int)
    if len(np.unique(cells)) < len(cells):
        raise InputError(f"{label}: a station has one time more than once")
    if len(distinct) * count > _MOST_VALUES:
        raise InputError(
            f"{label}: its {count:,} stations have {len(distinct):,} times between them; give days or months"
        )

    variables = {"time": xr.Variable("time", distinct, time.attrs, time.encoding)}
    for other, variable in dataset.variables.items():
        if not set(variable.dims) & (set(time.dims) - {station_dim}):
            variables[str(other)] = variable
        elif other == attribute(time, "bounds"):
            edges = variable.transpose(*time.dims, ...).to_numpy().reshape(len(stamps), -1)
            variables[str(other)] = xr.Variable(("time", variable.dims[-1]), edges[is_known[firsts]], variable.attrs)
        elif other != name and _is_a_series(variable, time):
            table = np.full(len(distinct) * count, np.nan, np.result_type(variable.dtype, np.float32))
            table[cells] = variable.transpose(*time.dims).to_numpy().ravel()[is_known]
            variables[str(other)] = xr.Variable(
                ("time", station_dim), table.reshape(-1, count), variable.attrs, variable.encoding
            )
    return xr.Dataset(variables, attrs=dataset.attrs).set_coords([name for name in dataset.coords if name in variables])


def station_names(dataset: xr.Dataset, dim: Hashable | None) -> np.ndarray | None:
    """Along that dimension or, with None, of a file's lone station. They are told apart if two are alike."""
    dims = () if dim is None else (dim,)
    along = {
        str(name): _joined(variable)
        for name, variable in dataset.variables.items()
        if _joined_dims(variable, dims) == dims or (dim is None and variable.size == 1)
    }
    by_role = [name for name in along if attribute(along[name], "cf_role").lower() in ("timeseries_id", "station_id")]
    # A dimension's own labels may only count its stations.
    counts = dim not in along or (
        along[str(dim)].dtype.kind in "iuf" and along[str(dim)].values.max() <= along[str(dim)].size
    )
    by_name = [name for wanted in _NAMES for name in along if name.lower() == wanted and name != dim] if counts else []
    chosen = [*by_role, *by_name, *([str(dim)] if dim in along else [])]
    return _apart(_as_text(along[chosen[0]].to_numpy().ravel())) if chosen else None


def names_for_an_object(dataset: xr.Dataset, dim: Hashable) -> np.ndarray | None:
    """None where it keeps its own labels, with which its results line up: unless a `cf_role` names the stations."""
    has_role = any(
        "cf_role" in each.attrs for name, each in dataset.variables.items() if name != dim and dim in each.dims
    )
    return station_names(dataset, dim) if has_role or dim not in dataset.variables else None


def _owners(dataset: xr.Dataset, time: xr.Variable, label: str) -> tuple[Hashable, np.ndarray] | None:
    """The stations' dimension, and the station of each of the times."""
    for variable in dataset.variables.values():
        if variable.ndim == 1 and (attribute(variable, "sample_dimension"),) == time.dims:
            sizes = np.nan_to_num(variable.to_numpy()).astype(int)
            if sizes.min(initial=0) < 0 or sizes.sum() > time.size:
                raise InputError(
                    f"{label}: its stations' counts add up to {sizes.sum():,}, and it has {time.size:,} times"
                )
            owners = np.repeat(np.arange(len(sizes)), sizes)
            return variable.dims[0], np.pad(owners, (0, time.size - len(owners)), constant_values=-1)
        if variable.dims == time.dims and (dim := attribute(variable, "instance_dimension")) in dataset.dims:
            return dim, variable.to_numpy()
    for name, variable in dataset.variables.items() if time.ndim == 2 else ():
        names_a_place = "cf_role" in variable.attrs or role_of(str(name), variable) == "lat"
        if names_a_place and variable.ndim == 1 and variable.dims[0] in time.dims:
            return variable.dims[0], np.indices(time.shape)[time.get_axis_num(variable.dims[0])].ravel()
    return None


def _is_a_series(variable: xr.Variable, time: xr.Variable) -> bool:
    return (
        set(variable.dims) == set(time.dims)
        and variable.dtype.kind in "iuf"
        and "instance_dimension" not in variable.attrs
    )


def _joined_dims(variable: xr.Variable, wanted: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    return variable.dims[:-1] if variable.dtype == "S1" and variable.ndim > len(wanted) else variable.dims


def _joined(variable: xr.Variable) -> xr.Variable:
    """An array of characters that xarray has left as it is, as strings."""
    if variable.dtype != "S1" or variable.ndim < 2:
        return variable
    characters = np.ascontiguousarray(variable.to_numpy())
    return xr.Variable(variable.dims[:-1], characters.view(f"S{variable.shape[-1]}")[..., 0], variable.attrs)


def _as_text(labels: np.ndarray) -> list[str]:
    if len(labels) and isinstance(labels[0], bytes):
        from charset_normalizer import from_bytes

        lines = b"\n".join(label.partition(b"\0")[0].replace(b"\n", b" ") for label in labels)
        text = from_bytes(lines, cp_isolation=["utf_8", "latin_1"], threshold=100).best()
        return [name.strip() for name in str(text).split("\n")]
    if labels.dtype.kind == "f":  # numbers that had a fill value
        return [f"{label:.15g}" for label in labels]
    return [str(label).strip() for label in labels]


def _apart(names: list[str]) -> np.ndarray:
    seen: Counter[str] = Counter()
    distinct = []
    for number, name in enumerate(names):
        seen[name] += 1
        distinct.append(str(number) if not name else name if seen[name] == 1 else f"{name} ({seen[name]})")
    return np.array(distinct)
