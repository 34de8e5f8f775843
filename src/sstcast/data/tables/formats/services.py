"""The station files of national services and of ECA&D."""

import re
from dataclasses import replace

import numpy as np
import xarray as xr

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.finding import find_tables, read_tables
from sstcast.data.tables.layouts import to_dataset
from sstcast.data.tables.numbers import is_number
from sstcast.data.tables.table import Table
from sstcast.data.tables.units import in_units

MOST_TITLE_LINES = 150
# As in `24-28 RR : precipitation amount in 0.1 mm` and `# TG = mean temperature (in 0.1 degrees Celsius)`.
_LEGEND = re.compile(
    r"[#\s\"]*(?:\d+-\d+ +)?([A-Z][A-Z\d]*) *[:=].*?\bin (?:(0\.0?1) ?)?(mm|cm|m/s|hPa|hours?|uur|\S*C\b|\w+ Celsius)",
    re.I,
)
_UNITS = {"uur": "hours", "hour": "hours", "hpa": "hPa"}
_KNMI_STATION = re.compile(r"#\s*(\d+):?\s+(-?\d+\.\d+)\s+(-?\d+\.\d+)\s")


def read_ecad(sheet: Sheet) -> list[xr.Dataset] | None:
    """The European Climate Assessment & Dataset. A quality code of 1 is suspect, and 9 is missing."""
    if not (table := _headed(sheet, r"SOUID\W+DATE\W+(\w+)\W+Q_\1")):
        return None
    table.remarks.append("1='suspect'; 9='missing'")
    table.only_flags = [-9999]
    table.spend(*(column for column, name in enumerate(table.header) if name == "SOUID"))
    usual = {"RR": (0.1, "mm"), **dict.fromkeys(("TG", "TN", "TX"), (0.1, "°C"))}
    return [in_units(to_dataset(table), usual | _legend(table))]


def read_knmi(sheet: Sheet) -> list[xr.Dataset] | None:
    """Its remarks give each column's units, and may give each station's longitude and latitude."""
    if not (table := _headed(sheet, r"STN\W+YYYYMMDD\b")):
        return None
    table.only_flags = []  # a gap is an empty cell
    found = in_units(to_dataset(table), _legend(table))
    places = {match[1]: (match[3], match[2]) for line in table.remarks if (match := _KNMI_STATION.match(line))}
    if "station" in found.dims and set(found.station.to_numpy()) <= set(places):
        lat, lon = np.array([places[name] for name in found.station.to_numpy()], float).T
        found = found.assign_coords(lat=("station", lat), lon=("station", lon % 360))
    return [found]


def read_bom(sheet: Sheet) -> list[xr.Dataset] | None:
    """Australia's Bureau of Meteorology. What was measured over several days is no one day's value."""
    if not (table := _headed(sheet, r"Product code\W+(?:Bureau of Meteorology )?[Ss]tation [Nn]umber")):
        return None
    for column, name in enumerate(table.header):
        if re.match(r"Period over which|Days of accumulation", name):
            table.rewrite(column, lambda days: "X" if is_number(days) and days.split(".")[0] not in "01" else "")
            table.header[column] = "flag"
        elif name == "Quality":  # whether it has been checked yet
            table.header[column] = ""
            table.rewrite(column, lambda _: "")
    table.only_flags = []
    found = to_dataset(table)
    units = {"millimetres": "mm", "Degree C": "°C"}
    return [
        in_units(
            found, {str(name): (1, units[unit]) for name in found if (unit := found[name].attrs.get("units")) in units}
        )
    ]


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
    found = read_tables(replace(sheet, lines=lines))
    if places := re.findall(r"Lat:? (-?\d+\.\d+),? Lon:? (-?\d+\.\d+)", " ".join(top[:start])):
        found[0].encoding["site"] = {"lat": float(places[-1][0]), "lon": float(places[-1][1]) % 360}
    return found


def _headed(sheet: Sheet, header: str) -> Table | None:
    is_there = any(re.search(header, line[:200]) for line in sheet.lines[:MOST_TITLE_LINES])
    return max(find_tables(sheet), key=lambda table: len(table.lines), default=None) if is_there else None


def _legend(table: Table) -> dict[str, tuple[float, str]]:
    found = {}
    for line in table.remarks:
        if match := _LEGEND.match(line[:500]):
            name, size, units = match.groups()
            found[name] = (
                float(size or 1),
                "°C" if units.endswith(("C", "Celsius")) else _UNITS.get(units.lower(), units),
            )
    return found
