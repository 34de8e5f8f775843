"""What a hindcast predicted, and all its scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sstcast.verify import scores

COUNTS = ("events", "events_forecast", "events_hit", "events_opposite")


@dataclass(frozen=True)
class Predictions:
    """Arrays are [sample, target], in the target's units and in time order."""

    time: np.ndarray  # months
    observed: np.ndarray
    forecast: np.ndarray
    baseline: np.ndarray
    references: dict[str, np.ndarray]  # `climatology` and `trend`, each from its fold's training rows

    @property
    def anomalies(self) -> tuple[np.ndarray, np.ndarray]:
        """Observed and forecast."""
        return self.observed - self.baseline, self.forecast - self.baseline

    def head(self, samples: int | None) -> "Predictions":
        references = {name: values[:samples] for name, values in self.references.items()}
        series = {name: getattr(self, name)[:samples] for name in ("time", "observed", "forecast", "baseline")}
        return Predictions(**series, references=references)

    @cached_property
    def statistics(self) -> scores.Statistics:
        references = {name: reference - self.baseline for name, reference in self.references.items()}
        return scores.statistics(self.time, *self.anomalies, references)

    def column_scores(self, weights: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """[target] scores; or, with [resample, sample] weights that sum to 1, [resample, target]."""
        if weights is None:
            weights = np.full(len(self.time), 1 / len(self.time))
        result = scores.scores({name: weights @ values for name, values in self.statistics.items()})
        return result | ({"abs_cor": np.abs(result["cor"])} if self.observed.shape[1] > 1 else {})

    def scores(self) -> dict[str, float]:
        """Each score's mean over the targets."""
        counts = {name: self.statistics[name].sum(axis=0) for name in COUNTS}
        means = {name: float(values.mean()) for name, values in (self.column_scores() | counts).items()}
        return {"n": len(self.time), **means}
