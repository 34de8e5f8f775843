"""Which columns say when, and the dates that they give together."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

import numpy as np
import pandas as pd

from sstcast.climate.months import days_in
from sstcast.data.tables.dates import EARLIEST_UNNAMED_YEAR, Stamps, date_parts, season_start, to_stamps, without_clocks
from sstcast.data.tables.headers import TIME_ROLES, month_named, month_numbered, season_named
from sstcast.data.tables.table import Cells, NoTableError, Table

KEY = "date_columns"
STEPS = ("day", "pentad", "dekad")
_CLOCK = re.compile(r"\d\d?:\d\d.*")


def read_time(table: Table) -> Stamps:
    """Each row's date. Its columns are then spent."""
    named = {role: table.roles.index(role) for role in TIME_ROLES if role in table.roles}
    main = _main_column(table, named)
    stamps = column_stamps(table, main)
    if main not in named.values() and stamps.year.max() < EARLIEST_UNNAMED_YEAR:
        raise NoTableError(table.fault(0, main, "may be no year; if it is one, name its column `year`", KEY))
    named = {role: column for role, column in named.items() if column != main}
    if "date" in named and _count(table.text(0, named["date"])):  # of the month
        named.setdefault("day", named["date"])
    table.spend(main, *table.with_role("date", "year"))
    guesses = not (table.turned or table.sheet.hints.date_columns)

    month = named.get("month", named.get("season"))
    if stamps.month is None and month is None and guesses:
        month = _unnamed_month(table, main, stamps)
    if stamps.month is None and month is not None:
        stamps = _with_months(table, month, stamps)
    dated = {main} if month is None else {main, month}
    table.spend(*dated, *table.with_role("month", "season"))
    if stamps.day is None:
        if guesses and "day" not in named and (day := _unnamed_day(table, dated, stamps)) is not None:
            named["day"] = day
        for kind in STEPS:
            if kind in named and stamps.day is None:
                stamps = _with_steps(table, named[kind], kind, stamps)
    if stamps.day is not None:
        clocks = [column for column in table.with_role(None, "spent") if _CLOCK.fullmatch(table.text(0, column))]
        table.spend(*(named[kind] for kind in STEPS if kind in named), *table.with_role(*STEPS))
        if (clock := named.get("hour", next(iter(clocks), None))) is not None:
            table.spend(clock)
            stamps = replace(stamps, moment=table.column(clock).codes)
    return stamps


def column_stamps(table: Table, column: int) -> Stamps:
    cells = table.labels(column, "is not a date", KEY)
    days = without_clocks(cells.texts)

    def refuse(text: int, cause: str) -> NoReturn:
        cause = cause.replace("date_order", table.sheet.hints.key("date_order"))
        table.refuse(cells.first(days.first(text)), column, cause, "" if "dmy or mdy" in cause else KEY)

    stamps = to_stamps(days.texts, table.sheet.hints.date_order, refuse).take(days.codes).take(cells.codes)
    return replace(stamps, moment=cells.codes) if len(days.texts) < len(cells.texts) else stamps


def _main_column(table: Table, named: dict[str, int]) -> int:
    """The column with the year in it."""
    choices = [named[role] for role in TIME_ROLES[:4] if role in named]
    if dated := [column for column in choices if date_parts(table.text(0, column))]:
        return max(dated, key=lambda column: len(table.text(0, column)))
    if "year" in named or "date" in named:
        return named.get("year", named.get("date", 0))
    if not any(date_parts(text) for text in table.column(table.date_column).texts[:10]):
        raise NoTableError(f"{table.place(0)}: no column holds dates; {table.sheet.hints.advice(KEY)}")
    return table.date_column


def _mapped(cells: Cells, number: Callable[[str], int]) -> np.ndarray:
    return np.array([number(text) for text in cells.texts])[cells.codes]


def _count(text: str) -> int:
    match = re.fullmatch(r"(\d{1,3})(?:[.,]0*|日)?", text)
    return int(match[1]) if match else 0


def _unnamed_month(table: Table, year: int, stamps: Stamps) -> int | None:
    """A column beside the years that no header calls the month."""
    repeats = len(table.column(year).texts) < len(stamps.year)
    for column in (year + 1, year - 1):
        if not 0 <= column < len(table.header) or table.roles[column]:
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


def _unnamed_day(table: Table, dated: set[int], stamps: Stamps) -> int | None:
    """A column within or beside the year and month that no header calls the day."""
    if stamps.month is None and len(table.header) < 14:  # no room for twelve months across
        return None
    repeats = len(pd.unique(stamps.period)) < len(stamps.period) / 10
    for column in sorted({*range(min(dated) - 1, max(dated) + 2)} - dated, reverse=True):
        if not 0 <= column < len(table.header) - 1 or table.roles[column] or len(table.column(column).texts) > 62:
            continue
        days = _mapped(table.column(column), _count)
        is_inside = column < max(dated) and len(dated) > 1
        if days.min() >= 1 and days.max() <= 31 and (is_inside or (repeats and len(pd.unique(days)) >= 28)):
            follows_calendar = stamps.month is not None and days.max() == 31 and (days <= days_in(stamps.period)).all()
            if follows_calendar or table.header[column].casefold() in ("", "d"):
                return column
    return None


def _with_steps(table: Table, column: int, kind: str, stamps: Stamps) -> Stamps:
    """By the number of a day, a pentad or a dekad in its month or in its year."""
    numbers = _mapped(table.column(column), _count)
    if stamps.month is None:
        # In a row a year, such as the day on which the rains began, it is a value.
        if len(numbers) < 9 * len(pd.unique(stamps.year)) or (abs(np.diff(numbers)) <= 1).mean() < 0.8:
            return stamps
        if kind == "day" and numbers.max() <= 31:  # the months run across
            table.refuse_any(numbers < 1, column, "is not a day", KEY)
            return replace(stamps, day=numbers)
    dated = stamps.at_steps(kind, numbers)
    whole = "year" if stamps.month is None else "month"
    table.refuse_any(np.asarray(dated.day == 0), column, f"is not a {kind} of its {whole}", KEY)
    return dated


def _with_months(table: Table, column: int, stamps: Stamps) -> Stamps:
    cells = table.labels(column, "is not a month", KEY)
    either_year = "could be in either of its row's two years; give each row one year"
    if season := season_named(cells.texts[0]):
        spans = _mapped(cells, lambda text: (season_named(text) or (0, 0))[1])
        table.refuse_any(spans != season[1], column, f"is not a season of {season[1]} months such as {cells.texts[0]}")
        seasons = [season_named(text) or season for text in cells.texts]
        crosses = np.array([first + span > 12 for first, span in seasons])[cells.codes]
        table.refuse_any(~crosses & stamps.split_years, column, either_year)
        months = np.array([season_start(*season, split_years=stamps.split_years) for season in seasons])
        return Stamps(stamps.year, months[cells.codes], span=season[1])
    months = _mapped(cells, month_numbered)
    if table.roles[column] == "season" and (not months[0] or cells.texts[0].isdigit()):
        table.refuse(0, column, "is not a season such as DJF or Jun-Sep", KEY)
    table.refuse_any(months == 0, column, "is not a month", KEY)
    if stamps.split_years:
        table.refuse(0, column, either_year)
    return Stamps(stamps.year, months)
