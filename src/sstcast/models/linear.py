"""What the linear models share: features of the window, times coefficients."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from sstcast.models.base import Model, TrainingSet, flat
from sstcast.parallel import map_threads, threads_for
from sstcast.verify.scores import mean


class Linear(Model):
    """The base of linear models. A subclass gives `coefficients`, and perhaps its own `features`."""

    coef_: np.ndarray  # [feature, target]
    intercept_: np.ndarray
    threads: int | None = None
    by_target = ("coef", "intercept")

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        self.check(sets)
        threads = threads_for(max(sets[0].x.size, sets[0].y.size), self.threads)
        return map_threads(self._fit, sets, threads=threads, label=type(self).__name__)

    def _fit(self, training: TrainingSet) -> Self:
        model = self.with_arrays(self.feature_arrays(training))
        features = model.features(training.x)
        centre = features.mean(axis=0)
        coef = self.coefficients(features - centre, training)
        return model.with_arrays({"coef": coef, "intercept": mean(training.y) - centre @ coef})

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        """The fitted state that `features` needs. It may not depend on the target."""
        return {}

    def features(self, x: np.ndarray) -> np.ndarray:
        return flat(x)

    @abstractmethod
    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        """From the training rows' centred features."""

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.features(x) @ self.coef_ + self.intercept_

    def joined(self, parts: Sequence[Self]) -> Self:
        return parts[0].with_arrays(
            {name: np.hstack([part.to_arrays()[name] for part in parts]) for name in self.by_target}
        )
