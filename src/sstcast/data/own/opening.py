"""Opening a user's file or xarray object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of, to_dates
from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.climate.steps import at_days
from sstcast.data.ensembles import as_record, ensembles_in, holds_forecasts
from sstcast.data.grids import as_table, is_grid, open_field
from sstcast.data.grids.field import cells_in
from sstcast.data.grids.stores import Grid, provenance_of, stores_of
from sstcast.data.own.columns import Name, picked, reading, stacked, with_positions, without_the_emptiest
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.objects import labelling_of, readable, saved_object, with_plain_places
from sstcast.data.own.yearly import in_their_own_years, predictor_columns, seasons_as_columns, target_columns
from sstcast.data.own.zones import box_around_zones
from sstcast.data.record import Record
from sstcast.data.smoothing import RunningMean, running_mean_in
from sstcast.data.source import Source
from sstcast.data.stepped import by_month, without_step
from sstcast.data.summary import unknown_marks
from sstcast.data.tables import read_with_doubts, refuse_doubts
from sstcast.data.tables.folders import read_stored_series, table_files
from sstcast.data.tables.formats.station_list import with_coordinates
from sstcast.data.tables.hints import Hints
from sstcast.data.tables.reader import read_text
from sstcast.data.tables.season_names import seasons_of
from sstcast.errors import InputError
from sstcast.settings.data import Model


def open_target(given: Input) -> Opened:
    goal = _open_places(given)
    box = box_around_zones(goal)
    if box is None:
        return goal
    narrowed = _open_places(replace(given, box=box))
    return replace(narrowed, remarks=goal.remarks)


def _open_places(given: Input) -> Opened:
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
        chosen, left_out = without_the_emptiest(chosen, key) if given.wanted is None else (chosen, [])
        return [replace(each, remarks=[*each.remarks, *left_out]) for each in content.by_running_mean(chosen)]
    groups, remarks = predictor_columns(chosen, content.given, content.label, key, target)
    return [replace(content, given=dated).opened(columns, None, remarks) for columns, dated in groups]


def open_sst(given: Input, key: str, source: Source) -> Opened:
    def read(months: np.ndarray) -> Record:
        return Record.of_field(source.sst(months, given.region), months)

    label = "the simulated ocean" if source.simulated else "ERSST"
    return Opened(key, label, given, source.sst_months(), 1, read, "sst", "°C", called="sst")


@dataclass
class _Table:
    """Its columns are yet to be chosen. Its `time` is each value's last month, January of its year, or a day."""

    dataset: xr.Dataset
    given: Input
    key: str
    label: str
    years_only: bool
    said_by_label: RunningMean | None  # the name of a file of one column, such as oni.csv
    labelling: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: xr.Dataset, given: Input, key: str, label: str) -> "_Table":
        if "step" in dataset.attrs:
            return cls(dataset.transpose("time", ...), given, key, label, False, None)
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
        return self.span == 1 and "step" not in self.dataset.attrs and len(set(months_of(self.dataset.time) % 12)) == 1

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
        columns = columns.assign_attrs(attrs)
        monthly = by_month(columns, given.month_rule(key))
        remarks = [*remarks, *monthly.encoding.get("remarks", []), *unknown_marks(columns, f"{key}.")]
        step = "hourly" if "hourly" in attrs else attrs.get("step", "monthly")
        if "summed" in monthly.attrs:
            step, given = "monthly", replace(given, units=given.units and without_step(given.units))
        chosen = with_positions(_in_box(stacked(monthly), given, key, label), monthly)

        def read_days(days: np.ndarray) -> np.ndarray:
            daily = _in_box(stacked(columns), given, key, label)
            return at_days(daily.to_numpy().reshape(len(daily), -1), daily.time.to_numpy(), days)

        opened = Opened(
            key,
            label,
            given,
            span=self.span,
            remarks=remarks,
            step=step,
            read_days=read_days if attrs.get("step") == "daily" else None,
            calendar=attrs.get("calendar", "standard"),
            provenance=partial(_provenance, given),
            labelling=self.labelling,
            places=prod(chosen.shape[1:]),
            is_one_column=len(columns) == 1,
            is_one_variable=len(self.dataset) == 1,
            **reading(chosen, label, self.span, remarks),
        )
        return opened.in_seasons().as_running_means(said)


def has_stations_for_columns(given: Input) -> bool:
    """Whether a target's table has several series, which are not the seasons of one."""
    content = _read(given, "data.target")
    if not isinstance(content, _Table):
        return False
    names = list(map(str, content.dataset))
    return len(names) > 1 and len(content.dataset.dims) == 1 and not (content.yearly and any(seasons_of(names)))


