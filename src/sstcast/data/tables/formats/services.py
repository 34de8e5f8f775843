"""The station files of national services, of ECA&D and of NASA POWER."""

import re

import numpy as np
import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.finding import find_tables, read_tables
from sstcast.data.tables.formats.common import in_units, rewrite
from sstcast.data.tables.headers import folded, without_units
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.numbers import is_number
from sstcast.data.tables.table import Table

MOST_TITLE_LINES = 150
# As in `24-28 RR : precipitation amount in 0.1 mm` and `# TG = mean temperature (in 0.1 degrees Celsius)`.
_LEGEND = re.compile(
    r"[#\s\"]*(?:\d+-\d+ +)?([A-Z][A-Z\d]*) *[:=].*?\bin (?:(0\.0?1) ?)?(mm|cm|m/s|hPa|hours?|uur|\S*C\b|\w+ Celsius)",
    re.I,
)
_UNITS = {"uur": "hours", "hour": "hours", "hpa": "hPa"}
_BOM_UNITS = {"(millimetres)": "mm", "(degree c)": "°C"}
_DWD_UNITS = {
    **dict.fromkeys(("RS", "RSK", "MO_RR", "MX_RS", "JA_RR"), (1.0, "mm")),
    **dict.fromkeys(("TMK", "TXK", "TNK", "TGK", "MO_TT", "MO_TX", "MO_TN", "MX_TX", "MX_TN"), (1.0, "°C")),
}
_KNMI_STATION = re.compile(r"#\s*(\d+):?\s+(-?\d+\.\d+)\s+(-?\d+\.\d+)\s")


def read_ecad(sheet: Sheet) -> list[xr.Dataset] | None:
    """The European Climate Assessment & Dataset. A quality code of 1 is suspect, and 9 is missing."""
    if not (table := _headed(sheet, r"(?:SOU|STA)[_ ]?ID", "DATE", r"Q[_ ]?(?:RR|T[GNX]|\w\w(?<=[_ ]..))")):
        return None
    table.remarks.append("1='suspect'; 9='missing'")
    table.only_flags = [-9999]
    table.spend(*(column for column, name in enumerate(table.header) if folded(name) == "souid"))
    table.header[:] = [re.sub(r"(?i)^q ?(?=[a-z]{2}$)", "Q_", name) for name in table.header]
    usual = {"RR": (0.1, "mm"), **dict.fromkeys(("TG", "TN", "TX"), (0.1, "°C"))}
    return [in_units(to_dataset(table), usual | _legend(table))]


def read_knmi(sheet: Sheet) -> list[xr.Dataset] | None:
    """Its remarks give each column's units, and may give each station's longitude and latitude."""
    if not (table := _headed(sheet, "STN", r"YYYY(?:MMDD|\W+JAN)")):
        return None
    if _legend(table):
        table.only_flags = []  # as KNMI wrote it, a gap is an empty cell
    found = to_dataset(table)
    of_months = re.search(r"\((?:in )?0\.1 (mm|\w+ Celsius)\)", " ".join(table.title)) if len(found) == 1 else None
    sizes = {str(name).upper(): (0.1, "mm" if of_months[1] == "mm" else "°C") for name in found} if of_months else {}
    found = in_units(found, sizes | _legend(table))
    places = {match[1]: (match[3], match[2]) for line in table.remarks if (match := _KNMI_STATION.match(line))}
    if "station" in found.dims and set(found.station.to_numpy()) <= set(places):
        lat, lon = np.array([places[name] for name in found.station.to_numpy()], float).T
        found = found.assign_coords(lat=("station", lat), lon=("station", lon % 360))
    return [found]


