"""Which columns say when, and the dates that they give together."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NoReturn

import numpy as np

from sstcast.climate.months import days_in
from sstcast.data.tables.dates import (
    EARLIEST_UNNAMED_YEAR,
    DateOrder,
    Stamps,
    date_parts,
    season_start,
    to_stamps,
    without_clocks,
)
from sstcast.data.tables.headers import TIME_ROLES, month_named, month_numbered, role_of, season_named
from sstcast.data.tables.table import Cells, NoTableError, Table

_CLOCK = re.compile(r"\d\d?:\d\d.*")


def read_time(table: Table, order: DateOrder | None) -> tuple[Stamps, set[int]]:
    """Each row's date, and the columns that are spent on it."""
    roles = [None if table.turned else role_of(name) for name in table.header]
    named = {role: roles.index(role) for role in TIME_ROLES if role in roles}
    spent = set(named.values())
    main = _main_column(table, named)
    stamps = column_stamps(table, main, order)
    if main not in spent and stamps.year.max() < EARLIEST_UNNAMED_YEAR:
        raise NoTableError(f"{table.place(0, main)}: if {table.text(0, main)!r} is a date, name its column `year`")
    spent.add(main)
    named = {role: column for role, column in named.items() if column != main}

    if stamps.month is None and not table.turned:
        month = named.get("month", named.get("season"))
        if month is None:
            month = _unnamed_month(table, main, stamps)
        if month is not None:
            spent.add(month)
            stamps = _with_months(table, month, stamps)
            if "day" not in named and (day := _unnamed_day(table, spent, stamps)) is not None:
                named["day"] = day
    if stamps.month is not None and stamps.day is None and "day" in named:
        spent.add(named["day"])
        days = _mapped(table.column(named["day"]), _day_number)
        wrong = (days < 1) | (days > days_in(stamps.period).clip(30))
        table.refuse_any(wrong, named["day"], "is not a day of its month")
        stamps = replace(stamps, day=days)
    if stamps.day is not None:
        clocks = [column for column in range(len(roles)) if _CLOCK.fullmatch(table.text(0, column))]
        clock = named.get("hour", next(iter(clocks), None))
        if clock is not None:
            spent.add(clock)
            stamps = replace(stamps, moment=table.column(clock).codes)
    return stamps, spent | {column for column, role in enumerate(roles) if role in ("date", "year")}


def column_stamps(table: Table, column: int, order: DateOrder | None) -> Stamps:
    cells = table.column(column)
    blank = cells.blank
    if blank.any():
        # Merged cells hold a year in the first of its rows only.
        years = all(re.fullmatch(r"(?:\d{4}年?)?", text) for text in cells.texts)
        are_merged = years and not blank[0] and blank.mean() >= 0.5
        if not are_merged:
            table.refuse_any(blank, column, "is not a date")
        cells = cells.filled_down()
    days = without_clocks(cells.texts)
    days = Cells(days.codes[cells.codes], days.texts)
    stamps = to_stamps(days.texts, order, partial(_refuse_text, table, column, days)).take(days.codes)
    return replace(stamps, moment=cells.codes) if len(days.texts) < len(cells.texts) else stamps


def _refuse_text(table: Table, column: int, cells: Cells, index: int, cause: str) -> NoReturn:
    table.refuse(int((cells.codes == index).argmax()), column, cause)


def _main_column(table: Table, named: dict[str, int]) -> int:
    """The column with the year in it."""
    choices = [named[role] for role in TIME_ROLES[:4] if role in named]
    if dated := [column for column in choices if date_parts(table.text(0, column))]:
        return max(dated, key=lambda column: len(table.text(0, column)))
    if "year" in named or "date" in named:
        return named.get("year", named.get("date", 0))
    if not any(date_parts(text) for text in table.column(table.date_column).texts[:10]):
        raise NoTableError(f"{table.place(0)}: no column holds dates; name it `date` if it holds Excel's day numbers")
    return table.date_column


def _mapped(cells: Cells, number: Callable[[str], int]) -> np.ndarray:
    return np.array([number(text) for text in cells.texts])[cells.codes]


def _day_number(text: str) -> int:
    match = re.fullmatch(r"(\d\d?)(?:[.,]0*|日)?", text)
    return int(match[1]) if match else 0


def _unnamed_month(table: Table, year: int, stamps: Stamps) -> int | None:
    """A column beside the years that no header calls the month."""
    repeats = len(np.unique(stamps.year)) < len(stamps.year)
    for column in (year + 1, year - 1):
        if not 0 <= column < len(table.header) or role_of(table.header[column]):
            continue
        cells = table.column(column)
        are_names = [bool(month_named(text) or season_named(text)) for text in cells.texts[:50]]
        if 2 * sum(are_names) > len(are_names):
            return column
        if len(cells.texts) > 20 or len(table.header) < 3:
            continue
        months = _mapped(cells, month_numbered)
        if table.header[column].casefold() in ("", "m", "mm"):
            whole = all(text.isdigit() for text in cells.texts)
            if (repeats or (len(table.header) == 3 and whole and len(cells.texts) == 1)) and (months > 0).mean() >= 0.5:
                return column
        elif repeats and months.all() and len(cells.texts) == 12:
            return column
    return None


def _unnamed_day(table: Table, spent: set[int], stamps: Stamps) -> int | None:
    """A column within or beside the year and month that no header calls the day."""
    repeats = len(np.unique(stamps.period)) < len(stamps.period) / 10
    for column in sorted({*range(min(spent) - 1, max(spent) + 2)} - spent, reverse=True):
        if 0 <= column < len(table.header) - 1 and table.header[column].casefold() in ("", "d"):
            days = [_day_number(text) for text in table.column(column).texts[:40]]
            if all(1 <= day <= 31 for day in days) and (column < max(spent) or (repeats and len(days) >= 28)):
                return column
    return None


def _with_months(table: Table, column: int, stamps: Stamps) -> Stamps:
    cells = table.column(column)
    if season := season_named(cells.texts[0]):
        spans = _mapped(cells, lambda text: (season_named(text) or (0, 0))[1])
        table.refuse_any(spans != season[1], column, f"is not a season of {season[1]} months such as {cells.texts[0]}")
        seasons = [season_named(text) or season for text in cells.texts]
        crosses = np.array([first + span > 12 for first, span in seasons])[cells.codes]
        if stamps.split_years:
            table.refuse_any(~crosses, column, "could be in either of its row's two years")
        months = np.array([season_start(*season, split_years=stamps.split_years) for season in seasons])
        return Stamps(stamps.year, months[cells.codes], span=season[1])
    months = _mapped(cells, month_numbered)
    if role_of(table.header[column]) == "season":
        cause = "is not a season such as DJF or Jun-Sep"
        if cells.texts[0].isdigit():
            table.refuse(0, column, cause)
    else:
        cause = "is not a month"
    table.refuse_any(months == 0, column, cause)
    if stamps.split_years:
        table.refuse(0, column, "could be in either of its row's two years")
    return Stamps(stamps.year, months)
