"""Reading the Climate Predictability Tool's version 10 files: blocks of values, each under a line of tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label
from sstcast.data.flags import STRONG_FLAGS, USUAL_FLAGS, Flags, doubtful_value, mask_flags
from sstcast.data.tables.axes import Axes, time_axis
from sstcast.data.tables.dates import to_stamps
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.headers import distinct, role_of
from sstcast.data.tables.layouts import AXES
from sstcast.data.tables.numbers import is_number, read_numbers
from sstcast.data.tables.splitting import SPACES, read_cells, split
from sstcast.data.tables.stations import degrees_down, stations_across, to_degrees
from sstcast.data.tables.table import Cells, Table
from sstcast.data.tables.timing import column_stamps
from sstcast.errors import InputError

NAMESPACE = "xmlns:cpt=http://iri.columbia.edu/CPT/v10/"
# CPT wants coordinates in a file of stations. Those without are written as indices, with this tag.
STATIONS_TAG = ("featureType", "timeSeries")
_TAG = re.compile(r"(?:cpt|cf)[:.](\w+) ?= ?([^,;\t\"]*)")


@dataclass(frozen=True)
class Block:
    line: int
    tags: dict[str, str]  # its own, and those that it takes over from the block before
    table: Table


def is_cpt(sheet: Sheet) -> bool:
    return any(re.match(r'[\s"]*(?:xmlns:cpt|cpt:field)\s*=', line, re.IGNORECASE) for line in sheet.lines[:10])


def read(sheet: Sheet) -> list[xr.Dataset] | None:
    return [_read_cpt(sheet, sheet.hints.flags)] if is_cpt(sheet) else None


def _read_cpt(sheet: Sheet, flags: Flags) -> xr.Dataset:
    fields: dict[str, dict[str, list[Block]]] = {}
    for block in blocks_of(sheet):
        categories = fields.setdefault(block.tags.get("field") or "value", {})
        categories.setdefault(block.tags.get("c", ""), []).append(block)
    if not fields:
        raise InputError(f"{sheet.path}: no block of values under a cpt:field line; the file is cut off")
    parts = [field_of(name, categories, flags) for name, categories in fields.items()]
    _check_counts(sheet, fields, parts[0])
    if len(parts) == 1:
        return parts[0]
    for part, categories in zip(parts, fields.values(), strict=True):
        if part.attrs != parts[0].attrs or not _places(part).equals(_places(parts[0])):
            line = next(iter(categories.values()))[0].line
            raise InputError(f"{sheet.place(line)}: this field has other places or seasons than the first; split them")
    arrays = [array for part in parts for array in part.data_vars.values()]
    names = distinct([str(array.name) for array in arrays])
    return xr.Dataset(dict(zip(names, xr.align(*arrays, join="outer"), strict=True)), attrs=parts[0].attrs)


def _places(field: xr.Dataset) -> xr.Dataset:
    return field.coords.to_dataset().drop_dims("time", errors="ignore")


def blocks_of(sheet: Sheet) -> Iterator[Block]:
    starts = [index for index, line in enumerate(sheet.lines) if "=" in line and _TAG.search(line)]
    tags: dict[str, str] = {}
    for start, end in pairwise([*starts, len(sheet.lines)]):
        stated = {key.lower(): value.strip() for key, value in _TAG.findall(sheet.lines[start])}
        if stated.keys() <= {"nfields", "nfield", "ncats", "ncat"}:
            continue
        tags = tags | stated
        if not (tags.get("nrow", "").isdecimal() and tags.get("ncol", "").isdecimal()):
            raise InputError(f"{sheet.place(start)}: cpt:nrow and cpt:ncol must be whole numbers")
        lines = [index for index in range(start + 1, end) if sheet.lines[index].strip(" \t,;")]
        yield Block(start, tags, _table(sheet, start, lines, int(tags["nrow"]), int(tags["ncol"])))


def _table(sheet: Sheet, start: int, lines: list[int], nrow: int, ncol: int) -> Table:
    rows = [line for line in lines[1:] if not sheet.lines[line].lstrip(' "').lower().startswith("cpt:")]
    if len(rows) != nrow or not rows:
        cause = "the file is cut off" if len(rows) < nrow else "correct the tag"
        raise InputError(f"{sheet.place(start)}: cpt:nrow is {nrow}, and {len(rows)} rows follow; {cause}")
    separator = _separator(sheet.lines[rows[0]], ncol)
    cells, lengths, _ = read_cells(sheet, np.array(rows), separator)
    wrong = (lengths <= ncol) | ~cells.blank[:, ncol + 1 :].all(axis=1)
    if wrong.any():
        raise InputError(
            f"{sheet.place(rows[wrong.argmax()])}: {lengths[wrong.argmax()] - 1} values where cpt:ncol is {ncol}; "
            "the file is cut off or the tag is wrong"
        )

    def labels(line: int) -> list[str]:
        mark = separator if separator in sheet.lines[line] else SPACES
        found = split(sheet.lines[line].rstrip(f"{mark} "), mark)
        if not ncol <= len(found) <= ncol + 1:
            raise InputError(f"{sheet.place(line)}: {sum(map(bool, found))} labels where cpt:ncol is {ncol}")
        return ["", *found[-ncol:]]

    table = Table(sheet, cells[:, : ncol + 1], np.array(rows), labels(lines[0]), separator)
    for line in lines[1 : len(lines) - nrow]:
        label = re.split(r"[\s,;]", sheet.lines[line].strip())[0]
        role = role_of(label)
        if role in ("lat", "lon"):
            table.under_header[role] = line, labels(line)
    return table


def _separator(row: str, ncol: int) -> str:
    commas_are_decimal = len(row.split()) > ncol and not re.search(" ,|, ", row)
    marks = "\t;" if commas_are_decimal else "\t;,"
    return next((mark for mark in marks if row.count(mark) >= ncol), SPACES)


def field_of(name: str, categories: dict[str, list[Block]], flags: Flags) -> xr.Dataset:
    name = f"{name} value" if name in (*AXES, "lat", "lon", "category") else name
    parts = []
    for blocks in categories.values():
        axes = (blocks[0].tags.get("row", "").lower(), blocks[0].tags.get("col", "").lower())
        if axes not in (("y", "x"), ("t", "station"), ("t", "index")):
            raise InputError(
                f"{blocks[0].table.sheet.place(blocks[0].line)}: cpt:row={axes[0]!r} with cpt:col={axes[1]!r} "
                "is not a grid (Y, X), stations (T, station) or indices (T, index)"
            )
        parts.append(_grid(name, blocks, flags) if axes == ("y", "x") else _series(name, blocks, flags))
    dataset = parts[0]
    units = blocks[0].tags.get("units", "")
    if "" not in categories:
        if not all(part.coords.equals(dataset.coords) and list(part) == list(dataset) for part in parts):
            raise InputError(
                f"{blocks[0].table.sheet.place(blocks[-1].line)}: the categories differ; is the file cut off?"
            )
        dataset = xr.concat(parts, "category", data_vars="all", coords="minimal", compat="override", join="exact")
        dataset = (dataset.transpose(..., "category") / 100).assign_attrs(parts[0].attrs)
        units = "1"
    for variable in dataset.data_vars.values():
        variable.attrs = {"units": units} if units else {}
        if (doubtful := doubtful_value(variable.to_numpy(), flags)) is not None:
            variable.attrs["doubtful"] = doubtful
    return dataset


def _values(block: Block) -> np.ndarray:
    values, faults = read_numbers(block.table, list(range(1, len(block.table.header))))
    if any(faults):
        raise InputError(next(filter(None, faults)))
    return values


def _masked(values: np.ndarray, blocks: list[Block], flags: Flags, *, pooled: bool) -> np.ndarray:
    """Where the file has a cpt:missing tag, as CPT's own do, 99.99 and its like are values."""
    texts = {block.tags.get("missing", "") for block in blocks}
    stated = [float(text.lower().replace("d", "e")) for text in texts if _is_plain_number(text)]
    columns = values.reshape(-1, 1) if pooled else values
    usual = STRONG_FLAGS if stated else USUAL_FLAGS
    return mask_flags(columns, flags.with_missing(stated), usual).reshape(values.shape)


