"""From a path to a dataset, and from a dataset to the column that the user means."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import xarray as xr

from sstcast.data.flags import doubt
from sstcast.data.tables.files import Sheet, read_sheets, sheet_of
from sstcast.data.tables.finding import all_read, read_tables
from sstcast.data.tables.folders import read_folder, station_lists_among, table_files
from sstcast.data.tables.formats import canada, cdt, cma, cpt, databases, ghcn, psl, services, year_blocks
from sstcast.data.tables.formats.station_list import with_coordinates
from sstcast.data.tables.hints import Hints, named
from sstcast.data.tables.joining import side_by_side
from sstcast.data.tables.table import NoTableError
from sstcast.errors import InputError

MOST_CHOICES_SHOWN = 20
# Each returns None for a sheet that is not its own. Sheets with dates across are told apart by `read_tables`.
FORMATS: dict[str, Callable[[Sheet], list[xr.Dataset] | None]] = {
    "cpt": cpt.read,
    "ghcn-daily": ghcn.read_daily,
    "ghcn-monthly": ghcn.read_monthly,
    "cdo": ghcn.read_cdo,
    "ecad": services.read_ecad,
    "knmi": services.read_knmi,
    "bom": services.read_bom,
    "met-office": services.read_met_office,
    "clicom": databases.read_clicom,
    "climsoft": databases.read_climsoft,
    "dwd": services.read_dwd,
    "power": services.read_power,
    "ahccd": canada.read_ahccd,
    "cma": cma.read,
    "cdt": cdt.read,
    "psl": psl.read,
    "year-blocks": year_blocks.read,
}


def read_table(path: str | Path, **keys: Any) -> xr.Dataset:
    """Read a table of indices, stations or a CPT grid. docs/tables.md lists the layouts.

    Parameters
    ----------
    path : str or Path
        A text file, an xlsx workbook or a CPT file; or a folder or a pattern with a file for each station.
    **keys
        Those of `sstcast.Input` that are about a table, such as `date_order`, `missing`, `header_row` or `format`.
        With `column`, only those columns are read. With `total`, days are summed into months, and not averaged.

    Returns
    -------
    xarray.Dataset
        One variable for each column of values, along `time` or `year`, and along `station` where there are stations.
        `time` is the first month that a value covers, and `attrs["span"]` is how many it covers. Gaps are NaN.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way.

    Examples
    --------
    >>> from pathlib import Path
    >>> path = Path("rain.csv")
    >>> _ = path.write_text("date,rain (mm)\\n1998-01,12.5\\n1998-02,-999\\n1998-03,40.0\\n")
    >>> rain = read_table(path)["rain (mm)"]
    >>> rain.values.tolist(), rain.units
    ([12.5, nan, 40.0], 'mm')
    """
    hints = Hints.from_config(keys)
    dataset = read_with_doubts(path, hints)
    if hints.column not in (None, "all"):
        dataset = dataset[[pick_column(dataset, name, Path(path), "column").name for name in hints.listed("column")]]
    refuse_doubts(dataset, str(path))
    return hints.by_month(dataset)


def refuse_doubts(columns: xr.Dataset, label: str, key: str = "") -> None:
    """Of the columns that are used: a cell that is no number, or a number that may be a flag."""
    for name, column in columns.variables.items():  # much quicker than data_vars, with many columns
        for station, fault in column.attrs.get("faults", {}).items():
            if station in ("", name) or "station" in column.dims:
                raise InputError(f"{fault}; or leave that column out of {key and key + '.'}column")
        if "doubtful" in column.attrs:
            raise doubt(f"{label}: {name!r}", column.attrs["doubtful"], key, in_a_table=True)


def read_with_doubts(path: str | Path, hints: Hints) -> xr.Dataset:
    """With days, pentads and dekads as they are, and with what `refuse_doubts` refuses left in: it may go unused."""
    files = table_files(path)
    lists = ([Path(hints.coordinates).expanduser()] if hints.coordinates else []) + station_lists_among(files)
    if files := [file for file in files if file.resolve() not in map(Path.resolve, lists)]:
        dataset = read_folder(files, hints, lambda file: _read(read_sheets(file, hints)))
    else:
        dataset = _read(read_sheets(Path(path).expanduser(), hints))
    return with_coordinates(dataset, lists[0], hints, Path(path).stem) if lists else dataset


def read_text(text: str, label: str, hints: Hints) -> xr.Dataset:
    """The same, of a table that is in no file."""
    return _read([sheet_of(text, Path(label), hints)])


def _read(sheets: list[Sheet]) -> xr.Dataset:
    by_sheet = all_read(sheets, _in_its_format, "a workbook has no visible sheet")
    found = [table for tables in by_sheet for table in tables]
    return found[0] if len(found) == 1 else side_by_side(found)


def _in_its_format(sheet: Sheet) -> list[xr.Dataset]:
    stated = sheet.hints.format
    for name, read in FORMATS.items():
        if stated in (None, name) and (found := read(sheet)):
            return found
    if stated in FORMATS:
        raise NoTableError(f"{sheet.path} is not laid out as {stated} is; {sheet.hints.advice('format')}")
    return read_tables(sheet)


def pick_column(dataset: xr.Dataset, column: str | int | None, path: Path, key: str) -> xr.DataArray:
    """Take one column of a table.

    Parameters
    ----------
    dataset : xarray.Dataset
        As `read_table` returns it.
    column : str, int or None
        The column's name, in any case and with or without its units, or its number among the columns of values,
        counting from 1. None takes the only column.
    path : Path
        The table's file, for messages.
    key : str
        The setting that holds `column`, for messages.

    Returns
    -------
    xarray.DataArray
        The column, with the table's attributes added to those that it has.

    Raises
    ------
    InputError
        Unless exactly one column matches. The message lists the choices.

    Examples
    --------
    >>> from pathlib import Path
    >>> path = Path("indices.csv")
    >>> _ = path.write_text("date,SOI,Nino34 (degC)\\n1998-01,-2.7,2.4\\n1998-02,-2.0,2.1\\n")
    >>> pick_column(read_table(path), "nino34", path, "column").values.tolist()
    [2.4, 2.1]
    """
    names = [str(name) for name in dataset.data_vars]
    matches = names if column is None else named(names, str(column))
    matches = matches or [name for number, name in enumerate(names, 1) if str(number) == str(column).strip()]
    if len(matches) == 1:
        return dataset[matches[0]].assign_attrs(dataset.attrs | dataset[matches[0]].attrs)
    if column is None:
        cause = f"has {len(names)} columns of values"
    else:
        matches = matches or [name for name in names if str(column).casefold() in name.casefold().split()]
        cause = f"has no one column named {column!r}" if matches else f"has no column {column!r}"
        matches = matches or names
    choices = ", ".join(map(repr, matches[:MOST_CHOICES_SHOWN]))
    if len(matches) > MOST_CHOICES_SHOWN:
        choices += f" and {len(matches) - MOST_CHOICES_SHOWN} more"
    raise InputError(f"{path} {cause}; set {key} to one of {choices}")


def read_monthly_table(path: Path, column: int = 1) -> xr.DataArray:
    """A provider's monthly series. `column` counts the columns of values from 1."""
    dataset = Hints().by_month(read_with_doubts(path, Hints()))
    if tuple(dataset.dims) != ("time",) or dataset.attrs["span"] != 1:
        raise InputError(f"{path} is not a table of monthly series")
    if not 1 <= column <= len(dataset):
        raise InputError(f"{path} has {len(dataset)} columns of values, so no column {column}")
    series = dataset[list(dataset)[column - 1]]
    if "faults" in series.attrs:  # its flags are known, and no key could answer a doubt
        raise InputError(series.faults[""])
    return xr.DataArray(series.to_numpy(), coords={"time": dataset.time}, dims="time")
