"""A user's input: what to take from it and, once it is opened, which months it holds and how to read them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label
from sstcast.climate.seasons import Season, Spelling
from sstcast.data.columns import Name
from sstcast.data.flags import Flags
from sstcast.data.record import Record
from sstcast.data.smoothing import RunningMean
from sstcast.data.summary import contents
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
    real: Sequence[float] = ()  # values that only look like flags
    running_mean: int | None = None  # months in each value of a monthly file; by default as the file says, or 1
    centred: bool = True  # such a mean is dated by its middle month, and otherwise by its last

    @classmethod
    def of(cls, given: "Input | Mapping[str, Any] | None") -> "Input":
        return given if isinstance(given, Input) else cls(**(given or {}))

    @property
    def wanted(self) -> Name | Sequence[Name] | None:
        """Of a table's columns."""
        return self.variable if self.column is None else self.column

    @property
    def flags(self) -> Flags:
        return Flags(self.missing, self.real)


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
    step: str = "monthly"  # or what its months are means of: `daily`, `hourly`, `6-hourly`, `10-day`
    # Of a target's table: those of its other columns that a key names, or all.
    other_columns: Callable[[Name | Sequence[Name] | None, str], list["Opened"]] | None = None
    has_other_series: bool = False
    is_one_variable: bool = False  # its table has no other, though it may have many stations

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

    def as_running_means(self, said: RunningMean | None) -> Self:
        """As the user declares them or, failing that, as the file has `said`."""
        length, setting = self.given.running_mean, f"{self.key}.running_mean"
        is_monthly = self.span == 1 and (np.diff(self.months) == 1).any()
        if length not in (None, self.span) and not is_monthly:
            raise InputError(f"{setting}={length} is for a file of every month, and {self.label} gives seasons")
        mean = said if length is None else RunningMean(length, self.given.centred)
        if mean is None or mean.length == 1 or not is_monthly:
            return self
        if mean.centred is None:
            raise InputError(
                f"{self.label} speaks of running means of {mean.length} months; set {setting}={mean.length}, with "
                f"{self.key}.centred=false if they are dated by their last month, or {setting}=1 if it has none"
            )
        kind = "centred" if mean.centred else "trailing"
        return self.later(mean.months_ahead, mean.span, f"read as {kind} means of {mean.length} months")

    @property
    def period(self) -> str:
        return f"{self.label} covers {month_label(self.months[0] - self.span + 1)} to {month_label(self.months[-1])}"

    def note(self, record: Record, season: Season | None = None) -> str:
        when = [str(season)] if season else []
        title = self.name if self.units in self.name else f"{self.name} ({self.units})"
        return f"{self.label}: {'; '.join([title, *when, contents(record), *self.remarks])}"
