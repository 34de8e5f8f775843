"""Which station a value belongs to, and where that is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from sstcast.data.tables.dates import Stamps
from sstcast.data.tables.numbers import NO_VALUE, is_number, is_word
from sstcast.data.tables.table import Cells, Table
from sstcast.errors import InputError

FARTHEST_MOVE = 1.0  # degrees; stations are moved now and then, and keep their ids
_DAYS = {str(day) for day in range(1, 32)}  # as likely days as stations
_DEGREES = re.compile(
    r"([-+]?)((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?) ?"
    r"(?:[°º:] ?(?:(\d+(?:\.\d+)?)(?: ?['′:] ?(?:(\d+(?:\.\d+)?) ?[\"″']?)?)?)?)? ?([NSEW]?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stations:
    ids: list[str]
    places: dict[str, np.ndarray]  # lat and lon of each, or nothing
    of_row: np.ndarray | None = None  # None where each station has a column

    def coords(self) -> dict[str, tuple[str, np.ndarray]]:
        return {name: ("station", part) for name, part in ({"station": np.array(self.ids)} | self.places).items()}


def to_degrees(cells: Cells, axis: str, place: Callable[[int], str]) -> np.ndarray:
    """Latitudes, or longitudes from 0 to 360. `place` says where the cell at a position is."""
    values = np.full(len(cells.texts), np.nan)
    low, high, sides = (-90, 90, "NS") if axis == "lat" else (-180, 360, "EW")
    for index, text in enumerate(cells.texts):
        if NO_VALUE.fullmatch(text) or re.fullmatch(r"-9999?(?:\.[09]*)?", text):
            continue
        match = _DEGREES.fullmatch(text)
        if match and match[5].upper() in sides:
            sign, degrees, minutes, seconds, side = match.groups()
            size = float(degrees.replace(",", ".")) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
            values[index] = -size if sign == "-" or side.upper() in ("S", "W") else size
        if not low <= values[index] <= high:
            what = f"{'latitude' if axis == 'lat' else 'longitude'} in degrees, from {low} to {high}"
            raise InputError(f"{place(cells.first(index))}: {text[:40]!r} is not a {what}")
    return (values if axis == "lat" else np.round(values % 360, 10))[cells.codes]


def stations_across(table: Table, columns: list[int], *, certain: bool = False) -> Stations | None:
    """The stations of a table with a column for each. Without coordinates, only if the columns are `certain` to be."""
    placed = "lat" in table.under_header and "lon" in table.under_header
    if not (placed or certain):
        return None
    ids = [table.header[column] or str(number) for number, column in enumerate(columns, 1)]
    repeated = pd.Index(ids).duplicated()
    if repeated.any():
        index = int(repeated.argmax())
        raise InputError(f"{table.place(0, columns[index])}: station {ids[index]!r} appears more than once")
    return Stations(ids, {axis: _degrees_across(table, columns, ids, axis) for axis in ("lat", "lon") if placed})


def _degrees_across(table: Table, columns: list[int], ids: list[str], axis: str) -> np.ndarray:
    line, texts = table.under_header[axis]
    lines = table.lines[columns] if table.turned else [line] * len(ids)
    cells = Cells.of([texts[column] for column in columns])
    return to_degrees(cells, axis, lambda index: f"{table.sheet.place(lines[index])}, station {ids[index]!r}")


def degrees_down(table: Table, column: int, axis: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    codes = table.cells.codes[:, column]
    return to_degrees(
        table.cells[rows, column], axis, lambda at: table.place((codes == codes[rows][at]).argmax(), column)
    )


def elements_of(table: Table) -> tuple[np.ndarray, list[str]]:
    """Where a column says what each row measures: each row's index among the names. Otherwise one name, empty."""
    columns = table.with_role("element")
    # `date,variable,value` has names in a column, which are read like stations.
    are_values = columns and any("." in text and is_number(text) for text in table.column(columns[0]).texts)
    if not columns or are_values or len(table.header) <= 3:
        return np.zeros(len(table.cells.codes), np.int32), [""]
    table.spend(*columns)
    cells = table.labels(columns[0], "names no element", "header_row")
    return cells.codes, cells.texts.tolist()


