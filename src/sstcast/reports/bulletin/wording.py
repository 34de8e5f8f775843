"""A bulletin's names for its target, its places and its months, and how it writes numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sstcast.climate.months import to_dates
from sstcast.climate.quantities import QUANTITIES, Quantity, quantities_named
from sstcast.climate.regions import unbroken
from sstcast.climate.seasons import MONTHS
from sstcast.data.task import UNKNOWN_UNITS, Task
from sstcast.errors import InputError
from sstcast.reports.bulletin.issued import ABOVE, BELOW, Issued
from sstcast.reports.words import capitalised, counted, listed
from sstcast.settings.commands import Issue
from sstcast.verify.scores import mean

_UNITS_IN_A_NAME = re.compile(r"(?:^|[_ (\[])(mm(?:/day|/month)?|cm|°[CF]|hPa|m3/s|%)[)\]]?$")
_NO_PLACE = ("value", "values", "data", "target", "mm", "total", "amount")
_DEPTHS = ("mm", "cm", "in", "inches")
_WATER = (QUANTITIES["rain"], QUANTITIES["amount"])


@dataclass(frozen=True)
class Wording:
    quantity: Quantity
    name: str  # of the target, as it stands within a sentence
    locality: str  # the station or zone of a lone series, where it is known
    units: str  # may be empty
    are_totals: bool
    mean_of: str  # "days" or "months", where it is their mean and could be taken for their total
    period: str  # "season" or "month"
    place: str  # "station", "zone" or "grid cell"
    names: Mapping[str, str]  # the user's, for stations and predictors
    decimals: int

    @classmethod
    def of(
        cls, task: Task, quantity: Quantity, wanted: Issue, names: Mapping[str, str], given: Mapping[str, Any]
    ) -> Self:
        """`given` has the settings of `data.target`."""
        # A date, and a year without one, are known only of the statistic that the run has made.
        allowed = [key for key, each in QUANTITIES.items() if not each.failure or each == quantity]
        if wanted.quantity and wanted.quantity not in allowed:
            raise InputError(f"forecast.quantity={wanted.quantity}: should be one of {', '.join(allowed)}")
        quantity = QUANTITIES[wanted.quantity] if wanted.quantity else quantity
        target = task.target
        recent = target.values[target.months % 12 == target.months[-1] % 12]
        spread = float(mean(np.sqrt(mean((recent - mean(recent)) ** 2))))
        units = _units_of(task) if wanted.units is None else wanted.units
        mean_of = target.mean_of if quantity in _WATER else ""
        locality = _locality_of(task, names, is_named=wanted.name is not None)
        return cls(
            quantity,
            str(wanted.name or _name_of(task, quantity, names, locality)),
            locality,
            f"{units} a {mean_of.removesuffix('s')}" if mean_of and units in _DEPTHS else units,
            bool(given.get("total")),
            mean_of,
            "season" if target.span > 1 else "month",
            "grid cell" if target.columns.grid else "zone" if given.get("zones") else "station",
            names,
            decimals_for(1 if target.awaits_spi else spread),  # its values are still totals
        )

    @property
    def amounts(self) -> str:
        """A sentence on what they are."""
        if self.are_totals:
            return f"Amounts are totals{f' in {self.units}' if self.units else ''} for the whole {self.period}."
        if self.mean_of:
            return f"Amounts are averages over the {self.mean_of} of the {self.period}, and not totals."
        return f"Values are in {self.units}." if self.units and not self.quantity.is_date else ""

    def event(self, tercile: int) -> str:
        """As in "a wetter season than normal"."""
        if tercile in (BELOW, ABOVE):
            side = self.quantity.below if tercile == BELOW else self.quantity.above
            return f"{self.quantity.event_of(side, self.period)} than normal"
        return self.quantity.event_of("near-normal", self.period)

    def likeliest(self, tercile: int) -> str:
        """As in "A wetter season than normal is likeliest"."""
        return f"{capitalised(self.event(tercile))} {'are' if 'days' in self.quantity.event else 'is'} likeliest"

    @property
    def sides(self) -> list[str]:
        return [self.quantity.below.capitalize(), "Near normal", self.quantity.above.capitalize()]

    def beyond(self, threshold: str) -> str:
        """As in "more than 200 mm"."""
        return f"{'later' if self.quantity.is_date else 'more'} than {threshold}"

    def number(self, value: float, case: Issued, place: int | None = None) -> str:
        """Without units. A date, where the target is one."""
        if np.isnan(value):
            return ""
        if self.quantity.at_ceiling and "ceiling" in case.model:
            ceiling = np.nanmax(case.model["ceiling"]) if place is None else case.model["ceiling"][place]
            if round(value) >= ceiling:
                return self.quantity.at_ceiling
        if self.quantity.is_date:
            date = pd.Timestamp(to_dates(case.first_month)[()]) + pd.Timedelta(days=round(value))
            return f"{date.day} {MONTHS[date.month - 1][:3].capitalize()}"
        return f"{value:z,.{self.decimals}f}"

    def outcome(self, value: float, case: Issued, place: int | None = None) -> str:
        """As `number`, of what may happen and not of a threshold."""
        number = self.number(value, case, place)
        return f"{number} or earlier" if self.is_open_below(value, case) else number

    def is_open_below(self, value: float, case: Issued) -> bool:
        """A soil that is dry as the search for a cessation begins may have dried long before."""
        return self.quantity.may_be_earlier and bool(np.round(value) <= np.nanmin(case.model["floor"]))

    def span(self, case: Issued, place: int) -> str:
        """A place's range, as in "365 to 828", without units."""
        whole = replace(self, decimals=0) if case.is_in_days else self
        lower, upper = (whole.number(value, case, place) for value in case.range[:, place])
        if self.is_open_below(case.range[0, place], case):
            return "any date, or none" if upper == self.quantity.at_ceiling else f"{upper} or earlier"
        if upper == self.quantity.at_ceiling != lower:
            return f"{lower} onwards"
        return lower if lower == upper else f"{lower} to {upper}"

    def terciles(self, case: Issued, place: int) -> str:
        """As in "Drier means under 233 mm, and wetter over 290 mm." Empty where there are no chances."""
        if np.isnan(case.chances[0, place]):
            return ""
        lower, upper = case.model["tercile_lower"][place], case.model["tercile_upper"][place]
        wording, low, high = self, "under {}", "over {}"
        if case.is_in_days:  # each lies between two days
            wording, lower, upper = replace(self, decimals=0), np.ceil(lower), np.floor(upper)
        if self.quantity.is_date:
            low, high = "before {}", "after {}"
        below, above = (self.with_units(wording.number(limit, case, place)) for limit in (lower, upper))
        return f"{self.sides[0]} means {low.format(below)}, and {self.quantity.above} {high.format(above)}."

    def with_units(self, number: str) -> str:
        return number if self.quantity.is_date else f"{number} {self.units}".strip()

    def places(self, count: int) -> str:
        return counted(count, self.place)

    def area(self, task: Task, shown: np.ndarray) -> str:
        """As in "6 stations between 10°N 74°E and 25°N 78°E"."""
        columns = task.target.columns.take(np.flatnonzero(shown))
        if columns.lat is None or columns.lon is None or not np.isfinite(columns.lat + columns.lon).all():
            return self.places(columns.count)
        if self.place == "zone" or columns.count == 1:  # a zone reaches far past its point
            return self.places(columns.count)
        lat, lon = columns.lat, unbroken(columns.lon)
        corners = _position(lat.min(), lon.min(), 1), _position(lat.max(), lon.max(), 1)
        return f"{self.places(columns.count)} between {listed(corners)}"

    def place_names(self, task: Task, places: np.ndarray) -> list[str]:
        columns = task.target.columns.take(places)
        if not task.gridded:
            return [self.title_case]
        if columns.names is not None:
            return [self.names.get(name, name) for name in map(str, columns.names)]
        return [_position(lat, lon) for lat, lon in zip(*columns.labels().values(), strict=True)]

    @property
    def title_case(self) -> str:
        return capitalised(self.name)


