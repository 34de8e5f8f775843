"""What a hindcast predicted, and all its scores."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from sstcast.verify import probabilistic, scores
from sstcast.verify.distribution import CATEGORIES

COUNTS = ("events", "events_forecast", "events_hit", "events_opposite")
SERIES = ("observed", "forecast", "baseline")
CLIMATOLOGIES = ("climatology", "trend")
REFERENCES = (*CLIMATOLOGIES, "persistence", "damped_persistence")


@dataclass(frozen=True)
class Predictions:
    """Arrays are [sample, target], in the target's units and in time order.

    Where the observation or the forecast is missing, the sample is left out of every score of that target.
    """

    time: np.ndarray  # months
    observed: np.ndarray
    forecast: np.ndarray
    baseline: np.ndarray
    references: dict[str, np.ndarray]  # each from its fold's training rows
    odds: dict[str, np.ndarray] = field(default_factory=dict)  # see `distribution.odds`

    @classmethod
    def of(cls, time: np.ndarray, arrays: dict[str, np.ndarray]) -> Self:
        observed, forecast, baseline = (arrays[name] for name in SERIES)
        references = {name: values for name, values in arrays.items() if name in REFERENCES}
        odds = {name: values for name, values in arrays.items() if name not in SERIES + REFERENCES}
        return cls(time, observed, forecast, baseline, references, odds)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in SERIES} | self.references | self.odds

    def take(self, samples: np.ndarray | slice = slice(None), targets: np.ndarray | slice = slice(None)) -> Self:
        return self.of(self.time[samples], {name: values[samples][:, targets] for name, values in self.arrays.items()})

    @cached_property
    def scored(self) -> np.ndarray:
        return np.isfinite(self.observed + self.forecast + sum(self.references.values()))

    @property
    def anomalies(self) -> tuple[np.ndarray, np.ndarray]:
        """Observed and forecast; both NaN where a sample is not scored."""
        baseline = np.where(self.scored, self.baseline, np.nan)
        return self.observed - baseline, self.forecast - baseline

    @property
    def _climatologies(self) -> dict[str, np.ndarray]:
        return {name: values for name, values in self.references.items() if name in CLIMATOLOGIES}

    @property
    def category(self) -> np.ndarray:
        return probabilistic.categories(self.observed, self.odds["tercile_lower"], self.odds["tercile_upper"])

    def chances(self, prefix: str = "") -> np.ndarray:
        return np.array([self.odds[prefix + name] for name in CATEGORIES])

    @cached_property
    def statistics(self) -> scores.Statistics:
        """NaN where a sample does not count."""
        references = {name: each - self.baseline for name, each in self._climatologies.items()}
        result = scores.statistics(self.time, *self.anomalies, references)
        for prefix in ("", "baseline_") if self.odds else ():
            lower, upper = self.odds[prefix + "lower"], self.odds[prefix + "upper"]
            covered = (lower <= self.observed) & (self.observed <= upper)
            result[prefix + "coverage"] = np.where(np.isfinite(self.observed + lower), covered, np.nan)
            result[prefix + "rps"] = probabilistic.ranked_probability_score(self.chances(prefix), self.category)
            result[prefix + "crps"] = self.odds[prefix + "crps"]
        if self.odds:
            result["equal_odds_rps"] = probabilistic.ranked_probability_score(np.full(3, 1 / 3), self.category)
        return result

    def column_scores(self, weights: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """[target] scores; or, with [resample, sample] weights that sum to 1, [resample, target].

        NaN for a target that has no sample to score.
        """
        if weights is None:
            weights = np.full(len(self.time), 1 / len(self.time))
        result = scores.scores({name: scores.mean(values, weights) for name, values in self.statistics.items()})
        return result | ({"abs_cor": np.abs(result["cor"])} if self.observed.shape[1] > 1 else {})

    def column_msss(self) -> np.ndarray:
        """As in `column_scores`, without the cost of the others."""
        error, *references = (
            scores.mean(np.where(self.scored, (each - self.observed) ** 2, np.nan))
            for each in (self.forecast, *self._climatologies.values())
        )
        return scores.skill(error, np.min(references, axis=0))

    def msss(self) -> float:
        return float(scores.mean(self.column_msss()))

    def as_reference(self, name: str) -> Self:
        """A reference in the place of the forecast, on the same samples."""
        return replace(self, forecast=np.where(self.scored, self.references[name], np.nan), odds={})

    def own_scores(self) -> dict[str, float]:
        """Each score's mean over the targets that have it."""
        columns = self.column_scores() | {name: np.nansum(self.statistics[name], axis=0) for name in COUNTS}
        for name, prefix in (("groc", ""), ("baseline/groc", "baseline_")) if self.odds else ():
            columns[name] = probabilistic.generalised_roc(self.chances(prefix), self.category)
        means = {name: float(scores.mean(values)) for name, values in columns.items()}
        return {"n": len(self.time)} | {name: value for name, value in means.items() if np.isfinite(value)}

    @cached_property
    def _scores(self) -> dict[str, float]:
        result = self.own_scores()
        for reference in self.references:
            own = self.as_reference(reference).own_scores()
            result |= {f"{reference}/{name}": value for name, value in own.items() if name not in ("n", *COUNTS)}
        return result

    def scores(self) -> dict[str, float]:
        """With each reference's, as in `persistence/cor`."""
        return dict(self._scores)
