"""Forecasts beside what was observed, and their scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sstcast.climate.regions import cell_areas
from sstcast.data.issued import Issued
from sstcast.data.record import Columns
from sstcast.verify.issued.climatology import Limits
from sstcast.verify.predictions import ENOUGH_TEST_YEARS
from sstcast.verify.probabilistic import categories, ranked_probability_score
from sstcast.verify.uncertainty import Bootstrap

STATUSES = ("scored", "too dry or tied", "no forecast", "not observed", "too few years for terciles")
TIE = 1e-6  # of a chance; or of a value beside its tercile, which files keep to seven digits


@dataclass(frozen=True)
class Verified:
    """One forecast. Its arrays end in the places that are scored."""

    forecast: Issued
    limits: Limits

    @cached_property
    def chances(self) -> np.ndarray:
        return self.forecast.chances[:, self.limits.seasons.match.forecast_column]

    @property
    def observed(self) -> np.ndarray:
        seasons = self.limits.seasons
        return seasons.values[seasons.ends.searchsorted(self.forecast.last)]

    @property
    def places(self) -> Columns:
        return self.limits.seasons.match.places

    @cached_property
    def weights(self) -> np.ndarray:
        """A cell counts by its area, and a station as one."""
        places = self.places
        return np.ones(places.count) if places.grid is None or places.lat is None else cell_areas(places.lat)

    def categories_of(self, values: np.ndarray) -> np.ndarray:
        lower, upper = self.limits.values
        return categories(values, lower - TIE * abs(lower), upper + TIE * abs(upper))

    @cached_property
    def category(self) -> np.ndarray:
        return self.categories_of(self.observed)

    @cached_property
    def status(self) -> np.ndarray:
        """The number of each place's in `STATUSES`."""
        faults = [self.limits.is_dry, np.isnan(self.chances[0]), np.isnan(self.observed), np.isnan(self.category)]
        return np.select(faults, range(1, len(STATUSES)), 0)

    @property
    def is_scored(self) -> np.ndarray:
        return self.status == 0

    @cached_property
    def is_listed(self) -> np.ndarray:
        """Every station; of a grid, the cells that have a forecast or are too dry, and are observed in some year."""
        if self.places.grid is None:
            return np.ones(self.places.count, bool)
        is_observed = np.isfinite(self.limits.seasons.values).any(axis=0)
        return is_observed & (np.isfinite(self.chances[0]) | self.limits.is_dry)

    @cached_property
    def favoured(self) -> np.ndarray:
        """[category, place]: 1 for the likeliest, shared where two tie. All 0 where the chances are climatology's."""
        leans = ~self.forecast.is_climatological[self.limits.seasons.match.forecast_column]
        is_likeliest = leans & (self.chances >= self.chances.max(axis=0) - TIE)
        return is_likeliest / is_likeliest.sum(axis=0).clip(min=1)

    def errors(self, category: np.ndarray) -> np.ndarray:
        """[the forecast's and climatology's, ..., place] ranked probability scores; NaN where it is not scored."""
        category = np.where(self.is_scored, category, np.nan)
        chances = (self.chances, np.array(self.forecast.shares))
        return np.array([ranked_probability_score(each, category) for each in chances])

    @cached_property
    def statistics(self) -> dict[str, np.ndarray]:
        """Each score is a ratio of their weighted sums. NaN where a place does not count."""
        rps, climatology_rps = self.errors(self.category)
        counts_for_hits = np.where(self.is_scored & self.favoured.any(axis=0), 1, np.nan)
        happened = self.category == np.arange(3)[:, None]
        return {
            "hit": counts_for_hits * (self.favoured * happened).sum(axis=0),
            "hit_by_chance": counts_for_hits * (self.forecast.shares @ self.favoured),
            "rps": rps,
            "climatology_rps": climatology_rps,
        }


@dataclass(frozen=True)
class Scores:
    """Of some forecasts together. An interval is NaN unless they span enough years."""

    forecasts: int
    years: int  # spells of twelve months, from the first forecast's middle month, that hold any
    scored: int  # pairs of a forecast and a place
    climatological: int  # of those, with no likeliest category
    hits: float
    hit_rate: float
    hit_rate_by_chance: float
    rps: float
    climatology_rps: float
    rpss: float
    rpss_low: float = np.nan
    rpss_high: float = np.nan
    hit_rate_low: float = np.nan
    hit_rate_high: float = np.nan

    @classmethod
    def of(cls, verified: list[Verified]) -> Self:
        """Years are resampled whole: neither the places of a season nor the seasons of a year are independent."""
        middles = np.array([each.forecast.first + each.forecast.span // 2 for each in verified])
        years, of_year = np.unique((middles - middles.min()) // 12, return_inverse=True)
        by_year = np.zeros((len(years), 6))
        np.add.at(by_year, of_year, [_sums(each) for each in verified])
        hit, by_chance, rps, climatology_rps, with_lean, scored = by_year.sum(axis=0)
        hits = np.concatenate([each.statistics["hit"][each.is_scored] for each in verified])
        with np.errstate(invalid="ignore"):  # no forecast may have a likeliest category
            hit_rate, rpss = hit / with_lean, 1 - rps / climatology_rps
            intervals = _intervals(by_year, rpss, hit_rate) if len(years) >= ENOUGH_TEST_YEARS else []
            ratios = [hit_rate, by_chance / with_lean, rps / scored, climatology_rps / scored, rpss, *intervals]
        counts = len(verified), len(years), len(hits), int(np.isnan(hits).sum())
        return cls(*counts, float(np.nansum(hits)), *map(float, ratios))


def _sums(verified: Verified) -> np.ndarray:
    """Of its `statistics`; then the weight of the places that have a likeliest category, and of all."""
    statistics = verified.statistics
    parts = [*statistics.values(), np.isfinite(statistics["hit"]), verified.is_scored]
    return np.nan_to_num(parts) @ verified.weights


def _intervals(by_year: np.ndarray, rpss: float, hit_rate: float) -> list[float]:
    bootstrap = Bootstrap.of(by_year[:, [3]] - by_year[:, [2]])
    hit, _, rps, climatology_rps, with_lean, _ = (bootstrap.weights @ by_year).T
    bounds = list(bootstrap.interval("rpss", rpss, 1 - rps / climatology_rps))
    if np.count_nonzero(by_year[:, 4]) >= ENOUGH_TEST_YEARS:
        bounds += list(bootstrap.interval("hit_rate", hit_rate, hit / with_lean))
    return bounds
