"""`sstcast.forecast_sst`: the ocean model's forecast of the SST field."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.anomalies import MIN_VALUES, Climatology
from sstcast.climate.months import from_dates, month_label, to_dates
from sstcast.climate.regions import NINO34, Box
from sstcast.data.observed import Observed
from sstcast.data.own import Input
from sstcast.data.own.inputs import Opened
from sstcast.data.own.opening import open_predictors, open_sst
from sstcast.errors import InputError
from sstcast.ocean import LEAST_COVERAGE, LONGEST_LEAD, Projection, shipped
from sstcast.ocean.model import LEVEL_MONTHS
from sstcast.ocean.recognition import is_sst
from sstcast.settings.data import NORMAL_YEARS

log = logging.getLogger(__name__)

READ = Box(-65, 65, 0, 360)  # a little more than the model's grid


def forecast_sst(sst: Any = None, *, start: Any = None, base: Sequence[int] | None = None) -> xr.DataArray:
    """Forecast the SST anomaly field 1 to 24 months ahead, with the ocean model that ships with sstcast.

    Parameters
    ----------
    sst : str, Path, DataArray, Dataset or Input, optional
        Ten years or more of SST or its anomalies, on any grid, in °C or K. It may have gaps, or cover as little as a
        tenth of the oceans. By default ERSST.
    start : a month such as "1997-05", or several, optional
        The last month that is read; by default the latest. Lead 1 is the month after it.
    base : (first, last), optional
        The years that anomalies are measured from, which only shift the result. By default the 30 up to the
        first start, or as many as there are.

    Returns
    -------
    xarray.DataArray
        In °C, by `lead`, `lat` and `lon`, and by `start` if several were given; `time` is the month that is forecast.
        The grid is the model's own, of 5° from 60°S to 60°N, whatever `sst` covers.

    Examples
    --------
    >>> import sstcast
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> sst = SimulatedOcean().sst(np.arange(12 * 1991, 12 * 2011))
    >>> forecast = sstcast.forecast_sst(sst)
    >>> str(forecast.sel(lead=6).time.dt.strftime("%Y-%m").item())
    '2011-06'
    >>> forecast.sel(lat=slice(-5, 5), lon=slice(190, 240)).mean(["lat", "lon"]).shape
    (24,)
    """
    opened = _opened(sst)
    starts = _starts(start, opened)
    history = _months_before(starts.min(), LEVEL_MONTHS, opened)
    normal = history[-12 * NORMAL_YEARS :] if base is None else _base_months(base, opened)
    first = min(history[0], normal[0])
    field = opened.read(np.arange(first, max(starts.max(), normal[-1]) + 1))
    if field.columns.grid is None or field.span > 1:
        raise InputError(f"sst needs single months on a grid, which {opened.label} does not have")
    if not is_sst(field, opened.called, opened.units):
        raise InputError(
            f"{opened.label} does not seem to be SST: it is called {opened.called!r}, in "
            f"{opened.units or 'no stated units'}; if it is SST, name it sst, with the units degC or K"
        )

    model = shipped()
    projection = Projection(model, field)
    rows = starts - first
    coverage = _checked_coverage(projection, rows, opened.label)

    def anomalies(values: np.ndarray) -> np.ndarray:
        return values - Climatology.fit(history, values[history - first], trend=False).at(field.months)

    amplitudes = projection.amplitudes(anomalies)
    leads = np.arange(1, LONGEST_LEAD + 1)
    later = np.stack([model.forecast(amplitudes, field.months, rows, [lead]) for lead in leads.tolist()], axis=1)
    later -= Climatology.fit(normal, amplitudes[normal - first], trend=False).normal_at(starts[:, None] + leads)
    maps = model.squares.placed(later.astype(np.float32) @ model.patterns, "start", "lead").rename("sst_anomaly")
    maps = maps.assign_coords(
        start=to_dates(starts),
        lead=("lead", leads, {"long_name": "months after the start"}),
        time=(("start", "lead"), to_dates(starts[:, None] + leads)),
        coverage=("start", coverage, {"long_name": "share of the model's ocean that the SST covers"}),
    ).assign_attrs(
        long_name="forecast SST anomaly",
        units="°C",
        base=f"{month_label(normal[0])} to {month_label(normal[-1])}",
        source=f"sstcast's ocean model, from {opened.label}",
        acknowledgement=model.credit,
    )
    return maps if np.ndim(start) else maps.isel(start=0)


def _opened(sst: Any) -> Opened:
    given = sst if isinstance(sst, Input) else Input(sst)
    given = replace(given, box=given.box or READ)
    if given.path is None:
        return open_sst(given, "sst", Observed())
    return open_predictors(given, "sst", None, every_column=False)[0]


def _starts(start: Any, opened: Opened) -> np.ndarray:
    if start is None:
        return opened.months[-1:]
    dates = np.atleast_1d(start)
    try:
        starts = from_dates(pd.to_datetime(dates.astype(str), format="ISO8601"))
    except ValueError:
        starts = np.empty(0, int)
    if not len(starts) or dates.dtype.kind in "biuf":
        raise InputError(f'start={start!r}: give a month such as "1997-05", or a list of them')
    if len(lacking := np.setdiff1d(starts, opened.months)):
        raise InputError(f"start={month_label(lacking[0])} is not among the months of the SST: {opened.period}")
    return starts


def _months_before(start: int, count: int, opened: Opened) -> np.ndarray:
    months = opened.months[(opened.months > start - count) & (opened.months <= start)]
    if np.bincount(months % 12, minlength=12).min() < MIN_VALUES:
        raise InputError(
            f"the ocean model needs {MIN_VALUES} years of every calendar month up to its start, {month_label(start)}: "
            f"{opened.period}"
        )
    return months


def _base_months(base: Sequence[int], opened: Opened) -> np.ndarray:
    if np.shape(base) != (2,) or np.asarray(base).dtype.kind not in "iu" or base[0] > base[1]:
        raise InputError(f"base={base!r}: give the first and the last year, such as (1991, 2020)")
    months = np.arange(12 * base[0], 12 * (base[1] + 1))
    held = np.intersect1d(months, opened.months)
    if months[0] < opened.months[0] or months[-1] > opened.months[-1] or len(np.unique(held % 12)) < 12:
        raise InputError(f"base={tuple(base)} reaches past the SST: {opened.period}")
    return held


def _checked_coverage(projection: Projection, rows: np.ndarray, label: str) -> np.ndarray:
    field = projection.field
    coverage = np.array([projection.coverage(row) for row in rows[:, None]])
    if coverage.min() < LEAST_COVERAGE:
        month = month_label(field.months[rows[coverage.argmin()]])
        raise InputError(
            f"{label} covers {coverage.min():.0%} of the oceans in {month}, "
            f"and the ocean model needs {LEAST_COVERAGE:.0%}; give a larger field, or another start"
        )
    in_nino34 = NINO34.holds(np.asarray(field.columns.lat), np.asarray(field.columns.lon))
    if not np.isfinite(field.values[rows][:, in_nino34]).any(axis=1).all():
        log.warning("%s lacks the equatorial Pacific, so the forecast can only guess at ENSO", label)
    return coverage
