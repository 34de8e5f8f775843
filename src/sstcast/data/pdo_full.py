"""Study B with all seven series computed from grids."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from sstcast.climate.indices import INDICES, Index, thermocline_depth
from sstcast.climate.months import month_index, month_label, to_dates
from sstcast.climate.regions import Box
from sstcast.data.datasets import PDO_SMOOTHING
from sstcast.data.grids import Field, open_field
from sstcast.data.grids.axes import extent
from sstcast.data.grids.field import cells_in
from sstcast.data.grids.part import Level
from sstcast.data.record import Columns, Record
from sstcast.data.source import Gridded, Source, as_in_the_papers
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.settings import data as settings

FIELD_OF = {
    "pdo": "sst", "nino34": "sst", "npi": "pressure", "ao": "pressure", "amo": "sst", "ssh_koe": "ssh",
    "ther_koe": "temperature",
}  # fmt: skip
DRIVERS = settings.PdoFull.drivers
_PROFILE_MONTHS = 120  # read at once: only the thermocline's depth is kept

OwnFile = Mapping[str, Any] | None  # `path`, and `variable` and `level` if the file needs them


def pdo_full(
    source: Source,
    years: Sequence[int] = settings.PdoFull.years,
    drivers: Sequence[str] = settings.PdoFull.drivers,
    sst: OwnFile = None,
    pressure: OwnFile = None,
    ssh: OwnFile = None,
    temperature: OwnFile = None,
) -> Task:
    """The smoothed PDO index from its drivers of the same month. A field without a path comes from `source`."""
    settings.PdoFull(years)
    source = as_in_the_papers(source)
    drivers = _checked(drivers)
    given = {"sst": sst, "pressure": pressure, "ssh": ssh, "temperature": temperature}
    series_of = {field: [name for name in ("pdo", *drivers) if FIELD_OF[name] == field] for field in given}
    users_fields: dict[str, Field] = {}
    grids: dict[str, Gridded] = {}
    for field in given:
        if not series_of[field]:
            continue
        with _saying_how_to_omit(series_of[field], drivers, field):
            if opened := _open_users_file(field, given[field] or {}):
                users_fields[field] = opened
                grids[field] = Gridded.of(opened)
            else:
                grids[field] = source.field(field)
    _require_years({grid.label: grid.months for grid in grids.values()}, years)

    months = np.arange(month_index(years[0], 1), month_index(years[1], 12) + 1)
    indices, notes = {}, []
    for field, grid in grids.items():
        with _saying_how_to_omit(series_of[field], drivers, field):
            values = _read(grid, field, series_of[field], months)
        remarks = [*grid.notes]
        for name in series_of[field]:
            with _saying_how_to_omit([name], drivers, field):
                indices[name] = _index(name, values, months, grid.label)
            remarks += _shortfalls(indices[name], values)
        notes.append(_note(grid, series_of[field], values, months, remarks))
    _require_years({f"the {name} index": months[index.present] for name, index in indices.items()}, years)

    refit = _Series(months, [indices[name] for name in drivers], indices["pdo"])
    predictors, target = refit(months)
    return Task(
        name="pdo_full",
        description=f"PDO index from grids, {PDO_SMOOTHING}-month running mean",
        units="standard deviations",
        predictors=predictors,
        target=target,
        last_usable=months,
        simulated=source.simulated and len(users_fields) < len(grids),
        refit=refit,
        notes=tuple(notes),
        inputs={name: entry for field in users_fields.values() for name, entry in field.provenance().items()},
    )


@dataclass(frozen=True)
class _Series:
    """A class, not a closure, so that a task can be sent to another process."""

    months: np.ndarray
    drivers: list[Index]
    target: Index

    def __call__(self, seen: np.ndarray) -> tuple[Record, Record]:
        return self._record(self.drivers, seen), self._record([self.target], seen)

    def _record(self, indices: list[Index], seen: np.ndarray) -> Record:
        values = np.column_stack([index.fitted_on(seen) for index in indices])
        return Record(self.months, values, Columns(np.array([index.name for index in indices]))).smoothed(PDO_SMOOTHING)


def _checked(drivers: Sequence[str]) -> list[str]:
    names = [str(name).lower() for name in ([drivers] if isinstance(drivers, str) else drivers)]
    if not names or len(set(names) & set(DRIVERS)) < len(names):
        raise InputError(f"data.drivers=[{','.join(names)}] must name one or more of {', '.join(DRIVERS)}, each once")
    return names


@contextmanager
def _saying_how_to_omit(names: Sequence[str], drivers: Sequence[str], field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        advice = "" if f"data.{field}." in str(error) else f"; or name another file in data.{field}.path"
        others = [name for name in drivers if name not in names]
        if others and "pdo" not in names:
            advice += f"; or leave {'it' if len(names) == 1 else 'them'} out with data.drivers=[{','.join(others)}]"
        raise type(error)(f"{', '.join(names)} cannot be computed: {error}{advice}") from error


def _open_users_file(field: str, given: Mapping[str, Any]) -> Field | None:
    key = f"data.{field}"
    if given.get("path") is None:
        if stray := [name for name, value in given.items() if value is not None]:
            raise InputError(f"{key}.{stray[0]}={given[stray[0]]} needs {key}.path")
        return None
    level: Level = "all" if field == "temperature" else given.get("level")
    opened = open_field(given["path"], given.get("variable"), level, key=key)
    if opened.span > 1:
        raise InputError(f"{opened.label} has means of {opened.span} months, and monthly values are needed")
    return opened


def _require_years(held: Mapping[str, np.ndarray], years: Sequence[int]) -> None:
    """Gaps inside the period cost samples. A missing end would silently change it."""
    ends = month_index(years[0], 1), month_index(years[1], 12)
    lacking = {label: months for label, months in held.items() if not np.isin(ends, months).all()}
    if not lacking:
        return
    shared = np.array(sorted(set.intersection(*(set(months.tolist()) for months in held.values()))), int)
    starts, finishes = shared[shared % 12 == 0] // 12, shared[shared % 12 == 11] // 12
    covers = []
    for label, months in lacking.items():
        gaps = [end for end in ends if months[0] < end < months[-1] and end not in months]
        without = "".join(f" without {month_label(end)}" for end in gaps)
        covers.append(f"{label} covers {month_label(months[0])} to {month_label(months[-1])}{without}")
    usable = len(starts) and len(finishes) and starts[0] < finishes[-1]
    advice = f"data.years=[{starts[0]},{finishes[-1]}] would work" if usable else "the files share no two whole years"
    raise InputError(f"data.years=[{years[0]},{years[1]}] cannot be had: {', and '.join(covers)}; {advice}")


def _read(grid: Gridded, field: str, names: Sequence[str], months: np.ndarray) -> xr.DataArray:
    """One box around those of all the indices, with a map for every month."""
    south, north, west, east = zip(*(INDICES[name].box for name in names), strict=True)
    box = Box(min(south), max(north), min(west), max(east))
    if field != "temperature":
        return grid.read(months, box).reindex(time=to_dates(months), copy=False)
    depths = []
    for start in range(0, len(months), _PROFILE_MONTHS):
        profiles = grid.read(months[start : start + _PROFILE_MONTHS], box)
        if profiles.sizes.get("level", 1) < 3:
            raise InputError(
                f"a thermocline needs 3 or more depths, and {grid.label} has {profiles.sizes.get('level', 1)}"
            )
        depths.append(thermocline_depth(profiles))
    return xr.concat(depths, "time").reindex(time=to_dates(months))


def _index(name: str, values: xr.DataArray, months: np.ndarray, label: str) -> Index:
    box = INDICES[name].box
    rows, columns = cells_in(box, values.lat.to_numpy(), values.lon.to_numpy(), label)
    index = Index(name, INDICES[name], months, values.isel(lat=rows, lon=columns))
    if not index.present.any():
        raise InputError(f"{label} has only missing values in the box {list(box)}")
    return index


def _shortfalls(index: Index, values: xr.DataArray) -> list[str]:
    """Where the grid stops short of the index's box, and the months that have no value."""
    box = index.definition.box
    lat, lon = values.lat.to_numpy(), values.lon.to_numpy()
    rows, columns = cells_in(box, lat, lon, "")
    remarks = []
    for cells, axis, length in ((rows, lat, box.north - box.south), (columns, lon, box.width)):
        if len(axis) > 1 and (len(cells) + 2) * np.median(np.diff(axis)) < length:
            remarks = [f"{index.name} from only part of its box, {extent(lat[rows], lon[columns])}"]
    gaps = np.count_nonzero(~index.present)
    if gaps:
        remarks.append(f"{index.name} lacks {gaps} of its months")
    return remarks


def _note(grid: Gridded, names: Sequence[str], values: xr.DataArray, months: np.ndarray, remarks: list[str]) -> str:
    lat, lon = values.lat.to_numpy(), values.lon.to_numpy()
    period = f"{month_label(months[0])} to {month_label(months[-1])}"
    cells = f"{len(lat)} × {len(lon)} cells in {extent(lat, lon)}"
    return "; ".join([f"{', '.join(names)} from {grid.label}: {period}", cells, *remarks])
