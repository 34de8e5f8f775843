"""One fold's fitted model, from named predictors to the target's own units."""

from dataclasses import dataclass

import numpy as np

from sstcast.climate.anomalies import Baseline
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
    floor: np.ndarray | float = -np.inf  # 0 for a target that was never negative

    @property
    def columns(self) -> list[str]:
        """A name for each step of each predictor, oldest first; lag 0 is the last usable month."""
        if self.steps == 1:
            return self.names
        return [f"{name}_lag{lag}" for lag in reversed(range(self.steps)) for name in self.names]

    def anomaly(self, predictors: np.ndarray) -> np.ndarray:
        """[row, step, predictor] anomalies to the target's departure from its baseline, [row, target]."""
        return self.target_scaling.undo(self.model.predict(self.predictor_scaling.apply(predictors)))

    def forecast(self, time: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        return np.maximum(self.baseline.at(time) + self.anomaly(predictors), self.floor)

    def gradient(self, predictors: np.ndarray) -> np.ndarray:
        """Of the first target's forecast with respect to the predictors, in the units of both."""
        slope = self.model.gradient(self.predictor_scaling.apply(predictors))
        return slope * self.target_scaling.scale[0] / self.predictor_scaling.scale

    def predictors_read(self) -> np.ndarray:
        return self.model.predictors_read(len(self.names))
