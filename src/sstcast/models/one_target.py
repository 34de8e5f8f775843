"""One column of a model that was fitted to many at once."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from sstcast.models.base import Model, TrainingSet


class OneTarget(Model):
    def __init__(self, fitted: Model, column: int) -> None:
        self.fitted, self.column = fitted, column

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.fitted.predict(x)[:, [self.column]]

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        raise TypeError("fit the model of all the targets")

    def joined(self, parts: Sequence[Self]) -> Self:
        raise TypeError("join the models of all the targets")
