"""What one fold may learn from one driver, and what it makes of that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from sstcast.climate.anomalies import Baseline, CentredMean, Climatology, Lines
from sstcast.climate.trends import earned_slopes
from sstcast.models.base import Feature

if TYPE_CHECKING:
    from sstcast.extractors.base import Extractor


class Detrending(NamedTuple):
    """How the curve that anomalies are measured from is fitted."""

    centred_years: int | None = None  # of a running mean; None: monthly means and a least-squares line
    trend: bool = True  # without it, monthly means alone

    def fit(self, months: np.ndarray, values: np.ndarray) -> Baseline:
        if self.centred_years:
            return CentredMean(months, values, self.centred_years)
        return Climatology.fit(months, values, trend=self.trend)


@dataclass(frozen=True)
class TrainingView:
    """The rows of a driver that a fold may learn from. Its methods take [month, column] arrays."""

    months: np.ndarray  # of the driver
    for_baseline: np.ndarray  # [sample, step]: rows of the driver
    for_patterns: np.ndarray
    detrending: Detrending
    is_seasonal: bool  # whether patterns are found in the seasons' means, and not in single months
    area_weights: bool = True
    earned_trend: bool = False  # whether a predictor loses only as much of its trend as it has earned

    @cached_property
    def baseline_rows(self) -> np.ndarray:
        return np.unique(self.for_baseline)

    @cached_property
    def _pattern_rows(self) -> np.ndarray:
        return np.unique(self.for_patterns)

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for views that lead to the same predictors."""
        method = self.detrending, self.is_seasonal, self.area_weights, self.earned_trend
        return *method, self.for_patterns.shape, self.baseline_rows.tobytes(), self._pattern_rows.tobytes()

    def anomalies(self, values: np.ndarray) -> np.ndarray:
        rows = self.baseline_rows
        curve = self.detrending.fit(self.months[rows], values[rows]).at(self.months)
        return np.subtract(values, curve, out=curve)

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """Of the trends that `anomalies` removes, where some of them may be put back."""
        if not self.earned_trend:
            return np.zeros(values.shape[1])
        return Lines.fit(self.months[self.baseline_rows], values[self.baseline_rows]).slope

    def unearned(self, series: np.ndarray, slopes: np.ndarray, keeps_all: np.ndarray | bool = False) -> np.ndarray:
        """[month, predictor]: the part of each detrended series' trend that is more likely its noise, or else all."""
        if not slopes.any():
            return np.zeros(series.shape)
        months, residuals = self.months[self.baseline_rows], series[self.baseline_rows]
        lines = Lines.fit(months, residuals)
        earned = earned_slopes(months, residuals, slopes, lines.leverage, networks=len(slopes))
        return np.outer(self.months - lines.origin, slopes - np.where(keeps_all, 0, earned.value))

    def examples(self, anomalies: np.ndarray) -> np.ndarray:
        """What patterns are found from: the seasons' means, or single months."""
        if self.is_seasonal:
            return anomalies[self.for_patterns].mean(axis=1)
        return anomalies[self._pattern_rows]


@dataclass(frozen=True)
class Extraction:
    """One driver's predictors, as one fold finds them."""

    features: list[Feature]
    series: np.ndarray  # [month, predictor]: anomalies in their own units
    kept_trend: np.ndarray  # the same: what they have more than the extractor finds in the detrended driver
    view: TrainingView
    fitted: Callable[[], "Extractor"]  # made on demand, since patterns are as large as the field
    signs: np.ndarray | None = None  # where a pattern's sign is arbitrary: against the one that it was found with
    doubt: np.ndarray | None = None  # like `series`: the standard error of the values that stand in for gaps

    def extractor(self) -> "Extractor":
        extractor = self.fitted()
        if self.signs is not None:
            extractor.components_ *= self.signs[:, None]
        return extractor

    def signed_like(self, other: "Extraction") -> Self:
        if self.signs is None:
            return self
        shared = min(len(self.features), len(other.features))
        agreement = (self.series[:, :shared] * other.series[:, :shared]).sum(axis=0)
        signs = np.ones(len(self.features))
        signs[:shared] = np.where(agreement < 0, -1, 1)
        return replace(self, series=self.series * signs, kept_trend=self.kept_trend * signs, signs=self.signs * signs)
