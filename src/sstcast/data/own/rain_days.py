"""Reading a target's days a few seasons at a time, and measuring each season."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from sstcast.climate import daily_rain
from sstcast.climate.daily_rain import DELUGE, Window, days_around
from sstcast.climate.months import from_dates, to_dates
from sstcast.climate.seasons import MONTHS, Season
from sstcast.climate.steps import in_calendar
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.rain import Water
from sstcast.data.own.totals import RECORD_OF_A_DAY, plain_units, rate_of
from sstcast.errors import InputError

VALUES_READ_AT_ONCE = 2**23
DRIEST_RECORD = 10  # mm: if no day has this much, values without units are not likely to be millimetres
MOST_BELOW_ZERO = 0.5  # mm, which regridding or packing may leave


class SeasonDays(NamedTuple):
    dates: np.ndarray  # all that are read, as datetime64[D]
    window: Window
    first: np.datetime64  # of the season

    @classmethod
    def of(cls, rain: Opened, end: int, span: int) -> Self:
        """Without the days that a model's calendar lacks."""
        first, following = to_dates([end - span + 1, end + 1]).astype("datetime64[D]")
        before, after = days_around(rain.given)
        dates = in_calendar(np.arange(first - 2 * before, following + 2 * after), rain.calendar)
        searches = first + np.array(searched_from(rain.given, end, span))
        start, stop, onset_from, cessation_from = dates.searchsorted([first, following, *searches]).tolist()
        window = Window(stop - start, before, after, onset_from - start, cessation_from - start)
        return cls(dates[start - before : stop + after], window, first)

    def since_first(self, days: np.ndarray, if_none: int) -> np.ndarray:
        """Of onsets or cessations: by the real calendar, and with one value for none, in leap years too."""
        own = self.dates[self.window.before :][: self.window.days]
        values = np.array([*(own - self.first).astype(int), if_none, np.nan])
        return values[np.nan_to_num(days, nan=-1).astype(int)]


def measured(rain: Opened, ends: np.ndarray, span: int) -> np.ndarray:
    """[season, place]: its statistic, of the `span` months up to each of the `ends`."""
    assert rain.read_days is not None
    rules, places = rain.given, rain.read_days(to_dates(rain.months[:1]).astype("datetime64[D]")).shape[1]
    values = np.full((len(ends), places), np.nan)
    # Of a season that is under way only the early onsets could be known, which would bias it.
    rows = np.flatnonzero((ends - span + 1 >= rain.months[0]) & (ends <= rain.months[-1]))
    seasons = [SeasonDays.of(rain, end, span) for end in ends[rows].tolist()]
    of_seasons = _millimetres(rain, [season.dates for season in seasons], places)
    for row, season, millimetres in zip(rows, seasons, of_seasons, strict=True):
        values[row] = _statistic(millimetres, _forgiven(millimetres, season.dates, rules), season.window, rules)
        if rules.statistic in ("onset", "cessation"):
            values[row] = season.since_first(values[row], if_none=Season(ends[row] % 12, span).most_days)
    return values


def searched_from(given: Input, end: int, span: int) -> tuple[int, int]:
    """Days from the season's first to where the searches for its onset and for its cessation begin."""
    season = Season(end % 12, span)
    onset = day_in_season(given.onset_from, "data.target.onset_from", end, season)
    cessation = day_in_season(given.cessation_from, "data.target.cessation_from", end, season)
    return onset or 0, season.most_days // 2 if cessation is None else cessation


