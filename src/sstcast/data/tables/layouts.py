"""From a table's cells to a dataset, whichever way it is laid out."""

import re
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from sstcast.data.flags import TRACE_CODES, doubtful_value, is_one_of, mask_flags
from sstcast.data.smoothing import RunningMean, running_mean_in
from sstcast.data.tables.axes import Axes
from sstcast.data.tables.dates import date_parts
from sstcast.data.tables.formats.days_across import days_across
from sstcast.data.tables.formats.months_across import months_across
from sstcast.data.tables.headers import role_of, value_names
from sstcast.data.tables.marks import apply_marks, mark_columns
from sstcast.data.tables.numbers import is_number, is_word, read_numbers
from sstcast.data.tables.remarks import declared_flags, zero_traces
from sstcast.data.tables.stations import elements_of, stations_across, stations_down
from sstcast.data.tables.table import NoTableError, Table
from sstcast.data.tables.timing import read_time
from sstcast.data.tables.units import shared_units, units_of

LONGEST_TITLE_AS_NAME = 60
MOST_REMARKS = 300
AXES = ("time", "year", "station")


def to_dataset(table: Table) -> xr.Dataset:
    """A column that does not parse has `attrs["faults"]`, by station where each has a column: it may go unused."""
    _drop_totals(table)
    _check_last_row(table)
    stamps = read_time(table)
    element_of_row, elements = elements_of(table)
    stations = stations_down(table, stamps, element_of_row)
    marks = mark_columns(table)
    columns = [column for column, role in enumerate(table.roles) if role != "spent" and _holds_values(table, column)]
    if not columns:
        raise NoTableError(table.fault(0, table.date_column, "has no column of numbers beside it", "date_columns"))
    # In a sheet with dates both down and across, each cell becomes a row.
    spread = days_across(table, columns, stamps) or months_across(table, columns, stamps)
    if spread:
        columns, stamps = spread
    else:
        table.refuse_short(0 if table.by_position else columns[-1] + 1)  # a lost cell would shift the others
        stations = stations or stations_across(table, columns, certain=table.turned)
    across = stations is not None and stations.of_row is None

    series, labels = element_of_row, elements
    if stations and stations.of_row is not None:
        series = stations.of_row * len(elements) + series
        labels = [f"station {station!r} {element}".strip() for station in stations.ids for element in elements]
    series = series.repeat(len(columns)) if spread else series
    axes = Axes.of(table, stamps, series, labels)

    values, faults = read_numbers(table, columns)
    values[is_one_of(values, table.sheet.hints.trace or ())] = 0
    zero_traces(values, [table.header[column] for column in columns], table.remarks)
    kept = [apply_marks(table, marks[c], values[:, at]) if c in marks else set() for at, c in enumerate(columns)]
    values = values.reshape(len(series), -1)
    values[axes.slots < 0] = np.nan  # what fills the cell of 30 February is no value
    doubts = _mask(table, values, series, len(elements), pooled=across)
    grid = axes.placed(values).reshape(axes.shape[0], -1, len(elements), values.shape[1])

    owners = stations.ids if stations and across else [""] * len(columns)
    variables = _variables(table, columns, are_one=bool(spread or across))
    running_mean = _running_mean(table, [name for name, _, _ in variables]) if "time" in axes.coords else None
    dims = [*axes.coords, "station"] if stations else list(axes.coords)
    found = {}
    for (index, element), (number, (name, units, part)) in product(enumerate(elements), enumerate(variables)):
        if element and not table.sheet.hints.wants(name):
            name = element if len(variables) == 1 else f"{element} {name}"
        if name in AXES or (stations and name in stations.places):
            name = f"{name} value"
        attrs = {"units": units, "doubtful": doubts[index][number], "running_mean": running_mean}
        attrs["faults"] = {owner: fault for owner, fault in zip(owners[part], faults[part], strict=True) if fault}
        attrs["marks"] = sorted(set().union(*kept[part]))
        attrs = {key: value for key, value in attrs.items() if value not in (None, "", {}, [])}
        found[name] = xr.Variable(dims, grid[:, :, index, part].reshape((len(grid), -1)[: len(dims)]), attrs)
    dataset = xr.Dataset(found, axes.coords | (stations.coords() if stations else {}), axes.attrs)
    dataset.encoding = {"title": table.title, "sheet": table.sheet.name, "place": table.place(0)}
    return dataset


