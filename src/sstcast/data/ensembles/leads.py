"""From starts and leads, by each provider's convention, to the months that every forecast is about."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from sstcast.climate.months import from_dates, to_dates
from sstcast.data.ensembles.layout import Layout, counts_from_one
from sstcast.data.grids.axes import attribute
from sstcast.data.grids.times import Steps, steps_of
from sstcast.errors import InputError

NO_MONTH = -1
_SHORTEST_MONTH = 27  # days
_DAYS_IN = {"nanosecond": 1e-9 / 86400, "second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7}
_MONTHS_IN = {"": 1, "month": 1, "season": 3, "year": 12}


@dataclass(frozen=True)
class Timetable:
    """An entry for each pair of a start and a lead, in the order of the layout's `dims`."""

    starts: np.ndarray  # the month on whose first day it is known; for a start on 16 May, June
    firsts: np.ndarray  # the first month that it is about, or NO_MONTH
    span: int  # how many months it is about
    convention: str  # in words

    @classmethod
    def of(cls, dataset: xr.Dataset, layout: Layout, start_lead: int | None, label: str, key: str) -> Self:
        start = dataset.variables[layout.start]
        steps = _starts(dataset, layout.start, label)
        month = _along(start, steps.months)
        known = _along(start, steps.months + (steps.days >= 1))
        if layout.lead is None:
            firsts, span, convention = _from_target_times(dataset, str(layout.target), label)
        elif (days := days_of(dataset.variables[layout.lead])) is not None:
            ends = _along(start, to_dates(steps.months).astype(float) / 86400 + steps.days) + days
            firsts, span, convention = _from_days(ends, days, f"{label}: {layout.lead}")
        else:
            lead = dataset.variables[layout.lead]
            offsets, span, convention = _from_months(layout, lead, start_lead, label, key)
            firsts = (known if counts_from_one(layout.lead) else month) + _along(lead, offsets)
        if (steps.days >= 1).any():
            convention += "; a start after the 1st counts as the next month's"
        sizes = {dim: dataset.sizes[dim] for dim in layout.dims}
        starts, first_months = (months.set_dims(sizes).transpose(*sizes).values.ravel() for months in (known, firsts))
        return cls(starts, first_months, span, convention)


def days_of(lead: xr.Variable) -> xr.Variable | None:
    """None unless the lead is a duration, as GRIB's `step` is, and no count of months."""
    if lead.dtype.kind == "m":
        return _along(lead, lead.to_numpy() / np.timedelta64(1, "D"))
    units = _units(lead)
    return _along(lead, lead.to_numpy() * _DAYS_IN[units]) if units in _DAYS_IN else None


def is_a_month_or_more(days: xr.Variable) -> bool:
    return bool((days.to_numpy() >= _SHORTEST_MONTH).all())


def _units(lead: xr.Variable) -> str:
    units = attribute(lead, "units").lower().removesuffix("s")
    return "" if units in ("1", "unitles", "none", "mon") else units


def _along(axis: xr.Variable, values: np.ndarray) -> xr.Variable:
    return xr.Variable(axis.dims, np.reshape(values, axis.shape))


def _starts(dataset: xr.Dataset, name: str, label: str) -> Steps:
    """A start is an instant, so it has no bounds; and a fraction of a month is a day within it."""
    start = dataset.variables[name]
    stated = {key: start.attrs[key] for key in ("units", "calendar") if key in start.attrs}
    where = f"{label}: {name}"
    if start.dtype.kind in "iuf" and attribute(start, "units").lower().startswith("months since"):
        whole = np.floor(np.atleast_1d(start.to_numpy()) + 1e-3)
        steps = steps_of(xr.Dataset({name: ("start", whole, stated)}), name, where)
        return Steps(steps.months, 30 * (np.atleast_1d(start.to_numpy()) - whole), steps.lengths)
    return steps_of(xr.Dataset({name: ("start", np.atleast_1d(start.to_numpy()), stated)}), name, where)


def _from_target_times(dataset: xr.Dataset, name: str, label: str) -> tuple[xr.Variable, int, str]:
    steps = steps_of(dataset, name, f"{label}: {name}")
    if (steps.days > 0).any() and len(set(steps.months)) < len(set(zip(steps.months, steps.days, strict=True))):
        raise InputError(f"{label}: {name} has several dates in a month; give monthly or seasonal means")
    return _along(dataset.variables[name], steps.months), steps.span, f"{name} is the time that is forecast"


def _from_days(ends: xr.Variable, days: xr.Variable, where: str) -> tuple[xr.Variable, int, str]:
    """In GRIB, a monthly mean's step runs to the end of its month. Other starts' steps lie between, and are empty."""
    dates = ends.to_numpy().round().astype(np.int64).astype("datetime64[D]")
    ends_a_month = dates == dates.astype("datetime64[M]")
    if not (is_a_month_or_more(days) and ends_a_month.any()):
        raise InputError(f"{where} counts days or hours that end no month; give monthly or seasonal means")
    return _along(ends, np.where(ends_a_month, from_dates(dates) - 1, NO_MONTH)), 1, "a step ends its month"


def _from_months(
    layout: Layout, lead: xr.Variable, start_lead: int | None, label: str, key: str
) -> tuple[np.ndarray, int, str]:
    """The months from the start's to each lead's first, how many a lead covers, and the convention in words."""
    name, units = str(layout.lead), _units(lead)
    if lead.dtype.kind not in "iuf" or units not in _MONTHS_IN or not (lead.size and np.isfinite(lead.values).all()):
        raise InputError(f"{label}: {name} must be numbers of months, and is {lead.to_numpy()} {units}".strip())
    values = np.atleast_1d(lead.to_numpy()).astype(float)
    length = _MONTHS_IN[units]
    width = np.ravel(lead.attrs.get("pointwidth", 1))[0]
    span = max(round(float(width)), 1)

    from_middles = values - span / 2
    if _are_whole(from_middles) and (start_lead is None or "pointwidth" in lead.attrs or not _are_whole(values)):
        return (from_middles * length).round().astype(int), span * length, f"{name} runs to the middle of its months"
    if not _are_whole(values):
        raise InputError(
            f"{label}: {name} holds {', '.join(f'{value:g}' for value in values[:4])}, which are neither whole months "
            f"nor the middles of means of {span}; give it a `pointwidth`, the number of months in each mean"
        )
    if start_lead is None:
        is_climpred = (layout.start, name) == ("init", "lead") and units != ""
        if counts_from_one(name):
            start_lead = 1
        elif is_climpred or values.min() == 0:
            start_lead = 0
        else:
            raise InputError(
                f"{label}: {name} begins at {values.min():g}, and does not say which lead is the month of the start; "
                f"set {key}.start_lead=1 if lead 1 is that month, or {key}.start_lead=0 if lead 1 is the month after"
            )
    offsets = (values - start_lead).round().astype(int) * length
    return offsets, span * length, f"{name} {start_lead} is the start's own {units or 'month'}"


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.allclose(values, values.round(), rtol=0, atol=1e-3))