def read_bom(sheet: Sheet) -> list[xr.Dataset] | None:
    """Australia's Bureau of Meteorology. What was measured over several days is no one day's value."""
    if not (table := _headed(sheet, "product code", "station number")):
        return None
    names = [name.casefold() for name in table.header]
    sizes = {name.upper(): (1.0, units) for name in names for word, units in _BOM_UNITS.items() if word in name}
    for column, name in enumerate(names):
        if name.startswith(("period over which", "days of accumulation")) and sizes:
            rewrite(table, column, lambda days: "X" if is_number(days) and not re.match(r"[01]\b", days) else "")
            table.header[column] = f"flag {without_units(next(iter(sizes)))}"
    table.spend(*(column for column, name in enumerate(names) if name in ("quality", "product code")))
    table.only_flags = []
    return [in_units(to_dataset(table), sizes)]


def read_met_office(sheet: Sheet) -> list[xr.Dataset] | None:
    """The United Kingdom's historic stations: a row of units, marks after values, and words after rows."""
    top = sheet.lines[:MOST_TITLE_LINES]
    start = next((at for at, line in enumerate(top[:-1]) if line.split()[:3] == ["yyyy", "mm", "tmax"]), None)
    if start is None or "degC" not in top[start + 1]:
        return None
    width = len(top[start].split())
    rows = [re.sub(r"[*#$|]+", " ", line).split()[:width] for line in sheet.lines[start + 2 :]]
    units = top[start + 1].replace("degC", "°C").split()
    lines = [*[""] * start, top[start], " ".join(["units", "-", *units]), *map(" ".join, rows)]
    found = read_tables(sheet.with_lines(lines))
    if places := re.findall(r"Lat:? (-?\d+\.\d+),? Lon:? (-?\d+\.\d+)", " ".join(top[:start])):
        found[0].encoding["site"] = {"lat": float(places[-1][0]), "lon": float(places[-1][1]) % 360}
    return found


def read_dwd(sheet: Sheet) -> list[xr.Dataset] | None:
    """Germany's `produkt` files. Their columns `QN` say how a value was checked, and not whether it passed."""
    if not (table := _headed(sheet, "STATIONS.?ID", r"MESS.?DATUM\w*")):
        return None
    roles = {"messdatumbeginn": "date", "messdatumende": "spent", "qn": "spent"}
    for column, name in enumerate(table.header):
        table.roles[column] = roles.get(folded(name).rstrip("0123456789"), table.roles[column])
    return [in_units(to_dataset(table), _DWD_UNITS)]


def read_power(sheet: Sheet) -> list[xr.Dataset] | None:
    """NASA POWER. Its header gives the place, and each parameter's units."""
    if "-BEGIN HEADER-" not in sheet.lines[0]:
        return None
    top = "\n".join(sheet.lines[:MOST_TITLE_LINES])
    sizes = {name: (1.0, units) for name, units in re.findall(r"(?m)^\W*([A-Z\d_]+) {2,}.*\((.+)\)\W*$", top)}
    found = read_tables(sheet)
    if "step" not in found[0].attrs:  # a month's sum may be labelled as a rate
        sizes |= dict.fromkeys(("PRECTOTCORR_SUM", "PRECTOT_SUM"), (1.0, "mm"))
    if place := re.search(r"(?i)latitude +(-?\d+\.?\d*) +longitude +(-?\d+\.?\d*)", top):
        found[0].encoding["site"] = {"lat": float(place[1]), "lon": float(place[2]) % 360}
    return [in_units(found[0], sizes)]


def _headed(sheet: Sheet, *names: str) -> Table | None:
    """The sheet's table, if a line near its top has all those names."""
    top = (line[:500] for line in sheet.lines[:MOST_TITLE_LINES])
    is_there = any(all(re.search(rf"\b{name}\b", line, re.IGNORECASE) for name in names) for line in top)
    return max(find_tables(sheet), key=lambda table: len(table.lines), default=None) if is_there else None


def _legend(table: Table) -> dict[str, tuple[float, str]]:
    found = {}
    for line in re.split(r"\n(?!#? {6})", "\n".join(table.remarks)):  # an entry may go on in an indented line
        if match := _LEGEND.match(line[:500].replace("\n", " ")):
            name, size, units = match.groups()
            found[name.upper()] = (
                float(size or 1),
                "°C" if units.endswith(("C", "Celsius")) else _UNITS.get(units.lower(), units),
            )
    return found