def _is_plain_number(text: str) -> bool:
    return is_number(text) and text.count(".") <= 1 and not re.search("[ ']", text)


def _series(name: str, blocks: list[Block], flags: Flags) -> xr.Dataset:
    block = blocks[0]
    table = block.table
    if len(blocks) > 1:
        raise InputError(f"{table.sheet.place(blocks[1].line)}: field {name!r} appears more than once")
    columns = list(range(1, len(table.header)))
    values = _values(block)
    at_stations = block.tags["col"].lower() == "station" or block.tags.get(STATIONS_TAG[0].lower()) == STATIONS_TAG[1]
    values = _masked(values, blocks, flags, pooled=at_stations)
    axes = Axes.of(table, column_stamps(table, 0), np.zeros(len(values), int), [""])
    grid, coords, attrs = axes.placed(values), axes.coords, axes.attrs
    if at_stations:
        stations = stations_across(table, columns, certain=True)
        assert stations
        return xr.Dataset({name: ([*coords, "station"], grid[:, 0])}, coords | stations.coords(), attrs)
    names = distinct([f"{label} value" if label in (*AXES, "category") else label for label in table.header[1:]])
    return xr.Dataset({label: (list(coords), grid[:, 0, index]) for index, label in enumerate(names)}, coords, attrs)


