"""One column of dates, however they are spelled."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NoReturn

import numpy as np

from sstcast.climate.months import days_in, from_dates, to_dates
from sstcast.climate.steps import annual_pentad
from sstcast.data.tables.headers import month_named, season_named
from sstcast.data.tables.table import Cells

DateOrder = Literal["dmy", "mdy"]
Refusal = Callable[[int, str], NoReturn]  # takes the index of a text, and the cause

_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"'?(?P<year>[12]\d{3}|\d\d)"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_CLOCK = r"(?:(?:T|,? +|_)(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?) ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?)"
_CLOCK_AT_END = re.compile(rf"{_CLOCK} *$", re.IGNORECASE | re.MULTILINE)
_SPELLINGS = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"[XY]?{_YEAR}(?:年|[.,]0+)?",  # R puts an X before a number that names a column
        rf"{_YEAR}(?P<joint>[-/. ]){_MONTH}(?P=joint){_DAY}{_CLOCK}?",
        rf"{_YEAR}[.,](?P<fraction>\d+)",
        rf"{_YEAR}(?:[-/_ ]|-?M)(?P<month>\d\d?)",
        rf"{_YEAR}[-/](?P<next>[12]\d{{3}})",
        rf"{_YEAR}(?P<month>[01]\d)(?:(?P<day>[0-3]\d)(?:T?(?P<clock>\d\d|\d{{4}}|\d{{6}})Z?)?)?(?:\.0+)?",
        rf"{_YEAR} ?年 ?{_MONTH} ?月份?(?: ?{_DAY} ?日)?{_CLOCK}?",
        rf"{_MONTH}[-/. ]{_YEAR}",
        rf"(?P<first>\d\d?)(?P<joint>[-/.]) ?(?P<second>\d\d?)(?P=joint) ?{_ANY_YEAR}{_CLOCK}?",
        rf"{_NAME},?(?: de |[-/ ])?{_ANY_YEAR}",
        rf"(?:\w+, )?{_DAY}\.?(?: de |[-/ ])?{_NAME},?(?: de |[-/ ])?{_ANY_YEAR}{_CLOCK}?",
        rf"(?:\w+, )?{_NAME}[-/ ]{_DAY},?[-/ ]{_ANY_YEAR}{_CLOCK}?",
        rf"{_ANY_YEAR}[-/ ]?{_NAME}(?:[-/ ]{_DAY})?",
        rf"(?P<season>[a-z]{{3,12}})[-_ ]?{_YEAR}",
        rf"{_YEAR}[-_ ]?(?P<season>[a-z]{{3,12}})",
        # CPT's seasons: 1979-06/09, 1979-12/1980-02, 1979-06-01/1979-09-30.
        rf"{_YEAR}-{_MONTH}/(?:(?P<last_year>\d{{4}})-)?(?P<last_month>\d\d?)",
        rf"{_YEAR}-{_MONTH}-0?1/(?:(?P<last_year>\d{{4}})-)?(?P<last_month>\d\d?)-(?:2[89]|3[01])",
    )
]
# Days as Excel counts them, or Unix seconds: dates only under a header that says so.
COUNT = re.compile(r"\d{5}(?:[.,]\d+)?|-?\d{8,10}")
EARLIEST_UNNAMED_YEAR = 1500  # under no header of time, a smaller number is more likely a pressure or a total
_EXCEL_DAYS_TO_1970 = 25569
_NOT_A_DATE = "is not a date such as 1998, 1998-01 or 1998-01-15"


@dataclass(frozen=True)
class Stamps:
    """When each row's value begins."""

    year: np.ndarray
    month: np.ndarray | None = None  # from 1; months before 1 fall in the year before
    day: np.ndarray | None = None
    moment: np.ndarray | None = None  # tells the rows of one day apart
    span: int = 1
    split_years: bool = False  # 1997/98, kept as 1998

    def take(self, rows: np.ndarray) -> "Stamps":
        parts = (self.year, self.month, self.day, self.moment)
        year, month, day, moment = (None if part is None else part.astype(np.int32).take(rows) for part in parts)
        return Stamps(np.asarray(year), month, day, moment, self.span, self.split_years)

    def across(self, month: np.ndarray | None, day: np.ndarray | None = None, span: int = 1) -> "Stamps":
        """Of each cell, row by row, where the columns have those months and days."""
        assert month is not None
        cells = self.take(np.arange(len(self.year)).repeat(len(month)))
        days = cells.day if day is None else np.tile(day, len(self.year))
        return Stamps(cells.year, np.tile(month, len(self.year)), days, span=span)

    def at_steps(self, kind: str, numbers: np.ndarray) -> "Stamps":
        """Of the `day`, `pentad` or `dekad` with each number in its month or year. Where none has it, the day is 0."""
        length = {"day": 1, "pentad": 5, "dekad": 10}[kind]
        in_a_month = 31 // length
        if self.month is not None and np.median(numbers) <= in_a_month:
            month, day = self.month, np.where(numbers <= in_a_month, (numbers - 1) * length + 1, 0)
        elif kind == "dekad" or (kind == "pentad" and numbers.max() == 72):
            month, day = (numbers - 1) // in_a_month + 1, (numbers - 1) % in_a_month * length + 1
        else:
            years = (self.year - 1970).astype("datetime64[Y]")
            dates = annual_pentad(years, numbers) if kind == "pentad" else years.astype("datetime64[D]") + numbers - 1
            month, day = from_dates(dates) - 12 * self.year + 1, (dates - dates.astype("datetime64[M]")).astype(int) + 1
            is_spare = (numbers == 366) & (month > 12)  # like 30 February, it has a cell and no date
            month, day = np.where(is_spare, 2, month), np.where(is_spare, 30, day)
        return Stamps(self.year, month, np.where((numbers > 0) & (month <= 12), day, 0))

    @cached_property
    def period(self) -> np.ndarray:
        """The month's index, or the year where there are no months."""
        return self.year if self.month is None else 12 * self.year + self.month - 1

    @property
    def instant(self) -> np.ndarray:
        """Equal for two rows only if their dates are."""
        days = 32 * self.period.astype(int) + (0 if self.day is None else self.day)
        return days if self.moment is None else days * (self.moment.max() + 1) + self.moment


