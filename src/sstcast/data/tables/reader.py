"""From a path to a dataset, and from a dataset to the column that the user means."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from sstcast.data.flags import Flags, doubt
from sstcast.data.stepped import MonthRule, by_month
from sstcast.data.tables.cpt_blocks import is_cpt, read_cpt
from sstcast.data.tables.dates import DateOrder
from sstcast.data.tables.files import Sheet, read_sheets, sheet_of
from sstcast.data.tables.finding import find_tables
from sstcast.data.tables.headers import distinct, without_units
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.table import NoTableError, Table
from sstcast.errors import InputError

log = logging.getLogger(__name__)

MOST_CHOICES_SHOWN = 20


def read_table(
    path: Path, *, date_order: DateOrder | None = None, missing: Sequence[float] = (), real: Sequence[float] = ()
) -> xr.Dataset:
    """Read a table of indices, stations or a CPT grid. docs/tables.md lists the layouts.

    Parameters
    ----------
    path : Path
        A text file, an xlsx workbook or a CPT file.
    date_order : {"dmy", "mdy"}, optional
        How to read a date such as 01/02/1998, where the other dates do not settle it.
    missing : sequence of float, optional
        Numbers that mark a gap, besides the usual flags and those that the file declares.
    real : sequence of float, optional
        Numbers that are values, although they look like flags.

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
    dataset = read_with_doubts(Path(path), date_order, Flags(missing, real))
    refuse_doubts(dataset, str(path))
    return by_month(dataset, MonthRule())


def refuse_doubts(columns: xr.Dataset, label: str, key: str = "") -> None:
    for name, column in columns.variables.items():  # much quicker than data_vars, with many columns
        if "doubtful" in column.attrs:
            raise doubt(f"{label}: {name!r}", column.attrs["doubtful"], key)


def read_with_doubts(path: Path, date_order: DateOrder | None, flags: Flags) -> xr.Dataset:
    """A value that may be a flag is left in, and named in its column's `attrs["doubtful"]`: it may go unused."""
    return _read(read_sheets(path), path, date_order, flags)


def read_text(text: str, label: str, date_order: DateOrder | None, flags: Flags) -> xr.Dataset:
    """The same, of a table that is in no file."""
    return _read([sheet_of(text, Path(label))], Path(label), date_order, flags)


def _read(sheets: list[Sheet], path: Path, date_order: DateOrder | None, flags: Flags) -> xr.Dataset:
    if len(sheets) == 1 and is_cpt(sheets[0]):
        return read_cpt(sheets[0], flags)
    found: list[tuple[Table, xr.Dataset]] = []
    refusal = NoTableError(f"{path}: no rows of a date and its values; a year has four digits, as in 1998 or 1998-01")
    for sheet in sheets:
        for table in find_tables(sheet):
            try:
                found.append((table, to_dataset(table, date_order, flags)))
            except NoTableError as error:
                refusal = error
    if not found:
        raise refusal
    return found[0][1] if len(found) == 1 else _side_by_side(found)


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
    matches = names if column is None else _matches(names, str(column))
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
    # Its flags are known, and no key could answer a doubt.
    dataset = by_month(read_with_doubts(Path(path), None, Flags()), MonthRule())
    if tuple(dataset.dims) != ("time",) or dataset.attrs["span"] != 1:
        raise InputError(f"{path} is not a table of monthly series")
    names = list(dataset.data_vars)
    if not 1 <= column <= len(names):
        raise InputError(f"{path} has {len(names)} columns of values, so no column {column}")
    return xr.DataArray(dataset[names[column - 1]].to_numpy(), coords={"time": dataset.time}, dims="time")


def _matches(names: list[str], wanted: str) -> list[str]:
    def loose(name: str) -> str:
        return re.sub(r"[\s_]+", "", name).casefold()

    return (
        [name for name in names if name == wanted]
        or [name for name in names if loose(name) == loose(wanted)]
        or [name for name in names if loose(without_units(name)) == loose(wanted)]
        or [name for number, name in enumerate(names, 1) if str(number) == wanted.strip()]
    )


def _side_by_side(found: list[tuple[Table, xr.Dataset]]) -> xr.Dataset:
    """The tables of one file as one dataset. Those on other axes than the largest, such as a summary, are left out."""
    largest = max((dataset for _, dataset in found), key=lambda dataset: dataset.nbytes)
    kept = []
    for table, dataset in found:
        if (set(dataset.coords), dataset.attrs) == (set(largest.coords), largest.attrs):
            kept.append((table, dataset))
        else:
            log.warning("%s: this table is left out, because its axes are not those of the largest", table.place(0))
    if len(kept) == 1:
        return largest
    titles = Counter(line for table, _ in kept for line in set(table.title))
    uses = Counter(name for _, dataset in kept for name in dataset.data_vars)
    names, arrays = [], []
    for number, (table, dataset) in enumerate(kept, 1):
        unshared_titles = [line for line in table.title if titles[line] == 1]
        label = table.sheet.name or (unshared_titles[-1] if unshared_titles else f"table {number}")
        for name, array in dataset.data_vars.items():
            if uses[name] == 1:
                names.append(str(name))
            elif len(dataset) == 1:
                names.append(label)
            else:
                names.append(f"{label} {name}")
            arrays.append(array)
    renamed = [array.rename(name) for name, array in zip(distinct(names), arrays, strict=True)]
    try:
        merged = xr.merge(renamed, join="outer", compat="no_conflicts", combine_attrs="override")
    except xr.MergeError as error:
        raise InputError(f"{kept[0][0].sheet.path}: its tables put the same station in different places") from error
    merged.attrs = dict(largest.attrs)
    return merged
