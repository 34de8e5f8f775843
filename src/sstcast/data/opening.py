"""Opening a user's file or xarray object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of, to_dates
from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.columns import Name, picked, reading, stacked
from sstcast.data.grids import as_table, is_grid, open_field, read_series
from sstcast.data.grids.stores import sha256
from sstcast.data.inputs import Input, Opened
from sstcast.data.record import Record
from sstcast.data.smoothing import RunningMean, running_mean_in
from sstcast.data.source import Source
from sstcast.data.tables import read_with_doubts, refuse_doubts
from sstcast.data.yearly import in_their_own_years, predictor_columns, seasons_as_columns, target_columns
from sstcast.errors import InputError


def open_target(given: Input) -> Opened:
    key = "data.target"
    if not isinstance(content := _read(given, key), _Table):
        return content
    table = content.dataset
    if content.yearly:
        chosen, content.given = target_columns(table, content.given, content.label)
    else:
        chosen = picked(table, given.wanted, content.label, f"{key}.column")
    if len(groups := content.by_running_mean(chosen)) > 1:
        raise InputError(f"{content.label} has single months and running means; choose one kind in {key}.column")
    spare = table.drop_vars([*chosen.data_vars, *np.atleast_1d(chosen.coords.get("station", []))], errors="ignore")
    others = replace(content, dataset=spare, given=given)
    return replace(groups[0], has_other_series=len(spare) > 0 and len(spare.dims) == 1, other_columns=others.named)


def open_predictors(given: Input, key: str, target: Season | None, *, every_column: bool = True) -> list[Opened]:
    """One for each set of columns that cover the same months. `every_column` reads all where none is named."""
    if not isinstance(content := _read(given, key), _Table):
        return [content]
    wanted = "all" if given.wanted is None and every_column and "lat" not in content.dataset.dims else given.wanted
    chosen = picked(content.dataset, wanted, content.label, f"{key}.column")
    if not content.yearly or target is None:
        return content.by_running_mean(chosen)
    groups, remarks = predictor_columns(chosen, content.given, content.label, key, target)
    return [replace(content, given=dated).opened(columns, None, remarks) for columns, dated in groups]


def open_sst(given: Input, key: str, source: Source) -> Opened:
    def read(months: np.ndarray) -> Record:
        return Record.of_field(source.sst(months, Box(*given.box) if given.box else None), months)

    return Opened(
        key, "the simulated ocean" if source.simulated else "ERSST", given, source.sst_months(), 1, read, "sst", "°C"
    )


@dataclass
class _Table:
    """Read, and yet to have its columns chosen. Its `time` is each value's last month, or January of its year."""

    dataset: xr.Dataset
    given: Input
    key: str
    label: str
    years_only: bool
    said_by_label: RunningMean | None  # the name of a file of one column, such as oni.csv

    @classmethod
    def of(cls, dataset: xr.Dataset, given: Input, key: str, label: str) -> "_Table":
        if years_only := "year" in dataset.dims:
            given = replace(given, year_of=dataset.attrs.get("year_of", given.year_of))
            ends, dataset = 12 * dataset.year.to_numpy(), dataset.rename(year="time")
        else:
            ends = months_of(dataset.time) + int(dataset.attrs.get("span", 1)) - 1
        dataset = dataset.assign_coords(time=to_dates(ends)).sortby("time").transpose("time", ...)
        table = cls(dataset, given, key, label, years_only, running_mean_in([label]) if len(dataset) == 1 else None)
        if table.yearly:
            table.dataset = in_their_own_years(seasons_as_columns(dataset))
        return table

    @property
    def span(self) -> int:
        return int(self.dataset.attrs.get("span", 1))

    @property
    def yearly(self) -> bool:
        """Whether it has a row a year, whose date does not say which months the values cover."""
        return self.span == 1 and len(set(months_of(self.dataset.time) % 12)) == 1

    def named(self, names: Name | Sequence[Name] | None, key: str) -> list[Opened]:
        """Those columns, or all."""
        return self.by_running_mean(picked(self.dataset, names or "all", self.label, key))

    def by_running_mean(self, chosen: xr.Dataset) -> list[Opened]:
        groups: dict[RunningMean | None, list[str]] = {}
        for name in chosen:
            said = (
                running_mean_in([str(name)]) or chosen.variables[name].attrs.get("running_mean") or self.said_by_label
            )
            groups.setdefault(said if self.given.running_mean is None else None, []).append(str(name))
        return [self.opened(chosen[names], said) for said, names in groups.items()]

    def opened(self, columns: xr.Dataset, said: RunningMean | None, remarks: Sequence[str] = ()) -> Opened:
        given, key, label, attrs = self.given, self.key, self.label, self.dataset.attrs
        if self.years_only:
            if given.season is None:
                raise InputError(f"{label} gives years and no months; say which they are, as in {key}.season=JJAS")
            given = replace(given, year_of=given.year_of or "last")
        refuse_doubts(columns, label, key)
        opened = Opened(
            key,
            label,
            given,
            span=self.span,
            remarks=[*remarks, "days averaged into months"] if "daily" in attrs else remarks,
            step="hourly" if "hourly" in attrs else "daily" if "daily" in attrs else "monthly",
            is_one_variable=len(self.dataset) == 1,
            **reading(_in_box(stacked(columns), given, key, label), label, self.span),
        )
        if isinstance(given.path, str | Path):
            path = Path(given.path).expanduser()
            opened = replace(opened, provenance=lambda: {path.name: {"sha256": sha256(path)}})
        return opened.in_seasons().as_running_means(said)


