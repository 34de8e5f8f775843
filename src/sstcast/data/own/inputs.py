"""A user's input: what to take from it and, once it is opened, which months it holds and how to read them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sstcast.climate.months import month_label
from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.flags import Flags
from sstcast.data.own.columns import Name
from sstcast.data.record import Record
from sstcast.data.smoothing import RunningMean
from sstcast.data.stepped import MonthRule
from sstcast.data.summary import contents
from sstcast.errors import InputError
from sstcast.settings import data as settings


@dataclass(frozen=True)
class Input(settings.Input):
    """What to take from a file or an object, where the path or the object alone does not say.

    Parameters
    ----------
    path : str, Path, DataArray, Dataset, Series or DataFrame
        A file, a folder, a pattern or an OPeNDAP address. An object has a dimension or an index of dates or of years,
        and perhaps one of stations or two of a grid; a DataFrame may also be laid out like any table in a file.
    season : str, int or list
        Such as "DJF", "jun", "Jun-Sep" or [12, 1, 2].
    column : str, int or list
        Of a table: names, numbers from 1, or "all".
    variable, level
        Of a grid.
    box : (south, north, west, east)
    units : str
        Of a target. With `total`, a rate here states what the file holds.
    total : bool
        Whether a target's season is summed, and not averaged.
    statistic : str
        Of a target of rain: "rainy_days", "days_above", "dry_spell", "onset", "cessation", "season_length" or "spi".
    rainy_day, threshold, spi_months
        The mm of a rainy day and of a day that `days_above` counts; and the months in a monthly target's index.
    onset_from, onset_rain, onset_days, onset_rainy_days, false_start_days, false_start_rain, false_start_within
        What an onset is; see docs/daily-rain.md.
    cessation_from, soil_capacity, evaporation, dry_soil, dry_soil_days
        What a cessation is.
    previous_year : bool
        Lets a predictor's season share months with the target's, and takes it from the year before.
    year_of : "first" or "last"
        Which of its two years names a winter. By default the last.
    date_order : "dmy" or "mdy"
    missing, real : lists of numbers
        More flags for gaps (in a table, words too), and values that only look like flags.
    bounds : (low, high)
        Of a target; either may be None.
    running_mean : int
        The months in each value of a monthly file. By default as the file says, or 1.
    centred : bool
        Whether such a mean is dated by its middle month, and not by its last.
    missing_days : int
        Of days, pentads or dekads: how many days a month may lack. By default a mean follows WMO's rule (at most 10,
        and at most 4 in a row), and a total needs every day.
    each_step : "mean" or "total"
        What a pentad's or a dekad's value is. By default a total if it is an amount of rain, or if `total` is set.
    zones : path
        Of a target: a shapefile or GeoJSON of polygons, whose means are forecast in place of its cells or stations.
    zone_name : str
        The field of that file that names them. By default it is guessed.
    format : str
        Of a table that is not recognised, or wrongly: "table", "cdt", "days-across" and others in docs/tables.md.
    header_row : int
        The line of a table's header, from 1; 0 if it has none.
    date_columns, station_column : names or numbers from 1
        The date's column, or those of the year, the month and the day; and the column that names the station.
    coordinates : str or Path
        A list of stations with their latitudes and longitudes.
    bad_marks : list
        Marks in a column of quality that make a value a gap, besides the usual ones.
    encoding : str
        Of a text file, such as "cp1250".
    trace : list of float
        Numbers that stand for too little rain to measure, and are read as 0.

    Examples
    --------
    >>> Input("sst.nc", season="MAM", box=(-30, 30, 40, 290)).season
    'MAM'
    """

    @classmethod
    def of(cls, given: "Input | Mapping[str, Any] | None") -> "Input":
        return given if isinstance(given, Input) else cls.from_config(given or {})

    @property
    def wanted(self) -> Name | Sequence[Name] | None:
        """Of a table's columns."""
        return self.variable if self.column is None else self.column

    @property
    def region(self) -> Box | None:
        return Box(*self.box) if self.box else None

    @property
    def flags(self) -> Flags:
        return Flags.of(self.missing, self.real)

    def month_rule(self, key: str) -> MonthRule:
        return MonthRule(self.missing_days, self.each_step, self.total or self.statistic == "spi", self.units, key)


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
    step: str = "monthly"  # or what its months are means of: a `Step`, `hourly`, `6-hourly`, `8-day`
    # Of a target's table: those of its other columns that a key names, or all.
    other_columns: Callable[[Name | Sequence[Name] | None, str], list["Opened"]] | None = None
    has_other_series: bool = False
    moved_by: int | None = None  # months from each value's own date to its last, where only the `season` tells
    labelling: tuple[str, ...] = ()  # see `Target`
    is_one_column: bool = True  # so that its name, such as rain_mm, may stand for units that are not given
    is_one_variable: bool = False  # its table has no other, though it may have many stations
    called: str = ""  # of a grid: its name and long name
    losses: Callable[[], list[str]] = list  # remarks on what has been read of it so far
    # Of a daily input: from datetime64[D] days to [day, place] in its own units, with the places of `read`.
    read_days: Callable[[np.ndarray], np.ndarray] | None = None
    calendar: str = "standard"  # of those days
    places: int = 1  # the columns that `read` gives
    # Of zones: as `read`, with their gaps estimated from only the months that come second.
    read_as_trained: Callable[[np.ndarray, np.ndarray], Record] | None = None

    @property
    def seasons_held(self) -> list[Season]:
        return [Season(last, self.span) for last in sorted(set((self.months % 12).tolist()))]

    @property
    def season(self) -> Season | None:
        """As given or, where it holds means of one season, that."""
        held = self.seasons_held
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
        season = Season.parse(self.given.season, f"{self.key}.season")
        stamp = int(self.months[0] % 12)
        if step not in (12, season.length):
            raise InputError(f"{self.key}.season={self.given.season}, but {self.label} has a value every {step} months")
        ahead = (season.last - stamp) % step
        crosses = season.length > season.last + 1  # the new year
        is_year_end = step == 12 and stamp == 11
        if crosses and is_year_end and self.given.year_of is None:
            raise InputError(
                f"{self.label} is dated in December, which may begin its {season} or end the year that {season} "
                f"ended in; set {self.key}.year_of=first or {self.key}.year_of=last"
            )
        if step == 12 and (ahead >= season.length or self.given.year_of):  # only the date's year counts
            ahead = season.last - stamp
            if crosses and self.given.year_of == "first":
                ahead += 12
        first = self.months[0] + ahead - season.length + 1
        if season.length == 1:
            return replace(self.later(ahead, 1), moved_by=ahead)
        reading = f"its {self.months[0] // 12} is {month_label(first)} to {month_label(first + season.length - 1)}"
        return replace(self.later(ahead, season.length, reading), moved_by=ahead)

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
        return f"{self.label}: {'; '.join([title, *when, contents(record), *self.remarks, *self.losses()])}"
