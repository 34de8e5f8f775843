"""From a table's cells to a dataset, whichever way it is laid out."""

import re
from dataclasses import replace

import numpy as np
import xarray as xr

from sstcast.data.flags import Flags, doubtful_value, mask_flags
from sstcast.data.smoothing import RunningMean, running_mean_in
from sstcast.data.tables.axes import on_axes
from sstcast.data.tables.dates import DateOrder, Stamps, date_parts
from sstcast.data.tables.headers import role_of, value_names
from sstcast.data.tables.numbers import is_number, is_word, read_numbers
from sstcast.data.tables.remarks import declared_flags, zero_traces
from sstcast.data.tables.stations import stations_across, stations_down
from sstcast.data.tables.table import NoTableError, Table
from sstcast.data.tables.timing import read_time
from sstcast.data.tables.units import shared_units, units_of
from sstcast.data.tables.wide import month_columns
from sstcast.errors import InputError

LONGEST_TITLE_AS_NAME = 60
MOST_REMARKS = 300
AXES = ("time", "year", "station")


def to_dataset(table: Table, order: DateOrder | None, flags: Flags) -> xr.Dataset:
    table = _without_totals(table)
    _check_last_row(table)
    stamps, spent = read_time(table, order)
    free = [column for column in range(len(table.header)) if column not in spent]
    stations, spent = stations_down(table, free, stamps)
    columns = [column for column in free if column not in spent and _holds_values(table, column)]
    if not columns:
        line = table.sheet.lines[table.lines[0]].strip()[:60]
        raise NoTableError(f"{table.place(0)}: no column of numbers beside the dates in {line!r}")
    by_month = month_columns(table, columns, stamps)
    if by_month:
        columns, months, span = by_month
    else:
        stations = stations or stations_across(table, columns, certain=table.turned)
    _check_short_rows(table, columns[-1] + 1, by_month=bool(by_month))
    values = read_numbers(table, columns)
    zero_traces(values, [table.header[column] for column in columns], table.remarks)
    rows = np.arange(len(values))
    across = stations is not None and stations.of_row is None
    pooled = values.reshape(-1, 1) if by_month or across else values
    values = mask_flags(pooled, flags.with_missing(declared_flags(table.remarks)))
    doubts = [doubtful_value(column, flags) for column in values.T]  # before days are averaged
    if by_month:
        rows = rows.repeat(len(columns))
        stamps = Stamps(stamps.year[rows], np.tile(months, len(stamps.year)), span=span)
    if across:
        values = values.reshape(-1, len(columns))

    of_row = stations.of_row[rows] if stations and stations.of_row is not None else None
    grid, coords, attrs = on_axes(table, rows, stamps, values, of_row, stations.ids if stations else [])
    dims = [*coords, "station"] if stations else list(coords)
    if by_month or across:
        names = [_name_from_title(table)]
        units = [shared_units(table, columns, names[0])]
        arrays = [grid[:, 0] if across else grid[..., 0]]
    else:
        names = value_names([table.header[column] for column in columns])
        units = units_of(table, columns)
        arrays = list(np.moveaxis(grid, -1, 0))
    running_mean = _running_mean(table, names) if "time" in coords else None
    variables = {}
    for name, array, unit, doubtful in zip(names, arrays, units, doubts, strict=True):
        if name in AXES or (stations and name in stations.places):
            name = f"{name} value"
        variable_attrs = {"units": unit or None, "doubtful": doubtful, "running_mean": running_mean}
        variable_attrs = {key: value for key, value in variable_attrs.items() if value is not None}
        variables[name] = xr.Variable(dims, array if stations else array[:, 0], variable_attrs)
    station_coords = stations.coords() if stations else {}
    return xr.Dataset(variables, coords | station_coords, attrs)


def _running_mean(table: Table, names: list[str]) -> RunningMean | None:
    """As the remarks have it. They do not say which of several columns they mean, unless a name shows it."""
    stated = running_mean_in(table.remarks[:MOST_REMARKS])
    if stated is None or len(names) == 1:
        return stated
    return None if running_mean_in(names) else stated._replace(centred=None)


def _without_totals(table: Table) -> Table:
    """A last row with nothing in or beside the place of its date, under rows that all have one, is a total."""
    if table.turned or len(table.lines) < 3 or table.text(-1, table.date_column):
        return table
    if not table.text(-2, table.date_column) or table.lengths is None:
        return table
    return replace(table, cells=table.cells[:-1], lines=table.lines[:-1], lengths=table.lengths[:-1])


def _holds_values(table: Table, column: int) -> bool:
    """Not a column of words only, of row numbers, or of nothing."""
    name = table.header[column]
    first = table.text(0, column)
    if column < table.date_column and re.fullmatch(r"|#|no\.?|n|row|index|unnamed: 0|序号", name.casefold()):
        counted = table.column(column).texts
        if first in ("0", "1") and len(counted) == len(table.lines) and all(map(str.isdigit, counted)):
            return False
    notes = role_of(name) in ("notes", "units", "name")
    if table.turned or (is_number(first) and not notes):
        return True
    texts = [text for text in table.column(column).texts if text]
    if notes:
        return any(map(is_number, texts)) and not any(map(is_word, texts))
    if not any(map(is_word, texts)):
        return bool(name or texts)
    # `12 mm` is a value, though not one that can be read.
    return any(map(is_number, texts)) or all(re.match(r"[-+<>~]?\d", text) and not date_parts(text) for text in texts)


def _short_row(table: Table, row: int, width: int) -> InputError:
    assert table.lengths is not None
    return InputError(
        f"{table.place(row)}: {table.lengths[row]} values where other rows have {width}, ending at "
        f"{table.text(row, table.lengths[row] - 1)[:40]!r}; the file is cut off or has empty cells"
    )


def _check_last_row(table: Table) -> None:
    """A short last row with no line break after it."""
    if table.lengths is None or table.lines[-1] < len(table.sheet.lines) - 1:
        return
    width = int(table.lengths[:-1].min()) if len(table.lengths) > 1 else sum(map(bool, table.header))
    if table.lengths[-1] < width:
        raise _short_row(table, -1, width)


def _check_short_rows(table: Table, width: int, *, by_month: bool) -> None:
    """A short row is refused wherever a lost cell would shift the others. The current year may just be unfinished."""
    if table.lengths is None or table.sheet.name or (table.by_position and not by_month):
        return
    short = table.lengths < width
    if by_month:
        years = table.column(table.date_column)
        short &= years.codes != years.texts.argmax()
    if short.any():
        raise _short_row(table, int(short.argmax()), width)


def _name_from_title(table: Table) -> str:
    titles = [title for title in table.title if re.match(r"[\w(].*[^\W\d_]", title) and "=" not in title]
    return titles[0] if len(titles) == 1 and len(titles[0]) <= LONGEST_TITLE_AS_NAME else "value"
