"""One fold's fitted model, from named predictors to the target's own units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sstcast.climate.anomalies import Baseline
from sstcast.climate.bounds import kept_clear
from sstcast.models.base import Model
from sstcast.models.scaling import Scaling


@dataclass(frozen=True)
class Forecaster:
    names: list[str]  # of the predictors
    steps: int
    predictor_scaling: Scaling
    model: Model
    target_scaling: Scaling
    baseline: Baseline
    floor: np.ndarray | float = -np.inf  # such as 0 for rain
    ceiling: np.ndarray | float = np.inf
    is_mean: np.ndarray | bool = False  # of the model's own distribution, and so never on a bound

    @property
    def columns(self) -> list[str]:
        """A name for each step of each predictor, oldest first; lag 0 is the last usable month."""
        if self.steps == 1:
            return self.names
        return [f"{name}_lag{lag}" for lag in reversed(range(self.steps)) for name in self.names]

    def anomaly(self, predictors: np.ndarray, time: np.ndarray | None = None) -> np.ndarray:
        """[row, step, predictor] anomalies to the target's departure from its baseline, [row, target].

        Without the rows' `time` it is that of an ordinary month, and not scaled down for a quiet one.
        """
        ordinary = self.target_scaling.undo(self.model.predict(self.predictor_scaling.apply(predictors)))
        return ordinary if time is None else ordinary * self.baseline.scale_at(time)

    def forecast(self, time: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        linear = self.baseline.at(time) + self.anomaly(predictors, time)
        if self.is_mean:
            return kept_clear(linear, self.baseline.normal_at(time), self.floor, self.ceiling)
        return np.clip(linear, self.floor, self.ceiling)

    def variance(self, predictors: np.ndarray) -> np.ndarray | None:
        """[row, target]: of the anomaly in an ordinary month, if the model gives a distribution."""
        variance = self.model.variance(self.predictor_scaling.apply(predictors))
        return None if variance is None else variance * self.target_scaling.scale**2

    def gradient(self, predictors: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Of the first target's forecast with respect to the predictors, in the units of both."""
        slope = self.model.gradient(self.predictor_scaling.apply(predictors))
        scale = np.atleast_2d(self.target_scaling.scale * self.baseline.scale_at(time))[:, 0]
        return slope * scale[:, None, None] / self.predictor_scaling.scale

    def released(self) -> Self:
        """Without what it holds for each place. It can no longer forecast, but tells what it read."""
        none = np.empty(0)
        baseline = self.baseline.of_columns(none.astype(int))
        model, scaling = self.model.released(), Scaling(none, none)
        return replace(self, model=model, target_scaling=scaling, baseline=baseline, floor=none, ceiling=none)

    def predictors_read(self) -> np.ndarray:
        return self.model.predictors_read(len(self.names))