def _grid(name: str, blocks: list[Block], flags: Flags) -> xr.Dataset:
    first = blocks[0].table
    sheet = first.sheet
    for block in blocks:
        if block.table.header != first.header or list(block.table.column(0).texts) != list(first.column(0).texts):
            raise InputError(f"{sheet.place(block.line)}: this block's grid is not that of the first")
    dates = np.array([block.tags.get("t", "") for block in blocks], dtype=object)

    def refuse_date(index: int, cause: str) -> NoReturn:
        raise InputError(f"{sheet.place(blocks[index].line)}: cpt:T={dates[index][:40]!r} {cause}")

    stamps = to_stamps(dates, None, refuse_date)
    periods, order = np.unique(stamps.period, return_index=True)
    if len(periods) < len(blocks):
        again = min(set(range(len(blocks))) - set(order))
        when = "its year" if stamps.month is None else month_label(stamps.period[again])
        refuse_date(again, f"repeats {when}; a field takes one block for each month or season")
    lat = degrees_down(first, 0, "lat")
    lon = to_degrees(Cells.of(first.header[1:]), "lon", lambda _: sheet.place(blocks[0].line + 1))
    if np.isnan(lat).any() or np.isnan(lon).any() or len(set(lat)) < len(lat):
        raise InputError(f"{sheet.place(blocks[0].line)}: a latitude or longitude of this grid is missing or repeated")
    # A global grid may hold both 0 and 360.
    lat, rows = np.unique(lat, return_index=True)
    lon, columns = np.unique(lon, return_index=True)
    values = np.stack([_values(blocks[index])[np.ix_(rows, columns)] for index in order])
    values = _masked(values, blocks, flags, pooled=True)
    coords, attrs = time_axis(stamps, periods)
    return xr.Dataset({name: ([*coords, "lat", "lon"], values)}, coords | {"lat": lat, "lon": lon}, attrs)


def check_dates(sheet: Sheet, first_block: Block, found: int) -> None:
    """A grid's file may begin with a list of its dates, of which so many were `found`."""
    for index, line in enumerate(sheet.lines[: first_block.line]):
        listed = set(line.split()[1:]) if line.startswith(("cpt:T\t", "cpt:T ")) else ()
        if first_block.tags["row"].lower() != "t" and len(listed) > found:
            raise InputError(f"{sheet.place(index)} lists {len(listed)} dates, and {found} follow; the file is cut off")


def _check_counts(sheet: Sheet, fields: dict[str, dict[str, list[Block]]], first: xr.Dataset) -> None:
    """The opening lines may list the dates and count the categories, which shows a cut between two blocks."""
    categories = next(iter(fields.values()))
    first_block = next(iter(categories.values()))[0]
    if "time" in first.dims:
        check_dates(sheet, first_block, first.sizes["time"])
    for index, line in enumerate(sheet.lines[: first_block.line]):
        stated = re.match(r"cpt:ncats=(\d{1,3})", line)
        if stated and int(stated[1]) > len(categories):
            raise InputError(f"{sheet.place(index)}: {stated[0]}, and {len(categories)} follow; the file is cut off")
