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
        if (match := _DEGREES.fullmatch(text)) and match[5].upper() in sides:
            size = float(match[2].replace(",", ".")) + float(match[3] or 0) / 60 + float(match[4] or 0) / 3600
            values[index] = -size if match[1] == "-" or match[5].upper() in ("S", "W") else size
        if not low <= values[index] <= high:
            what = "latitude" if axis == "lat" else "longitude"
            refuse(int((cells.codes == index).argmax()), f"is not a {what} in degrees, from {low} to {high}")
    return (values if axis == "lat" else np.round(values % 360, 10))[cells.codes]


def stations_across(table: Table, columns: list[int], *, certain: bool = False) -> Stations | None:
    """The stations of a table with a column for each. Without coordinates, only if the columns are `certain` to be."""
    placed = "lat" in table.under_header and "lon" in table.under_header
    if not (placed or certain):
        return None
    ids = [table.header[column] or str(number) for number, column in enumerate(columns, 1)]
    if (repeated := pd.Index(ids).duplicated()).any():
        index = int(repeated.argmax())
        raise InputError(f"{table.place(0, columns[index])}: station {ids[index]!r} appears more than once")
    places = {}
    for axis in ("lat", "lon") if placed else ():
        line, texts = table.under_header[axis]

        def refuse(index: int, cause: str, line: int = line, texts: list[str] = texts) -> NoReturn:
            place = table.sheet.place(table.lines[columns[index]] if table.turned else line)
            raise InputError(f"{place}, station {ids[index]!r}: {texts[columns[index]][:40]!r} {cause}")

        places[axis] = to_degrees(Cells.of([texts[column] for column in columns]), axis, refuse)
    return Stations(ids, places)


def stations_down(table: Table, free: list[int], stamps: Stamps) -> tuple[Stations | None, set[int]]:
    """The stations of a table that names one in each row, and the columns that are spent on them."""
    if table.turned or "lat" in table.under_header:
        return None, set()
    roles = {role_of(table.header[column]): column for column in reversed(free)}
    axes = {axis: roles[axis] for axis in ("lat", "lon") if "lat" in roles and "lon" in roles}
    dates = pd.factorize(stamps.instant)[0]
    repeats = dates.max() + 1 < len(dates)
    labels = [at for role in ("station", "name") for at in free if role_of(table.header[at]) == role]
    # `id` may number the rows, beside the column that names the station.
    column = next((at for at in labels if len(table.column(at).texts) < len(dates)), next(iter(labels), None))
    if column is None and repeats:
        column = _unnamed_station(table, [column for column in free if column not in axes.values()], dates)
    degrees = {
        axis: to_degrees(table.column(at), axis, lambda row, cause, at=at: table.refuse(row, at, cause))  # type: ignore[misc]
        for axis, at in axes.items()
    }
    describing = {*labels, *(at for at in free if role_of(table.header[at]) == "elevation")}
    if column is not None:
        cells = table.column(column)
        if not repeats and len(cells.texts) == len(dates) > 1:  # an id of the row
            return None, {column}
        if (blank := cells.blank).any():  # merged cells
            table.refuse_any(blank & (blank[0] or blank.mean() < 0.5), column, "names no station")
            cells = cells.filled_down()
        # An id may have been through a column of floats (54511.0), or be typed in another case or width.
        typed = np.array([re.sub(r"^(\d+)\.0$", r"\1", text) for text in cells.texts], object)
        same = pd.factorize(np.array([normalize("NFKC", text).casefold().rstrip(".") for text in typed], object))[0]
        names = typed[np.unique(same, return_index=True)[1]]
        ids, of_row = names.tolist(), same[cells.codes]
        describing.add(column)
    elif axes:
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
    best, fewest_clashes = None, 0.1 * len(dates)
    for column in free[:12]:
        cells = table.column(column)
        words = all(map(is_word, cells.texts))
        dense = len(cells.texts) * count <= 2 * len(dates)
        if words or (dense and column != free[-1] and all(map(str.isdigit, cells.texts))):
            clashes = pd.Index(cells.codes * count + dates).duplicated().sum()
            if clashes <= fewest_clashes and 2 * len(cells.texts) <= len(dates):
                best, fewest_clashes = column, clashes - 1
    return best
