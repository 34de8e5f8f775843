"""A user's file or xarray object, opened: which months it holds, and how to read them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of, to_dates
from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season, Spelling
from sstcast.data.columns import Name, as_table, picked, reading
from sstcast.data.grids import is_grid, open_field, read_series
from sstcast.data.grids.stores import sha256
from sstcast.data.record import Record
from sstcast.data.source import Source
from sstcast.data.summary import contents
from sstcast.data.tables import read_table
from sstcast.errors import InputError


@dataclass(frozen=True)
class Input:
    """What to take from a file, a folder, a pattern, an OPeNDAP address or an xarray object."""

    path: str | Path | xr.DataArray | xr.Dataset | None = None
    season: Spelling | None = None
    column: Name | Sequence[Name] | None = None  # of a table; `all` is every one
    variable: str | None = None  # of a grid
    level: float | None = None
    box: Sequence[float] | None = None  # south, north, west, east
    units: str | None = None
    total: bool = False  # a target's season is summed, not averaged
    previous_year: bool = False  # a predictor season may share months with the target's, a year before
    year_of: Literal["first", "last"] | None = None  # which of its two years names a winter; by default the last
    date_order: Literal["dmy", "mdy"] | None = None
    missing: Sequence[float] = ()  # flags besides the usual ones
    bounds: Sequence[float | None] | None = None  # low and high, of a target

    @classmethod
    def of(cls, given: "Input | Mapping[str, Any] | None") -> "Input":
        return given if isinstance(given, Input) else cls(**(given or {}))


@dataclass(frozen=True)
class Opened:
    key: str  # in the config, for messages
    label: str
    given: Input
    months: np.ndarray  # the last month of each value that it holds
    span: int
    read: Callable[[np.ndarray], Record]
    name: str
    units: str = ""
    remarks: Sequence[str] = ()
    provenance: Callable[[], dict[str, dict[str, str]]] = dict
    spare: xr.Dataset | None = None  # a table's other columns
    daily: bool = False  # its months are means of days

    @property
    def season(self) -> Season | None:
        """As given or, where it holds means of one season, that."""
        held = [Season(last, self.span) for last in sorted(set((self.months % 12).tolist()))]
        if self.given.season is None:
            return held[0] if len(held) == 1 else None
        season = Season.parse(self.given.season, f"{self.key}.season")
        if self.span > 1 and season not in held:
            raise InputError(
                f"{self.key}.season={self.given.season}, but {self.label} holds only {', '.join(map(str, held))}"
            )
        return season

    def later(self, months: int, span: int, *remarks: str) -> Self:
        """With each value's last month that much later than its date."""

        def read(wanted: np.ndarray) -> Record:
            return replace(self.read(wanted - months), months=wanted, span=span)

        return replace(self, months=self.months + months, span=span, read=read, remarks=[*self.remarks, *remarks])

    def in_seasons(self) -> Self:
        """A date a year, or a season apart, does not say which months a value covers. The season must."""
        step = int(np.gcd.reduce(np.diff(self.months), initial=12))
        if self.span > 1 or step == 1:
            return self
        if self.given.season is None:
            raise InputError(
                f"{self.label} has a value every {step} months, and does not say which months each covers; "
                f"name them, as in {self.key}.season=JJAS"
            )
        season, stamp = Season.parse(self.given.season, f"{self.key}.season"), int(self.months[0] % 12)
        if step not in (12, season.length):
            raise InputError(f"{self.key}.season={self.given.season}, but {self.label} has a value every {step} months")
        ahead = (season.last - stamp) % step
        crosses, is_year_end = season.length > season.last + 1, step == 12 and stamp == 11
        if crosses and is_year_end and self.given.year_of is None:
            raise InputError(
                f"{self.label} is dated in December, which may begin its {season} or end the year that {season} "
                f"ended in; set {self.key}.year_of=first or {self.key}.year_of=last"
            )
        if step == 12 and (ahead >= season.length or self.given.year_of):  # only the date's year counts
            ahead = season.last - stamp + 12 * (crosses and self.given.year_of == "first")
        first = self.months[0] + ahead - season.length + 1
        reading = f"its {self.months[0] // 12} is {month_label(first)} to {month_label(first + season.length - 1)}"
        return self.later(ahead, season.length, *[reading] * (season.length > 1))

    @property
    def period(self) -> str:
        return f"{self.label} covers {month_label(self.months[0] - self.span + 1)} to {month_label(self.months[-1])}"

    def note(self, record: Record, season: Season | None = None) -> str:
        when = [str(season)] if season else []
        parts = [self.name + f" ({self.units})" * (self.units not in self.name), *when, contents(record), *self.remarks]
        return f"{self.label}: {'; '.join(parts)}"

    def with_columns(self, names: Name | Sequence[Name] | None, key: str) -> Self:
        """The table's other columns, or those of them that are named."""
        table = xr.Dataset() if self.spare is None else self.spare
        for name in [names] if isinstance(names, Name) else names or ():
            if str(name).casefold() == self.name.casefold():
                raise InputError(f"{key} names the target, {self.name!r}; its own past is read when data.leads is set")
        return replace(self, **reading(picked(table, names or "all", self.label, key), self.label, self.span))


