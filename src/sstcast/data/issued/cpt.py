"""Anyone's probabilities, in a file of the Climate Predictability Tool."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of
from sstcast.climate.seasons import Season
from sstcast.data.ensembles.cpt import DATING, months_ahead
from sstcast.data.flags import Flags
from sstcast.data.issued.forecast import THIRDS, Issued, undated
from sstcast.data.record import Columns
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.formats.cpt import Block, blocks_of, check_dates, field_of
from sstcast.errors import InputError

NEARLY_A_THIRD = 0.011  # CPT's terciles are 0.33, 0.34 and 0.33
CATEGORY_WORDS = ("below|bn?$", "near|normal|nn?$", "above|an?$")


@dataclass
class _Group:
    """The blocks of one map, or of one table of seasons."""

    lead: int | None
    blocks: dict[float, Block] = field(default_factory=dict)  # by their category's number


def read_probabilities(sheet: Sheet, source: str, season: Season | None) -> list[Issued]:
    """`season` serves a file that gives only years."""
    groups = _groups(sheet)
    first = next(iter(groups[0].blocks.values()))
    check_dates(sheet, first, len({block.tags.get("t") for group in groups for block in group.blocks.values()}))
    return [forecast for group in groups for forecast in _forecasts(group, source, season)]


def _groups(sheet: Sheet) -> list[_Group]:
    """A season may come again, at another lead or from another model, and its categories may lie apart."""
    groups: dict[tuple[str, str, int], _Group] = {}
    seen: Counter[tuple[str, str, float]] = Counter()
    lead = None
    for block in blocks_of(sheet):
        if "c" not in block.tags:
            raise InputError(
                f"{sheet.path} holds values, and no probabilities of categories (cpt:C); give the file of "
                "probabilities first, and the observations last"
            )
        if "s" in block.tags and DATING.search(sheet.lines[block.line]):
            lead = months_ahead(block) + 1
        name, period, category = block.tags.get("field", ""), block.tags.get("t", ""), _category(block)
        seen[name, period, category] += 1
        group = groups.setdefault((name, period, seen[name, period, category]), _Group(lead))
        group.blocks[category] = block
    if not groups:
        raise InputError(f"{sheet.path}: no block of values under a cpt:field line; the file is cut off")
    return list(groups.values())


def _forecasts(group: _Group, source: str, season: Season | None) -> list[Issued]:
    blocks = [block for _, block in sorted(group.blocks.items())]
    if len(blocks) != len(THIRDS):
        cause = "is the file cut off?" if len(blocks) < len(THIRDS) else "merge some"
        where = blocks[0].table.sheet.place(blocks[0].line)
        raise InputError(f"{where}: this forecast has {len(blocks)} categories, and three are needed; {cause}")
    table = field_of("chance", {str(number): [block] for number, block in enumerate(blocks)}, Flags())
    array = table.chance if list(table) == ["chance"] else table.to_dataarray("station")
    ends, span = _seasons(table, source, season)
    chances = array.transpose("time" if "time" in array.dims else "year", "category", ...).to_numpy()
    chances = chances.reshape(len(ends), len(blocks), -1)
    totals = chances.sum(axis=1)
    if not (totals > 0.02).any():  # the reader took fractions for percent
        chances = 100 * chances
    called = blocks[0].tags.get("field", "")
    places, shares = Columns.of_map(array), _shares(blocks)
    return [
        Issued(source, int(last), span, group.lead, places, of_season, shares, called, called == "simulated").checked()
        for last, of_season in zip(ends, chances, strict=True)
    ]


def _seasons(table: xr.Dataset, source: str, season: Season | None) -> tuple[np.ndarray, int]:
    """Their last months, and their length."""
    if "time" in table.dims:
        span = int(table.attrs["span"])
        return months_of(table.time) + span - 1, span
    if season is None:
        raise undated(source)
    if season.length > season.last + 1 and "year_of" not in table.attrs:
        raise InputError(f"{source} gives one year for each {season}, which has two; date it as in 1997-12/1998-02")
    return 12 * table.year.to_numpy() + season.last, season.length


def _shares(blocks: list[Block]) -> tuple[float, ...]:
    if not all("clim_prob" in block.tags for block in blocks):
        return THIRDS
    shares = np.array([_number(block, "clim_prob") for block in blocks])
    total = shares.sum()
    if not ((shares > 0).all() and min(abs(total - 1), abs(total / 100 - 1)) < 0.02):
        where = blocks[0].table.sheet.place(blocks[0].line)
        raise InputError(f"{where}: the three cpt:clim_prob are {shares.tolist()}; they must add up to 1")
    return THIRDS if np.allclose(shares / total, THIRDS, atol=NEARLY_A_THIRD) else tuple((shares / total).tolist())


def _category(block: Block) -> float:
    """Its number, or its place among the words, as in "Below_Normal"."""
    named = [number for number, word in enumerate(CATEGORY_WORDS, 1) if re.match(word, block.tags["c"].lower())]
    return named[0] if named else _number(block, "c")


def _number(block: Block, tag: str) -> float:
    try:
        return float(block.tags[tag])
    except ValueError:
        where = block.table.sheet.place(block.line)
        raise InputError(f"{where}: cpt:{tag}={block.tags[tag][:40]!r} is not a number") from None
