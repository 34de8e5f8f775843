"""Tables whose dates run along the header: a row for each station, each month, or each day of the year."""

from itertools import pairwise

import numpy as np
import pandas as pd

from sstcast.data.tables.dates import date_parts
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.formats.days_across import with_a_year
from sstcast.data.tables.headers import MONTH_ABBREVIATIONS, month_numbered, role_of
from sstcast.data.tables.numbers import is_number, is_word
from sstcast.data.tables.splitting import SPACES, is_comment, read_cells, split
from sstcast.data.tables.table import Cells, Table

MOST_TITLE_LINES = 30
FEWEST_DATES = 3


def turned_table(sheet: Sheet, separator: str) -> Table | None:
    """The table with its rows made columns, or None if the sheet's dates do not run along a line."""
    rows_passed = 0
    stated = sheet.hints.header_row
    for index, line in enumerate(sheet.lines[: MOST_TITLE_LINES if stated is None else stated]):
        if (index + 1 < stated) if stated else is_comment(line):
            continue
        header = split(line, separator)
        if dated := _run_of_dates(header, is_stated=_has_a_years_days(sheet, separator, index)):
            return _turn(sheet, separator, index, header, dated)
        if sum(map(is_number, header[:20])) > FEWEST_DATES:
            rows_passed += 1
        if rows_passed > 1:
            break
    return None


def _has_a_years_days(sheet: Sheet, separator: str, header_line: int) -> bool:
    """Whether the rows under that line are 1 January to 31 December, by name or by number; or the user says so."""
    rest = sheet.lines[header_line + 1 :] if len(sheet.lines) < 800 else []
    below = [line for line in rest if line.strip(" \t,;")]
    first = next(filter(None, split(below[0], separator)), "") if 365 <= len(below) < 380 else ""
    return sheet.hints.format == "dates-across" or first == "1" or with_a_year(first) is not None


def _run_of_dates(header: list[str], *, is_stated: bool) -> list[int]:
    is_timed = any(role_of(cell) in ("year", "date") for cell in header[:3]) and header[0] and "/" not in header[0]
    if is_timed and not is_stated:
        return []  # the numbers after `year` are the ids of stations
    if not any(date_parts(cell) for cell in header[:12]):
        return []
    dates = {index: parts for index, cell in enumerate(header) if (parts := date_parts(cell))}
    if len(dates) < FEWEST_DATES or any(is_number(cell) for index, cell in enumerate(header) if index not in dates):
        return []
    steps = [abs(int(after["year"]) - int(before["year"])) for before, after in pairwise(dates.values())]
    in_order = sum(step <= 1 for step in steps) > 0.7 * len(steps)
    return list(dates) if in_order and len({header[index] for index in dates}) > len(dates) / 2 else []


def _turn(sheet: Sheet, separator: str, header_line: int, header: list[str], dated: list[int]) -> Table | None:
    rows = []
    for line in range(header_line + 1, len(sheet.lines)):
        cells = [*filter(None, split(sheet.lines[line], separator))][: dated[0] + 20]
        if len(cells) < 2 or is_comment(cells[0]) or role_of(cells[0]) == "summary":
            continue
        values = cells[max(dated[0], 1) :]
        if 2 * sum(map(is_word, values)) < len(values) or any(map(is_number, cells[1 : dated[0] + 1])):
            rows.append(line)
    if not rows:
        return None
    cells_read, lengths, by_position = read_cells(sheet, np.array(rows), separator)
    if dated[0] == 0:
        if lengths.max() <= len(header):
            return None
        header = ["", *header]
        dated = [index + 1 for index in dated]
    # Between spaces, or in a last row with no line break, a lost cell would go unseen.
    needed = np.where(np.array(rows) == len(sheet.lines) - 1, dated[-1] + 1, 0) if by_position else len(header)
    unturned = Table(sheet, cells_read, np.array(rows), header, lengths=lengths)
    unturned.refuse_short(needed)
    unturned.refuse_any((lengths > len(header)) & (not by_position), 0, "begins too long a row", "header_row")
    grid = np.full((len(rows), max(len(header), lengths.max())), "", dtype=object)
    grid[:, : lengths.max()] = cells_read.texts[cells_read.codes]
    roles = {role_of(name): index for index, name in reversed(list(enumerate(header)))}
    labelled = next((index for index in range(dated[0]) if grid[0, index]), 0)
    stated = sheet.hints.columns_in(header, "station_column")
    labels = grid[:, stated[0] if stated else roles.get("station", roles.get("name", labelled))].tolist()
    if "month" in roles and "day" in roles:
        months = pd.Series(grid[:, roles["month"]]).replace("", None).ffill().fillna("")  # cells may be merged
        days = zip(grid[:, roles["day"]], map(month_numbered, months), strict=True)
        labels = [f"{day} {MONTH_ABBREVIATIONS[month - 1] if month else '?'}" for day, month in days]
    elif (kind := role_of(header[labelled].split("/")[0])) in ("day", "pentad", "dekad") or _are_days(header, labels):
        labels = [
            f"{kind if kind in ('pentad', 'dekad') else 'day'} {label}" if label.isdigit() else label
            for label in labels
        ]
    body = np.column_stack([np.array(header, dtype=object)[dated], grid[:, dated].T])
    table = Table(sheet, Cells.of(body), np.array([header_line, *rows]), ["", *labels], separator, turned=True)
    if role_of(header[labelled]) == "month" and all(map(month_numbered, labels)):
        table.header[1:] = [MONTH_ABBREVIATIONS[month_numbered(label) - 1] for label in labels]
    for role in {"lat", "lon"} & set(roles):
        table.under_header[role] = header_line, ["", *grid[:, roles[role]]]
    table.remarks = sheet.lines[:header_line] + sheet.lines[rows[-1] + 1 :]
    for text in sheet.lines[:header_line]:
        title = " ".join(split(text, "\t" if separator == SPACES else separator)).strip()
        if title and not is_comment(title):
            table.title.append(title)
    return table


def _are_days(header: list[str], labels: list[str]) -> bool:
    """Rows numbered to 365 or 366, under no name of a station."""
    is_counted = labels[:365] == [str(day) for day in range(1, 366)] and len(labels) <= 366
    return is_counted and not any(role_of(name) in ("station", "name", "lat") for name in header)
