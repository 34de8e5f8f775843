"""Statistics of one season's daily rain. Rain is [day, place], in mm, with NaN for a missing day; results are [place].

A result is NaN only where a missing day could change it. More rain never lengthens a dry spell, delays an onset or
hastens a cessation, so it is enough to try the missing days as dry and as deluges.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sstcast.settings.rain import RainRules

ROUNDING = 1e-4  # mm; 1 mm that was stored in other units, or as three days' sum, may come back as 0.99999
DELUGE = 10_000.0  # mm, which passes every threshold
SPIN_UP = 60  # days before the season, on the first of which the soil is empty


class Window(NamedTuple):
    """The days that are read: some `before` the season, its own `days`, and some `after`."""

    days: int
    before: int = 0
    after: int = 0
    onset_from: int = 0  # the first days that are searched, counted from the season's first
    cessation_from: int = 0


def days_around(rules: RainRules) -> tuple[int, int]:
    """How many its statistic reads before the season, and after it."""
    of_onset = rules.onset_days - 1 + rules.false_start_within
    of_cessation = rules.dry_soil_days - 1
    around = {
        "onset": (0, of_onset),
        "cessation": (SPIN_UP, of_cessation),
        "season_length": (SPIN_UP, max(of_onset, of_cessation)),
    }
    return around.get(rules.statistic or "", (0, 0))


def days_with(rain: np.ndarray, at_least: float) -> np.ndarray:
    """ETCCDI's R1mm, R10mm, R20mm and Rnnmm.

    Examples
    --------
    >>> days_with(np.array([[0.0, 0.0], [1.0, np.nan], [25.0, 25.0]]), 1)
    array([ 2., nan])
    """
    count = _reaches(rain, at_least).view(np.uint8).sum(axis=0, dtype=np.int16)  # far faster than booleans are summed
    return np.where(np.isnan(rain).any(axis=0), np.nan, count.astype(float))


def longest_dry_spell(rain: np.ndarray, rainy_day: float) -> np.ndarray:
    """ETCCDI's CDD, within these days."""

    def longest(whole: np.ndarray, _: np.ndarray | slice) -> np.ndarray:
        day = np.arange(1, len(whole) + 1, dtype=np.int16)[:, None]
        last_rainy_day = np.maximum.accumulate(np.where(_reaches(whole, rainy_day), day, 0), axis=0)
        return (day - last_rainy_day).max(axis=0)

    return _where_certain(longest, rain)


def onset(rain: np.ndarray, window: Window, rules: RainRules) -> np.ndarray:
    """The first rainy day of the first wet spell that no dry spell soon follows; `window.days` if there is none."""

    def first_day(whole: np.ndarray, _: np.ndarray | slice) -> np.ndarray:
        is_rainy = _reaches(whole, rules.rainy_day)
        begins = _reaches(_sums(whole, rules.onset_days)[: window.days], rules.onset_rain)
        begins &= _sums(is_rainy, rules.onset_days)[: window.days] >= rules.onset_rainy_days
        if rules.false_start_within:
            begins &= ~_is_false_start(whole, is_rainy, rules)[: window.days]
        spell = _first(begins, window.onset_from)
        of_spell = np.minimum(spell + np.arange(rules.onset_days)[:, None], len(whole) - 1)
        return np.minimum(spell + np.take_along_axis(is_rainy, of_spell, axis=0).argmax(axis=0), window.days)

    return _where_certain(first_day, rain[window.before :])


def cessation(rain: np.ndarray, window: Window, rules: RainRules, not_before: np.ndarray | int = 0) -> np.ndarray:
    """The first day of the first run of days with dry soil; `window.days` if there is none."""
    earliest = np.broadcast_to(np.maximum(window.cessation_from, not_before), rain.shape[1])

    def first_day(whole: np.ndarray, places: np.ndarray | slice) -> np.ndarray:
        is_dry = ~_reaches(_soil_water(whole, rules)[window.before :], rules.dry_soil)
        begins = _sums(is_dry, rules.dry_soil_days)[: window.days] == rules.dry_soil_days
        return _first(begins, earliest[places])

    return _where_certain(first_day, rain)


def season_length(rain: np.ndarray, window: Window, rules: RainRules) -> np.ndarray:
    """From the onset to the first cessation after its wet spell, or to the season's end. Without an onset it is 0."""
    start = onset(rain, window, rules)
    end = cessation(rain, window, rules, not_before=np.nan_to_num(start) + rules.onset_days)
    return np.where(start == window.days, 0, end - start)


def _is_false_start(rain: np.ndarray, is_rainy: np.ndarray, rules: RainRules) -> np.ndarray:
    """By the first day of a wet spell: whether a whole dry spell lies in the days that follow its last."""
    if rules.false_start_rain is None:
        dry_spell_begins = _sums(is_rainy, rules.false_start_days) == 0
    else:
        dry_spell_begins = ~_reaches(_sums(rain, rules.false_start_days), rules.false_start_rain)
    beginnings = rules.false_start_within - rules.false_start_days + 1
    return _sums(dry_spell_begins, beginnings)[rules.onset_days :] > 0


def _soil_water(rain: np.ndarray, rules: RainRules) -> np.ndarray:
    """Stern's balance, at the end of each day: a bucket that rain fills and a steady evaporation empties."""
    water = np.subtract(rain, rules.evaporation, dtype=float)
    held = np.zeros(rain.shape[1])
    for today in water:
        today += held
        held = today.clip(0, rules.soil_capacity, out=today)
    return water


def _where_certain(statistic: Callable[[np.ndarray, np.ndarray | slice], np.ndarray], rain: np.ndarray) -> np.ndarray:
    """`statistic` takes rain without a gap, and which of the places it is of."""
    is_missing = np.isnan(rain)
    result = statistic(np.where(is_missing, 0, rain), slice(None)).astype(float)
    is_empty = is_missing.all(axis=0)
    places = np.flatnonzero(is_missing.any(axis=0) & ~is_empty)
    if len(places):
        if_wet = statistic(np.where(is_missing[:, places], DELUGE, rain[:, places]), places)
        result[places[if_wet != result[places]]] = np.nan
    result[is_empty] = np.nan
    return result


def _reaches(rain: np.ndarray, threshold: float) -> np.ndarray:
    return rain >= threshold - ROUNDING


def _sums(values: np.ndarray, days: int) -> np.ndarray:
    """Of each run of that many days, by its first."""
    runs = len(values) - days + 1
    sums = values[:runs].astype(np.int8 if values.dtype == bool else float)
    for later in range(1, days):
        sums += values[later : later + runs]
    return sums


def _first(happens: np.ndarray, earliest: np.ndarray | int) -> np.ndarray:
    """The first such day from the `earliest`, or the day after the last."""
    happens = happens & (np.arange(len(happens))[:, None] >= earliest)
    return np.where(happens.any(axis=0), happens.argmax(axis=0), len(happens))
