"""The series of NOAA's Physical Sciences Laboratory: the first and last year, then a row of twelve months a year."""

import re
from itertools import pairwise

import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.finding import read_tables
from sstcast.errors import InputError

MOST_TITLE_LINES = 30
_YEARS = re.compile(r'[\s",;|]*([12]\d{3})[\s",;|]+([12]\d{3})[\s",;|]*')
_ROW = re.compile(r'[\s",;|]*([12]\d{3})(?:[\s",;|]*[-\s",;|][^\s",;|]+){12}')


def read(sheet: Sheet) -> list[xr.Dataset] | None:
    filled = [index for index, line in enumerate(sheet.lines[:MOST_TITLE_LINES]) if line.strip(' \t,;"')]
    for index, following in pairwise(filled):
        years, row = _YEARS.fullmatch(sheet.lines[index]), _ROW.match(sheet.lines[following][:400])
        if years and row and row[1] in years.groups():
            end = max(number for number, line in enumerate(sheet.lines) if line.strip())
            last = _ROW.match(sheet.lines[end][:400])
            if last and row[1] == years[1] and last[1] < years[2]:
                raise InputError(
                    f"{sheet.place(end)}: the file is cut off at {last[1]}; its first line says it runs to {years[2]}"
                )
            return read_tables(sheet.with_lines([*sheet.lines[:index], "", *sheet.lines[index + 1 :]]))
    return None
