"""The lines above a table's rows: a title, the header, and rows of coordinates or units."""

import re

import numpy as np

from sstcast.data.tables.headers import TIME_ROLES, month_named, role_of, units_in, without_units
from sstcast.data.tables.numbers import is_number
from sstcast.data.tables.splitting import SPACES, is_comment, split
from sstcast.data.tables.table import Table
from sstcast.errors import InputError

MOST_HEADER_LINES = 8
_DESCRIBING = ("lat", "lon", "elevation", "units")


def has_header(lines: list[str], separator: str) -> bool:
    return any(_names_time(_cells(line, separator), separator) for line in lines[-MOST_HEADER_LINES:])


def read_heading(table: Table, above: list[int], header_row: int | None) -> None:
    """Sets the table's header, the rows under it, and its title. A stated `header_row` counts from 1."""
    assert table.lengths is not None
    lines = table.sheet.lines
    columns = table.cells.codes.shape[1]
    filled = ~table.cells.blank
    numbers = np.arange(1, columns + 1, dtype=np.min_scalar_type(columns))
    extents = (filled * numbers).max(axis=1)  # of each row, to its last filled cell
    usual_extent = columns - int(np.bincount(columns - extents).argmax())  # the longer, in a tie
    spaced = table.separator == SPACES
    width = int(filled.any(axis=0).sum())
    if spaced:
        width = columns if table.by_position else usual_extent

    near = {line: _cells(lines[line], table.separator) for line in reversed(above[-MOST_HEADER_LINES:])}
    described: dict[str, int] = {}
    for line, cells in near.items():
        if role := _described(cells):
            described.setdefault(role, line)
    header_line = _header_line(table, near, described, width) if header_row is None else header_row - 1
    header_line = None if header_row == 0 else header_line

    header = [] if header_line is None else _cells(lines[header_line], table.separator)
    lacks_a_name = len(header) == usual_extent - 1
    if header_line is not None and spaced:
        header = _line_up(header, lines[header_line], width, table)
    elif lacks_a_name and table.date_column and role_of(header[table.date_column - 1]) in TIME_ROLES:
        header = ["", *header]  # R does not name its column of row names
    table.header = _padded(header, columns)
    for role, line in described.items():
        cells = near[line]
        if spaced:
            cells = [""] * (width - len(cells)) + cells
        is_under_header = header_line is None or line > header_line
        if is_under_header or (role != "units" and sum(map(bool, cells)) > 2):
            table.under_header[role] = line, _padded(cells, columns)
    titles = (line for line in above if (header_line is None or line < header_line) and line not in described.values())
    table.title = [_as_title(lines[line], table.separator) for line in titles if not is_comment(lines[line])]
    _check_long_rows(table, width if spaced else max(len(header), table.date_column + 2), extents)


def _header_line(table: Table, near: dict[int, list[str]], described: dict[str, int], width: int) -> int | None:
    """One that names a time or, failing that, fits the rows. `near` has the lines above them, the nearest first."""
    spaced = table.separator == SPACES
    candidates = {line: cells for line, cells in near.items() if line not in described.values()}
    timed = [
        line
        for line, cells in candidates.items()
        if _names_time(cells, table.separator) and (2 * sum(map(bool, cells)) > width or line == max(near))
    ]
    plain = [line for line in candidates if not is_comment(table.sheet.lines[line])][:1]
    if "lat" in described:  # of several rows that name the stations, the one of ids
        plain = [line for line, cells in candidates.items() if role_of(cells[0]) == "station"] + plain
    fitting = [line for line in plain if _fits(near[line], width, spaced)]
    # `Date: 1 May 2020` in a title names a time too.
    timed = [line for line in timed if not fitting or line >= fitting[0] or _fits(near[line], width, spaced)]
    return next(iter(timed + fitting), None)


def _padded(cells: list[str], columns: int) -> list[str]:
    return (cells + [""] * columns)[:columns]


def _cells(line: str, separator: str) -> list[str]:
    return split(line.lstrip("#%! ") if is_comment(line) else line, separator) or [""]


def _names_time(cells: list[str], separator: str) -> bool:
    if sum(map(bool, cells)) < 2:
        return False
    if sum(bool(month_named(cell)) for cell in cells) > 2:
        return True
    if any(cell.endswith((":", ",")) for cell in cells[:2]):  # a sentence
        return False
    return any(role_of(cell) in TIME_ROLES for cell in (cells[:6] if separator == SPACES else cells))


def _described(cells: list[str]) -> str | None:
    """The role of a row that says something of each column."""
    label, *rest = [cell for cell in cells if cell] or [""]
    role = {"y": "lat", "x": "lon"}.get(label.casefold()) or role_of(label)
    if role == "units" and rest and not any(role_of(cell) in TIME_ROLES for cell in rest):
        return role
    if role in _DESCRIBING and 2 * sum(is_number(cell.rstrip("°NSEWnsew ")) for cell in rest) >= max(len(rest), 1):
        return role
    if all(units_in(cell) and not without_units(cell) for cell in (label, *rest)):
        return "units"
    return None


def _fits(cells: list[str], width: int, spaced: bool) -> bool:
    named = sum(map(bool, cells))
    if spaced:
        numbered = cells == [str(number) for number in range(1, named + 1)]
        return named == width or (named == width - 1 and (numbered or named == 1 or not any(map(str.islower, cells))))
    return named >= width - 1 and (named > 1 or not cells[0])


def _line_up(words: list[str], line: str, width: int, table: Table) -> list[str]:
    """Spaces part a header's names, and also the words of one name."""
    if len(words) < width:
        blanks = [""] * (width - len(words))
        if role_of(words[0]) == "date":  # over `Jan 1998`
            return ["", *blanks, *words[1:]] if table.date_column else words
        roles = [index for index, word in enumerate(words) if role_of(word) in ("year", "date")]
        return words if roles and roles[0] >= table.date_column else blanks + words
    wide = re.split(r"\s{2,}|\t", line.strip("#%! \t"))
    if len(words) > width and len(wide) == width:
        return wide
    if len(words) > width:
        words = re.findall(r"(?:\S+\. (?=\S))*\S+(?: [(\[]\S*)*", line.strip("#%! \t"))  # `St. John`, `rain (mm)`
    if len(words) == width:
        return words
    # Which words belong together is unknown, unless there is one column of values.
    known = next((index for index, word in enumerate(words) if not role_of(word)), width)
    return [*words[:known], " ".join(words[known:])] if known == width - 1 else words[: min(known, width)]


def _as_title(line: str, separator: str) -> str:
    return " ".join(" ".join(split(line, separator)).split()).strip(": ")


def _check_long_rows(table: Table, width: int, extents: np.ndarray) -> None:
    """A number past the last column means that a cell was split, as by a decimal comma between commas."""
    if table.separator != SPACES and (table.sheet.name or not any(table.header)):
        return
    beyond = table.cells[:, width:]
    numeric = np.array([is_number(text) for text in beyond.texts], bool)[beyond.codes]
    if numeric.any():
        row = int(numeric.any(axis=1).argmax())
        line = table.sheet.lines[table.lines[row]].strip()[:60]
        cause = f"{extents[row]} values where the table has {width} columns, in {line!r}"
        raise InputError(f"{table.place(row)}: {cause}; {table.sheet.hints.advice('header_row')}")