def _read(given: Input, key: str) -> Opened | _Table:
    if given.path is None:
        raise InputError(f"{key}.path is not set; name your file, as in {key}.path=rain.csv")
    if isinstance(given.path, xr.DataArray | xr.Dataset):
        label = key.removeprefix("data.")
        arrays = given.path.data_vars.values() if isinstance(given.path, xr.Dataset) else [given.path]
        if any(sum(size > 1 for size in array.shape) >= 3 for array in arrays):
            return _grid(given, key, label)
        return _Table.of(as_table(given.path, given.flags, key), given, key, label)
    path = Path(given.path).expanduser()
    if not is_grid(given.path):
        return _Table.of(read_with_doubts(path, given.date_order, given.flags), given, key, path.name)
    if path.is_file() and (series := read_series(path, given.flags)) is not None:
        return _Table.of(series, given, key, path.name)
    return _grid(given, key, path.name)


def _grid(given: Input, key: str, label: str) -> Opened:
    assert given.path is not None
    variable = given.variable or str(given.column or "") or None
    field = open_field(given.path, variable, given.level, key=key, flags=given.flags)

    def read(months: np.ndarray) -> Record:
        return Record.of_field(field.read(months, Box(*given.box) if given.box else None), months)

    remarks = [*field.notes]
    if given.box and np.ptp(field.lon) < 340 and not Box(*given.box).holds(field.lat.mean(), np.median(field.lon)):
        remarks.append(f"the box {list(given.box)} misses the middle of this file, and {key}.box sets another")
    opened = Opened(key, label, given, field.months, 1, read, field.name, field.units, remarks, field.provenance)
    opened = replace(opened, step=field.step).later(field.span - 1, field.span)
    return opened.in_seasons().as_running_means(field.running_mean)


def _in_box(chosen: xr.DataArray, given: Input, key: str, label: str) -> xr.DataArray:
    if not given.box:
        return chosen
    box = Box(*given.box)
    if "lat" in chosen.dims:
        chosen = chosen.isel(lat=box.holds_lat(chosen.lat.values), lon=box.holds_lon(chosen.lon.values))
    elif "lat" in chosen.coords:
        chosen = chosen.isel(station=box.holds(chosen.lat.values, chosen.lon.values))
    if not chosen.notnull().any():
        raise InputError(f"{label} has no value in {key}.box={list(given.box)}")
    return chosen
