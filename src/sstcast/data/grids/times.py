"""From a time axis, however it is written, to the month and day of each step."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import days_in, month_index, month_label, to_dates
from sstcast.data.grids.axes import attribute
from sstcast.data.grids.stores import Store
from sstcast.errors import InputError

_UNIX = "seconds since 1970-01-01"
_CALENDARS = {"": "standard", "360": "360_day", "365": "365_day", "366": "366_day", "no_leap": "noleap"}
_ROUNDING = 0.1  # of a month: decimal years are cut to a few digits, or count days
_DAY = 86400  # seconds
_LONGEST_MONTH = 32  # days
_LONGEST_PART = 11  # days: a step up to a dekad is dated by its middle, since its stamp may be the next one's first
_UNIX_JULIAN_DAY = 2440587.5  # Julian days begin at noon
_UNFILLED = 9e18  # from here up, a time is a fill value or NaT


@dataclass(frozen=True)
class Steps:
    months: np.ndarray
    days: np.ndarray  # since the month began, with fractions
    lengths: np.ndarray  # of the month, in days
    dated: bool = True  # False: calendar months, counted as those of the year 0
    notes: tuple[str, ...] = ()
    span: int = 1  # months in each step, of which `months` is the first
    calendar: str = "standard"  # as cftime names it

    @classmethod
    def monthly(cls, months: np.ndarray, *, dated: bool = True) -> "Steps":
        return cls(months.astype(np.int64), np.zeros(len(months)), np.full(len(months), 30), dated)

    @property
    def dates(self) -> np.ndarray:
        """As datetime64[D]. A model's 30 February is the month's last day."""
        return to_dates(self.months).astype("datetime64[D]") + np.minimum(
            self.days.astype(int), days_in(self.months) - 1
        )

    @property
    def days_apart(self) -> float:
        """As a rule. Infinite unless there are several steps in a month."""
        apart = np.diff(self.days)[np.diff(self.months) == 0]
        return float(np.median(abs(apart))) if len(apart) else np.inf

    def earlier(self, days: float, note: str) -> "Steps":
        """In the real calendar."""
        months = self.months - (self.days < days)
        moved = self.days - days + np.where(self.days < days, days_in(months), 0)
        return replace(self, months=months, days=moved, lengths=days_in(months), notes=(*self.notes, note))


def steps_of(dataset: xr.Dataset, name: str, where: str) -> Steps:
    time = dataset.variables[name]
    if not time.size:
        raise InputError(f"{where} is empty")
    stamps, units, calendar = _numbers(time, where)
    lacking = np.flatnonzero(~(np.abs(stamps) < _UNFILLED))
    if len(lacking):
        raise InputError(f"{where} has no value at step {lacking[0] + 1}")
    try:
        steps = _decoded(stamps, units, calendar, name)
        if "climatology" in time.attrs:
            return Steps.monthly(steps.months % 12, dated=False)
        bounds = _bounds(dataset, name, stamps, where)
        if bounds is None:
            bounds = _from_pointwidth(time, stamps, units)
        if bounds is None:
            return _without_bounds(steps, dataset, name, where)
        first, middle, last = (_decoded(part, units, calendar, name) for part in (bounds[0], bounds.mean(0), bounds[1]))
    except (ValueError, OverflowError, TypeError) as error:
        raise InputError(
            f"{where} cannot be read as dates: it starts at {stamps[0]:.12g}, with units {units!r} "
            f"and calendar {calendar!r} ({error})"
        ) from error
    spans = (last.months - first.months) * first.lengths + last.days - first.days
    span = np.median(spans)
    if span > _LONGEST_MONTH:
        months = int(np.median(last.months - first.months + (last.days - first.days) / 30).round())
        begins = Steps.monthly(first.months + (first.days > 15))
        return replace(begins, span=months, notes=(f"means of {months} months, dated by their first",))
    if (middle.months == steps.months).all() and span > _LONGEST_PART:
        return steps
    moved = ("months taken from the time bounds",) if (middle.months != steps.months).any() else ()
    return replace(middle, notes=middle.notes + moved)


def _without_bounds(steps: Steps, dataset: xr.Dataset, name: str, where: str) -> Steps:
    """An array taken from a dataset loses its time bounds. A stamp may then end its step, or begin it."""
    time = dataset.variables[name]
    lost = attribute(time, "bounds") or time.encoding.get("bounds")
    if not lost or lost in dataset.variables or not steps.dated:
        return steps
    is_finer = steps.days_apart <= _LONGEST_PART
    if not is_finer and steps.days.any():
        return steps
    if in_file := _in_its_file(time, lost, where):
        stamped, bounded = in_file
        if is_finer and np.isclose(steps.days_apart, stamped.days_apart):  # else it has been resampled
            days = np.median((bounded.months - stamped.months) * bounded.lengths + bounded.days - stamped.days)
            seconds, units, calendar = _numbers(time, where)
            return replace(_in_calendar(seconds + _DAY * days, units, calendar), notes=bounded.notes)
        if not is_finer and len(shifts := set((bounded.months - stamped.months).tolist())) == 1:
            return replace(steps, months=steps.months + shifts.pop(), notes=bounded.notes, span=bounded.span)
    # Whatever is resampled also names bounds that it lacks. But few records begin in February.
    if not is_finer and steps.months.min() % 12 == 1:
        raise InputError(
            f"{where} names bounds, {lost!r}, that are missing, so {month_label(steps.months[0])}-01 may begin its "
            "month or end the one before; give the dataset with its bounds, or delete the attribute `bounds` "
            "once each date lies in its month"
        )
    return steps


def _in_its_file(time: xr.Variable, bounds: str, where: str) -> tuple[Steps, Steps] | None:
    """The steps of the file that an object was read from: by their stamps, and by their bounds."""
    origin = Path(time.encoding.get("source", ""))
    if time.dtype.kind not in "MO" or not origin.is_file():  # only xarray's objects come with their dates decoded
        return None
    with Store(str(origin), origin).opened() as whole:
        axes = [str(axis) for axis, variable in whole.variables.items() if attribute(variable, "bounds") == bounds]
        if not axes or bounds not in whole.variables:
            return None
        return _decoded(*_numbers(whole.variables[axes[0]], where), axes[0]), steps_of(whole, axes[0], where)


def _numbers(time: xr.Variable, where: str) -> tuple[np.ndarray, str, str]:
    """With their units and calendar. Dates that are decoded already become seconds."""
    import cftime

    values = np.atleast_1d(time.to_numpy())
    if values.dtype.kind in "iuf":
        calendar = (attribute(time, "calendar") or attribute(time, "calendar_type")).lower()
        return values.astype(float), attribute(time, "units"), _CALENDARS.get(calendar, calendar)
    first = values.flat[0]
    if isinstance(first, cftime.datetime):
        return np.asarray(cftime.date2num(values, _UNIX, first.calendar), float), _UNIX, first.calendar
    try:
        if values.dtype.kind != "M":
            values = values.astype(str)
            if np.char.isdigit(values).all():
                return values.astype(float), "", "standard"
        dates = values.astype("datetime64[s]")
    except ValueError as error:
        raise InputError(f"{where} cannot be read as dates ({error})") from error
    return np.where(np.isnat(dates), np.nan, dates.astype(float)), _UNIX, "proleptic_gregorian"


def _bounds(dataset: xr.Dataset, name: str, stamps: np.ndarray, where: str) -> np.ndarray | None:
    """[2, step], if there are any and they hold the stamps. Some providers leave theirs unfilled."""
    time = dataset.variables[name]
    if all(edge in dataset.variables and dataset.variables[edge].dims == time.dims for edge in ("Ti", "Tf")):
        # PyCPT's first and last day of each season.
        return _holding(np.array([_like(time, dataset.variables[edge], where) for edge in ("Ti", "Tf")]), stamps)
    names = [attribute(time, "bounds"), time.encoding.get("bounds")]
    names += [f"{name}_{ending}" for ending in ("bnds", "bounds", "bound")]
    found = next((dataset.variables[candidate] for candidate in names if candidate in dataset.variables), None)
    if found is None or found.size != 2 * len(stamps) or not set(time.dims) <= set(found.dims):
        return None
    return _holding(np.sort(np.reshape(_like(time, found.transpose(..., *time.dims), where), (2, -1)), axis=0), stamps)


def _like(time: xr.Variable, bounds: xr.Variable, where: str) -> np.ndarray:
    """The bounds as numbers, in the units of the time."""
    numbers, bounds_units, _ = _numbers(bounds, where)
    _, units, calendar = _numbers(time, where)
    if " since " in bounds_units and bounds_units != units and (np.abs(numbers) < _UNFILLED).all():
        import cftime

        numbers = cftime.date2num(cftime.num2date(numbers, bounds_units, calendar), units, calendar)
    return numbers


def _holding(bounds: np.ndarray, stamps: np.ndarray) -> np.ndarray | None:
    return bounds if ((bounds[0] <= stamps) & (stamps <= bounds[1]) & (bounds[1] < _UNFILLED)).all() else None


def _from_pointwidth(time: xr.Variable, stamps: np.ndarray, units: str) -> np.ndarray | None:
    """The IRI Data Library dates a season by its middle, and gives its months as the axis's `pointwidth`."""
    width = np.ravel(time.attrs.get("pointwidth", 0))[0]
    if not (units.lower().startswith("months since") and isinstance(width, np.number) and width > 1):
        return None
    return np.array([stamps - width / 2, stamps + width / 2])