@lru_cache(maxsize=2**16)  # the days of 180 years, which a folder's files share
def date_parts(text: str) -> dict[str, str] | None:
    if len(text) <= 50:
        for spelling in _SPELLINGS:
            if match := spelling.fullmatch(text):
                parts = match.groupdict("")
                if month_named(parts.get("name", "jan")) and ("season" not in parts or season_named(parts["season"])):
                    return parts
    return None


def without_clocks(texts: np.ndarray) -> Cells:
    """Hourly rows share their days, which are then parsed once."""
    joined = "\n".join(texts)
    return Cells.of(_CLOCK_AT_END.sub("", joined).split("\n") if ":" in joined else texts)


def season_start(first: int, span: int, *, split_years: bool = False) -> int:
    """A season is labelled with the year of its middle month, as CPC does: DJF 1998 begins in 1997, NDJ in 1998."""
    return first + 1 - 12 if split_years or first + span // 2 >= 12 else first + 1


def to_stamps(texts: np.ndarray, order: DateOrder | None, refuse: Refusal) -> Stamps:
    """`texts` are distinct. They are read together, because one date may settle how another is meant."""
    found = [date_parts(text) for text in texts]
    if found.count(None) > len(found) / 2 and all(COUNT.fullmatch(text) for text in texts):
        return _counted(texts)
    if None in found:
        refuse(found.index(None), _NOT_A_DATE)
    parts = [part for part in found if part]
    present = set().union(*parts)

    def numbers(key: str) -> np.ndarray:
        """That part of every date, or -1 where a date lacks it."""
        return np.array([int(part.get(key) or -1) for part in parts]) if key in present else np.full(len(parts), -1)

    def refuse_any(wrong: np.ndarray, cause: str) -> None:
        if wrong.any():
            refuse(int(wrong.argmax()), cause)

    year = _with_century(numbers("year"), refuse)
    month = numbers("month")
    day = numbers("day")
    if "season" in present:
        seasons = [season_named(part.get("season", "")) or (0, 0) for part in parts]
        refuse_any(np.array(seasons)[:, 1] != max(span for _, span in seasons), "is not a season like the others")
        return Stamps(year, np.array([season_start(*season) for season in seasons]), span=seasons[0][1])
    if "name" in present:
        named = [month_named(part["name"]) if "name" in part else -1 for part in parts]
        month = np.maximum(named, month)
    if "fraction" in present:
        month = _months_of_fractions([part.get("fraction", "0") for part in parts], month)
    if "first" in present:
        first, second = numbers("first"), numbers("second")
        if (order or _settled_order(first, second, refuse)) == "mdy":
            first, second = second, first
        day = np.where(first >= 0, first, day)
        month = np.where(first >= 0, second, month)
    follows = (numbers("next") == year + 1) | ((month == (year + 1) % 100) & (day < 0))
    # 2001-02 alone is February. Beside 2002-03 and nothing else, it is a winter.
    if follows.all() and (len(parts) > 1 or not 1 <= month[0] <= 12):
        return Stamps(year + 1, split_years=True)
    refuse_any(numbers("next") >= 0, _NOT_A_DATE)
    if (month < 0).all():
        return Stamps(year)
    refuse_any(month < 0, "has no month, and other dates have")
    in_order = f" in the order {order}" if order else ""
    refuse_any((month < 1) | (month > 12), f"is not a date{in_order}: no such month")
    index = 12 * year + month - 1
    # Model calendars give February 30 days.
    refuse_any((day == 0) | (day > days_in(index).clip(30)), "is not a date: no such day")
    last_year, last_month = numbers("last_year"), numbers("last_month")
    refuse_any((last_month == 0) | (last_month > 12), "is not a season: no such month")
    span = np.where(last_year < 0, (last_month - month) % 12, 12 * last_year + last_month - 1 - index) + 1
    span = np.where(last_month < 0, 1, span)
    refuse_any(span < 1, "ends before it begins")
    refuse_any(span != span[0], f"is not as long as {texts[0]!r}")
    clocks, moment = np.unique([part.get("clock", "") for part in parts], return_inverse=True)
    days = day.clip(1) if (day > 0).any() else None
    return Stamps(year, month, days, moment if len(clocks) > 1 else None, int(span[0]))


