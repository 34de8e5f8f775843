"""What the databases CLICOM and Climsoft export, with no header."""

import re

import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.formats.common import NEXT, named_columns, rows_like
from sstcast.data.tables.layouts import to_dataset

_CELL = r'(?:[^"\t;,]*|"[^"]*")[,;\t] *'
_CLICOM = re.compile(rf'(?:{_CELL}){{4}}"?[12]\d{{3}}-[01]\d"?(?:[,;\t][^,;\t]*){{62}}')
_CLIMSOFT = re.compile(rf"{_CELL}\"?\d+{NEXT}surface\W*[,;\t]", re.IGNORECASE)


def read_clicom(sheet: Sheet) -> list[xr.Dataset] | None:
    """Days: the data set, station, element, level and month, then 31 values with flags."""
    if (rows := rows_like(sheet, _CLICOM)) is None:
        return None
    days = [f"{what}{day}" for day in range(1, 32) for what in ("day", "flag")]
    return [to_dataset(named_columns(sheet, rows, [None, "station", "element", None, "date", *days], spare=1))]


def read_climsoft(sheet: Sheet) -> list[xr.Dataset] | None:
    if (rows := rows_like(sheet, _CLIMSOFT)) is None or (rows[0] and re.search("(?i)date", sheet.lines[rows[0] - 1])):
        return None
    return [to_dataset(named_columns(sheet, rows, ["station", "element", None, "date", "value", "flag"], spare=1))]
