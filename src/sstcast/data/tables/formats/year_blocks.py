"""Daily sheets with a block for each year, of days by months or months by days, and the year in the block's title."""

import re

import numpy as np
import xarray as xr

from sstcast.climate.months import days_in
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.headers import month_named, month_numbered, role_of
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.numbers import is_word
from sstcast.data.tables.splitting import SPACES, find_separator, read_cells, split
from sstcast.data.tables.table import Cells, Table
from sstcast.errors import InputError

MOST_TITLE_LINES = 40
_YEAR = re.compile(r"(?<![\d.])(?:1[789]|20)\d\d(?![\d.]\d|\d)")
_NAMED_YEAR = re.compile(rf"(?:year|ann[eé]e|a[nñ]o|jahr|tahun)\W*({_YEAR.pattern})", re.IGNORECASE)
_STATION = re.compile(
    r"(?:station|estaci[oó]n|esta[cç][aã]o)(?: name)?\s*[:=]\W*(\w[^\t,;:]*?)(?:\s{2}|[\t,;]|\s+\w+:|$)", re.I
)
_DAYS = [str(day) for day in range(1, 32)]


def read(sheet: Sheet) -> list[xr.Dataset] | None:
    if not any(
        re.search(r"(?i)\b(?:jan|ene|gen)|\b30\W+31\b|\b11\W+12\b", line) for line in sheet.lines[:MOST_TITLE_LINES]
    ):
        return None
    if sheet.hints.date_columns:
        return None
    separator = find_separator(sheet)
    header: list[str] = []
    rows: list[int] = []
    keys: list[tuple[str, str]] = []  # the station and the year of each row
    station, year, last = "", _year_in(sheet.name) or _year_in(sheet.path.stem), 0
    text: list[str] = []  # since the last row
    for index, line in enumerate(sheet.lines):
        cells = [cell for cell in split(line, separator) if cell]
        if not rows and index > MOST_TITLE_LINES:
            return None
        number = _row_number(cells, header)
        if not number:
            header = header if rows else _header(split(line, separator)) or header
            if cells and role_of(cells[0]) != "summary" and (len(cells) < 12 or _header(cells) or is_word(cells[-1])):
                text.append(line)
            continue
        if not rows and len(cells) > len(header) and _YEAR.fullmatch(cells[-1]):  # numbered rows of years
            return None
        if not rows or number < last:
            title = "\n".join(text)
            station = next(iter(_STATION.findall(title)), station).strip()
            year = _year_in(title) or ("" if rows else year)
            if not year:
                if not rows and number != 1:
                    return None
                raise InputError(f"{sheet.place(index)}: no year stands above this block; give it a title such as 1998")
        rows.append(index)
        keys.append((station, year))
        text, last = [], number
    if len(rows) < 12 or ("31" not in header and len(rows) < 28):
        return None
    return [to_dataset(_table(sheet, separator, header, np.array(rows), np.array(keys, object)))]


def _year_in(text: str) -> str:
    """A title may also give an elevation or the years of the whole record."""
    return (_NAMED_YEAR.findall(text) or _YEAR.findall(text) or [""])[-1]


def _header(cells: list[str]) -> list[str]:
    """With a name for the column of days or of months. Empty if the line is no block's header."""
    for first in (0, 1):
        names = [cell for cell in cells if cell][first:]
        is_corner = not first or role_of(next(filter(None, cells), "")) not in ("year", "station", "name")
        if is_corner and [name.lstrip("0") for name in names[:31]] == _DAYS:
            return ["month", *_DAYS]
        if is_corner and [month_numbered(name) for name in names[:12]] == list(range(1, 13)):
            return ["day", *names[:12]]
    return []


def _row_number(cells: list[str], header: list[str]) -> int:
    """The day or the month of a row, or 0 for any other line."""
    if not header or not cells or _header(cells):
        return 0
    if header[0] == "month":
        return month_numbered(cells[0]) if len(cells) > 1 or month_named(cells[0]) else 0
    return int(cells[0]) if cells[0].lstrip("0") in _DAYS else 0


def _table(sheet: Sheet, separator: str, header: list[str], rows: np.ndarray, keys: np.ndarray) -> Table:
    cells, lengths, by_position = read_cells(sheet, rows, separator)
    first = int((~cells.blank).any(axis=0).argmax())  # past any empty margin
    grid = np.full((len(rows), len(header)), "", object)
    found = cells.texts[cells.codes[:, first : first + len(header)]]
    grid[:, : found.shape[1]] = found
    if separator == SPACES and not by_position and header[0] == "day":
        for row in np.flatnonzero(lengths < len(header)):  # it skips the months that lack its day
            has_day = np.flatnonzero(days_in(12 * int(keys[row, 1]) + np.arange(12)) >= int(grid[row, 0]))
            if lengths[row] - 1 == len(has_day):
                values, grid[row, 1:] = grid[row, 1 : lengths[row]].copy(), ""
                grid[row, 1 + has_day], lengths[row] = values, len(header)
    if len(set(keys[:, 0])) == 1:
        keys = keys[:, 1:]
    names = ["station", "year"][-keys.shape[1] :]
    table = Table(sheet, Cells.of(np.hstack([keys, grid])), rows, names + header, separator, len(names) - 1)
    if not by_position:
        table.lengths, table.by_position = lengths + len(names), False
    table.remarks = sheet.lines[: rows[0]] + sheet.lines[rows[-1] + 1 :]
    return table
