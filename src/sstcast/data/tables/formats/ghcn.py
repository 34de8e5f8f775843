"""NOAA's Global Historical Climatology Network, daily and monthly, in its fixed-width files and its CSV files."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.finding import find_tables
from sstcast.data.tables.formats.common import MOST_TITLE_LINES, NEXT, in_units, named_columns, rewrite, rows_like
from sstcast.data.tables.headers import MONTH_ABBREVIATIONS
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.table import Cells, Table
from sstcast.errors import InputError

MISSING = -9999
# The daily elements that are read unless another is asked for, with the size of their unit.
CORE = {
    "PRCP": (0.1, "mm"),
    **dict.fromkeys(("TMAX", "TMIN", "TAVG"), (0.1, "°C")),
    **dict.fromkeys(("SNOW", "SNWD"), (1, "mm")),
}
OTHERS = {"TOBS": (0.1, "°C"), "EVAP": (0.1, "mm"), "MDPR": (0.1, "mm"), "AWND": (0.1, "m/s")}
TRACE_IN_V2 = -8888
TRACE_IN_V4 = -1
WARMEST = 500  # tenths of a degree

_ID = r"[A-Z]{2}\w{9}"
_DLY = re.compile(r"\w{11}\d{4}[01]\d[A-Z][A-Z\d*]{3}[ \d-]{4}\d")
_DAILY_CSV = re.compile(rf'"?{_ID}{NEXT}\d{{8}}{NEXT}[A-Z][A-Z\d*]{{3}}{NEXT}-?\d+(?:{NEXT}\w?){{3}}')
_V2 = re.compile(r"\d{12}[12]\d{3}(?:[ \d-]{4}\d){12}\s*$")
_V4 = re.compile(r"\w{11}[12]\d{3}T(?:AVG|MAX|MIN)[ \d-]{4}\d")
_V4_RAIN = re.compile(rf'"?{_ID}{NEXT}.*\d{NEXT}[12]\d{{5}}{NEXT}-?\d+(?:{NEXT}[A-Z]?){{3}}{NEXT}')


def read_daily(sheet: Sheet) -> list[xr.Dataset] | None:
    if (rows := rows_like(sheet, _DLY)) is not None:
        wanted = _wanted(sheet)
        rows = np.array([row for row in rows if wanted(sheet.lines[row][17:21])] or rows)
        keys = {"station": (0, 11), "year": (11, 15), "month": (15, 17), "element": (17, 21)}
        table = _fixed_width(sheet, rows, keys, [f"day{day}" for day in range(1, 32)], 8)
    elif (rows := rows_like(sheet, _DAILY_CSV)) is not None:
        table = _parted(sheet, rows, ["station", "date", "element", "amount", None, "qflag"])
        elements = table.column(2)
        if (kept := np.array(list(map(_wanted(sheet), elements.texts)))[elements.codes]).any():
            table.keep_rows(kept)
    else:
        return None
    return [in_units(to_dataset(table), CORE | OTHERS)]


def read_monthly(sheet: Sheet) -> list[xr.Dataset] | None:
    months = list(MONTH_ABBREVIATIONS)
    if (rows := rows_like(sheet, _V4)) is not None:  # temperatures, in versions 3 and 4
        table = _fixed_width(sheet, rows, {"station": (0, 11), "year": (11, 15), "element": (15, 19)}, months, 8, b"A")
        return [in_units(to_dataset(table), dict.fromkeys(("TAVG", "TMAX", "TMIN"), (0.01, "°C")))]
    if (rows := rows_like(sheet, _V4_RAIN)) is not None:
        names = ["station", None, "lat", "lon", None, "date", "PRCP", None, "qflag"]
        found = to_dataset(_parted(sheet, rows, names))
        return [in_units(found.where(found != TRACE_IN_V4, 0), CORE)]
    if (rows := rows_like(sheet, _V2)) is None:
        return None
    found = to_dataset(_fixed_width(sheet, rows, {"station": (0, 12), "year": (12, 16)}, months, 5))
    # The last digit numbers a station's duplicate records.
    ids = [f"{name[:11]} {name[11]}".removesuffix(" 0") for name in found.station.to_numpy()]
    values = found.value.to_numpy()
    is_rain = "prcp" in sheet.path.name.lower() or bool((values == TRACE_IN_V2).any() or (values > WARMEST).any())
    if not is_rain and not re.search(r"mean|max|min|temp", sheet.path.name.lower()) and not (values < 0).any():
        raise InputError(f"{sheet.path} may hold rain or temperature; put `prcp` or `mean` in its name, as GHCN does")
    found = found.where(found != TRACE_IN_V2, 0).assign_coords(station=ids)
    name = "PRCP" if is_rain else next((f"T{end}" for end in ("MAX", "MIN") if end in sheet.path.name.upper()), "TAVG")
    return [in_units(found.rename(value=name), CORE)]


def read_cdo(sheet: Sheet) -> list[xr.Dataset] | None:
    """NCEI's CSV files with a column for each element, and perhaps another for its `_ATTRIBUTES`."""
    top = sheet.lines[:MOST_TITLE_LINES]
    words = set(re.findall(r"\w+", " ".join(line[:3000] for line in top).upper()))
    if not ({"STATION", "DATE"} <= words and words & set(CORE)):
        return None
    if not (table := next(find_tables(_cut_at_ruler(sheet)), None)):
        return None
    names = [name.upper() for name in table.header]
    if "STATION" not in names or not re.fullmatch(rf"(?:GHCND:)?{_ID}", table.text(0, names.index("STATION"))):
        return None
    table.only_flags = [MISSING]
    is_daily = len(table.text(0, table.date_column)) not in map(len, ("1998", "199801", "1998-01"))
    for column, name in enumerate(names):
        if element := re.fullmatch(r"(\w+)[_ ]ATTRIBUTES", name):
            table.header[column] = f"qflag {element[1]}"
            rewrite(table, column, lambda text: _quality_flag(text, is_daily))
        elif name == "QUALITY FLAG":  # older orders have four columns after each element
            table.header[column] = "qflag"
        elif name in ("MEASUREMENT FLAG", "SOURCE FLAG", "TIME OF OBSERVATION"):
            table.spend(column)
    found = to_dataset(table)
    values = {str(name).upper(): np.nan_to_num(found[name].to_numpy()) for name in found if str(name).upper() in CORE}
    rain = values.get("PRCP", np.zeros(1))
    # The archive's files keep GHCN's whole tenths. Those that are ordered have millimetres or inches, and degrees.
    may_be_tenths = is_daily and all(map(_are_whole, values.values()))
    is_no_degrees = rain.any() or any((abs(column) >= 200).any() for column in values.values())
    if may_be_tenths and (is_no_degrees or names[1:3] == ["DATE", "LATITUDE"]):
        return [in_units(found, CORE | OTHERS)]
    units = "mm" if _are_whole(10 * rain) else "in" if _are_whole(100 * rain) else ""
    return [in_units(found, {"PRCP": (1, units)} if units and not _are_whole(rain) else {})]


