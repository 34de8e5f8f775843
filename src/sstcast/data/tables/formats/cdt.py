"""The Climate Data Tool's stations: rows of ids, longitudes, latitudes and perhaps elevations, then a row a date."""

import re

import numpy as np
import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.finding import read_tables
from sstcast.data.tables.numbers import is_number
from sstcast.data.tables.splitting import find_separator, split

MOST_TITLE_LINES = 30
WARMEST = 50  # °C
STEADY = 0.3  # the standard deviation of what is no rain, as a share of its mean
_FIRST_CELL = re.compile(r'[\s,;"]*([^\s,;"|]+)')
_NUMBERED = re.compile(r"(\d{4})-?(\d\d)-?0?([1-6])")


def read(sheet: Sheet) -> list[xr.Dataset] | None:
    """CDT goes by position, so its labels vary: `DEKADAL/ELV`, `MONTHLY/LAT`, `Lat/Dates`."""
    filled = [index for index, line in enumerate(sheet.lines[:MOST_TITLE_LINES]) if _FIRST_CELL.match(line)]
    labels = [_label(sheet.lines[index]).casefold() for index in filled]
    axes = [
        "lon" if re.search(r"(?<![a-z])lon", label) else "lat" * bool(re.search(r"(?<![a-z])lat", label))
        for label in labels
    ]
    start = next((at for at in range(1, len(axes) - 2) if {*axes[at : at + 2]} == {"lon", "lat"}), None)
    if start is None and sheet.hints.format == "cdt" and len(filled) > 4:
        start, axes[1:3] = 1, ["lon", "lat"]
    if start is None:
        return None
    separator = find_separator(sheet)
    new = {filled[at]: axes[at] for at in (start, start + 1)}
    if not all(any(map(is_number, split(sheet.lines[index], separator)[1:4])) for index in new):
        return None
    if re.search(r"/|^(?:el|alt)", labels[start + 2]) and not labels[start + 2][0].isdigit():
        new[filled[start + 2]] = "elevation"

    # Pentads and dekads are numbered within their month: 1981013.
    dated = {
        index: _label(line) for index, line in enumerate(sheet.lines) if _label(line)[:6].replace("-", "").isdigit()
    }
    numbered = {index: match for index, label in dated.items() if (match := _NUMBERED.fullmatch(label))}
    last = max((int(match[3]) for match in numbered.values()), default=0)
    if len(numbered) > 0.9 * len(dated) and last in (3, 6):
        for index, match in numbered.items():
            new[index] = f"{match[1]}-{match[2]}-{(int(match[3]) - 1) * 30 // last + 1:02d}"
    lines = [
        line.replace(_label(line), new[index], 1) if index in new else line for index, line in enumerate(sheet.lines)
    ]
    tables = read_tables(sheet.with_lines(lines))
    for table in tables:
        for name in table if table.attrs.get("step", "daily") != "daily" else ():
            if _may_be_rain(table[name].to_numpy()):
                table.variables[name].attrs["each_step"] = "total"
    return tables


def _label(line: str) -> str:
    match = _FIRST_CELL.match(line)
    return match[1] if match else ""


def _may_be_rain(values: np.ndarray) -> bool:
    """The format names no variable. Temperatures and humidities vary a little, and do not stop at zero."""
    known = values[:, np.isfinite(values).any(axis=0)]
    if not known.size or np.nanmin(known) <= 0:
        return bool(known.size and np.nanmin(known) == 0)
    spread = np.median(np.nanstd(known, axis=0) / np.nanmean(known, axis=0))
    return not (spread > 0 and (spread < STEADY or np.nanmax(known) <= WARMEST))