def _decoded(values: np.ndarray, units: str, calendar: str, name: str) -> Steps:
    if match := re.match(r"(?:calendar[ _])?(month|year)s? since (\d+)(?:-(\d+))?", units.lower()):
        origin = month_index(int(match[2]), int(match[3] or 1))
        return Steps.monthly(origin + np.floor(values * (12 if match[1] == "year" else 1) + _ROUNDING))
    if " since " in units.lower():
        steps = _in_calendar(values, units, calendar)
        return _unless_mislabelled(steps, values, units) if calendar == "360_day" else steps
    if re.fullmatch(r"julian[_ ]days?", units.lower()) and values.min() > 10**6:  # IRI's, and no day of the year
        return _in_calendar(values - _UNIX_JULIAN_DAY, "days since 1970-01-01", "proleptic_gregorian")
    whole = np.floor(values).astype(np.int64)
    if ((whole >= 10**7) & (whole < 10**8)).all():  # yyyymmdd
        dates = np.array([f"{day // 10**4}-{day // 100 % 100:02d}-{day % 100:02d}" for day in whole], "datetime64[D]")
        return _in_calendar(dates.astype(float) + values % 1, "days since 1970-01-01", "proleptic_gregorian")
    if ((whole >= 10**5) & (whole < 10**6) & (whole % 100 >= 1) & (whole % 100 <= 12)).all():  # yyyymm
        return Steps.monthly(12 * (whole // 100) + whole % 100 - 1)
    are_years = ((whole >= 1000) & (whole < 3000)).all()
    if are_years and (values != whole).any():
        return Steps.monthly(np.floor(12 * values + _ROUNDING))
    if are_years and "year" in f"{name} {units}".lower():
        return replace(Steps.monthly(12 * whole + 6), notes=("years without months, dated by July",))
    if ((whole >= 1) & (whole <= 12)).all() and "mon" in f"{name} {units}".lower():
        return Steps.monthly(whole - 1, dated=False)
    raise ValueError("expected units such as 'days since 1950-01-01', or yyyymm, yyyymmdd or decimal years")


def _in_calendar(values: np.ndarray, units: str, calendar: str) -> Steps:
    import cftime

    dates = cftime.num2date(values, units, calendar)
    parts = [
        (date.year, date.month, date.day - 1 + (date.hour + date.minute / 60) / 24, date.daysinmonth) for date in dates
    ]
    years, months, days, lengths = np.array(parts).T
    return Steps((12 * years + months - 1).astype(np.int64), days, lengths.astype(int), calendar=dates[0].calendar)


def _unless_mislabelled(stated: Steps, values: np.ndarray, units: str) -> Steps:
    """ERDDAP rewrites times as real seconds, yet keeps a `360_day` label. Monthly stamps then drift."""
    try:
        real = _in_calendar(values, units, "standard")
    except ValueError:  # an origin such as 30 February
        return stated
    monthly = len(np.unique(real.months)) == len(values) and np.ptp(real.days) <= 2
    drifts = np.ptp(stated.days) > np.ptp(real.days)
    # Too few steps to show a drift.
    off_day = units.startswith(_UNIX) and not real.days.any() and stated.days[0] not in (0, 14, 15)
    if monthly and (drifts or off_day):
        return replace(real, notes=("the calendar is labelled 360_day, but the dates are real ones",))
    return stated
