"""A CPT file's forecasts, laid out as the IRI Data Library's netCDF files are: on S, L and M."""

import re
from collections import defaultdict

import numpy as np
import xarray as xr

from sstcast.climate.months import month_index, months_of
from sstcast.data.flags import Flags
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.formats.cpt import Block, blocks_of, check_dates, field_of
from sstcast.errors import InputError

DATING = re.compile(r"cpt:[SL] ?=", re.IGNORECASE)
_START = re.compile(r"(\d{4})-(\d\d?)(?:-(\d\d?))?(?:[T ].*)?")
_MONTH = re.compile(r"(\d{4})-(\d\d?)")
_NUMBER = re.compile(r"[-+]?\d+\.?\d*")


def has_starts(sheet: Sheet) -> bool:
    return any(map(DATING.search, sheet.lines[:20]))


def cpt_fields(sheet: Sheet) -> dict[str, list[Block]]:
    """The blocks of each field, by its name."""
    fields = defaultdict(list)
    for block in blocks_of(sheet):
        if "c" in block.tags:
            raise InputError(f"{sheet.path} holds probabilities of categories; give the model's own values")
        fields[block.tags.get("field") or "value"].append(block)
    if not fields:
        raise InputError(f"{sheet.path}: no block of values under a cpt:field line; the file is cut off")
    return fields


def as_dataset(name: str, blocks: list[Block], flags: Flags) -> xr.Dataset:
    """Of one field, which has a series of blocks for each level, member and lead."""
    sheet = blocks[0].table.sheet
    series = defaultdict(list)
    ahead = months_ahead(blocks[0])
    for block in blocks:
        if DATING.search(sheet.lines[block.line]):  # a block that gives only its cpt:T keeps the lead before it
            ahead = months_ahead(block)
        series[_level(block), block.tags.get("m", ""), ahead].append(block)
    levels, members, leads = (sorted(set(labels)) for labels in zip(*series, strict=True))
    tables = {labels: field_of(name, {"": of_series}, flags) for labels, of_series in series.items()}
    first = next(iter(tables.values()))
    if any("time" not in table.dims or table.attrs != first.attrs for table in tables.values()):
        raise InputError(f"{sheet.path}: every cpt:T of {name!r} must give its months, and as many as the others")
    span = first.attrs["span"]
    check_dates(sheet, blocks[0], len({month for table in tables.values() for month in months_of(table.time)}))

    starts = {labels: months_of(table.time) - labels[2] for labels, table in tables.items()}
    every_start = np.unique(np.concatenate(list(starts.values())))
    places = first.drop_dims("time")
    variables = {}
    for column, array in first.data_vars.items():
        values = np.full((len(levels), len(members), len(leads), len(every_start), *array.shape[1:]), np.nan)
        for (level, member, lead), table in tables.items():
            if column not in table or not table.drop_dims("time").coords.equals(places.coords):
                raise InputError(f"{sheet.place(series[level, member, lead][0].line)}: other places than in the first")
            rows = every_start.searchsorted(starts[level, member, lead])
            values[levels.index(level), members.index(member), leads.index(lead), rows] = table[column].to_numpy()
        variables[column] = (("level", "M", "L", "S", *array.dims[1:]), values, array.attrs)
    coords = {
        "level": levels,
        "L": ("L", np.array(leads) + span / 2, {"units": "months", "pointwidth": span}),
        "S": ("S", every_start - month_index(1960, 1), {"units": "months since 1960-01-01"}),
    }
    dataset = xr.Dataset(variables, coords | {dim: places[dim].to_numpy() for dim in map(str, places.dims)})
    return dataset if any("level" in block.tags for block in blocks) else dataset.isel(level=0, drop=True)


def _level(block: Block) -> float:
    number = _NUMBER.search(block.tags.get("level", ""))
    return float(number[0]) if number else 0


def months_ahead(block: Block) -> int:
    """From the start to the first month of the block. In a table of years, the tags are those of its first row."""
    place, tags = block.table.sheet.place(block.line), block.tags
    period = block.table.text(0, 0) if tags.get("row", "").lower() == "t" else tags.get("t", "")
    first = _MONTH.match(period.strip())
    if first is None:
        raise InputError(f"{place}: {period[:40]!r} does not give the months that are forecast, as 1991-06/09 would")
    if "s" not in tags:
        raise InputError(f"{place} has no cpt:S, so it does not say when the forecast started; add cpt:S=1991-05-01")
    start = _START.fullmatch(tags["s"])
    if start is None or not 1 <= int(start[2]) <= 12:
        raise InputError(f"{place}: cpt:S={tags['s'][:40]!r} is not a date such as 1991-05-01")
    known_in = month_index(int(start[1]), int(start[2])) + (int(start[3] or 1) > 1)
    return month_index(int(first[1]), int(first[2])) - known_in
