"""A model's variable in one file: how it is laid out, and reading its members."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil, prod
from typing import Any

import numpy as np
import xarray as xr

from sstcast.data.ensembles.layout import Layout, is_member, is_model
from sstcast.data.ensembles.leads import Timetable
from sstcast.data.flags import Flags
from sstcast.data.grids.axes import Axes, Axis
from sstcast.data.grids.gaps import Gaps
from sstcast.data.grids.part import Level, picked_levels
from sstcast.data.grids.places import Places
from sstcast.data.grids.slabs import SLAB
from sstcast.data.grids.stores import Store
from sstcast.data.grids.units import conversion_for, stated_units, typical_of
from sstcast.data.grids.variables import is_difference
from sstcast.errors import InputError
from sstcast.settings.data import Model

_SAMPLE_ENTRIES = 5
_MOST_AT_ONCE = 2**24  # values


class Part:
    """In the shapes below, `*place` is row and column for a grid, station for stations, and nothing for an index."""

    def __init__(self, store: Store, given: Model, level: Level, key: str) -> None:
        self.store = store
        self._key = key
        with store.opened() as dataset:
            layout = Layout.of(dataset)
            if layout is None:
                raise InputError(
                    f"{store.label} has no axes of starts and leads, such as S and L, forecast_reference_time and "
                    f"forecastMonth, or init and lead; it has {', '.join(map(str, dataset.dims)) or 'none'}"
                )
            self.name = one_variable(layout.variables(dataset), given.variable, store.label, key)
            self._where = f"{store.label}: {self.name}"
            self.timetable = Timetable.of(dataset, layout, given.start_lead, store.label, key)
            self._entry_sizes = {dim: dataset.sizes[dim] for dim in layout.dims}
            self._find_axes(dataset, level)
            variable = dataset.variables[self.name]
            self._is_small = variable.size <= SLAB
            self._chunks = variable.encoding.get("preferred_chunks") or {}
            self._gaps = Gaps(variable, Flags(given.missing, given.real), self._where, self._sample)
            self.is_difference = is_difference(self.name, variable)
            self.stated_units = given.units or stated_units(variable)
            self.conversion = conversion_for(self.name, variable, self.stated_units, lambda: typical_of(self._sample()))

    def members(self, model: int, entries: np.ndarray, cells: tuple[np.ndarray, ...]) -> Iterator[np.ndarray]:
        """[member, column] for each entry of the timetable. `cells` has the file's places along each axis of space."""
        if self._is_small:
            for entry in entries:
                yield _at(self._whole[model, entry], cells)
            return
        around = [slice(places.min(), places.max() + 1) for places in cells]
        within = tuple(places - places.min() for places in cells)
        values_each = self.member_count * prod(int(np.ptp(places)) + 1 for places in cells)
        with self.store.opened() as dataset:
            for group in self._groups(entries, values_each):
                for slab in self._slabs(dataset, model, group, around):
                    yield self._gaps.converted(_at(slab, within), self.conversion, self._key)

    def _find_axes(self, dataset: xr.Dataset, level: Level) -> None:
        variable = dataset.variables[self.name]
        axes = Axes.of(dataset, self.name)
        places = Places.of(dataset, self.name, axes, self.store.label) if axes.is_map else None
        if places and places.mesh:
            raise InputError(
                f"{self._where} is on a curvilinear grid, and a model's forecasts need a regular one; "
                "regrid it, for example: cdo remapbil,r360x180 in.nc out.nc"
            )
        found = {}
        if name := axes.coordinates.get("level"):
            found["level"] = Axis.of("level", dataset.variables[name], f"{self.store.label}: {name}")
        self.grid = (places.lat, places.lon) if places else None
        self._place_dims = [places.dims["lat"], places.dims["lon"]] if places else []
        self._fixed = {}  # the one place that is read along some dimensions
        self.levels = found["level"].values.tolist() if "level" in found else []
        if "level" in found:
            self._fixed[axes.dims["level"]] = int(picked_levels(found["level"], level, self._where, self._key)[0])

        self._member_dims, self._model_dim = [], None
        self.models: list[str] = []
        self.stations: list[str] = []
        for dim in map(str, variable.dims):
            if dim in (*self._entry_sizes, *self._place_dims, *self._fixed):
                continue
            if is_model(dim):
                self._model_dim, self.models = dim, _labels(dataset, dim)
            elif variable.sizes[dim] == 1 or is_member(dim, dataset):
                self._member_dims.append(dim)
            elif dim.lower() in ("station", "stations") and not self._place_dims:
                self._place_dims, self.stations = [dim], _labels(dataset, dim)
            else:
                raise InputError(
                    f"{self._where} has {variable.sizes[dim]} values along {dim!r}, which is no start, lead, member, "
                    "model, level, latitude or longitude; select one, or rename it"
                )
        self.member_count = prod(variable.sizes[dim] for dim in self._member_dims)
        self._place_shape = [variable.sizes[dim] for dim in self._place_dims]
        if not variable.size:
            raise InputError(f"{self._where} is empty")

    @cached_property
    def _whole(self) -> np.ndarray:
        """[model, entry, member, *place]. Many small reads would cost far more than one."""
        order = [*filter(None, [self._model_dim]), *self._entry_sizes, *self._member_dims, *self._place_dims]
        with self.store.opened() as dataset:
            values = _floats(dataset.variables[self.name].isel(self._fixed).load().transpose(*order))
        values = values.reshape(len(self.models) or 1, -1, self.member_count, *self._place_shape)
        return self._gaps.converted(values, self.conversion, self._key)

    def _indices(self, entries: np.ndarray) -> dict[str, np.ndarray]:
        """Where entries lie along each dimension of the starts and leads."""
        sizes = self._entry_sizes
        return dict(zip(sizes, np.unravel_index(entries, tuple(sizes.values())), strict=True)) if sizes else {}

    def _groups(self, entries: np.ndarray, values_each: int) -> Iterator[np.ndarray]:
        """Neighbours in one compressed chunk are read together, since each read unpacks all of it."""
        is_apart = np.zeros(len(entries) - 1, bool)
        for dim, indices in self._indices(entries).items():
            is_apart |= np.diff(indices // self._chunks.get(dim, 1)) != 0
        for group in np.split(entries, np.flatnonzero(is_apart) + 1):
            yield from np.array_split(group, min(len(group), ceil(len(group) * values_each / _MOST_AT_ONCE)))

    def _slabs(self, dataset: xr.Dataset, model: int, entries: np.ndarray, around: list[slice]) -> Iterator[np.ndarray]:
        """[member, *place] for each entry, as stored, from one read."""
        indices = self._indices(entries)
        wanted: dict[str, Any] = {dim: np.unique(along) for dim, along in indices.items()}
        wanted |= self._fixed | dict(zip(self._place_dims, around, strict=False))
        if self._model_dim:
            wanted[self._model_dim] = model
        read = dataset.variables[self.name].isel(wanted).load()
        values = _floats(read.transpose(*indices, *self._member_dims, *self._place_dims))
        for number in range(len(entries)):
            slab = values[tuple(wanted[dim].searchsorted(along[number]) for dim, along in indices.items())]
            yield slab.reshape(self.member_count, *slab.shape[len(self._member_dims) :])

    def _sample(self) -> np.ndarray:
        """Values from all through the file."""
        with self.store.opened() as dataset:
            if self._is_small:
                return _floats(dataset.variables[self.name].isel(self._fixed)).ravel()
            entries = np.unique(np.linspace(0, len(self.timetable.starts) - 1, _SAMPLE_ENTRIES, dtype=int))
            slabs = (next(self._slabs(dataset, 0, entry, [])) for entry in entries[:, None])
            return np.concatenate([members[0].flatten() for members in slabs])


def one_variable(names: list[str], wanted: str | None, label: str, key: str) -> str:
    if not names:
        raise InputError(f"{label} has no variable along its starts and leads")
    found = names
    if wanted is not None:
        found = [wanted] if wanted in names else [name for name in names if name.lower() == wanted.lower()]
    if len(found) != 1:
        cause = "has several variables" if found else f"has no variable {wanted!r}"
        raise InputError(f"{label} {cause}; set {key}.variable to one of {', '.join(names)}")
    return found[0]


def _labels(dataset: xr.Dataset, dim: str) -> list[str]:
    return [label.strip() for label in dataset[dim].to_numpy().astype(str).tolist()]


def _floats(variable: xr.Variable) -> np.ndarray:
    values = variable.to_numpy()
    return values if values.dtype.kind == "f" else values.astype(float)


def _at(members: np.ndarray, cells: tuple[np.ndarray, ...]) -> np.ndarray:
    for axis, places in enumerate(cells, 1):
        members = members.take(places, axis)
    return members.reshape(len(members), -1)