def _variables(table: Table, columns: list[int], *, are_one: bool) -> list[tuple[str, str, slice]]:
    """Each one's name, its units, and its part of the columns."""
    if are_one:
        titles = [title for title in table.title if re.match(r"[\w(].*[^\W\d_]", title) and "=" not in title]
        name = titles[0] if len(titles) == 1 and len(titles[0]) <= LONGEST_TITLE_AS_NAME else "value"
        return [(name, shared_units(table, columns, name), slice(None))]
    names, units = value_names([table.header[column] for column in columns]), units_of(table, columns)
    return [(name, units[at], slice(at, at + 1)) for at, name in enumerate(names)]


def _mask(table: Table, values: np.ndarray, series: np.ndarray, count: int, *, pooled: bool) -> list[list[Any]]:
    """Turns flags into gaps. Returns, for each element and variable, a value that may be one more."""
    flags = table.sheet.hints.flags.with_missing(table.only_flags or declared_flags(table.remarks))
    if table.only_flags is not None:
        values[is_one_of(values, flags.missing)] = np.nan
        return [[None] * values.shape[1]] * count
    doubts = []
    for index in range(count):
        own = series % count == index if count > 1 else slice(None)
        stored = values[own].reshape(-1, 1) if pooled else values[own]
        masked = mask_flags(stored, flags)
        gaps = np.isnan(masked)
        masked[gaps] = np.where(np.isin(stored[gaps], np.setdiff1d(TRACE_CODES, flags.missing)), 0, np.nan)
        values[own] = masked.reshape(-1, values.shape[1])
        doubts.append([doubtful_value(column, flags) for column in masked.T])
    return doubts


def _running_mean(table: Table, names: list[str]) -> RunningMean | None:
    """As the remarks have it. They do not say which of several columns they mean, unless a name shows it."""
    stated = running_mean_in(table.remarks[:MOST_REMARKS])
    if stated is None or len(names) == 1:
        return stated
    return None if running_mean_in(names) else stated._replace(centred=None)


def _drop_totals(table: Table) -> None:
    """Rows with `Total` or the like for their month or day; and a last row with no date, under rows that have one."""
    if table.turned or len(table.lines) < 3:
        return
    totals = np.zeros(len(table.lines), bool)
    totals[-1] = not table.text(-1, table.date_column) and bool(table.text(-2, table.date_column))
    for cells in map(table.column, table.with_role("month", "day")):
        totals |= np.array([role_of(text) == "summary" for text in cells.texts])[cells.codes]
    if totals.any() and not totals.all():
        table.keep_rows(~totals)


def _holds_values(table: Table, column: int) -> bool:
    """Not a column of words only, of row numbers, or of nothing."""
    name = table.header[column]
    first = table.text(0, column)
    if column < table.date_column and re.fullmatch(r"|#|no\.?|n|row|index|unnamed: 0|序号", name.casefold()):
        counted = table.column(column).texts
        if first in ("0", "1") and len(counted) == len(table.lines) and all(map(str.isdigit, counted)):
            return False
    notes = table.roles[column] in ("notes", "units", "name")
    if table.turned or (is_number(first) and not notes):
        return True
    texts = [text for text in table.column(column).texts if text]
    if notes:
        return any(map(is_number, texts)) and not any(map(is_word, texts))
    if not any(map(is_word, texts)):
        return bool(name or texts)
    # `12 mm` is a value, though not one that can be read.
    return any(map(is_number, texts)) or all(re.match(r"[-+<>~]?\d", text) and not date_parts(text) for text in texts)


def _check_last_row(table: Table) -> None:
    """A short last row with no line break after it."""
    if table.lengths is not None and table.lines[-1] == len(table.sheet.lines) - 1:
        width = int(table.lengths[:-1].min()) if len(table.lengths) > 1 else sum(map(bool, table.header))
        table.refuse_short(np.where(table.lines == table.lines[-1], width, 0))
