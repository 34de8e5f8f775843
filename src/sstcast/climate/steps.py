"""Days, pentads and dekads, and the months that they make. Values are [step, place]; a date is any day of its step."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from sstcast.climate.months import days_in, from_dates, to_dates

# A month has six pentads and three dekads, of which the last is longer or shorter. A year has 73 "annual" pentads.
Step = Literal["daily", "pentad", "annual pentad", "dekad"]
USUAL_DAYS: dict[Step, int] = {"daily": 1, "pentad": 5, "annual pentad": 5, "dekad": 10}

MODEL_CALENDARS = {"noleap": "02-29", "360_day": "-31"}  # with the endings of the real dates that they lack

# WMO-No. 1203, section 4.4.1: a month has no mean if it lacks this many days, or this many in a row.
WMO_TOO_MANY = 11
WMO_TOO_MANY_IN_A_ROW = 5
_LEAP_DAY = 59  # counted from 0; it joins the twelfth annual pentad
_MOST_WANDER = 2  # days by which the dates may move about in their steps


class Months(NamedTuple):
    months: np.ndarray  # those that any step reaches into, ascending
    values: np.ndarray  # [month, place]
    lost: np.ndarray  # [month, place]: it has some days, but too few


def step_of(dates: np.ndarray) -> Step | None:
    """The step whose first, middle or last days these are. None for any other, such as weeks or months."""
    days = np.unique(dates.astype("datetime64[D]"))
    if len(days) < 2:
        return None
    apart = np.median(np.diff(days).astype(int))
    if apart < 1.5:
        return "daily"
    wander: dict[Step, float] = {}
    for step, usual in USUAL_DAYS.items():
        firsts = first_days(days, step)
        if usual > 1 and abs(apart - usual) <= 1 and len(np.unique(firsts)) == len(days):
            into, length = (days - firsts).astype(int), days_in_steps(days, step)
            wander[step] = min(np.ptp(into - share * length) for share in (0, 0.5, 1))
    best = min(wander, key=lambda step: wander[step], default=None)
    return best if best and wander[best] <= _MOST_WANDER else None


def step_in_words(step: str) -> str:
    return {"dekad": "dekads", "pentad": "pentads", "annual pentad": "73 pentads a year"}.get(step, step)


def first_days(dates: np.ndarray, step: Step) -> np.ndarray:
    """Of the step that each date lies in."""
    days = dates.astype("datetime64[D]")
    if step == "daily":
        return days
    length = USUAL_DAYS[step]
    if step != "annual pentad":
        month = days.astype("datetime64[M]").astype("datetime64[D]")
        return month + np.minimum((days - month).astype(int) // length * length, 30 - length)
    year = days.astype("datetime64[Y]")
    into = (days - year).astype(int)
    into -= is_leap(year) & (into >= _LEAP_DAY)
    return annual_pentad(year, into // length + 1)


def annual_pentad(years: np.ndarray, number: np.ndarray) -> np.ndarray:
    """The first day of pentad 1 to 73. `years` are datetime64[Y]."""
    into = USUAL_DAYS["annual pentad"] * (number - 1)
    return years.astype("datetime64[D]") + into + (is_leap(years) & (into >= _LEAP_DAY))


def is_leap(years: np.ndarray) -> np.ndarray:
    return days_in(from_dates(years) + 1) == 29


def days_in_steps(dates: np.ndarray, step: Step) -> np.ndarray:
    """The length of the step that each date lies in."""
    firsts = first_days(dates, step)
    in_the_next = firsts + (1 if step == "daily" else USUAL_DAYS[step] + 1)
    return (first_days(in_the_next, step) - firsts).astype(int)


def monthly_means(values: np.ndarray, dates: np.ndarray, step: Step, missing_days: int | None = None) -> Months:
    """Of steps' means, each weighted by its days in the month.

    A month may lack `missing_days` days or, if that is None, as many as WMO's rule allows.
    """
    months, means, lost = [], [], []
    for month, days in _days_by_month(values, dates, step):
        mean, is_lost = mean_of_days(days, missing_days)
        months.append(month)
        means.append(mean)
        lost.append(is_lost)
    return Months(np.array(months), np.array(means), np.array(lost))


def mean_of_days(days: np.ndarray, missing_days: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Of [day, place] values for every day of one month, in any calendar; and where it has some days, but too few."""
    missing = np.isnan(days)
    known = len(days) - missing.sum(axis=0)
    is_lost = lacks_too_many(missing, missing_days)
    total = np.where(missing, 0, days).sum(axis=0, dtype=float)
    return np.where(is_lost | (known == 0), np.nan, total / np.maximum(known, 1)), is_lost & (known > 0)


def monthly_totals(values: np.ndarray, dates: np.ndarray, step: Step, missing_days: int | None = None) -> Months:
    """Of steps' totals. A pentad that lies in two months is shared by its days.

    A month needs every day, unless `missing_days` allows some; those then count as the mean of the others.
    """
    means = monthly_means((values.T / days_in_steps(dates, step)).T, dates, step, missing_days or 0)
    return means._replace(values=(means.values.T * days_in(means.months)).T)


def lacks_too_many(missing: np.ndarray, missing_days: int | None) -> np.ndarray:
    """For each place. `missing` is [day, place], for every day of one month."""
    if missing_days is not None:
        return missing.sum(axis=0) > missing_days
    in_a_row = np.lib.stride_tricks.sliding_window_view(missing, WMO_TOO_MANY_IN_A_ROW, axis=0).all(axis=-1)
    return (missing.sum(axis=0) >= WMO_TOO_MANY) | in_a_row.any(axis=0)


def in_calendar(days: np.ndarray, calendar: str) -> np.ndarray:
    """Those of the datetime64[D] days that it has."""
    return days[~np.char.endswith(days.astype(str), MODEL_CALENDARS[calendar])] if calendar in MODEL_CALENDARS else days


def at_days(values: np.ndarray, dates: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The rows of the `wanted` days, with NaN for those that `dates` lack."""
    dates = dates.astype("datetime64[D]")
    order = np.argsort(dates, kind="stable")
    rows = order[np.searchsorted(dates, wanted, sorter=order).clip(max=len(dates) - 1)]
    found = values[rows].astype(np.result_type(values, np.float32), copy=False)
    found[dates[rows] != wanted] = np.nan
    return found


def _days_by_month(values: np.ndarray, dates: np.ndarray, step: Step) -> Iterator[tuple[int, np.ndarray]]:
    """Each month, with a row for each of its days that holds the value of the day's step."""
    firsts = first_days(dates, step)
    order = np.argsort(firsts)
    in_order = firsts[order]
    months = np.union1d(from_dates(firsts), from_dates(firsts + days_in_steps(firsts, step) - 1))
    for month, start, length in zip(months, to_dates(months).astype("datetime64[D]"), days_in(months), strict=True):
        wanted = first_days(start + np.arange(length), step)
        near = order[in_order.searchsorted(wanted[0]) : in_order.searchsorted(wanted[-1], "right")]
        yield int(month), at_days(values[near], firsts[near], wanted)