def _with_century(year: np.ndarray, refuse: Refusal) -> np.ndarray:
    """Years of two digits are one stretch, which ends before their widest gap and no later than next year."""
    short = year < 100
    if not short.any():
        return year
    seen = np.unique(year[short])
    if len(seen) == 100:
        refuse(int(short.argmax()), "could be in either century; write the years with four digits")
    end = seen[np.diff(seen, append=seen[0] + 100).argmax()]
    latest = datetime.date.today().year + 1
    last_year = latest - (latest - end) % 100
    return np.where(short, last_year - (end - year) % 100, year)


def _months_of_fractions(digits: list[str], month: np.ndarray) -> np.ndarray:
    fraction = np.array([float(f"0.{text}") for text in digits])
    if (fraction == 0.5).all():  # the middle of each year
        return month
    # 1998.01 to 1998.12, where a spreadsheet drops the zero of October.
    are_months = ((fraction > 0) & (fraction < 0.2)).all() or {"10", "11", "12"} <= set(digits)
    if are_months and all(len(text) <= 2 for text in digits):
        read = np.array([10 if text == "1" and "10" not in digits else int(text) for text in digits])
    else:
        # A month's start is often rounded down: .1666 is March.
        read = np.floor(12 * fraction + 0.1).astype(int).clip(max=11) + 1
    return np.where(month < 0, read, month)


def _settled_order(first: np.ndarray, second: np.ndarray, refuse: Refusal) -> DateOrder:
    written = first >= 0
    if (first > 12).any() or (second > 12).any():
        return "dmy" if (first > 12).sum() >= (second > 12).sum() else "mdy"
    if (first == second).all():
        return "dmy"
    # In a monthly table the day stays and the month moves.
    firsts, seconds = len(set(first[written])), len(set(second[written]))
    if min(firsts, seconds) > 1 or max(firsts, seconds) <= 2:
        refuse(int((first != second).argmax()), "could have the day or the month first; set date_order to dmy or mdy")
    return "dmy" if firsts == 1 else "mdy"


def _counted(texts: np.ndarray) -> Stamps:
    counts = np.array([float(text.replace(",", ".")) for text in texts])
    in_days = (counts < 1e5).all() and (counts > 0).all()
    seconds = np.round((counts - _EXCEL_DAYS_TO_1970) * 86400 if in_days else counts).astype(np.int64)
    dates = seconds.astype("datetime64[s]")
    months = from_dates(dates)
    day = (dates - to_dates(months)) // np.timedelta64(1, "D") + 1
    return Stamps(months // 12, months % 12 + 1, day, seconds % 86400)
