"""`total=true`: from a target's rates, or its means of days, to the amount that fell in each value's months."""

import logging
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sstcast.climate.months import days_in, to_dates
from sstcast.climate.steps import USUAL_DAYS
from sstcast.data.own.inputs import Opened
from sstcast.data.record import Record
from sstcast.errors import InputError

# Means of a whole record, in mm a day, past which a rate is more likely a total that kept its label. Files of seasons
# are so labelled much more often.
WETTEST_MONTHS = 40
WETTEST_SEASONS = 15
RECORD_OF_A_DAY = 2000  # mm, rounded up
# mm: the mean, and the wettest in a thousand, below which days in metres may be means of hours.
FAINT_DAYS = (1, 5)
_SAMPLED_VALUES, _FEWEST_SAMPLED_DAYS = 2**21, 25
_SPELLINGS = {
    r"[\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}]": "-",
    r"_": " ",
    r"^([mc]m) ?(day|d|hour|hr|h)(?:\W{0,3}-1)?$": r"\1/\2",
    r"^cusecs?$": "ft3/s",
    r"^cumecs?$": "m3/s",
    r"\b(?:d[ií]as?|jours?|j|tag|dy)\b|[天日]|\b24 ?h(?:rs?|ours?)?\b": "day",
    r"\b(?:mon|mo|mth|m[eê]s|mois|monat)\b|月": "month",
    r"\b(\d+) ?h(?:rs?|ours?)?\b": r"(\1 hour)",
    r"毫米": "mm",
    r" of water(?: equivalent)?|(?:/| per )season$": "",
}
_MAY_BE_A_RATE = re.compile(r"/|-1|\^-|⁻¹|\bper\b")
_PER_DAY = re.compile(r"\bdaily\b|(?:/ ?|\b(?:per|a) )d(?:ay)?\b|\bd(?:ay)?\W{0,3}-1|日平?均")
# `cfs` is cubic feet a second, or a forecast model.
_PER_LESS = re.compile(r"\b(?:cfs|cms)\b|(?:/ ?|\bper )(?:s|sec|second|h|hr|hour)\b|\b(?:s|sec|h|hr)\W{0,3}-1")
_SAFE_TO_PARSE = re.compile(r"(?!.*\d\W*(?:\*\*|\^))[\w\s./*^()·⁻-]{1,40}")  # the library would work out 9**9**9


class Rate(NamedTuple):
    size: float  # of one unit of it over `per`, in `units`
    units: str
    per: str  # `day` or `month`


def as_totals(goal: Opened) -> Opened:
    """Each value becomes the amount over all its months, which a season then adds up."""
    declared = rate_of(goal.given.units or "")
    rate = declared or rate_of(goal.units)
    if rate is None:
        return _from_amounts(goal)
    if goal.step.endswith("-day"):
        raise InputError(f"{goal.key}.total sums days or months, and {goal.label} is {goal.step}")

    def read(months: np.ndarray) -> Record:
        record = goal.read(months)
        if not declared:
            _refuse_totals_labelled_as_rates(goal, record, rate)
        periods = days_up_to(months, goal.span) if rate.per == "day" else np.full(len(months), goal.span)
        if rate.units == "mm":
            where, units = f"{goal.label}: {goal.name!r}", goal.given.units or goal.units
            refuse_impossible_totals(replace(record, span=goal.span), rate.size * periods, where, units, goal.key)
        return replace(record, values=record.values * (rate.size * periods)[:, None])

    remark = f"{goal.given.units if declared else goal.units} summed to {rate.units}"
    given = replace(goal.given, units=None)
    return replace(goal, read=read, units=rate.units, given=given, remarks=[*goal.remarks, remark])


def rate_of(units: str) -> Rate | None:
    """None for units that are no amount over a time, or that cannot be read."""
    text = plain_units(units)
    if not (_MAY_BE_A_RATE.search(text) and _SAFE_TO_PARSE.fullmatch(text)):
        return None
    logging.getLogger("pint.util").setLevel(logging.ERROR)  # it would name each unit that cf_xarray redefines
    from cf_xarray.units import units as registry  # half a second, so only for a total of what may be a rate

    try:
        quantity: Any = registry.Quantity(registry.parse_expression(text))
        times = [name for name, power in quantity.unit_items() if power == -1 and registry(name).check("[time]")]
    except Exception:  # its parser fails in many ways
        return None
    if len(times) != 1:
        return None
    per = "month" if times[0] == "month" else "day"
    amount = quantity * registry(times[0]) * registry(f"{per} / {times[0]}").m_as("")
    if amount.check("[mass] / [area]"):
        amount = amount / registry("1000 kg / m**3")  # of water
    if amount.check("[length]"):
        return Rate(float(amount.m_as("mm")), "mm", per)
    return Rate(float(amount.magnitude), f"{amount.units:cf}", per)


def plain_units(units: str) -> str:
    text = units.strip().lower()
    for spelling, plain in _SPELLINGS.items():
        text = re.sub(spelling, plain, text)
    return text