def day_in_season(text: str | None, key: str, end: int, season: Season) -> int | None:
    if text is None:
        return None
    setting = f"{key}={text}"
    # The month must be named: 09-01 is September to some, and January to others.
    parts = re.fullmatch(r"(\d\d?)\W*([a-z]{3,})|([a-z]{3,})\W*(\d\d?)", text.strip().lower())
    name, day = (parts[2] or parts[3], int(parts[1] or parts[4])) if parts else ("?", 0)
    month = next((number for number, whole in enumerate(MONTHS) if whole.startswith(name)), None)
    if month is None or not 1 <= day <= Season(month, 1).most_days:
        raise InputError(f"{setting} is no day of the year; write it like 15Sep")
    if month not in season.months:
        raise InputError(f"{setting} is not in {season}; choose a day of the season, or lengthen the season")
    first, of_month = to_dates([end - season.length + 1, end - (end - month) % 12])
    return int((of_month - first) // np.timedelta64(1, "D")) + day - 1


def _statistic(rain: np.ndarray, forgiven: np.ndarray | None, window: Window, rules: Input) -> np.ndarray:
    """`forgiven` masks the missing days that the user allows."""
    if rules.statistic == "dry_spell":
        return daily_rain.longest_dry_spell(_filled(rain, forgiven, DELUGE), rules.rainy_day)
    rain = _filled(rain, forgiven, 0)
    if rules.statistic in ("rainy_days", "days_above"):
        count = daily_rain.days_with(rain, rules.rainy_day if rules.statistic == "rainy_days" else rules.threshold)
        return count if forgiven is None else np.round(count * window.days / (window.days - forgiven.sum(axis=0)))
    dated = {"onset": daily_rain.onset, "cessation": daily_rain.cessation, "season_length": daily_rain.season_length}
    return dated[str(rules.statistic)](rain, window, rules)


def _filled(rain: np.ndarray, forgiven: np.ndarray | None, value: float) -> np.ndarray:
    return rain if forgiven is None else np.where(forgiven, value, rain)


def _forgiven(rain: np.ndarray, days: np.ndarray, given: Input) -> np.ndarray | None:
    """The missing days of the months that lack no more than `missing_days`."""
    if not given.missing_days:
        return None
    forgiven, months = np.isnan(rain), from_dates(days)
    for month in np.unique(months):
        missing = forgiven[months == month]
        forgiven[months == month] = missing & (missing.sum(axis=0) <= given.missing_days) & ~missing.all(axis=0)
    return forgiven


def _millimetres(rain: Opened, seasons: list[np.ndarray], places: int) -> Iterator[np.ndarray]:
    """[day, place] for each season's days. After the last, it refuses values that cannot be rain in their units."""
    assert rain.read_days is not None
    size = millimetres_in_a_unit(rain)
    least = most = np.nan
    at_once = max(VALUES_READ_AT_ONCE // (places * max(map(len, seasons), default=1)), 1)
    for start in range(0, len(seasons), at_once):
        days = np.unique(np.concatenate(seasons[start : start + at_once]))
        values = rain.read_days(days) if size == 1 else rain.read_days(days) * size
        least, most = np.fmin.reduce(values, None, initial=least), np.fmax.reduce(values, None, initial=most)
        for season in seasons[start : start + at_once]:
            first = days.searchsorted(season[0])
            yield values[first : first + len(season)]
    _refuse_unlikely_rain(rain, float(least), float(most))


def millimetres_in_a_unit(rain: Opened) -> float:
    units = rain.given.units or rain.units or "mm"
    if rain.step != "daily" and not rate_of(units):
        raise InputError(
            f"{rain.label} is {rain.step} with no rate for units; state the rate, as in {rain.key}.units=mm/hour"
        )
    if (water := Water.of(units, 1, daily=True)) and water.per == "day":
        return water.mm
    if not water and (rate := rate_of(f"{plain_units(units)}/day")) and rate.units == "mm":
        return rate.size
    raise InputError(
        f"{rain.label}: {rain.name!r} is in {units}, and {rain.key}.statistic={rain.given.statistic} needs a day's "
        f"rain; choose another column or variable, or state its units, as in {rain.key}.units=mm, in or '0.1 mm'"
    )


def _refuse_unlikely_rain(rain: Opened, least: float, most: float) -> None:
    units = rain.given.units or rain.units
    subject = f"{rain.label}: {rain.name!r}, read as {units or 'mm'},"
    if least < -MOST_BELOW_ZERO or most > RECORD_OF_A_DAY:
        raise InputError(
            f"{subject} has a day of {least if least < -MOST_BELOW_ZERO else most:g} mm, which is no rain; if that is "
            f"a flag for a gap, put it in {rain.key}.missing, and if the units are others, set {rain.key}.units"
        )
    if not units and 0 < most < DRIEST_RECORD:
        raise InputError(
            f"{subject} has no day above {most:.3g} mm; state its units, as in {rain.key}.units=mm, in, m or mm/s"
        )
