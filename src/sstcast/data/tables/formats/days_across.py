"""Sheets with a column for each day, pentad or dekad: of a row's month, or of its year."""

import re
from collections import defaultdict
from typing import NoReturn

import numpy as np

from sstcast.climate.months import days_in
from sstcast.data.tables.dates import Stamps, to_stamps
from sstcast.data.tables.headers import month_named, role_of
from sstcast.data.tables.numbers import NO_VALUE
from sstcast.data.tables.table import Table

_NUMBERED = re.compile(r"(\D*?)[ _.]*(\d{1,3})(?:\.0|st|nd|rd|th|日)?")
_KINDS_IN_A_MONTH = {31: "day", 6: "pentad", 3: "dekad"}
_KINDS_IN_A_YEAR = {365: "day", 366: "day", 72: "pentad", 73: "pentad", 36: "dekad"}
_STEMS = {"day": "d|day|doy|j|jour|dia", "pentad": r"p|pent?(?:ad\w*)?", "dekad": r"d|d[eé][ck](?:ad\w*)?"}
LEAP_YEAR = 2000
LEAP_DAY = 60


def days_across(table: Table, columns: list[int], stamps: Stamps) -> tuple[list[int], Stamps] | None:
    """Those columns, and the date of each of their cells, row by row."""
    is_stated = table.sheet.hints.format == "days-across"
    found = None
    if (stamps.day is None or stamps.day.max() == 1) and stamps.span == 1 and "lat" not in table.under_header:
        if stamps.month is not None:
            found = _of_a_month(table, columns, stamps, is_stated)
        elif not stamps.split_years:
            found = _of_a_year(table, columns, stamps, is_stated) or _of_calendar_days(table, columns, stamps)
    if is_stated and not found:
        cause = f"{table.sheet.hints.key('format')}=days-across needs a row for each month or year, and a column a day"
        table.refuse(0, table.date_column, f"begins {len(columns)} columns of values; {cause}", "date_columns")
    return found


def _numbered(table: Table, columns: list[int]) -> dict[str, dict[int, int]]:
    """Columns by their number, for each word that stands before it: `day`, `flag`, or none."""
    by_stem: dict[str, dict[int, int]] = defaultdict(dict)
    for column in columns:
        if match := _NUMBERED.fullmatch(table.header[column].casefold()):
            by_stem[match[1]].setdefault(int(match[2]), column)
    unnamed = [column for column in columns if not table.header[column] and column > table.date_column]
    return by_stem or {"": dict(enumerate(unnamed, 1))}


def _of_a_month(table: Table, columns: list[int], stamps: Stamps, is_stated: bool) -> tuple[list[int], Stamps] | None:
    after_the_date = [column for column in columns if column > table.date_column]
    by_position = dict(enumerate(after_the_date[:31], 1)) if len(after_the_date) in (31, 32) else {}  # 32: with a total
    for stem, numbered in (*_numbered(table, columns).items(), ("", by_position)):
        kind = _KINDS_IN_A_MONTH.get(len(numbered))
        if not kind or sorted(numbered) != list(range(1, len(numbered) + 1)):
            continue
        chosen = [numbered[number] for number in sorted(numbered)]
        is_named = len(stem) > 1 and re.fullmatch(_STEMS[kind], stem)
        if is_stated or is_named or (kind == "day" and _ends_with_each_month(table, chosen, stamps)):
            last = days_in(stamps.period) if kind == "day" else len(chosen)
            if not table.by_position:
                table.refuse_short(chosen[0] + np.where(stamps.period == stamps.period.max(), 0, last))
            return chosen, _cells(stamps, kind, np.arange(1, len(chosen) + 1))
    return None


def _ends_with_each_month(table: Table, columns: list[int], stamps: Stamps) -> bool:
    """Whether the cells of 30 February and its like are empty or filled alike, as those of 31 stations are not."""
    beyond = table.cells.codes[:, columns][np.arange(31) >= days_in(stamps.period)[:, None]]
    counts = np.bincount(beyond, minlength=1)
    is_filler = [bool(NO_VALUE.fullmatch(text)) for text in table.cells.texts[: len(counts)]]
    return (
        bool(beyond.size)
        and counts[is_filler].sum() + counts[np.logical_not(is_filler)].max(initial=0) > 0.8 * beyond.size
    )