def open_input(given: Input, key: str, *, every_column: bool = False) -> Opened:
    """`every_column` reads them all where none is named."""
    if given.path is None:
        raise InputError(f"{key}.path is not set; name your file, as in {key}.path=rain.csv")
    if isinstance(given.path, xr.DataArray | xr.Dataset):
        label, is_map = key.removeprefix("data."), len(given.path.squeeze().dims) >= 3
        opened = (
            _grid(given, key, label) if is_map else _table(given, key, label, as_table(given.path, key), every_column)
        )
        return opened.in_seasons()
    path = Path(given.path).expanduser()
    if not is_grid(given.path):
        table = read_table(path, date_order=given.date_order, missing=given.missing)
    elif not path.is_file() or (series := read_series(path)) is None:
        return _grid(given, key, path.name).in_seasons()
    else:
        table = series
    opened = _table(given, key, path.name, table, every_column)
    return replace(opened, provenance=lambda: {path.name: {"sha256": sha256(path)}}).in_seasons()


def open_sst(given: Input, key: str, source: Source) -> Opened:
    def read(months: np.ndarray) -> Record:
        return Record.of_field(source.sst(months, Box(*given.box) if given.box else None), months)

    return Opened(
        key, "the simulated ocean" if source.simulated else "ERSST", given, source.sst_months(), 1, read, "sst", "°C"
    )


def _grid(given: Input, key: str, label: str) -> Opened:
    assert given.path is not None
    field = open_field(given.path, given.variable or str(given.column or "") or None, given.level, key=key)

    def read(months: np.ndarray) -> Record:
        return Record.of_field(field.read(months, Box(*given.box) if given.box else None), months)

    remarks = [*field.notes]
    if given.box and np.ptp(field.lon) < 340 and not Box(*given.box).holds(field.lat.mean(), np.median(field.lon)):
        remarks.append(f"the box {list(given.box)} misses the middle of this file, and {key}.box sets another")
    opened = Opened(key, label, given, field.months, 1, read, field.name, field.units, remarks, field.provenance)
    if given.total and field.step not in ("monthly", "daily"):
        raise InputError(f"{key}.total sums days or months, and {label} is {field.step}")
    return replace(opened, daily=field.step == "daily").later(field.span - 1, field.span)


def _table(given: Input, key: str, label: str, table: xr.Dataset, every_column: bool) -> Opened:
    span, remarks = int(table.attrs.get("span", 1)), ["days averaged into months"] * ("daily" in table.attrs)
    if "year" in table.dims:
        if given.season is None:
            raise InputError(f"{label} gives years and no months; say which they are, as in {key}.season=JJAS")
        given = replace(given, year_of=table.attrs.get("year_of", given.year_of or "last"))
        ends, table = 12 * table.year.to_numpy(), table.rename(year="time")
    else:
        ends = months_of(table.time) + span - 1
    table = table.assign_coords(time=to_dates(ends)).sortby("time").transpose("time", ...)
    wanted = given.variable if given.column is None else given.column
    if wanted is None and every_column and "lat" not in table.dims:
        wanted = "all"
    chosen = picked(table, wanted, label, f"{key}.column")
    if given.box and "lat" in chosen.dims:
        box = Box(*given.box)
        chosen = chosen.isel(lat=box.holds_lat(chosen.lat.values), lon=box.holds_lon(chosen.lon.values))
    elif given.box and "lat" in chosen.coords:
        chosen = chosen.isel(station=Box(*given.box).holds(chosen.lat.values, chosen.lon.values))
    if given.box and not chosen.notnull().any():
        raise InputError(f"{label} has no value in {key}.box={list(given.box)}")
    spare = table.drop_vars([chosen.name, *np.atleast_1d(chosen.coords.get("station", []))], errors="ignore")
    return Opened(
        key,
        label,
        given,
        span=span,
        remarks=remarks,
        daily="daily" in table.attrs,
        spare=spare if len(spare) else None,
        **reading(chosen, label, span),
    )
