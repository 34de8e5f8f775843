"""Niño3.4, or another index of the SST, from the SST field itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.climate.phases import SST_INDICES, SstIndex
from sstcast.climate.regions import Box, cell_areas
from sstcast.data.grids.units import UNSTATED_UNITS, temperature_scale
from sstcast.data.own.arguments import Given, as_leads, as_names, opened_predictors, period
from sstcast.data.own.assembly import driver_of, merged_inputs, named_apart
from sstcast.data.own.columns import Name
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.record import Columns, Record
from sstcast.data.source import Source
from sstcast.data.summary import contents
from sstcast.data.task import Driver, Target, Task
from sstcast.errors import InputError
from sstcast.settings import data as settings
from sstcast.settings.hindcasts import ICE_FREE_BOX

LEAST_AREA = 0.5  # of a box's sea: a month with less has no value


def enso(
    source: Source,
    index: settings.SstIndexName = settings.Enso.index,
    leads: Sequence[int] | int = settings.Enso.leads,
    years: Sequence[int] | None = None,
    field: Given = None,
    indices: Given = None,
    more: Mapping[str, Given] | None = None,
    vouch: Name | Sequence[Name] | None = None,
    tested_from: int | None = settings.Enso.tested_from,
    outlook: bool = False,
) -> Task:
    """The monthly anomaly of an SST index, months ahead, from its own past and the SST field.

    Parameters
    ----------
    source : Observed or SimulatedOcean
    index : "nino34", "iod", "tna" or "atl3"
    leads : int or list
        Months ahead, up to 24.
    years : (first, last)
        By default all that the SST has.
    field : Input
        With a `path`, your own SST in place of the source's. Without a `box` it gives the index, and no predictor.
    indices, more : Input, and a dict of them
        Further predictors, whose records may be short or late. They amend the forecast where they have values.
    vouch : list of names
        Predictors that may pass the last guard against leaks.
    tested_from : int
        The first test year, before which the base period ends. A config takes it from `split.first`.
    outlook : bool
        Whether to keep the months that are still to come.

    Examples
    --------
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> enso(SimulatedOcean(), "iod", leads=[3, 6], years=(1941, 2000), field={}).target.base
    (1950, 1979)
    """
    settings.Enso(years=years, vouch=vouch, index=index, leads=leads, tested_from=tested_from)
    if not (ahead := as_leads(leads)):
        raise InputError("data.leads=[]: give one lead or more")
    field = Input(box=ICE_FREE_BOX) if field is None else Input.of(field)
    definition = SST_INDICES[index]
    in_boxes = [_opened_sst(replace(field, box=box), source) for box in definition.boxes]
    sst = _opened_sst(field, source) if field.box else in_boxes[0]

    every_month = np.arange(sst.months[0], sst.months[-1] + 1)
    months = every_month[period(every_month // 12, np.isin(every_month, sst.months), years, [sst.period], outlook)]
    base = _base_period(months, tested_from)
    values = _index_of(definition, in_boxes, months, base)
    to_come = ahead[-1] if outlook else 0
    record = Record(
        np.arange(months[0], months[-1] + 1 + to_come),
        np.pad(values, (0, to_come), constant_values=np.nan)[:, None],
        Columns(np.array([index])),
    )

    drivers = [driver_of(sst, months)] if field.box else []
    notes = [_note(definition, sst, record, base), *(sst.note(driver) for driver in drivers)]
    # Niño3.4 is also among the predictors that an extractor finds in the field.
    past = replace(record, columns=Columns(np.array([f"{index}_past"])))
    drivers.append(Driver.of(past, name=f"{definition.title} of {sst.label}", role="own past"))
    further = opened_predictors(None, indices, more, source, None)
    for file in further:
        if not np.isin(file.months, months).any():
            raise InputError(
                f"{file.key} has no month of the years read, {months[0] // 12}-{months[-1] // 12}: {file.period}"
            )
        if file.given.season is not None or len(set(file.months % 12)) < 12:
            raise InputError(f"data=enso reads every month of the year, and {file.label} in {file.key} has one season")
        added = driver_of(file, record.months, role="added")
        drivers.append(replace(added, prefix=added.prefix or "added_"))  # or its EOFs would be named like the SST's
        notes.append(file.note(added))
    drivers = [replace(driver, vouched=as_names(vouch)) for driver in named_apart(drivers)]
    return Task(
        name="enso",
        description=f"{definition.title} anomaly",
        units="°C",
        predictors=[driver for driver in drivers if driver.role != "added"],
        added=[driver for driver in drivers if driver.role == "added"],
        target=Target.of(record, base=base, index=definition),
        last_usable=record.months,
        simulated=source.simulated and any(file.given.path is None for file in (sst, *further)),
        notes=notes,
        inputs=merged_inputs([(file.key, file.provenance()) for file in (sst, *further)]),
    ).ahead_by(ahead)


def _opened_sst(field: Input, source: Source) -> Opened:
    sst, *others = opened_predictors(field, None, None, source, None)
    if others or sst.span > 1 or field.season is not None or len(set(sst.months % 12)) < 12:
        raise InputError(f"data=enso needs a map of SST for every single month, which {sst.label} in data.field is not")
    if not temperature_scale(sst.units) and sst.units not in UNSTATED_UNITS:
        raise InputError(
            f"data=enso reads its index from the SST in data.field, and {sst.label} is in {sst.units}; "
            "give another field as +data.more.NAME.path"
        )
    return sst


def _base_period(months: np.ndarray, tested_from: int | None) -> tuple[int, int]:
    """Up to 30 whole years, which have ended when the first test year is forecast at the longest lead."""
    first, last = int(months[0] + 11) // 12, int(months[-1] + 1) // 12 - 1
    latest = (tested_from or settings.Enso.tested_from or last) - 1 - settings.LONGEST_SST_LEAD // 12
    last = min(last, latest if latest > first else first + settings.NORMAL_YEARS - 1)
    return max(first, last + 1 - settings.NORMAL_YEARS), last


def _index_of(definition: SstIndex, in_boxes: list[Opened], months: np.ndarray, base: tuple[int, int]) -> np.ndarray:
    means = [_box_mean(sst, box, months, base) for sst, box in zip(in_boxes, definition.boxes, strict=True)]
    return means[0] - means[1] if definition.less else means[0]


def _box_mean(sst: Opened, box: Box, months: np.ndarray, base: tuple[int, int]) -> np.ndarray:
    """Of each cell's anomaly, so that a warm or a cold cell does not move the mean by going missing."""
    cells = sst.read(months)
    if cells.columns.grid is None or cells.columns.lat is None:
        raise InputError(f"data.field must be a grid of SST, and {sst.label} is a table; give that in data.indices")
    values = cells.values.astype(float)
    in_base = (months // 12 >= base[0]) & (months // 12 <= base[1])
    normal = Climatology.fit(months[in_base], values[in_base], trend=False).normal_at(np.arange(12))
    areas = cell_areas(cells.columns.lat) * np.isfinite(normal).all(axis=0)
    if not areas.any():
        raise InputError(f"{sst.label} has no sea in the box {list(box)} of data.index in {base[0]}-{base[1]}")
    anomalies = values - normal[months % 12]
    known = np.isfinite(anomalies) @ areas
    return np.nan_to_num(anomalies) @ areas / np.where(known >= LEAST_AREA * areas.sum(), known, np.nan)


def _note(definition: SstIndex, sst: Opened, record: Record, base: tuple[int, int]) -> str:
    return (
        f"Target {definition.title} (°C) of {sst.label}: {contents(record)}; anomalies from {base[0]}-{base[1]} "
        "or, in a fold that does not train on all those years, from its nearest training years"
    )