def _of_a_year(table: Table, columns: list[int], stamps: Stamps, is_stated: bool) -> tuple[list[int], Stamps] | None:
    months = [month_named(re.sub(r"[\W_]*[dp]?\d$", "", table.header[column], flags=re.I)) for column in columns[:72]]
    for count in (3, 6):  # Jan1, Jan2, Jan3, Feb1...
        if months[: 12 * count] == np.repeat(np.arange(1, 13), count).tolist():
            return columns[: 12 * count], _cells(stamps, _KINDS_IN_A_MONTH[count], np.arange(1, 12 * count + 1))
    for stem, numbered in _numbered(table, columns).items():
        numbers = np.array(sorted(numbered))
        kind = _KINDS_IN_A_YEAR.get(len(numbers), "") if numbers.max(initial=0) == len(numbers) else ""
        is_clear = is_stated or (kind == "day" and not table.turned) or (kind and re.fullmatch(_STEMS[kind], stem))
        if not is_clear:  # some part of the year
            kind = role_of(stem) or "" if len(numbers) >= 9 and numbers.min() > 0 else ""
        if kind in _STEMS:
            chosen = [numbered[number] for number in numbers.tolist()]
            cells = _cells(stamps, kind, numbers)
            if kind == "day" and len(chosen) == 366 and _skips_leap_day(table, chosen, stamps):
                leap = Stamps(np.full(366, LEAP_YEAR)).at_steps(kind, numbers)
                cells = stamps.across(leap.month, leap.day)
            if not table.by_position:
                table.refuse_short(np.where(stamps.year == stamps.year.max(), 0, chosen[-1] + (kind != "day")))
            return None if np.any(cells.day == 0) else (chosen, cells)
    return None


def _skips_leap_day(table: Table, columns: list[int], stamps: Stamps) -> bool:
    """Whether day 60 is always 29 February, and so is empty in other years, where otherwise day 366 is."""
    is_common = days_in(12 * stamps.year + 1) == 28

    def values_in(column: int) -> int:
        texts = table.cells.texts[table.cells.codes[is_common, column]]
        return sum(not NO_VALUE.fullmatch(text) and not re.match(r"-?99|-?888", text) for text in texts)

    return values_in(columns[-1]) > values_in(columns[LEAP_DAY - 1])


def _of_calendar_days(table: Table, columns: list[int], stamps: Stamps) -> tuple[list[int], Stamps] | None:
    """Columns named `1-Jan`, `Jan 1`, `01/31` and so on."""
    chosen = [column for column in columns if role_of(table.header[column]) != "summary"]
    texts = [with_a_year(table.header[column]) for column in chosen]
    if len(chosen) < 28 or None in texts:
        return None

    def refuse(index: int, cause: str) -> NoReturn:
        table.refuse(0, chosen[index], f"is under a name that {cause}", "header_row")

    days = to_stamps(np.array(texts, object), table.sheet.hints.date_order, refuse)
    if days.day is None or days.month is None:
        return None
    if (np.diff(days.month) < 0).any():
        table.refuse(0, table.date_column, "does not say which year each day is in; give each year from January")
    return chosen, stamps.across(days.month, days.day)


def with_a_year(day: str) -> str | None:
    """A day of no year as a date in a leap year. A spreadsheet gives it a year of its own."""
    if match := re.fullmatch(r"\d{4}-(\d\d-\d\d)(?:T00:00:00)?", day):
        return f"{LEAP_YEAR}-{match[1]}"
    match = re.fullmatch(r"(\d\d?|[^\W\d]{3,9})([-/. ]?)(\d\d?|[^\W\d]{3,9})\.?", day)
    if not match or sum(map(bool, map(month_named, match.group(1, 3)))) + sum(map(str.isdigit, match.group(1, 3))) < 2:
        return None
    if match[1].isdigit() and match[3].isdigit():
        return f"{match[1]}/{match[3]}/{LEAP_YEAR}" if match[2] else None
    return f"{match[1]} {match[3]} {LEAP_YEAR}" if match[1].isdigit() or match[3].isdigit() else None


def _cells(stamps: Stamps, kind: str, numbers: np.ndarray) -> Stamps:
    rows = np.arange(len(stamps.year)).repeat(len(numbers))
    return stamps.take(rows).at_steps(kind, np.tile(numbers, len(stamps.year)))
