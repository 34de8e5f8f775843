"""Environment Canada's adjusted and homogenized records, AHCCD."""

import re

import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.finding import read_tables

_MARK_OF_A_DAY = re.compile(r"(?<=\d)[A-Za-z](?=[ -]|$)")
_MARK_OF_A_MONTH = re.compile(r", *[A-Za-z]? *(?=,|$)")
_FLAG = re.compile(r"-9999\.9+")


def read_ahccd(sheet: Sheet) -> list[xr.Dataset] | None:
    """A title in English and French, then a row a month or a year. A letter after a value does not change it."""
    title = " ".join(sheet.lines[:6]).casefold()
    if not ("updated to" in title and re.search(r"mise . jour", title) and _FLAG.search(sheet.text)):
        return None
    marks = _MARK_OF_A_DAY if re.search(r"day ?0?1", title) else _MARK_OF_A_MONTH
    lines = [marks.sub("", line) for line in sheet.lines]
    found = read_tables(sheet.with_lines("" if re.match(r"\W*Ann.e\b", line) else line for line in lines))
    if units := re.search(r"\bmm\b|deg c\b|°c", title):
        for name in found[0]:
            found[0].variables[name].attrs["units"] = "mm" if units[0] == "mm" else "°C"
    return found