def decimals_for(spread: float) -> int:
    """Enough to show a tenth of the spread from year to year."""
    return int(np.clip(1 - np.floor(np.log10(spread)), 0, 12)) if spread > 0 else 0


def months_in_words(first: int, last: int, *, short: bool = False) -> str:
    """As in "June to September 2024"; if `short`, in three letters with a dash."""
    start, end = (MONTHS[month % 12].capitalize()[: 3 if short else None] for month in (first, last))
    if first == last:
        return f"{end} {last // 12}"
    if first // 12 != last // 12:
        start += f" {first // 12}"
    return f"{start}{'–' if short else ' to '}{end} {last // 12}"


def percent_in_words(percent: float) -> str:
    """No forecast is certain."""
    return "" if np.isnan(percent) else {0: "<1%", 100: ">99%"}.get(round(percent), f"{percent:.0f}%")


def _locality_of(task: Task, names: Mapping[str, str], *, is_named: bool) -> str:
    """A lone series has its station's or its zone's label, or else its column's name, which may be that of a place."""
    target = task.target
    if task.gridded or not target.name or target.columns.names is None:
        return ""
    label = str(target.columns.names[0])
    if label in names or (label != target.name and not target.quantity):
        return names.get(label, label)
    return "" if is_named or quantities_named(label) or label.lower() in _NO_PLACE else label


def _name_of(task: Task, quantity: Quantity, names: Mapping[str, str], locality: str) -> str:
    """As in "rainfall, Dodoma"."""
    target = task.target
    if not target.name:
        return task.description
    own = names.get(target.name, target.name)
    name = quantity.name or own
    if target.quantity:  # a statistic of rain, which names its threshold or its months
        name = f"{quantity.name} ({own})" if target.awaits_spi else own
    return f"{name}, {locality}" if locality and locality != name else name


def _units_of(task: Task) -> str:
    """A target without units has its column's name for them, which may end in some."""
    if task.units == task.target.name:
        found = _UNITS_IN_A_NAME.search(task.units)
        return found[1] if found else ""
    return "" if task.units == UNKNOWN_UNITS else re.sub(r"(?i)^deg(?:rees?)?[ _]?c(?:elsius)?$", "°C", task.units)


def _position(lat: float, lon: float, decimals: int = 3) -> str:
    east = (lon + 180) % 360 - 180
    north, east = round(float(lat), decimals), round(float(east), decimals)
    return f"{abs(north):g}°{'S' if north < 0 else 'N'} {abs(east):g}°{'W' if east < 0 else 'E'}"
