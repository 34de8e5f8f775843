"""Amounts that are stored as running totals through each day, as in ERA5-Land."""

import numpy as np
import xarray as xr

from sstcast.data.grids.axes import attribute
from sstcast.data.grids.times import Steps
from sstcast.errors import InputError

_AMOUNTS = ("m", "mm", "kg m-2", "kg m**-2", "kg/m2", "kg/m^2", "m of water equivalent")
_DAYS_AT_ONCE = 8
_STEPS_AT_ONCE = 24
_MOST_CELLS_ALONG_AN_AXIS = 30
_MOST_LOOKS = 6
_PACKING_NOISE = 1e-3  # of the largest value


def hours_between(steps: Steps) -> float:
    return 24 * steps.days_apart


def in_their_own_hours(steps: Steps, variable: xr.Variable) -> Steps:
    """ECMWF dates an hour's amount by the hour's end, so that of 00 UTC fell on the day before."""
    is_hourly = attribute(variable, "GRIB_stepType") == "accum" and round(hours_between(steps), 2) == 1
    if not is_hourly or not np.allclose(24 * steps.days, np.round(24 * steps.days), rtol=0, atol=0.01):
        return steps
    return steps.earlier(1 / 48, "each hour's amount is dated by its middle")


def refuse_running_totals(variable: xr.Variable, time: str, steps: Steps, where: str) -> None:
    """They rise at any hour, and fall only when they start again. Their mean is no amount and no rate."""
    is_amount = attribute(variable, "units") in _AMOUNTS or attribute(variable, "GRIB_stepType") == "accum"
    hours = hours_between(steps)
    if not is_amount or not 0 < hours <= 6:
        return
    thinned = {dim: slice(None, None, 1 + size // _MOST_CELLS_ALONG_AN_AXIS) for dim, size in variable.sizes.items()}
    length = round(_DAYS_AT_ONCE * 24 / hours)
    hour_of_day = np.round(24 * steps.days) % 24
    rising: set[float] = set()
    falling: set[float] = set()
    for start in np.unique(np.linspace(0, max(len(steps.days) - length, 0), _MOST_LOOKS, dtype=int)):
        window = slice(start, start + length)
        some = variable.isel(thinned | {time: window})
        # A few steps at a time, since a GRIB file gives whole maps.
        parts = (some.isel({time: slice(at, at + _STEPS_AT_ONCE)}) for at in range(0, some.sizes[time], _STEPS_AT_ONCE))
        values = np.concatenate([part.load().transpose(time, ...).to_numpy().copy() for part in parts])
        values = np.nan_to_num(values.reshape(len(values), -1))
        if values.sum() < 0:  # evaporation is negative
            values = -values
        changes = np.diff(values, axis=0)
        noise = _PACKING_NOISE * abs(values).max()
        rising |= set(hour_of_day[window][1:][(changes > noise).any(axis=1)])
        falling |= set(hour_of_day[window][1:][(changes < -noise).any(axis=1)])
        if len(falling) > 2:
            return
    if len(rising) > len(falling):
        raise InputError(
            f"{where} holds running totals through each day, whose mean is neither an amount nor a rate; "
            "give monthly means, or daily totals: the values at 00 UTC, each dated by the day before"
        )
