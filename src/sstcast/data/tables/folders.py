"""A folder, or a pattern, with a file for each station."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

import xarray as xr

from sstcast.data.grids.series import read_series
from sstcast.data.grids.stores import is_grid, stores_of
from sstcast.data.tables.hints import Hints
from sstcast.data.tables.joining import are_pieces, merged, named_alike
from sstcast.errors import InputError

# Files that providers put beside the stations' own.
_STATION_LIST = re.compile(r"(?:^|[-_.])(?:stations|inventory|coord(?:inate)?s)\.\w+$|\.inv$", re.IGNORECASE)
_NO_TABLE = re.compile(r"read_?me|licen[cs]e|note\.|^(?:sources|elements|metadata)\.|^~\$|\.(?:md|pdf|ini)$", re.I)


def table_files(path: str | Path) -> list[Path]:
    """Those of a folder or a pattern. Nothing for one file, and where any is a grid."""
    if not is_grid(path) or "://" in str(path) or Path(path).expanduser().is_file():
        return []
    path = Path(path).expanduser()
    pattern = f"{glob.escape(str(path))}/*" if path.is_dir() else str(path)
    found = [Path(name) for name in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
    if any("zarr" in file.name or (file.is_file() and is_grid(file)) for file in found):
        return []
    return [file for file in found if file.is_file() and not _NO_TABLE.search(file.name)]


def station_lists_among(files: list[Path]) -> list[Path]:
    return [file for file in files if len(files) > 1 and _STATION_LIST.search(file.name)]


def read_folder(files: list[Path], hints: Hints, read: Callable[[Path], xr.Dataset]) -> xr.Dataset:
    """A file that names no station is that of its own name, unless the files are one record cut into periods."""
    tables: list[xr.Dataset] = []
    for file in files:
        table = read(file)
        if not set(table.dims) <= {"time", "year", "station"}:
            raise InputError(f"{file} holds a grid; set {hints.key('path')} to one such file")
        if tables and table.attrs != tables[0].attrs:
            raise InputError(f"{file} has another time step than {files[0].name}; {hints.advice('path')}")
        tables.append(table[[name for name in table if hints.wants(str(name))] or list(table)])
    tables = named_alike(tables)
    if any("station" in table.dims for table in tables) or len(tables) == 1 or not are_pieces(tables):
        tables = [as_station(table, file.stem) for table, file in zip(tables, files, strict=True)]
    return merged(tables, list(map(str, files)))


def read_stored_series(path: str | Path, hints: Hints) -> xr.Dataset | None:
    """Of one or many netCDF, GRIB or Zarr files. None if they hold maps."""
    files = [Path(str(store.place)) for store in stores_of(path)]
    if len(files) == 1:
        return read_series(path, hints.flags)

    def read(file: Path) -> xr.Dataset:
        if (table := read_series(file, hints.flags, among_others=True)) is None:
            raise InputError(f"{file} holds no series, and {files[0].name} does; {hints.advice('path')}")
        return table

    return None if read_series(files[0], hints.flags, among_others=True) is None else read_folder(files, hints, read)


def as_station(table: xr.Dataset, name: str) -> xr.Dataset:
    if "station" in table.dims:
        return table
    place = {axis: ("station", [degrees]) for axis, degrees in table.encoding.get("site", {}).items()}
    return table.expand_dims(station=[name], axis=1).assign_coords(place)
