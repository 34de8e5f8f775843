"""The chance of passing each of `forecast.exceed`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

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
            threshold = np.full(len(case.normal), float(wanted))
            number = wording.number(float(wanted), case) if wording.quantity.is_date else f"{wanted:z,.12g}"
            words = wording.beyond(wording.with_units(number))
        else:
            threshold = case.quantile(percentile / 100)
            words = wording.beyond(f"in {percentile:g}% of past years")
        chance, usual_chance = case.chance_above(threshold[None])[0], case.usual_chance_above(threshold[None])[0]
        return cls(percentile, threshold, chance, usual_chance, words)
