"""Units of rain, and files of totals that kept the label of a rate."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sstcast.data.own.inputs import Opened
from sstcast.data.own.totals import (
    WETTEST_MONTHS,
    WETTEST_SEASONS,
    days_up_to,
    most_rain,
    plain_units,
    rate_of,
    typical,
)
from sstcast.data.record import Record

WETTEST_PLACE = 100  # mm a day, as the mean of all years; the Khasi Hills' monsoon brings about 80
WETTEST_REGION = 30  # the same, over many places that lie far apart
MOST_BIAS = 2  # between two sources that agree
MANY_PLACES = 100
FAR_APART = 4  # degrees of latitude, and of longitude
_MM_IN = {"mm": 1, r"millimet(er|re)s?": 1, r"kg ?(/ ?m\W*[2²]|m\W*-2)": 1, "cm": 10, r"in(ch(es)?)?": 25.4}


@dataclass(frozen=True)
class Water:
    """One unit of a file's rain: so many `mm` a day, or in so many `months`."""

    mm: float
    per: str  # `day` or `month`
    months: int = 1

    @classmethod
    def of(cls, units: str, months: int, *, daily: bool = False) -> Self | None:
        """None for other units. A plain amount is that of a value's `months` or, if it is a mean of days, of a day."""
        text = plain_units(units)
        if text == "mm/day":  # the usual label, which needs no library
            return cls(1, "day")
        for spelling, size in _MM_IN.items():
            if re.fullmatch(spelling, text):
                return cls(size, "day") if daily else cls(size, "month", months)
        rate = rate_of(units)
        return cls(round(rate.size, 6), rate.per) if rate and rate.units == "mm" else None

    def fallen(self, record: Record) -> np.ndarray:
        """For each row of a record, the mm that fell in its months if its value is 1."""
        if self.per == "day":
            return self.mm * days_up_to(record.months, record.span).astype(float)
        return np.full(len(record.months), self.mm * record.span / self.months)

    def words(self, units: str) -> str:
        """A plain amount does not say how long it took to fall."""
        if Water.of(units, 1) == Water.of(units, 2):
            return units
        return f"{units} a {self.per}" if self.months == 1 else f"{units} in {self.months} months"

    def daily(self, record: Record) -> float:
        """The mm a day that a value of 1 stands for."""
        return float((self.fallen(record) / days_up_to(record.months, record.span)).mean())


def may_be_totals(record: Record, water: Water) -> bool:
    """Whether a daily rate is higher than it is in all but the wettest places."""
    return water.per == "day" and water.mm * typical(record) > (WETTEST_SEASONS if record.span > 1 else WETTEST_MONTHS)


def is_no_rate(record: Record, water: Water) -> bool:
    """Whether, as a rate, it would pass the world's record, or be wetter in every year than any place or region is."""
    if water.mm * typical(record) > (WETTEST_REGION if _is_a_region(record) else WETTEST_PLACE):
        return True
    return bool((record.values * water.fallen(record)[:, None] > most_rain(record)[:, None]).any())


def matches_as_totals(record: Record, water: Water, daily_rain: float) -> bool:
    """Whether seasons labelled mm/day, however dry, come near another source's mm a day only as totals."""
    if record.span == 1 or water != Water(1, "day"):
        return False
    as_totals = typical(record) * Water(1, "month", record.span).daily(record)
    return daily_rain / MOST_BIAS < as_totals < daily_rain * MOST_BIAS


def _is_a_region(record: Record) -> bool:
    places = record.columns.take(np.flatnonzero(record.ever_known))
    if places.lat is None or places.lon is None or places.count < MANY_PLACES:
        return False
    return min(np.ptp(places.lat), np.ptp(np.unwrap(np.sort(places.lon), period=360))) >= FAR_APART


def doubt_about(record: Record, units: str, key: str, holds_totals: bool) -> str:
    size = f"labelled {units}, but {typical(record):.3g} on average"
    if holds_totals:
        return f"{size}, so read as the season's total in mm ({key}.units='{units}' keeps the label)"
    return f"{size}: if those are totals, set {key}.units=mm"


def with_true_label(goal: Opened, sample: Record) -> Opened:
    """A target whose seasons cannot be the daily rates that they are labelled as, in mm."""
    water = Water.of(goal.units, goal.span)
    if goal.given.units or water is None or not may_be_totals(sample, water):
        return goal
    if goal.span > 1 and water.mm == 1 and is_no_rate(sample, water):
        return as_totals_in_mm(goal, sample)
    return replace(goal, remarks=[*goal.remarks, doubt_about(sample, goal.units, goal.key, holds_totals=False)])


def as_totals_in_mm(goal: Opened, sample: Record) -> Opened:
    doubt, finding = (doubt_about(sample, goal.units, goal.key, holds_totals) for holds_totals in (False, True))
    return replace(goal, units="mm", remarks=[*(remark for remark in goal.remarks if remark != doubt), finding])
