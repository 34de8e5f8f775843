"""What a target measures, and so which words and colours tell its low values from its high ones."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

# Of the low and the high side: brown and green; green and brown; blue and red; purple and orange.
Colours = Literal["dry to wet", "wet to dry", "cold to warm", "low to high"]
SPREAD_OF_AN_AMOUNT = 0.15  # of its mean. Rain and rivers vary more from year to year; temperatures and heights less


@dataclass(frozen=True)
class Quantity:
    """Its words fit "... than normal", and "chance of ... than normal", where {period} is a season or a month."""

    name: str  # as in "Rainfall outlook"; empty if it is not known
    below: str
    above: str
    colours: Colours
    event: str = "a {side} {period}"
    is_date: bool = False  # if so, its values are days since the first day of the target's season, which is 0
    at_ceiling: str = ""  # what a value on its upper bound means, where that is no number
    at_floor: str = ""  # the same, of its lower bound
    may_be_earlier: bool = False  # than a date on its lower bound, where the search for it began

    @property
    def failure(self) -> str:
        """As in "no onset"; empty if every year has a value."""
        return self.at_ceiling or self.at_floor

    def event_of(self, side: str, period: str) -> str:
        """As in "a wetter season"; `side` is its `below` or its `above`."""
        return re.sub(r"^a (?=[aeiou])", "an ", self.event.format(side=side, period=period))


QUANTITIES = {
    "rain": Quantity("rainfall", "drier", "wetter", "dry to wet"),
    "temperature": Quantity("temperature", "colder", "warmer", "cold to warm"),
    "flow": Quantity("flow", "lower", "higher", "dry to wet", "{side} flow"),
    "amount": Quantity("", "lower", "higher", "dry to wet", "a {side} amount"),
    "other": Quantity("", "lower", "higher", "low to high", "a {side} value"),
    # Statistics of daily rain, by their names in `data.target.statistic`. They are never guessed.
    "rainy_days": Quantity("rainy days", "fewer", "more", "dry to wet", "{side} rainy days"),
    "days_above": Quantity("days of heavy rain", "fewer", "more", "dry to wet", "{side} days of heavy rain"),
    "dry_spell": Quantity("longest dry spell", "shorter", "longer", "wet to dry", "a {side} dry spell"),
    "onset": Quantity(
        "onset of the rains", "earlier", "later", "wet to dry", "a {side} start of the rains", True, "no onset"
    ),
    "cessation": Quantity(
        "cessation of the rains",
        "earlier",
        "later",
        "dry to wet",
        "a {side} end of the rains",
        True,
        "no cessation",
        may_be_earlier=True,
    ),
    "season_length": Quantity(
        "length of the rainy season", "shorter", "longer", "dry to wet", "a {side} rainy season", at_floor="no onset"
    ),
    "spi": Quantity("standardised precipitation index", "drier", "wetter", "dry to wet"),
}

_UNITS = {
    "temperature": r"(°|deg(rees?)?[ _]?)[ckf]|k|c|℃|kelvin|(degrees?[ _])?(celsius|fahrenheit)",
    "flow": r"m\W*[3³] ?(/ ?s|s\W*-1)|ft\W*3 ?(/ ?s|s\W*-1)|cfs|cumecs?|cusecs?",
}
_NAMES = {
    "rain": r"rain(fall)?|precip\w*|prcp?|prec|prate|ppt|pr|tp|rr|rfe|chirps|(lluvia|pluie|chuva)s?|.*(降水|雨).*",
    "temperature": r"temp(erature)?s?|t2m|tas(max|min)?|t(max|min|mean|avg)|sst|.*(气温|温度).*",
    "flow": r"(stream|in)?flow|discharge|runoff|caudal|.*流量.*",
}
_MILLIMETRES = r"(mm|millimet(er|re)s?|毫米|in(ch(es)?)?|kg ?(/ ?m|m\W*-2))(\b.*)?"
_NO_RAIN = r"evap\w*|p?et|eto|level|sla|ssh|snow\w*"  # although in millimetres


def quantity_of(units: str, called: str, values: np.ndarray) -> str:
    """The key in `QUANTITIES` that its units, the words that it is `called` by or its [year, place] values suggest.

    Examples
    --------
    >>> quantity_of("mm/day", "stations.csv", np.ones((30, 1))), quantity_of("", "tmax_JJA", np.ones((30, 1)))
    ('rain', 'temperature')
    """
    units = units.strip().lower()
    words = _words_of(f"{called} {units}")
    by_units = [key for key, pattern in _UNITS.items() if re.fullmatch(pattern, units)]
    by_name = quantities_named(f"{called} {units}")
    if by_units or len(by_name) == 1:
        return (by_units or by_name)[0]
    if any(re.fullmatch(_NO_RAIN, word) for word in words):
        return "other"
    if re.fullmatch(_MILLIMETRES, units) or "mm" in words:
        return "rain"
    known = np.ma.masked_invalid(values)
    is_amount = known.min() >= 0 and known.std(axis=0).sum() > SPREAD_OF_AN_AMOUNT * known.mean(axis=0).sum()
    return "amount" if is_amount else "other"


def quantities_named(text: str) -> list[str]:
    return [key for key, pattern in _NAMES.items() if any(re.fullmatch(pattern, word) for word in _words_of(text))]


def _words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
