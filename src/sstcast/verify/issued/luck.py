"""How little a few seasons prove."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sstcast.verify.issued.climatology import LEAST_YEARS
from sstcast.verify.issued.pairs import Verified
from sstcast.verify.probabilistic import ranked_probability_score


@dataclass(frozen=True)
class Luck:
    """The same chances, scored against the wrong years. Each year's map stays whole, so places keep their likeness."""

    rpss: np.ndarray  # for each way of shifting the years
    independent_places: float  # as many would vary as much from year to year
    seasons_needed: float  # for right chances to beat climatology by two standard errors

    @classmethod
    def of(cls, verified: list[Verified]) -> Self | None:
        """None if the observations have too few other years, or the forecasts are climatology's."""
        sums, places, needed = [], [], []
        for each in verified:
            if (errors := _errors_in_other_years(each)) is None:
                return None
            weighted = np.nan_to_num(errors) * each.weights
            sums.append(weighted.sum(axis=2))
            gains = weighted[1] - weighted[0]
            leaning = np.isfinite(each.statistics["hit"]).sum()
            if leaning and (spread := gains.sum(axis=1).std(ddof=1)) > 0:
                places.append(min((gains.std(axis=0, ddof=1).sum() / spread) ** 2, leaning))
                needed.append((2 * spread / (_expected_gain(each) @ each.weights)) ** 2)
        if not places:
            return None
        shifts = min(each.shape[1] for each in sums)
        rps, climatology_rps = np.sum([each[:, :shifts] for each in sums], axis=0)
        return cls(1 - rps / climatology_rps, float(np.median(places)), float(np.median(needed)))


def chance_of_losing(verified: list[Verified]) -> float:
    """At one place, that chances which are right score worse than climatology's. NaN if all are climatology's."""
    chances = []
    for each in verified:
        outcomes = np.arange(3)[:, None]
        rps, climatology_rps = (
            ranked_probability_score(given, outcomes) for given in (each.chances, np.array(each.forecast.shares))
        )
        chances.append((each.chances * (rps > climatology_rps)).sum(axis=0)[np.isfinite(each.statistics["hit"])])
    return float(np.concatenate(chances).mean()) if any(map(len, chances)) else np.nan


def _errors_in_other_years(verified: Verified) -> np.ndarray | None:
    """[2, year, place], in the years of its terciles, starting from the one after its own."""
    seasons, last = verified.limits.seasons, verified.forecast.last
    known = np.isfinite(seasons.values[:, verified.is_scored]).mean(axis=1)
    usable = (known >= 0.5) & (seasons.ends != last)
    for rows in (usable & verified.limits.rows, usable):
        if rows.sum() >= LEAST_YEARS:
            order = np.roll(np.flatnonzero(rows), -seasons.ends[rows].searchsorted(last))
            return verified.errors(verified.categories_of(seasons.values[order]))
    return None


def _expected_gain(verified: Verified) -> np.ndarray:
    """[place]: by how much its ranked probability score beats climatology's on average, if its chances are right."""
    departures = verified.chances - np.array(verified.forecast.shares)[:, None]
    return np.where(verified.is_scored, departures[0] ** 2 + departures[2] ** 2, 0)
