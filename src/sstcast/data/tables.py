"""Reading monthly series from the providers' text tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.errors import InputError

# Exact values only: a threshold would take real data with it.
MISSING_FLAGS = (99.99, -99.99, -99.9, -999.0, -999.9, -9999.0)


def read_monthly_table(path: Path, column: int = 1) -> xr.DataArray:
    """A series from rows of `year jan ... dec`, `year month value`, or `yyyymm` and numbered columns.

    `column` counts from 1 in the last layout. Titles, footers and empty rows are passed over.
    """
    rows = _data_rows(path)
    width = rows.shape[1]
    stamp = rows[:, 0].astype(np.int64)
    if (stamp > 9999).all() and width > column:
        year, month, values = stamp // 100, stamp % 100, rows[:, column]
    elif width == 13:
        year, month, values = stamp.repeat(12), np.tile(np.arange(1, 13), len(rows)), rows[:, 1:].ravel()
    elif width == 3:
        year, month, values = stamp, rows[:, 1], rows[:, 2]
    else:
        raise InputError(f"{path}: rows of {width} values fit none of the layouts of a monthly table")
    if (wrong := ~np.isin(month, np.arange(1, 13))).any():
        raise InputError(f"{path}: {month[wrong][0]:g} in year {year[wrong][0]} is not a month")
    months, first, counts = np.unique(12 * year + month.astype(np.int64) - 1, return_index=True, return_counts=True)
    if (counts > 1).any():
        raise InputError(f"{path}: {month_label(months[counts > 1][0])} appears more than once")
    values = np.where(np.isin(values, MISSING_FLAGS), np.nan, values)[first]
    return xr.DataArray(values, coords={"time": to_dates(months)}, dims="time")


def _data_rows(path: Path) -> np.ndarray:
    # Only the digits matter, so a title in another encoding may be garbled.
    lines = pd.Series(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), dtype=str)
    lines.index += 1
    if lines.str.contains(r"<(?:!doctype|html|body)\b", case=False).any():
        raise InputError(f"{path} is a web page, not a table")
    lines = lines.str.replace('"', "").str.replace("\N{MINUS SIGN}", "-").str.strip(" \t,;")
    parted_otherwise = lines.str.contains(r"\d[\s;]+[-+\d]")
    lines = lines.mask(parted_otherwise, lines.str.replace(r"(?<=\d),(?=\d)", ".", regex=True))
    dated = lines.str.match(r"\d{4}(?:\d\d)?[\s,;]+(?:\S*?[\s,;]+)?[-+]?\.?\d")
    cells = lines[dated].str.split(r" *[\t,;] *|\s+", regex=True)
    # PSL opens its tables with a line that holds the first and the last year.
    if len(cells) and len(cells.iloc[0]) == 2:
        cells = cells.iloc[1:]
    if cells.empty:
        raise InputError(f"{path}: no rows of a year and its values; is it the provider's text table?")
    inside = lines.loc[cells.index[0] : cells.index[-1]]
    if len(stray := inside[~dated[inside.index] & inside.str.match(r"(?!#).*\d")]):
        raise InputError(f"{path}, line {stray.index[0]}: {stray.iloc[0][:40]!r} is not a year and its values")
    widths = cells.str.len()
    if len(odd := widths[widths != (usual := widths.mode().iloc[-1])]):
        raise InputError(
            f"{path}, line {odd.index[0]}: {odd.iloc[0]} values where other rows have {usual}; "
            "the file is cut off or has empty cells"
        )
    words = cells.explode()
    numbers = pd.to_numeric(words, errors="coerce")
    if len(bad := words[~np.isfinite(numbers) & ~words.str.lower().isin(["", "nan", "na", "n/a"])]):
        raise InputError(f"{path}, line {bad.index[0]}: {bad.iloc[0]!r} is not a number")
    return numbers.to_numpy(float).reshape(-1, usual)
