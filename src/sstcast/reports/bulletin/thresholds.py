"""The chance of passing each of `forecast.exceed`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.own.rain_days import day_in_season
from sstcast.errors import InputError
from sstcast.reports.bulletin.issued import Issued
from sstcast.reports.bulletin.wording import Wording
from sstcast.settings.commands import percentile_in


@dataclass(frozen=True)
class Exceedance:
    """Of one threshold in one case. Arrays are [place]."""

    percentile: float | None
    threshold: np.ndarray
    chance: np.ndarray
    usual_chance: np.ndarray
    words: str  # as in "more than 200 mm"

    @classmethod
    def of(cls, wanted: float | str, case: Issued, wording: Wording) -> Self:
        percentile = percentile_in(wanted)
        if percentile is None:
            value = _day_of(wanted, case, wording) if isinstance(wanted, str) else wanted
            threshold = np.full(len(case.normal), float(value))
            number = wording.number(value, case) if wording.quantity.is_date else f"{value:z,.12g}"
            words = wording.beyond(wording.with_units(number))
        else:
            threshold = case.quantile(percentile / 100)
            words = wording.beyond(f"in {percentile:g}% of past years")
        chance, usual_chance = case.chance_above(threshold[None])[0], case.usual_chance_above(threshold[None])[0]
        return cls(percentile, threshold, chance, usual_chance, words)


def _day_of(date: str, case: Issued, wording: Wording) -> int:
    if not wording.quantity.is_date:
        raise InputError(f"forecast.exceed={date} is a day, and the target is no date; give amounts or percentiles")
    season = Season(case.last_month % 12, case.task.target.span)
    return day_in_season(date, "forecast.exceed", case.last_month, season) or 0
