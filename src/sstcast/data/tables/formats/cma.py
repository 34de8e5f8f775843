"""The China Meteorological Administration's daily stations, SURF_CLI_CHN_MUL_DAY: a file for each element and month."""

import re

import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.formats.common import in_units, rewrite, rows_like
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.splitting import find_separator, read_cells
from sstcast.data.tables.table import Table

# By the element in the file's name: its columns, and what a stored 1 stands for.
ELEMENTS = {
    "PRE": (["PRE_20_08", "PRE_08_20", "PRE"], (0.1, "mm")),
    "TEM": (["TEM", "TEM_MAX", "TEM_MIN"], (0.1, "°C")),
    "GST": (["GST", "GST_MAX", "GST_MIN"], (0.1, "°C")),
    "PRS": (["PRS", "PRS_MAX", "PRS_MIN"], (0.1, "hPa")),
}
GAPS = [32744.0, 32766.0]
KEYS = ["station", "lat", "lon", "elevation", "year", "month", "day"]
_NEXT = r'"?[ \t,;]+"?'
_ROW = re.compile(
    rf'[ "]*5\d{{4}}{_NEXT}[1-5]\d[0-5]\d{_NEXT}\d{{2,3}}[0-5]\d{_NEXT}-?\d+{_NEXT}[12]\d{{3}}(?:{_NEXT}-?\d+){{4}}'
)
_FAILED = {"1": "suspect", "2": "wrong", "8": "missing"}


def read(sheet: Sheet) -> list[xr.Dataset] | None:
    """After the `KEYS` come the values, and then a quality code for each."""
    if (rows := rows_like(sheet, _ROW)) is None:
        return None
    separator = find_separator(sheet)
    cells, lengths, _ = read_cells(sheet, rows, separator)
    count, spare = divmod(int((~cells.blank).any(axis=0).sum()) - len(KEYS), 2)
    if spare or not all(map(str.isdecimal, cells.column(len(KEYS) + count).texts)):
        return None
    element = next((name for name in ELEMENTS if re.search(rf"(?<![A-Z]){name}(?![A-Z])", sheet.path.name.upper())), "")
    names, size = ELEMENTS[element] if element and count == 3 else ([f"value{at + 1}" for at in range(count)], None)
    header = [*KEYS, *names, *(f"flag {name}" for name in names)]
    table = Table(sheet, cells[:, : len(header)], rows, header, separator, KEYS.index("year"), lengths, only_flags=GAPS)
    table.refuse_short(len(header))
    for axis in ("lat", "lon"):
        rewrite(table, KEYS.index(axis), lambda text: f"{text[:-2]}°{text[-2:]}'")
    for column in range(len(KEYS), len(KEYS) + count):
        rewrite(table, column + count, lambda code: _FAILED.get(code, ""))
        if element == "PRE":
            rewrite(table, column, _amount)
    if not size:
        table.only_flags = None
    return [in_units(to_dataset(table), dict.fromkeys(names, size) if size else {})]


def _amount(text: str) -> str:
    """32700 is a trace. Snow, sleet and dew have their amounts after 30, 31 and 32."""
    if text == "32700":
        return "0"
    return text[2:] if re.fullmatch(r"3[012]\d{3}", text) and int(text) not in GAPS else text
