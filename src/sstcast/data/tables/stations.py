"""Which station a value belongs to, and where that is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn
from unicodedata import normalize

import numpy as np
import pandas as pd

from sstcast.data.tables.dates import Stamps
from sstcast.data.tables.headers import role_of
from sstcast.data.tables.numbers import NO_VALUE, is_word
from sstcast.data.tables.table import Cells, Table
from sstcast.errors import InputError

FARTHEST_MOVE = 1.0  # degrees; stations are moved now and then, and keep their ids
_DEGREES = re.compile(
    r"([-+]?)((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?) ?"
    r"(?:[°º] ?(?:(\d+(?:\.\d+)?) ?['′] ?(?:(\d+(?:\.\d+)?) ?[\"″'])?)?)? ?([NSEW]?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stations:
    ids: list[str]
    places: dict[str, np.ndarray]  # lat and lon of each, or nothing
    of_row: np.ndarray | None = None  # None where each station has a column

    def coords(self) -> dict[str, tuple[str, np.ndarray]]:
        return {name: ("station", part) for name, part in ({"station": np.array(self.ids)} | self.places).items()}


def to_degrees(cells: Cells, axis: str, refuse: Callable[[int, str], NoReturn]) -> np.ndarray:
    """Latitudes, or longitudes from 0 to 360. `refuse` takes the cell's position."""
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
            what = "latitude" if axis == "lat" else "longitude"
            refuse(int((cells.codes == index).argmax()), f"is not a {what} in degrees, from {low} to {high}")
    if axis != "lat":
        values = np.round(values % 360, 10)
    return values[cells.codes]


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
    if not placed:
        return Stations(ids, {})
    return Stations(ids, {axis: _degrees_across(table, columns, ids, axis) for axis in ("lat", "lon")})


def _degrees_across(table: Table, columns: list[int], ids: list[str], axis: str) -> np.ndarray:
    line, texts = table.under_header[axis]

    def refuse(index: int, cause: str) -> NoReturn:
        place = table.sheet.place(table.lines[columns[index]] if table.turned else line)
        raise InputError(f"{place}, station {ids[index]!r}: {texts[columns[index]][:40]!r} {cause}")

    return to_degrees(Cells.of([texts[column] for column in columns]), axis, refuse)


def degrees_down(table: Table, column: int, axis: str) -> np.ndarray:
    return to_degrees(table.column(column), axis, lambda row, cause: table.refuse(row, column, cause))


def stations_down(table: Table, free: list[int], stamps: Stamps) -> tuple[Stations | None, set[int]]:
    """The stations of a table that names one in each row, and the columns that are spent on them."""
    if table.turned or "lat" in table.under_header:
        return None, set()
    roles = {role_of(table.header[column]): column for column in reversed(free)}
    axes = {axis: roles[axis] for axis in ("lat", "lon") if "lat" in roles and "lon" in roles}
    dates = pd.factorize(stamps.instant)[0]
    repeats = dates.max() + 1 < len(dates)

    def columns_of(role: str) -> list[int]:
        return [column for column in free if role_of(table.header[column]) == role]

    labels = columns_of("station") + columns_of("name")
    # `id` may number the rows, beside the column that names the station.
    repeating = [label for label in labels if len(table.column(label).texts) < len(dates)]
    column = next(iter(repeating + labels), None)
    if column is None and repeats:
        column = _unnamed_station(table, [column for column in free if column not in axes.values()], dates)
    degrees = {axis: degrees_down(table, axes[axis], axis) for axis in axes}
    describing = {*labels, *columns_of("elevation")}
    if column is not None:
        cells = table.column(column)
        if not repeats and len(cells.texts) == len(dates) > 1:  # an id of the row
            return None, {column}
        blank = cells.blank
        if blank.any():
            are_merged = not blank[0] and blank.mean() >= 0.5
            if not are_merged:
                table.refuse_any(blank, column, "names no station")
            cells = cells.filled_down()
        # An id may have been through a column of floats (54511.0), or be typed in another case or width.
        typed = np.array([re.sub(r"^(\d+)\.0$", r"\1", text) for text in cells.texts], object)
        folded = np.array([normalize("NFKC", text).casefold().rstrip(".") for text in typed], object)
        station_of_text = pd.factorize(folded)[0]
        first_spellings = np.unique(station_of_text, return_index=True)[1]
        ids = typed[first_spellings].tolist()
        of_row = station_of_text[cells.codes]
        describing.add(column)
    elif axes:
        # As complex numbers, pairs of coordinates can be told apart in one pass.
        of_row, points = pd.factorize(np.nan_to_num(degrees["lat"] + 1j * degrees["lon"], nan=999))
        if not repeats and len(points) > 1:  # the track of something that moves
            return None, set()
        ids = [f"{point.real:.10g}N {point.imag:.10g}E" for point in points]
    else:
        return None, set()
    places = {}
    for axis, values in degrees.items():
        places[axis] = pd.Series(values).groupby(of_row).last().to_numpy()
        moved = abs((values - places[axis][of_row] + 180) % 360 - 180) > FARTHEST_MOVE
        table.refuse_any(moved, axes[axis], "is far from where the last row of the same station puts it")
    return Stations(ids, places, of_row), describing | set(axes.values())


def _unnamed_station(table: Table, free: list[int], dates: np.ndarray) -> int | None:
    """A column of names or whole numbers that tells apart the rows of each date."""
    count = int(dates.max()) + 1
    if len(free) < 2 or len(dates) < 1.2 * count:
        return None
    best = None
    fewest_clashes = 0.1 * len(dates)
    for column in free[:12]:
        cells = table.column(column)
        words = all(map(is_word, cells.texts))
        dense = len(cells.texts) * count <= 2 * len(dates)
        if words or (dense and column != free[-1] and all(map(str.isdigit, cells.texts))):
            clashes = pd.Index(cells.codes * count + dates).duplicated().sum()
            if clashes <= fewest_clashes and 2 * len(cells.texts) <= len(dates):
                best = column
                fewest_clashes = clashes - 1
    return best