def _from_amounts(goal: Opened) -> Opened:
    if doubtful := _unread_rate(goal):
        raise InputError(
            f"{goal.label}: {doubtful!r} may be a rate, and cannot be read as one; state it, as in "
            f"{goal.key}.units=mm/day, ft3/s or, for totals, mm/month"
        )
    is_of_a_day = goal.step in USUAL_DAYS  # the mean of a dekad's amounts is a day's too
    if goal.step != "monthly" and not is_of_a_day:
        raise InputError(
            f"{goal.key}.total sums days or months, and {goal.label} is {goal.step} with no rate for units; "
            f"state the rate, as in {goal.key}.units=mm/hour"
        )
    # A day's rain in metres, as from ERA5, is given in millimetres like its months.
    in_metres = plain_units(goal.units) == "m"
    size = 1000 if in_metres and is_of_a_day else 1
    refuse_means_of_hours(goal)

    def read(months: np.ndarray) -> Record:
        record = goal.read(months)
        if is_of_a_day:
            return replace(record, values=record.values * (size * days_up_to(months, goal.span))[:, None])
        if in_metres and typical(record) < WETTEST_MONTHS / 1000:
            raise InputError(
                f"{goal.label}: {goal.name!r} is in metres, which may be those of a day, as in ERA5's monthly means, "
                f"or of a month; set {goal.key}.units=m/day or {goal.key}.units=m/month"
            )
        return replace(record, values=record.values * goal.span) if goal.given.running_mean else record

    if size == 1:
        return replace(goal, read=read)
    return replace(goal, read=read, units="mm", given=replace(goal.given, units=None))


def refuse_means_of_hours(goal: Opened) -> None:
    """ERA5's daily mean of rain is labelled like its daily sum, which is 24 times as much."""
    if goal.given.units or plain_units(goal.units) != "m" or goal.read_days is None:
        return
    days = np.arange(*to_dates([goal.months[0], goal.months[-1] + 1]).astype("datetime64[D]"))
    count = max(_SAMPLED_VALUES // goal.read_days(days[:1]).size, _FEWEST_SAMPLED_DAYS)
    rain = 1000 * goal.read_days(days[:: 1 + len(days) // count])
    rain = rain[np.isfinite(rain)]
    if rain.any() and rain.mean() < FAINT_DAYS[0] and np.quantile(rain, 0.999) < FAINT_DAYS[1]:
        raise InputError(
            f"{goal.label}: {goal.name!r} is in metres and has hardly a day of {FAINT_DAYS[1]} mm, so it may be each "
            f"day's mean of hourly rain; if so set {goal.key}.units=m/hour, and for daily sums {goal.key}.units=m/day"
        )


def _unread_rate(goal: Opened) -> str | None:
    """Its units, or its name, if they speak of a rate."""
    units = plain_units(goal.units)
    per_area = re.fullmatch(r"kg ?(?:/ ?m\W*[2²]|m\W*-2)", units)
    is_water = re.match(r"mm|cm|in|m\b|kg", units)
    if is_water and _MAY_BE_A_RATE.search(units) and not per_area and not units.endswith("season"):
        return goal.units
    for text in (goal.units, goal.name):
        # Days are summed rightly, whether they are called amounts or rates.
        if _PER_LESS.search(plain_units(text)) or (goal.step not in USUAL_DAYS and _PER_DAY.search(plain_units(text))):
            return text
    return None


def days_up_to(ends: np.ndarray, span: int) -> np.ndarray:
    return days_in(ends[:, None] - np.arange(span)).sum(axis=1)


def typical(record: Record) -> float:
    known = np.isfinite(record.values)
    return float(abs(record.values).sum(where=known, dtype=float) / max(known.sum(), 1))


def most_rain(record: Record) -> np.ndarray:
    """For each row, the mm that no rain has reached in so many days. The world's records grow as the square root."""
    return RECORD_OF_A_DAY * np.sqrt(days_up_to(record.months, record.span))


def refuse_impossible_totals(record: Record, fallen: np.ndarray, where: str, units: str, key: str) -> None:
    """`fallen` has, for each row, the mm that a value of 1 comes to."""
    totals = np.fmax.reduce(record.values, axis=1) * fallen
    if (totals > most_rain(record)).any():
        months = f"{record.span} months" if record.span > 1 else "a month"
        mend = f"set {key}.units={'mm' if record.span > 1 else 'mm/month'}"
        if record.span > 1 and key == "data.target":
            mend += f" without {key}.total"
        raise InputError(
            f"{where}, read as {units}, comes to {np.nanmax(totals):,.0f} mm in {months}, which no rain has reached; "
            f"if it holds totals, {mend}, and if that is a flag for a gap, put it in {key}.missing"
        )


def _refuse_totals_labelled_as_rates(goal: Opened, record: Record, rate: Rate) -> None:
    if rate.units != "mm":
        return
    if rate.per == "month":
        doubtful = goal.span > 1  # a mean of four months and their sum are too alike to tell apart
    else:
        doubtful = rate.size * typical(record) > (WETTEST_SEASONS if goal.span > 1 else WETTEST_MONTHS)
    if doubtful:
        otherwise = f"leave out {goal.key}.total" if goal.span > 1 else f"set {goal.key}.units=mm/month"
        raise InputError(
            f"{goal.label}: {goal.name!r} is labelled {goal.units}, but at {typical(record):.3g} on average it may "
            f"hold totals; set {goal.key}.units='{goal.units}' if the label is right, and otherwise {otherwise}"
        )
