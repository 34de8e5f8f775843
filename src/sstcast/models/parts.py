"""Fitted models that serve a plan with other columns than they were fitted to."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from sstcast.models.base import Model, TrainingSet


class Fitted(Model):
    """The base of those that only another model makes."""

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        raise TypeError("it is fitted already")

    def joined(self, parts: Sequence[Self]) -> Self:
        raise TypeError("join the models that it stands for")


class OneTarget(Fitted):
    """One column of a model that was fitted to many at once."""

    def __init__(self, fitted: Model, column: int) -> None:
        self.fitted, self.column = fitted, column

    @property
    def reads_sequence(self) -> bool:
        return self.fitted.reads_sequence

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.fitted.predict(x)[:, [self.column]]


class SomePredictors(Fitted):
    """A model that was fitted to a few of the predictors."""

    def __init__(self, fitted: Model, predictors: list[int]) -> None:
        self.fitted, self.predictors = fitted, predictors

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.fitted.predict(x[:, :, self.predictors])
