"""A field's variable in one file: how it is laid out, and reading from it."""

from collections.abc import Iterator
from math import ceil, prod
from typing import Literal

import numpy as np
import xarray as xr

from sstcast.data.flags import Flags
from sstcast.data.grids.accumulations import hours_between, in_their_own_hours, refuse_running_totals
from sstcast.data.grids.axes import Axes, Axis, attribute
from sstcast.data.grids.gaps import Gaps
from sstcast.data.grids.places import Places
from sstcast.data.grids.slabs import SLAB, slabs
from sstcast.data.grids.stores import Store
from sstcast.data.grids.times import steps_of
from sstcast.data.grids.units import Conversion, conversion_for, stated_units, typical_of
from sstcast.data.grids.variables import choose, each_step_of, running_mean_of
from sstcast.errors import InputError

Level = float | Literal["all"] | None
Slab = tuple[np.ndarray, slice, slice, np.ndarray]
_ORDER = ("time", "level", "lat", "lon")
_SAMPLE_VALUES = 2**19
_WHOLE_MAP_VALUES = 2**24
_LARGEST_CHUNK = 8  # slabs


class Part:
    def __init__(
        self, store: Store, wanted: str | None, level: Level, key: str, flags: Flags, before: "Part | None" = None
    ) -> None:
        self.store = store
        self._key = key
        with store.opened() as dataset:
            self.name = choose(dataset, wanted, store.label, key)
            self._where = f"{store.label}: {self.name}"
            variable = dataset.variables[self.name]
            axes = Axes.of(dataset, self.name)
            self.places = Places.of(dataset, self.name, axes, store.label)
            self.lat, self.lon = self.places.lat, self.places.lon
            self._dims = axes.dims | self.places.dims
            self._check_dimensions(variable)
            time = axes.coordinates["time"]
            self.steps = in_their_own_hours(steps_of(dataset, time, f"{store.label}: {time}"), variable)
            found = None
            if name := axes.coordinates.get("level"):
                found = Axis.of("level", dataset.variables[name], f"{store.label}: {name}")
            self.levels = found if found and len(found.values) > 1 else None
            self._picked = picked_levels(found, level, self._where, key)
            self.double = variable.dtype == np.float64
            self.long_name = attribute(variable, "long_name")
            self._chunks = self._chunks_of(variable)
            self.each_step = each_step_of(variable)
            self.running_mean = running_mean_of(self.name, variable)
            if "time" in self._dims and before is None:
                refuse_running_totals(variable, self._dims["time"], self.steps, self._where)
            self._gaps = Gaps(variable, flags, self._where, self._sample)
            self._stated_units = stated_units(variable, hours_between(self.steps))
            self._typical: float | None = None
            if before and before._stated_units == self._stated_units:
                self._typical = before._typical  # one look at the values serves a whole folder
            self.conversion: Conversion = conversion_for(
                self.name, variable, self._stated_units, lambda: self._typical_value(variable)
            )

    def read(self, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Iterator[Slab]:
        """Slab by slab: some of `steps`, their place among `rows` and `columns`, and [step, level, lat, lon] values."""
        with self.store.opened() as dataset:
            variable = dataset.variables[self.name]
            if self.places.mesh is None:
                yield from self._read_stored(variable, steps, self.lat.stored_at[rows], self.lon.stored_at[columns])
                return
            weights = self.places.mesh.weights(tuple(rows.tolist()), tuple(columns.tolist()))
            ys, xs = (np.arange(part.start, part.stop) for part in weights.stored)
            for some in _in_groups(steps, SLAB // (len(self._picked) * len(ys) * len(xs)), self._chunks[0]):
                maps = np.empty(
                    (len(some), len(self._picked), len(ys), len(xs)), np.float64 if self.double else np.float32
                )
                for group, y, x, slab in self._read_stored(variable, some, ys, xs):
                    maps[some.searchsorted(group), :, y, x] = slab
                yield some, slice(None), slice(None), weights(maps)

    def _read_stored(self, variable: xr.Variable, steps: np.ndarray, ys: np.ndarray, xs: np.ndarray) -> Iterator[Slab]:
        groups = [steps]
        if variable.encoding.get("whole_maps"):  # however few cells are asked for
            groups = _in_groups(steps, _WHOLE_MAP_VALUES // (len(self._picked) * prod(self.places.stored_shape)))
        for some in groups:
            for group, y, x in slabs(some, ys, xs, len(self._picked), self._chunks):
                values = self._slab(variable, slice(group[0], group[-1] + 1), y.stored, x.stored)
                if len(values) > len(group):
                    values = values[group - group[0]]
                yield group, y.result, x.result, self._gaps.converted(values, self.conversion, self._key)

    def _sample(self) -> np.ndarray:
        """Whole maps from all through the file."""
        count = len(self.steps.months)
        maps = max(1, _SAMPLE_VALUES // (prod(self.places.stored_shape) * len(self._picked)))
        stride = ceil(count / maps)
        while stride > 1 and np.gcd(stride, 12) > 1:  # so that it meets every month of the year
            stride += 1
        with self.store.opened() as dataset:
            return self._slab(dataset.variables[self.name], slice(None, None, stride), slice(None), slice(None))

    def _slab(self, variable: xr.Variable, time: slice, lat: slice, lon: slice) -> np.ndarray:
        """[step, level, lat, lon], as floats. The slices are of places in the file."""
        top = self._picked.min()
        wanted = {"time": time, "level": slice(top, self._picked.max() + 1), "lat": lat, "lon": lon}
        slab = self.store.loaded(variable.isel({dim: wanted[role] for role, dim in self._dims.items()}))
        dims = [self._dims[role] for role in _ORDER if role in self._dims]
        shape = [slab.sizes[self._dims[role]] if role in self._dims else 1 for role in _ORDER]
        values, *others = slab.transpose(..., *dims).to_numpy().reshape(-1, *shape)
        for other in others:  # ERA5's final and preliminary versions, of which each month has one
            values = np.where(np.isnan(values), other, values)
        if values.dtype.kind != "f":
            values = values.astype(float)
        if (np.diff(self._picked) == 1).all():  # all that were read, in order: no need for a copy
            return values
        return values[:, self._picked - top]

    def _check_dimensions(self, variable: xr.Variable) -> None:
        for dim, size in variable.sizes.items():
            if size != 1 and dim not in self._dims.values() and dim != "expver":
                raise InputError(
                    f"{self._where} has {size} values along {dim!r}, which is not time, level, latitude or longitude; "
                    "select one or average them first"
                )

    def _chunks_of(self, variable: xr.Variable) -> tuple[int, int, int]:
        """The blocks of time, lat and lon that cost no more to read whole than in part."""
        chunks = variable.encoding.get("preferred_chunks") or {}
        time, lat, lon = (self._dims.get(role) for role in ("time", "lat", "lon"))
        if not chunks and not self.store.remote:  # stored row by row
            outer = min(variable.get_axis_num(list(self.places.dims.values())))
            chunks = {dim: variable.sizes[dim] for dim in variable.dims[outer + 1 :]}
        return chunks.get(time, 1), chunks.get(lat, 1), chunks.get(lon, 1)

    def _typical_value(self, variable: xr.Variable) -> float:
        """From the middle latitude of one step or, if that is all missing, from whole maps."""
        if self._typical is None or np.isnan(self._typical):
            middle = self.places.stored_shape[0] // 2
            steps = np.unique(np.linspace(0, len(self.steps.months) - 1, 5, dtype=int))
            looks = [(0, slice(middle, middle + 1))] + [(step, slice(None)) for step in steps]
            self._typical = np.nan
            for step, rows in looks:
                self._typical = typical_of(self._slab(variable, slice(step, step + 1), rows, slice(None)))
                if np.isfinite(self._typical):
                    break
        return self._typical


def picked_levels(levels: Axis | None, level: Level, where: str, key: str) -> np.ndarray:
    """The places in the file of the levels to read. A file without levels is taken to hold the right one."""
    if levels is None:
        return np.array([0])
    if level == "all" or (level is None and len(levels.values) == 1):
        return levels.stored_at
    if isinstance(level, int | float | np.number):
        nearest = np.abs(levels.values - level).argmin()
        if np.isclose(levels.values[nearest], level, rtol=1e-3):
            return levels.stored_at[[nearest]]
    cause = f"has {len(levels.values)} levels" if level is None else f"has no level {level!r}"
    listed = ", ".join(f"{value:g}" for value in levels.values)
    raise InputError(f"{where} {cause}; set {key}.level to one of {listed}")


def _in_groups(steps: np.ndarray, most: int, chunk: int = 1) -> list[np.ndarray]:
    """Of at most so many, or of a whole chunk of time where that is not far more."""
    most = max(most, 1)
    length = max(most // chunk, 1) * chunk if chunk <= _LARGEST_CHUNK * most else _LARGEST_CHUNK * most
    return np.split(steps, np.flatnonzero(np.diff(steps // length)) + 1)
