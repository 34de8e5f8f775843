"""Where the tables are among a sheet's titles, notes and footers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from statistics import median_low
from typing import TypeVar

import numpy as np
import xarray as xr

from sstcast.data.tables.dates import COUNT, EARLIEST_UNNAMED_YEAR, date_parts, without_clocks
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.formats.dates_across import turned_table
from sstcast.data.tables.headers import month_named, role_of
from sstcast.data.tables.heading import has_header, read_heading
from sstcast.data.tables.hints import named
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.numbers import is_number, is_word
from sstcast.data.tables.splitting import (
    SPACES,
    find_separator,
    is_comment,
    part_touching,
    read_cells,
    sample,
    split,
)
from sstcast.data.tables.table import Cells, NoTableError, Table
from sstcast.errors import InputError

MOST_TABLES = 1000
MOST_TITLE_LINES = 200
ENDS = 200  # lines
Part = TypeVar("Part")
Read = TypeVar("Read")


def all_read(parts: Iterable[Part], read: Callable[[Part], Read], if_empty: str) -> list[Read]:
    """Of those parts that have dates and values. If none has, the error says why."""
    found, refusal = [], NoTableError(if_empty)
    for part in parts:
        try:
            found.append(read(part))
        except NoTableError as error:
            refusal = error
    if not found:
        raise refusal
    return found


def read_tables(sheet: Sheet) -> list[xr.Dataset]:
    advice = f"{sheet.hints.advice('date_columns')}, or name a known format in {sheet.hints.key('format')}"
    cause = "no rows of a date and its values; a year has four digits, as in 1998 or 1998-01"
    return all_read(find_tables(sheet), to_dataset, f"{sheet.path}: {cause}; {advice}")


def find_tables(sheet: Sheet) -> Iterator[Table]:
    separator = find_separator(sheet)
    if separator == SPACES:
        sheet = replace(sheet, text=part_touching(sheet.text))
    if not sheet.hints.date_columns and (turned := turned_table(sheet, separator)):
        yield turned
        return
    rows = _Rows(sheet, separator)
    if not rows.typical:
        return
    bodies = rows.bodies(only_ends=True)
    parsed = rows.cells_of_one_long_table(bodies)
    if not parsed and len(sheet.lines) > 2 * ENDS:
        bodies = rows.bodies(only_ends=False)
    if len(bodies) > MOST_TABLES:
        raise InputError(f"{sheet.path} has {len(bodies)} tables; make them one, or a file for each station")
    for index, body in enumerate(bodies):
        start = bodies[index - 1][-1] + 1 if index else 0
        end = bodies[index + 1][0] if index + 1 < len(bodies) else len(sheet.lines)
        above = rows.text_between(start, body[0])
        below = rows.text_between(body[-1] + 1, end)
        cells, lengths, by_position = parsed or read_cells(sheet, body, separator)
        date_column = min(rows.date_column, cells.codes.shape[1] - 1)
        table = Table(sheet, cells, body, [], separator, date_column, lengths, by_position)
        read_heading(table, above, None if index else rows.header_row)
        opening = rows.text_between(0, bodies[0][0])[:200]
        table.remarks = [sheet.lines[line] for line in (*opening, *above, *below)]
        yield table


class _Rows:
    """A row of a table is a line with a date in the column where most lines have one."""

    def __init__(self, sheet: Sheet, separator: str) -> None:
        self.sheet = sheet
        self.separator = separator
        self.header_row = self._header_row()
        sampled = [split(line, separator) for line in sample(sheet.lines, self.header_row or 0)]
        header = split(sheet.lines[self.header_row - 1].lstrip("#"), separator) if self.header_row else []
        stated = sheet.hints.columns_in(header or [""] * max(map(len, sampled), default=0), "date_columns")
        date_votes = Counter[int]()
        count_votes = Counter[int]()  # for Excel's days or Unix seconds
        for cells in (cells for cells in sampled if len(cells) > 1):
            for column in {*(stated or [*range(12), len(cells) - 1])}.intersection(range(len(cells))):
                date_votes[column] += _likeness_to_a_date(cells[column])
                count_votes[column] += 10 if COUNT.fullmatch(cells[column]) else 0
        counted = 0.7 * max(count_votes.values(), default=0) > max(date_votes.values(), default=0)
        votes = count_votes if counted else date_votes
        self.date_column = min(votes, key=lambda column: (-votes[column], column), default=0)
        self.is_date = COUNT.fullmatch if counted else date_parts
        self.typical = [cells for cells in sampled if self.is_date(self._date_cell(cells))][:9]
        self.numbers = median_low([self._count_numbers(cells) for cells in self.typical] or [0])
        self.words = median_low([self._count_words(cells) for cells in self.typical] or [0])

    def _header_row(self) -> int | None:
        """From 1: as it is stated or, failing that, the first line with the names that are given for the dates."""
        hints, lines, path = self.sheet.hints, self.sheet.lines, self.sheet.path
        names = [name for name in map(str, hints.listed("date_columns")) if not name.isdecimal()]
        if hints.header_row is not None and hints.header_row >= len(lines):
            raise NoTableError(f"{path} has no rows under line {hints.header_row}; lower {hints.key('header_row')}")
        if hints.header_row is not None or not names:
            return hints.header_row
        for row, line in enumerate(lines[:MOST_TITLE_LINES], 1):
            if all(named(split(line.lstrip("#"), self.separator), name) for name in names):
                return row
        raise NoTableError(f"{path} has no header with {names}, which {hints.key('date_columns')} names")

    def cells_of_one_long_table(self, bodies: list[np.ndarray]) -> tuple[Cells, np.ndarray, bool] | None:
        """Its cells show whether every line between its ends has a date, which saves looking at each line twice."""
        if len(bodies) == 1 and len(self.sheet.lines) > 2 * ENDS:
            with suppress(InputError):
                parsed = read_cells(self.sheet, bodies[0], self.separator)
                dates, firsts = (parsed[0].column(column).texts for column in (self.date_column, 0))
                if self._are_dates(dates).all() and (firsts is dates or not any(map(is_comment, firsts))):
                    return parsed
        return None

    def bodies(self, *, only_ends: bool) -> list[np.ndarray]:
        """The lines of each table's rows. With `only_ends`, all lines far from the sheet's ends count as rows."""
        lines = self.sheet.lines
        is_row = np.ones(len(lines), bool)
        for part in (slice(ENDS), slice(-ENDS, None)) if only_ends and len(lines) > 2 * ENDS else (slice(None),):
            dates = Cells.of([self._date_cell(self._first_cells(line)) for line in lines[part]])
            is_row[part] = self._are_dates(dates.texts)[dates.codes]
        is_row[: self.header_row or 0] = False
        text = []
        follows_row = False
        for line in np.flatnonzero(~is_row).tolist():
            follows_row = bool(line and is_row[line - 1]) or (follows_row and _is_empty(lines[line - 1]))
            if _is_empty(lines[line]) or is_comment(lines[line]):
                continue
            if line >= (self.header_row or 0) and self._is_row_without_date(line, follows_row, is_row):
                is_row[line] = True
            else:
                text.append(line)
        rows = np.flatnonzero(is_row)
        breaks = np.unique(np.searchsorted(rows, text))
        runs = [run for run in map(self._trimmed, np.split(rows, breaks)) if len(run)]
        longest = max(runs, key=len, default=None)
        groups: list[list[np.ndarray]] = []
        heading: set[str] = set()
        for run in runs:
            if run is not longest and not self._holds_values(run):
                continue
            start = groups[-1][-1][-1] + 1 if groups else 0  # after the last row so far
            between = [lines[line] for line in self.text_between(start, run[0])]
            # A note among the rows, or the same heading on each page, does not start another table.
            if groups and (heading.issuperset(between) or not has_header(between, self.separator)):
                groups[-1].append(run)
            else:
                groups.append([run])
                heading = set(between)
        return [np.concatenate(group) for group in groups]

    def text_between(self, start: int, end: int) -> list[int]:
        return [line for line in range(start, end) if not _is_empty(self.sheet.lines[line])]

    def _are_dates(self, texts: np.ndarray) -> np.ndarray:
        days = without_clocks(texts)
        return np.array([bool(self.is_date(text)) for text in days.texts])[days.codes]

    def _is_row_without_date(self, line: int, follows_row: bool, is_row: np.ndarray) -> bool:
        """Such a row is kept, to be refused by its line or to take the year from the row above."""
        precedes_row = line + 1 < len(is_row) and is_row[line + 1]
        if not (follows_row or precedes_row):
            return False
        cells = split(self.sheet.lines[line], self.separator)
        date = self._date_cell(cells)
        if follows_row and line + 1 == len(is_row) and re.match(r"[12][\d/.-]*$", cells[-1]) and len(cells) == 1:
            raise InputError(f"{self.sheet.place(line)}: the file is cut off at {cells[-1][:40]!r}")
        beside = "".join(cells[self.date_column + 1 : self.date_column + 2])
        if follows_row and not date and (re.fullmatch(r"\d\d?", beside) or month_named(beside)):  # under a merged year
            return True
        numbers = self._count_numbers(cells)
        if numbers < max(1, (self.numbers - 1) / 2) or self._count_words(cells) > self.words + 1:
            return False
        if any(role_of(cell) for cell in cells[: self.date_column + 2]) or re.fullmatch(r"\d{4}-\d{4}", date):
            return False
        if not follows_row:
            return bool(re.search(r"\d{3}", date)) and not is_number(date) and numbers >= self.numbers - 1
        return precedes_row or (len(cells) > 1 and numbers >= self.numbers - 1 and bool(re.match(r"$|\S*\d", date)))

    def _trimmed(self, run: np.ndarray) -> np.ndarray:
        """Without the sentences at either end that happen to have a year in the right place."""

        def is_text(line: int) -> bool:
            cells = split(self.sheet.lines[line], self.separator)
            wordy = self.separator == SPACES and self._count_words(cells) > self.words + 1
            return wordy and self._count_numbers(cells) <= max(1, self.numbers / 2)

        while len(run) and is_text(run[-1]):
            run = run[:-1]
        while len(run) and is_text(run[0]):
            run = run[1:]
        return run

    def _holds_values(self, run: np.ndarray) -> bool:
        needed = 2 if len(run) > 2 else max(2, self.numbers - 1)
        rows = (split(self.sheet.lines[line], self.separator) for line in run)
        return any(self._count_numbers(cells) >= needed for cells in rows)

    def _first_cells(self, line: str) -> list[str]:
        return [] if line.lstrip().startswith("#") else split(line[: 200 * (self.date_column + 1)], self.separator)

    def _date_cell(self, cells: list[str]) -> str:
        return cells[self.date_column] if len(cells) > self.date_column else ""

    def _count_numbers(self, cells: list[str]) -> int:
        return sum(is_number(cell) or bool(date_parts(cell)) for cell in cells)

    def _count_words(self, cells: list[str]) -> int:
        return sum(is_word(cell) and not date_parts(cell) for cell in cells)


def _is_empty(line: str) -> bool:
    return not line.strip(' \t,;|"-=_+:')


def _likeness_to_a_date(cell: str) -> int:
    """A pressure of 1013.5 could be a date too, but less so than 1998, and that less so than 1998-01."""
    if not (parts := date_parts(cell)):
        return 0
    return 10 + (not 100 <= int(parts["year"]) < EARLIEST_UNNAMED_YEAR) + (not is_number(cell))