def _read(given: Input, key: str) -> Opened | _Table:
    if given.path is None:
        raise InputError(f"{key}.path is not set; name your file, as in {key}.path=rain.csv")
    is_file = isinstance(given.path, str | Path)
    label = Path(given.path).name if is_file else key.rpartition(".")[2]
    hints = Hints.of(given, f"{key}.")
    if is_file and table_files(given.path):
        return _Table.of(read_with_doubts(given.path, hints), given, key, label)
    if holds_forecasts(given.path):
        if key != "data.target":
            raise InputError(
                f"{label} holds a model's forecasts, dated by their start, and {key} is for observations; "
                f"choose data=dynamical, and give it as +data.models.NAME.path{f'={given.path}' if is_file else ''}"
            )
        if not is_file or is_grid(given.path):  # a CPT file is dated by its cpt:T as it is
            return _read_on_leads(given, key, label)
    if not is_file:
        return _read_object(readable(given.path, key), given, key, label)
    path = Path(given.path).expanduser()
    if not is_grid(given.path):
        return _Table.of(read_with_doubts(path, hints), given, key, path.name)
    if path.is_file() and (saved := saved_object(path)) is not None:
        return _read_object(saved, given, key, label=path.stem.rpartition(".")[2])
    if "://" not in str(given.path) and (series := read_stored_series(path, hints)) is not None:
        return _Table.of(_located(series, given, key, path.stem), given, key, path.name)
    return _grid(given.path, given, key, path.name)


def _read_on_leads(given: Input, key: str, label: str) -> Opened | _Table:
    """A target that is laid out like the forecasts that it verifies."""
    variable = given.variable or str(given.column or "") or None
    model = Model(variable=variable, level=given.level, missing=given.flags.missing, real=given.real)
    record = as_record(ensembles_in(given.path, model, key), key)
    return _read_object(record, replace(given, variable=None, column=None), key, label)


def _read_object(content: xr.DataArray | xr.Dataset | str, given: Input, key: str, label: str) -> Opened | _Table:
    if isinstance(content, str):
        table = read_text(content, label, Hints.of(given, f"{key}."))
        return _Table.of(_located(table, given, key, label), given, key, label)
    content, is_map = with_plain_places(content)
    if not is_map:
        series = _located(as_table(content, given.flags, key), given, key, label)
        return replace(_Table.of(series, given, key, label), labelling=labelling_of(content))
    opened = replace(_grid(content, given, key, label), labelling=labelling_of(content))
    return replace(opened, provenance=partial(_provenance, given)) if isinstance(given.path, str | Path) else opened


def _provenance(given: Input) -> dict[str, dict[str, str]]:
    if not isinstance(given.path, str | Path):
        return {}
    path = Path(given.path).expanduser()
    listing = provenance_of([Path(given.coordinates).expanduser()]) if given.coordinates else {}
    files = table_files(path) or ([Path(str(store.place)) for store in stores_of(path)] if is_grid(path) else [path])
    return provenance_of(files) | listing


def _located(table: xr.Dataset, given: Input, key: str, name: str) -> xr.Dataset:
    if given.coordinates is None:
        return table
    return with_coordinates(table, Path(given.coordinates).expanduser(), Hints.of(given, f"{key}."), name)


def _grid(content: Grid, given: Input, key: str, label: str) -> Opened:
    variable = given.variable or str(given.column or "") or None
    field = open_field(content, variable, given.level, key=key, flags=given.flags, rule=given.month_rule(key))
    if field.summed:
        given = replace(given, units=given.units and without_step(given.units))

    def read(months: np.ndarray) -> Record:
        return Record.of_field(field.read(months, given.region), months)

    def read_days(days: np.ndarray) -> np.ndarray:
        maps = field.read_days(days, given.region).to_numpy()
        return maps.reshape(len(days), prod(maps.shape[1:]))

    remarks = [*field.notes]
    if given.box and np.ptp(field.lon) < 340 and not Box(*given.box).holds(field.lat.mean(), np.median(field.lon)):
        remarks.append(f"the box {list(given.box)} misses the middle of this file, and {key}.box sets another")
    opened = Opened(key, label, given, field.months, 1, read, field.name, field.units, remarks, field.provenance)
    called = f"{field.name} {field.long_name}".strip()
    opened = replace(opened, step="monthly" if field.summed else field.step, called=called, losses=field.losses)
    opened = replace(opened, read_days=read_days if field.has_days else None, calendar=field.calendar)
    opened = replace(opened, places=prod(map(len, cells_in(given.region, field.lat, field.lon, field.label))))
    opened = opened.later(field.span - 1, field.span)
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
