"""Sheets with a column for each month, or for each of twelve overlapping seasons."""

import re

import numpy as np

from sstcast.data.flags import Flags, mask_flags
from sstcast.data.tables.dates import Stamps, season_start
from sstcast.data.tables.headers import month_named, month_numbered, season_named
from sstcast.data.tables.numbers import read_numbers
from sstcast.data.tables.remarks import declared_flags
from sstcast.data.tables.season_names import seasons_of
from sstcast.data.tables.table import Table

MOST_COLUMNS = 24  # twelve months, with their seasons and summaries
ROUNDED_MEAN = 0.1  # of the months' standard deviation; a thirteenth series would miss their mean by 0.7


def months_across(table: Table, columns: list[int], stamps: Stamps) -> tuple[list[int], Stamps] | None:
    """The columns of months, and the date of each of their cells, row by row. A row is a year, or a day of a year."""
    found = None if stamps.month is not None else _month_columns(table, columns, stamps)
    if table.sheet.hints.format == "months-across" and not found:
        if stamps.month is not None or len(columns) < 12:
            cause = f"{table.sheet.hints.key('format')}=months-across needs a year and twelve columns"
            table.refuse(0, table.date_column, f"begins {len(columns)} columns of values; {cause}", "date_columns")
        found = columns[:12], np.arange(1, 13), 1
    if not found:
        return None
    columns, months, span = found
    if not table.sheet.name and (stamps.day is None or not table.by_position):
        # The current year may just be unfinished.
        table.refuse_short(np.where(stamps.year == stamps.year.max(), 0, columns[-1] + 1))
    return columns, stamps.across(months, span=span)


def _month_columns(table: Table, columns: list[int], stamps: Stamps) -> tuple[list[int], np.ndarray, int] | None:
    """With each one's month, and how many months a value covers."""
    names = [table.header[column] for column in columns]
    seasons = [season_named(name) for name in names]
    found = [season for season in seasons if season]
    if len(found) == 12 and len({span for _, span in found}) == 1:
        span = found[0][1]
        months = np.array([season_start(*season) for season in found])
        return [column for column, season in zip(columns, seasons, strict=True) if season], months, span
    if twelve := _beside_their_mean(table, columns):
        columns = twelve
        names = [""] * 12
    months = _months_named(names)
    known = np.flatnonzero(months)
    if len(names) >= 12 and len(known) > 2 and (months[known] == known + 1).all():
        months[:12] = np.arange(1, 13)  # the rest are misspelt, or in another language
    elif 2 < len(known) < 12:
        between = np.flatnonzero(months[known[0] : known[-1]] == 0)
        if between.size:
            cause = "is under a name that is no month's, between columns of months"
            table.refuse(0, columns[known[0] + between[0]], cause, "header_row")
    elif len(known) < 2:
        months = np.array([month_numbered(name) for name in names])
        numbered = months[:12].tolist() == list(range(1, 13)) and not any(map(str.isdigit, names[12:]))
        if (len(names) == 12 and not any(names)) or "".join(names[:12]).casefold() == "jfmamjjasond":
            months = np.pad(np.arange(1, 13), (0, len(names) - 12))
        elif not numbered or (table.turned and len(names) > 12) or "lat" in table.under_header:
            return None
    kept = [column for column, month in zip(columns, months, strict=True) if month]
    months = months[months > 0]
    if len(set(months)) < len(months):
        return None
    if len(months) < 12 and not np.isin(months % 12 + 1, months).any() and not table.turned:
        return None  # January and July are two columns, which their names date
    in_sequence = (np.diff(months) % 12 == 1).all()
    if in_sequence and months[-1] < months[0] and stamps.split_years:
        return kept, np.where(months >= months[0], months - 12, months), 1
    if stamps.split_years or (in_sequence and months[-1] < months[0]):
        table.refuse(0, table.date_column, "does not say which year each month is in; write 1997/98 for Oct to Sep")
    return kept, months, 1


def _months_named(names: list[str]) -> np.ndarray:
    """From 1, or 0 for a name that is no month's. `rain_Jan` counts where there are all twelve."""
    if 12 <= len(names) <= MOST_COLUMNS:
        months = np.array([season.last + 1 if season and season.length == 1 else 0 for season in seasons_of(names)])
        if sorted(months[months > 0]) == list(range(1, 13)) and not any(map(str.isdigit, names)):
            return months
    return np.array([month_named(name) for name in names])


def _beside_their_mean(table: Table, columns: list[int]) -> list[int] | None:
    """Twelve columns that no header names, known as months by another that is their mean or their total."""
    names = [table.header[column] for column in columns]
    stems = {re.sub(r"\d+", "", name) for name in names[1:12]}
    if not 12 < len(columns) <= MOST_COLUMNS or len(stems) > 1 or "lat" in table.under_header or table.turned:
        return None
    values = mask_flags(read_numbers(table, columns)[0], Flags(declared_flags(table.remarks)))
    for first in (0, 1):
        months = values[:, first : first + 12]
        for other in np.delete(values, np.s_[first : first + 12], axis=1).T:
            whole = np.isfinite(months).all(axis=1) & np.isfinite(other)
            if not whole.any():
                continue
            misses = [np.median(abs(other / parts - months.mean(axis=1))[whole]) for parts in (1, 12)]
            if min(misses) < ROUNDED_MEAN * np.median(months[whole].std(axis=1)):
                return columns[first : first + 12]
    return None
