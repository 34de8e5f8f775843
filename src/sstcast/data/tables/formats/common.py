"""What the readers of providers' files share."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.splitting import find_separator, read_cells
from sstcast.data.tables.table import Cells, Table
from sstcast.errors import InputError

MOST_TITLE_LINES = 10
NEXT = r'(?:\.0)?[" ]*[,;\t][" ]*'  # between two cells


def rows_like(sheet: Sheet, pattern: re.Pattern[str]) -> np.ndarray | None:
    """The lines from the first that fits, if one does near the top."""
    start = next((at for at, line in enumerate(sheet.lines[:MOST_TITLE_LINES]) if pattern.match(line[:600])), None)
    if start is None:
        return None
    while start and re.search(r"\d{6}", sheet.lines[start - 1]):  # a damaged row is no title
        start -= 1
    return start + np.flatnonzero([bool(line.strip(" \t,;`")) for line in sheet.lines[start:]])


def named_columns(sheet: Sheet, rows: np.ndarray, names: list[str | None], spare: int = 0) -> Table:
    """Of rows with no header. None stands for a column that is not read; a row may lack the last `spare` cells."""
    separator = find_separator(sheet)
    cells, lengths, _ = read_cells(sheet, rows, separator)
    if (wrong := lengths < len(names) - spare).any():
        row = wrong.argmax()
        raise InputError(f"{sheet.place(rows[row])}: {lengths[row]} cells are too few for its format; is it cut off?")
    kept = {column: name for column, name in enumerate(names[: lengths.max()]) if name}
    header = list(kept.values())
    return Table(sheet, cells[:, list(kept)], rows, header, separator, header.index("date"))


def rewrite(table: Table, column: int, change: Callable[[str], str]) -> None:
    old, codes, texts = table.column(column), table.cells.codes.copy("K"), table.cells.texts
    codes[:, column] = len(texts) + old.codes
    table.cells = Cells.stripped(codes, np.array([*texts, *map(change, old.texts)], object))


def in_units(table: xr.Dataset, sizes: Mapping[str, tuple[float, str]]) -> xr.Dataset:
    """`sizes` has, by a column's name in capitals, what a stored 1 stands for: (0.1, "mm")."""
    for name in [name for name in table if str(name).upper() in sizes]:
        column, (size, units) = table.variables[name], sizes[str(name).upper()]
        column.values, column.attrs["units"] = column.to_numpy() / round(1 / size), units
    return table
