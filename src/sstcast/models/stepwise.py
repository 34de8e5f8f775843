"""Stepwise least squares by partial F test."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from sstcast.errors import InputError
from sstcast.models.base import TrainingSet
from sstcast.models.linear import Linear

# A predictor with less than this share of its variance left unexplained by those chosen is redundant.
_TOLERANCE = 1e-8
_BATCH_FLOATS = 2**18


class Stepwise(Linear):
    """A predictor enters at p < `p_enter` and leaves at p > `p_leave`. A lone predictor is always kept."""

    def __init__(self, p_enter: float = 0.05, p_leave: float = 0.10, threads: int | None = None) -> None:
        self.p_enter = p_enter
        self.p_leave = p_leave
        self.threads = threads

    def check(self, sets: Sequence[TrainingSet]) -> None:
        if self.p_enter > self.p_leave:
            raise InputError(
                f"model.p_enter={self.p_enter} must not exceed model.p_leave={self.p_leave}, "
                "or a predictor could enter and leave for ever"
            )

    def predictors_read(self, predictors: int) -> np.ndarray:
        return np.isin(np.arange(predictors), np.flatnonzero(self.coef_.any(axis=1)) % predictors)

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        y, products = training.y - training.y.mean(axis=0), features.T @ features
        stride = max(_BATCH_FLOATS // products.size, 1)
        batches = (y[:, first : first + stride] for first in range(0, y.shape[1], stride))
        return np.hstack([self._selected(products, own.T @ features, (own**2).sum(axis=0), len(y)) for own in batches])

    def _selected(self, products: np.ndarray, with_y: np.ndarray, squares: np.ndarray, rows: int) -> np.ndarray:
        """All targets move at once, each until it has no move left. Arrays are [target, ...]."""
        swept = np.empty((len(squares), len(products) + 1, len(products) + 1))
        swept[:, :-1, :-1], swept[:, -1, :-1], swept[:, :-1, -1], swept[:, -1, -1] = products, with_y, with_y, squares
        floor = _TOLERANCE * swept.diagonal(axis1=1, axis2=2)
        chosen, targets, coef = np.zeros(with_y.shape, bool), np.arange(len(squares)), np.zeros(with_y.shape)
        while True:
            move = self._next_moves(swept, floor, chosen, rows)
            if not (going := move >= 0).all():
                coef[targets] = np.where(chosen, swept[:, :-1, -1], 0)
                swept, floor, chosen = swept[going], floor[going], chosen[going]
                targets, move = targets[going], move[going]
            if not len(targets):
                return coef.T
            _sweep(swept, move)
            chosen[np.arange(len(move)), move] ^= True

    def _next_moves(self, swept: np.ndarray, floor: np.ndarray, chosen: np.ndarray, rows: int) -> np.ndarray:
        """The predictor that enters or leaves; -1 for none."""
        pivots, residual = swept.diagonal(axis1=1, axis2=2)[:, :-1], np.maximum(swept[:, -1, -1], floor[:, -1])
        free = ~chosen & (pivots > floor[:, :-1])
        if chosen.shape[1] == 1:
            return np.where(free[:, 0], 0, -1)
        # By how much the residual sum of squares changes if each predictor enters, or leaves.
        change = swept[:, :-1, -1] ** 2 / np.where(chosen | free, pivots, np.inf)
        losses, gains, dof = np.where(chosen, change, np.inf), np.where(free, change, 0), rows - 1 - chosen.sum(axis=1)
        gain = gains.max(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):  # a constant target, or no freedom left: p is NaN
            leaves = fdtrc(1, dof, losses.min(axis=1) * dof / residual) > self.p_leave
            enters = fdtrc(1, dof - 1, gain * (dof - 1) / np.maximum(residual - gain, floor[:, -1])) < self.p_enter
        return np.where(leaves, losses.argmin(axis=1), np.where(enters, gains.argmax(axis=1), -1))


def _sweep(matrices: np.ndarray, k: np.ndarray) -> None:
    """Goodnight's sweep of each matrix, in place: regress on its column k or, done twice, undo that."""
    each = np.arange(len(k))
    pivot = matrices[each, k, k][:, None]
    row, column = matrices[each, k] / pivot, matrices[each, :, k]
    matrices -= column[:, :, None] * row[:, None]
    matrices[each, k], matrices[each, :, k] = row, -column / pivot
    matrices[each, k, k] = 1 / pivot[:, 0]