def _are_whole(values: np.ndarray) -> bool:
    return np.allclose(values, values.round(), rtol=0, atol=1e-3)


def _cut_at_ruler(sheet: Sheet) -> Sheet:
    """An order in text has dashes under its header, as wide as each column."""
    rulers = (line for line in sheet.lines[:MOST_TITLE_LINES] if re.fullmatch(r"-+(?: +-+)+ *", line))
    if spans := [dashes.span() for dashes in re.finditer("-+", next(rulers, ""))]:
        return sheet.with_lines(
            "\t".join(line[start : end + 1].strip() for start, end in spans) for line in sheet.lines
        )
    return sheet


def _quality_flag(attributes: str, is_daily: bool) -> str:
    """Of a day's `measurement,quality,source`, or a month's `days missing,measurement,quality,source`."""
    parts = attributes.split(",")
    if is_daily:
        return parts[1] if len(parts) > 2 else ""
    return parts[2] if len(parts) > 3 else ""


def _wanted(sheet: Sheet) -> Callable[[str], bool]:
    asked = {str(name).upper() for name in sheet.hints.listed("column") + sheet.hints.listed("variable")}
    return lambda element: element in CORE or element in asked


def _parted(sheet: Sheet, rows: np.ndarray, names: list[str | None]) -> Table:
    return replace(named_columns(sheet, rows, names), only_flags=[MISSING])


def _fixed_width(
    sheet: Sheet, rows: np.ndarray, keys: dict[str, tuple[int, int]], names: list[str], width: int, passed: bytes = b" "
) -> Table:
    """After the `keys`, each of `names` has five digits and, where `width` allows, three flags: quality's is second."""
    start = max(end for _, end in keys.values())
    length = start + width * len(names)
    lines = [sheet.lines[row].rstrip() for row in rows.tolist()]
    for row, line in zip(rows.tolist(), lines, strict=True):
        if not length - (width - 5) <= len(line) <= length:
            raise InputError(f"{sheet.place(row)}: {len(line)} characters where GHCN has {length}; is it cut off?")
    text = "".join(line.ljust(length) for line in lines).encode("ascii", "replace")
    characters = np.frombuffer(text, "S1").reshape(len(lines), length)
    fields = characters[:, start:].reshape(len(lines), len(names), width)
    values = fields[..., :5].copy().view("S5")[..., 0]
    if width > 5:
        values[~np.isin(fields[..., 6], [b" ", passed])] = b""
    parts = [characters[:, first:end].copy().view(f"S{end - first}") for first, end in keys.values()]
    cells = Cells.of(np.hstack([part.astype(str).astype(object) for part in (*parts, values)]))
    return Table(sheet, cells, rows, [*keys, *names], date_column=1, only_flags=[MISSING])
