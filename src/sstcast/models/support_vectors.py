"""Fitted RBF support vector regressions of one fold. Its targets share their training rows, and so one kernel."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from sstcast.models.base import Model, TrainingSet, flat

KERNEL_FLOATS = 2**17  # at a time: they stay in a core's cache


class SupportVectors(Model):
    """What `Estimator` makes of scikit-learn's `SVR`. The parameters are those that it was fitted with."""

    rows_: np.ndarray  # [row, input]: all the training rows
    weights_: np.ndarray  # [row, target]: zero where a row is not one of that target's support vectors
    intercept_: np.ndarray  # [target]

    def __init__(self, gamma: float, C: float, epsilon: float) -> None:
        self.gamma = gamma
        self.C = C
        self.epsilon = epsilon

    @staticmethod
    def can_hold(regressor: Any) -> bool:
        from sklearn.svm import SVR

        return type(regressor) is SVR and regressor.kernel == "rbf" and not isinstance(regressor.gamma, str)

    @staticmethod
    def column(fit: Any) -> np.ndarray:
        """Of a fitted `SVR`: the weight of each training row, and then the intercept."""
        column = np.zeros(fit.shape_fit_[0] + 1)
        column[fit.support_], column[-1] = fit.dual_coef_[0], fit.intercept_[0]
        return column

    @classmethod
    def of(cls, regressor: Any, x: np.ndarray, columns: Sequence[np.ndarray]) -> Self:
        table = np.column_stack(columns)
        unfitted = cls(float(regressor.gamma), float(regressor.C), float(regressor.epsilon))
        return unfitted.with_arrays({"rows": x.astype(float), "weights": table[:-1], "intercept": table[-1]})

    def fit_folds(self, sets: Sequence[TrainingSet]) -> Sequence[Model]:
        raise TypeError("it is fitted already")

    def predict(self, x: np.ndarray) -> np.ndarray:
        used = self.weights_.any(axis=1)
        rows, weights = self.rows_[used], self.weights_[used]
        blocks = np.array_split(flat(x), len(x) * len(rows) // KERNEL_FLOATS + 1)
        sums = [np.exp(-self.gamma * cdist(block, rows, "sqeuclidean")) @ weights for block in blocks]
        return np.concatenate(sums) + self.intercept_

    def joined(self, parts: Sequence[Self]) -> Self:
        weights = np.hstack([part.weights_ for part in parts])
        intercept = np.hstack([part.intercept_ for part in parts])
        return parts[0].with_arrays({"weights": weights, "intercept": intercept})
