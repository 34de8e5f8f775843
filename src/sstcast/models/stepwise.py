"""Stepwise least squares by partial F test."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import fdtrc

from sstcast.errors import InputError
from sstcast.models.base import Model, TrainingSet, flat

# A predictor with less than this share of its variance left unexplained by those chosen is redundant.
_TOLERANCE = 1e-8


class Stepwise(Model):
    """A predictor enters at p < `p_enter` and leaves at p > `p_leave`. A lone predictor is always kept."""

    coef_: np.ndarray  # [step * predictor, target]; 0 for those left out
    intercept_: np.ndarray

    def __init__(self, p_enter: float = 0.05, p_leave: float = 0.10) -> None:
        self.p_enter = p_enter
        self.p_leave = p_leave

    def check(self, sets: Sequence[TrainingSet]) -> None:
        if self.p_enter > self.p_leave:
            raise InputError(
                f"model.p_enter={self.p_enter} must not exceed model.p_leave={self.p_leave}, "
                "or a predictor could enter and leave for ever"
            )

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        self.check(sets)
        fitted = []
        for training in sets:
            x = flat(training.x)
            coef = np.column_stack([self._coefficients(x, y) for y in training.y.T])
            intercept = training.y.mean(axis=0) - x.mean(axis=0) @ coef
            fitted.append(self.with_arrays({"coef": coef, "intercept": intercept}))
        return fitted

    def predict(self, x: np.ndarray) -> np.ndarray:
        return flat(x) @ self.coef_ + self.intercept_

    def joined(self, parts: Sequence[Self]) -> Self:
        return self.with_arrays(
            {name: np.hstack([part.to_arrays()[name] for part in parts]) for name in ("coef", "intercept")}
        )

    def predictors_read(self, predictors: int) -> np.ndarray:
        return np.isin(np.arange(predictors), np.flatnonzero(self.coef_[:, 0]) % predictors)

    def _coefficients(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        data = np.column_stack([x, y])
        data -= data.mean(axis=0)
        swept = data.T @ data
        floor = _TOLERANCE * swept.diagonal()
        chosen = np.zeros(x.shape[1], bool)
        while (move := self._next_move(swept, floor, chosen, len(x))) is not None:
            _sweep(swept, move)
            chosen[move] ^= True
        return np.where(chosen, swept[:-1, -1], 0)

    def _next_move(self, swept: np.ndarray, floor: np.ndarray, chosen: np.ndarray, rows: int) -> int | None:
        pivots, residual = swept.diagonal()[:-1], max(swept[-1, -1], floor[-1])
        free = ~chosen & (pivots > floor[:-1])
        if len(chosen) == 1:
            return 0 if free[0] else None
        if residual == 0:
            return None
        # By how much the residual sum of squares changes if each predictor enters, or leaves.
        change = swept[:-1, -1] ** 2 / np.where(chosen | free, pivots, np.inf)
        dof = rows - 1 - chosen.sum()
        if chosen.any():
            weakest = int(np.where(chosen, change, np.inf).argmin())
            if fdtrc(1, dof, change[weakest] * dof / residual) > self.p_leave:
                return weakest
        if free.any() and dof > 1:
            best = int(np.where(free, change, -1).argmax())
            left = max(residual - change[best], floor[-1])
            if fdtrc(1, dof - 1, change[best] * (dof - 1) / left) < self.p_enter:
                return best
        return None


def _sweep(matrix: np.ndarray, k: int) -> None:
    """Goodnight's sweep, in place: regress on column k or, done twice, undo that."""
    pivot = matrix[k, k]
    row, column = matrix[k] / pivot, matrix[:, k].copy()
    matrix -= np.outer(column, row)
    matrix[k], matrix[:, k] = row, -column / pivot
    matrix[k, k] = 1 / pivot
