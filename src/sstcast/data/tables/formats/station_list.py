"""A list of stations with their coordinates: any table with `lat` and `lon` columns, or one of GHCN's inventories."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.data.tables.files import Sheet, read_sheets
from sstcast.data.tables.folders import as_station
from sstcast.data.tables.headers import folded, role_of
from sstcast.data.tables.hints import Hints
from sstcast.data.tables.splitting import SEPARATORS, SPACES, split
from sstcast.data.tables.stations import to_degrees
from sstcast.data.tables.table import Cells
from sstcast.errors import InputError

MOST_TITLE_LINES = 60
_GHCN = re.compile(r"(\w{11}) .*?(?<![\d.-])(-?\d+\.\d+) +(-?\d+\.\d+)")  # version 2 has the name before them

Entry = tuple[int, list[str], str, str]  # the line; the station's id and names; its latitude and longitude


def with_coordinates(table: xr.Dataset, path: Path, hints: Hints, stem: str) -> xr.Dataset:
    """Columns that the list names become stations. So does a file of one station, whose name is `stem`."""
    sheet = read_sheets(path, Hints(encoding=hints.encoding, prefix=hints.prefix))[0]
    listed: dict[str, list[Entry]] = {}
    for entry in _entries(sheet, hints):
        for key in {_key(label) for label in entry[1] if label}:
            listed.setdefault(key, []).append(entry)

    def entries_of(name: object) -> list[Entry]:
        """A file's name may hold more than the id, as `rain_63740` and `RR_STAID000162` do."""
        words = [str(name), *re.findall(r"[^\W_]+|$", str(name)), *re.findall(r"\d{3,}", str(name))]
        return next((listed[_key(word)] for word in words if _key(word) in listed), [])

    if "station" not in table.dims:
        table = _columns_as_stations(table) if any(map(entries_of, table)) else as_station(table, stem)
    ids = table.station.to_numpy().tolist()
    if unknown := [name for name in ids if not entries_of(name)]:
        raise InputError(
            f"{path} does not list {len(unknown)} of the {len(ids)} stations: {', '.join(map(repr, unknown[:6]))}; "
            f"add them, or set {hints.key('coordinates')} to another list"
        )
    for name in ids:
        if len({entry[2:] for entry in entries_of(name)}) > 1:
            raise InputError(f"{sheet.place(entries_of(name)[1][0])}: {name!r} is listed twice, in different places")
    lines, _, lat, lon = zip(*(entries_of(name)[0] for name in ids), strict=True)
    places = {"lat": Cells.of(list(lat)), "lon": Cells.of(list(lon))}
    return table.assign_coords(
        {
            axis: ("station", to_degrees(cells, axis, lambda index: sheet.place(lines[index])))
            for axis, cells in places.items()
        }
    )


def _key(name: str) -> str:
    """A spreadsheet drops an id's leading zeros, and a list may name the stations' files."""
    return folded(re.sub(r"\.(?:0|txt|csv|dat|dly|xlsx)$", "", name)).lstrip("0") or name


def _columns_as_stations(table: xr.Dataset) -> xr.Dataset:
    columns = {str(name): table.variables[name].attrs for name in table}
    attrs = {key: value for of_column in columns.values() for key, value in of_column.items()}
    if "faults" in attrs:
        attrs["faults"] = {name: own["faults"][""] for name, own in columns.items() if "faults" in own}
    values = table.to_dataarray("station").T.drop_attrs(deep=False).assign_coords(station=np.array(list(columns)))
    return xr.Dataset({"value": values.assign_attrs(attrs)}, attrs=table.attrs)


def _entries(sheet: Sheet, hints: Hints) -> list[Entry]:
    for start, line in enumerate(sheet.lines[:MOST_TITLE_LINES]):
        for separator in SEPARATORS:
            header = split(line.lstrip("# "), separator)
            roles = [{"y": "lat", "x": "lon"}.get(name.casefold()) or role_of(name) for name in header]
            if "lat" in roles and "lon" in roles:
                return _under_header(replace(sheet, hints=hints), start, separator, roles)
    matches = ((index, _GHCN.match(line)) for index, line in enumerate(sheet.lines))
    if entries := [(index, [match[1]], match[2], match[3]) for index, match in matches if match]:
        return entries
    raise InputError(
        f"{sheet.path} is no list of stations; {hints.key('coordinates')} needs a header such as station,lat,lon"
    )


def _under_header(sheet: Sheet, start: int, separator: str, roles: list[str | None]) -> list[Entry]:
    lat, lon = roles.index("lat"), roles.index("lon")
    labels = [column for column, role in enumerate(roles) if role in ("station", "name", "gauge")]
    labels = labels or [column for column, role in enumerate(roles) if role is None]
    entries = []
    for index in range(start + 1, len(sheet.lines)):
        cells = split(sheet.lines[index], separator)
        if separator == SPACES and len(cells) > len(roles):  # names of several words, in aligned text
            wide = re.split(r"\s{2,}", sheet.lines[index].strip())
            cells = wide if len(wide) == len(roles) else cells
        if len(cells) > max(lat, lon):
            entries.append((index, [cells[column] for column in labels if column < len(cells)], cells[lat], cells[lon]))
    return entries
