"""What a bulletin says of each place: the forecast where it has earned that, and otherwise the trend or climatology."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sstcast.climate.quantities import Quantity
from sstcast.data.task import Task
from sstcast.reports.bulletin.track_record import PastSkill
from sstcast.verify.distribution import CATEGORIES, INTERVAL, Distribution
from sstcast.verify.probabilistic import whole_percents
from sstcast.verify.terciles import chance_of_at_most

LEANS_FROM = 40  # per cent
NO_LEAN, BELOW, NORMAL, ABOVE = -1, 0, 1, 2
_TAIL = (1 - INTERVAL) / 2


class Basis(IntEnum):
    """Of a place's numbers. All but the first two get climatology's."""

    FORECAST = 0
    TREND_ONLY = 1
    NO_SKILL = 2
    UNTESTED = 3
    DRY_SEASON = 4
    NO_TERCILES = 5  # too many years are tied
    NO_DATA = 6

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Issued:
    """One case. Arrays are [place], unless it says otherwise."""

    task: Task
    model: dict[str, np.ndarray]  # the outlook's own `Predictions.arrays`
    normal_years: np.ndarray  # [year, place]: what was observed in them
    normal: np.ndarray  # their mean
    test: PastSkill
    quantity: Quantity
    dry_below: float | None  # the normal of a dry season; None for a target that has none
    shown: np.ndarray  # false outside the borders that clip the map
    offset: np.ndarray | float = 0.0  # what has been taken off the values of an index

    @property
    def last_month(self) -> int:
        return int(self.task.target.months[-1])

    @property
    def first_month(self) -> int:
        return self.last_month - self.task.target.span + 1

    @cached_property
    def basis(self) -> np.ndarray:
        is_tied = np.isnan(self.model["tercile_lower"])
        is_dry = np.zeros(len(is_tied), bool)
        if self.dry_below is not None:
            is_dry = (self.normal < self.dry_below) | (is_tied & (self.quantile(1 / 3) <= 0))
        is_skilful = self.test.skilful & np.isfinite(self.model["distribution_mean"])
        first_that_holds = {
            Basis.NO_DATA: np.isnan(self.normal),
            Basis.DRY_SEASON: is_dry,
            Basis.NO_TERCILES: is_tied & ~is_skilful,
            Basis.UNTESTED: np.isnan(self.test.msss + self.model["distribution_mean"]),
            Basis.FORECAST: is_skilful,
            # A run keeps no distribution of whole days for its baseline.
            Basis.TREND_ONLY: self.test.trending & (not self.is_in_days),
        }
        return np.select(list(first_that_holds.values()), list(first_that_holds), Basis.NO_SKILL)

    @property
    def has_forecast(self) -> np.ndarray:
        """Of the model, or of the trend."""
        return self.basis <= Basis.TREND_ONLY

    def where(self, *bases: Basis) -> np.ndarray:
        """Of the places shown."""
        return np.isin(self.basis, bases) & self.shown

    @cached_property
    def amount(self) -> np.ndarray:
        """The mean of the distribution that also gives the range and the chances; of a date, its median."""
        centre = self._odds["distribution_mean"]
        if self.quantity.is_date:
            centre = Distribution.of(self._odds).quantile(np.full(len(centre), 0.5))
        return np.where(self.has_forecast, centre, self.usual)

    @cached_property
    def usual(self) -> np.ndarray:
        """The normal; of a date, the median, in which a year without one needs none."""
        return self.quantile(0.5) if self.quantity.is_date else self.normal

    @cached_property
    def failure_chance(self) -> np.ndarray | None:
        """Of no onset, or no cessation, where the target has such a thing."""
        bound = "ceiling" if self.quantity.at_ceiling else "floor"
        if not self.quantity.failure or bound not in self.model:
            return None
        of_years = (self.normal_years == self.model[bound]).sum(axis=0) / (self._last_rank + 1)
        return np.where(self.has_forecast, self.model[f"at_{bound}"], of_years)

    @property
    def is_in_days(self) -> bool:
        return self.task.target.in_whole_days

    @cached_property
    def range(self) -> np.ndarray:
        """[lower and upper, place]"""
        of_climatology = [self.quantile(_TAIL), self.quantile(1 - _TAIL)]
        return np.where(self.has_forecast, [self._odds["lower"], self._odds["upper"]], of_climatology)

    @cached_property
    def chances(self) -> np.ndarray:
        """[tercile, place]; NaN in a dry season, and where there are no terciles."""
        chances = np.where(self.has_forecast, [self._odds[name] for name in CATEGORIES], self._usual_chances)
        return np.where(self.basis < Basis.DRY_SEASON, chances, np.nan)

    @cached_property
    def percents(self) -> np.ndarray:
        """[place, tercile]: the chances as they are printed."""
        return whole_percents(self.chances.T)

    @cached_property
    def lean(self) -> np.ndarray:
        """The likeliest tercile, if a forecast gives it 40% or more."""
        leans = self.has_forecast & (self.percents.max(axis=1) >= LEANS_FROM)
        return np.where(leans, np.nan_to_num(self.chances).argmax(axis=0), NO_LEAN)

    def chance_above(self, thresholds: np.ndarray, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For [threshold, place] values at those places."""
        odds = {name: values[places] for name, values in self._odds.items()}
        thresholds = self._within_the_season(thresholds, places)
        of_forecast = 1 - chance_of_at_most(odds, thresholds)
        return np.where(self.has_forecast[places], of_forecast, self.usual_chance_above(thresholds, places))

    def usual_chance_above(self, thresholds: np.ndarray, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The share of the normal years, interpolated between them as their terciles are: the inverse of `quantile`."""
        ranked, last = self._ranked[:, places], self._last_rank[places]
        thresholds = self._within_the_season(thresholds, places)
        rank = np.array([(ranked <= threshold).sum(axis=0) - 1 for threshold in thresholds])
        if self.is_in_days:  # nothing lies between two days
            return np.where(np.isnan(ranked[0] + thresholds), np.nan, (last - rank) / (last + 1))
        below, above = (np.take_along_axis(ranked, each.clip(0, last), 0) for each in (rank, rank + 1))
        between = np.divide(thresholds - below, above - below, out=np.zeros(rank.shape), where=above > below)
        share = np.where(rank < 0, 1, 1 - (rank + between) / last.clip(min=1))
        if "floor" in self.model:  # years without rain are counted, and not interpolated
            floor = self.model["floor"][places]
            share = np.where(thresholds >= floor, np.minimum(share, (ranked > floor).sum(axis=0) / (last + 1)), share)
        return np.where(np.isnan(below + thresholds), np.nan, share)

    def quantile(self, level: float) -> np.ndarray:
        """Of the normal years. NumPy's `nanquantile` gives the same, but a place at a time."""
        position = (level * self._last_rank)[None]
        position = position.round() if self.is_in_days else position
        below, above = (np.take_along_axis(self._ranked, side(position).astype(int), 0) for side in (np.floor, np.ceil))
        return (below + (above - below) * (position % 1))[0]

    def _within_the_season(self, thresholds: np.ndarray, places: np.ndarray | slice) -> np.ndarray:
        """A year with no onset is later than any date."""
        if self.quantity.at_ceiling and "ceiling" in self.model:
            return np.minimum(thresholds, self.model["ceiling"][places] - 1)
        return thresholds

    @cached_property
    def _ranked(self) -> np.ndarray:
        return np.sort(self.normal_years, axis=0)  # gaps go last

    @cached_property
    def _last_rank(self) -> np.ndarray:
        return (np.isfinite(self.normal_years).sum(axis=0) - 1).clip(min=0)

    @property
    def _usual_chances(self) -> np.ndarray:
        """A third each, unless ties, as of counts, gave the terciles other shares of the years."""
        years = self._last_rank + 1
        below = (self.normal_years < self.model["tercile_lower"]).sum(axis=0) / years
        above = (self.normal_years > self.model["tercile_upper"]).sum(axis=0) / years
        shares = np.array([below, 1 - below - above, above])
        return np.where((np.abs(shares - 1 / 3) > (1 if self.is_in_days else 2.5) / years).any(axis=0), shares, 1 / 3)

    @cached_property
    def _odds(self) -> dict[str, np.ndarray]:
        """The model's, with the baseline's where only the trend has skill."""
        model, is_trend = self.model, self.basis == Basis.TREND_ONLY
        of_trend = {name: model[f"baseline_{name}"] for name in (*CATEGORIES, "lower", "upper")}
        of_trend["distribution_mean"] = model["baseline"].clip(of_trend["lower"], of_trend["upper"])
        of_trend["distribution_spread"] = (of_trend["upper"] - of_trend["lower"]) / (2 * ndtri(1 - _TAIL))
        return model | {name: np.where(is_trend, values, model[name]) for name, values in of_trend.items()}
