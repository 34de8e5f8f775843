"""What `seasonal` and `monthly` share: opening their inputs, and choosing their years."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.own.assembly import MORE, WHOLE_GLOBE
from sstcast.data.own.columns import Name
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.opening import open_predictors, open_sst, open_target
from sstcast.data.own.sizes import refuse_many_places
from sstcast.data.own.totals import as_totals
from sstcast.data.source import Source
from sstcast.errors import InputError

Given = Input | Mapping[str, Any] | None

MIN_YEARS = 14  # ten to train on, and four to score


def opened_target(target: Given) -> Opened:
    goal = open_target(Input.of(target))
    refuse_many_places(goal)
    return as_totals(goal) if goal.given.total else goal


def opened_predictors(
    field: Given, indices: Given, more: Mapping[str, Given] | None, source: Source | None, target: Season | None
) -> list[Opened]:
    """A field with a box and no path is the source's SST. `target` is the season that is forecast, if one is."""
    opened = []
    field, indices = Input.of(field), Input.of(indices)
    if field.path is not None:
        opened += open_predictors(field, "data.field", target, every_column=False)
    elif field.box is not None and source is not None:
        opened.append(open_sst(field, "data.field", source))
    if indices.path is not None:
        opened += open_predictors(indices, "data.indices", target)
    for name, given in (more or {}).items():
        further = Input.of(given)
        if not further.box:
            further = replace(further, box=WHOLE_GLOBE)
        if further.path is None and source:
            opened.append(open_sst(further, MORE + name, source))
        else:
            opened += open_predictors(further, MORE + name, target)
    return opened


def as_names(names: Name | Sequence[Name] | None) -> tuple[str, ...]:
    if names is None:
        return ()
    return tuple(map(str, [names] if isinstance(names, Name) else names))


def as_leads(leads: Sequence[int] | int | None) -> list[int]:
    return [] if leads is None else np.unique(leads).astype(int).tolist()


def period(
    year: np.ndarray, shared: np.ndarray, years: Sequence[int] | None, periods: list[str], outlook: bool
) -> slice:
    """Of the samples, each with its `year` and whether every input has it (`shared`). `periods` are for messages."""
    covered = "; ".join(dict.fromkeys(periods))
    if not shared.any():
        raise InputError(f"the files share no year in which every month needed is there: {covered}")
    first, last = year[shared][[0, -1]]
    if years and not first <= years[0] < years[1] <= last:
        raise InputError(f"data.years={list(years)} reaches past {first}-{last}, which the files share: {covered}")
    if years:
        shared = shared & (year >= years[0]) & (outlook | (year <= years[1]))
    if (count := len(set(year[shared]))) < MIN_YEARS:
        raise InputError(f"{count} years are too few, and at least {MIN_YEARS} are needed: {covered}")
    rows = np.flatnonzero(shared)
    return slice(rows[0], None if outlook else rows[-1] + 1)