def stations_down(table: Table, stamps: Stamps, element_of_row: np.ndarray) -> Stations | None:
    """The stations of a table that names one in each row. Their columns are then spent."""
    if table.turned or "lat" in table.under_header:
        return None
    axes = {axis: table.roles.index(axis) for axis in ("lat", "lon") if {"lat", "lon"} <= set(table.roles)}
    count = len(table.lines)
    labels = table.with_role("station", "name")
    for gauge in table.with_role("gauge"):
        texts = table.column(gauge).texts
        if len(texts) == 1 < count or not any(map(is_number, texts)):
            labels.append(gauge)
    # `id` may number the rows, beside the column that names the station.
    column = next((label for label in labels if len(table.column(label).texts) < count or count == 1), None)
    repeats = False
    if column is None:
        dates = pd.factorize(stamps.instant * (int(element_of_row.max()) + 1) + element_of_row)[0]
        if repeats := dates.max() + 1 < count:
            column = labels[0] if labels else _unnamed_station(table, dates)
        elif labels:
            table.spend(labels[0])
            return None
    if column is not None:
        table.spend(column)
        cells = table.labels(column, "names no station", "station_column")
        # An id may have been through a column of floats (54511.0), or be typed in another case or width.
        typed = np.array([re.sub(r"^(\d+)\.0$", r"\1", text) for text in cells.texts], object)
        folded = np.array([normalize("NFKC", text).casefold().rstrip(".") for text in typed], object)
        station_of_text = pd.factorize(folded)[0]
        ids = typed[np.unique(station_of_text, return_index=True)[1]].tolist()
        of_row = station_of_text[cells.codes]
    elif axes:
        # As complex numbers, pairs of coordinates can be told apart in one pass.
        lat, lon = (degrees_down(table, axes[axis], axis) for axis in axes)
        of_row, points = pd.factorize(np.nan_to_num(lat + 1j * lon, nan=999))
        if not repeats and len(points) > 1:  # the track of something that moves
            return None
        ids = [f"{point.real:.10g}N {point.imag:.10g}E" for point in points]
    else:
        return None
    table.spend(*labels, *axes.values(), *table.with_role("elevation"))
    return Stations(ids, _places_down(table, axes, of_row, len(ids)) if axes else {}, of_row)


def _places_down(table: Table, axes: dict[str, int], of_row: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """As each station's last row has them. Of its other rows, only those that differ are read."""
    last_rows = np.zeros(count, np.int32)
    last_rows[of_row] = np.arange(len(of_row), dtype=np.int32)
    places = {}
    for axis, column in axes.items():
        codes = table.cells.codes[:, column]
        rows = np.union1d(last_rows, np.flatnonzero(codes != codes[last_rows][of_row]))
        degrees = degrees_down(table, column, axis, rows)
        places[axis] = pd.Series(degrees).groupby(of_row[rows]).last().to_numpy()
        apart = abs(degrees - places[axis][of_row[rows]])
        for row in rows[(apart > FARTHEST_MOVE) & (apart < 360 - FARTHEST_MOVE)]:
            table.refuse(row, column, "is far from where the last row of the same station puts it", "station_column")
    return places


def _unnamed_station(table: Table, dates: np.ndarray) -> int | None:
    """A column of names or whole numbers that tells apart the rows of each date."""
    free = [column for column, role in enumerate(table.roles) if role not in ("spent", "lat", "lon")]
    count = int(dates.max()) + 1
    if len(free) < 2 or len(dates) < 1.2 * count:
        return None
    best, fewest_clashes = None, 0.1 * len(dates)
    for column in free[:12]:
        cells = table.column(column)
        dense = len(cells.texts) * count <= 2 * len(dates) and {text.lstrip("0") for text in cells.texts} != _DAYS
        if all(map(is_word, cells.texts)) or (dense and column != free[-1] and all(map(str.isdigit, cells.texts))):
            clashes = pd.Index(cells.codes * count + dates).duplicated().sum()
            if clashes <= fewest_clashes and 2 * len(cells.texts) <= len(dates):
                best, fewest_clashes = column, clashes - 1
    return best
