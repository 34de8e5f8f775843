"""The limits of a forecast's categories, from the observations' own years."""

from dataclasses import dataclass

import numpy as np

from sstcast.data.issued.forecast import THIRDS, Issued
from sstcast.data.issued.seasons import Seasons
from sstcast.errors import InputError
from sstcast.settings.data import NORMAL_YEARS
from sstcast.verify.terciles import terciles, terciles_of_days

LEAST_YEARS = 10  # for terciles
AMPLE_YEARS = 20  # before the forecasts, for the later ones to be done without
STANDARD_NORMAL = (1991, 2020)  # WMO's


@dataclass(frozen=True)
class Limits:
    seasons: Seasons  # in the units of the limits
    values: np.ndarray  # [lower and upper, place]; NaN where there are none
    is_dry: np.ndarray  # [place]: ties leave a category empty
    rows: np.ndarray  # [year]: those that the limits describe, as far as they are observed
    origin: str  # as in "rain.csv (1991-2020)"
    remarks: tuple[str, ...] = ()


def observed_limits(forecast: Issued, seasons: Seasons, period: tuple[int, int] | None, first_year: int) -> Limits:
    """Of that period. By default, of the years before `first_year` or, if those are few, of all but the forecast's."""
    years, words = seasons.years, ""
    if period:
        rows = in_period(seasons, period)
        if period == forecast.normal_years:  # an outlook of several seasons states the years of its last
            rows &= seasons.ends != forecast.last
    elif (earlier := seasons.is_held & (years < first_year)).sum() >= AMPLE_YEARS:
        standard = in_period(seasons, STANDARD_NORMAL)
        is_standard = first_year > STANDARD_NORMAL[1] and standard.sum() >= 0.8 * NORMAL_YEARS
        rows = standard if is_standard else earlier & (years >= years[earlier][-NORMAL_YEARS:][0])
    else:
        rows, words = seasons.is_held & (seasons.ends != forecast.last), ", without the season that is scored"
    if rows.sum() < LEAST_YEARS:
        which = f"of {period[0]}-{period[1]}" if period else "other years"
        raise InputError(
            f"{seasons.label} has {forecast.season} in {rows.sum()} {which}, and terciles need {LEAST_YEARS}; "
            f"give a longer record than {seasons.period}"
        )
    values = seasons.values[rows]
    if seasons.in_whole_days and forecast.shares == THIRDS:
        limits = terciles_of_days(seasons.ends[rows], values, seasons.ends[:1])[:, 0]
    else:
        levels = np.array([[forecast.shares[0]], [1 - forecast.shares[2]]])
        limits = terciles(seasons.ends[rows], values, seasons.ends[:1], levels)[:, 0]
    has_enough = np.isfinite(values).sum(axis=0) >= LEAST_YEARS
    spanned = years[seasons.is_held if words else rows]
    origin = f"{seasons.label} ({spanned[0]}-{spanned[-1]}{words})"
    return Limits(seasons, np.where(has_enough, limits, np.nan), has_enough & np.isnan(limits[0]), rows, origin)


def in_period(seasons: Seasons, period: tuple[int, int]) -> np.ndarray:
    return seasons.is_held & (seasons.years >= period[0]) & (seasons.years <= period[1])
