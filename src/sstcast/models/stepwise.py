"""Stepwise least squares by partial F test."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from sstcast.errors import InputError
from sstcast.models.base import TrainingSet
from sstcast.models.linear import Linear
from sstcast.settings import models as settings

# A predictor with less than this share of its variance left unexplained by those chosen is redundant.
_TOLERANCE = 1e-8
_BATCH_FLOATS = 2**18


class Stepwise(settings.Stepwise, Linear):
    """Least squares on the predictors that pass partial F tests. A lone predictor is always kept.

    Parameters
    ----------
    p_enter, p_leave : float
        A predictor enters below the first p-value, and leaves above the second.
    threads : int, optional

    Examples
    --------
    >>> Stepwise(p_enter=0.01)
    Stepwise(p_enter=0.01)
    """

    def check(self, sets: Sequence[TrainingSet]) -> None:
        if self.p_enter > self.p_leave:
            raise InputError(
                f"model.p_enter={self.p_enter} must not exceed model.p_leave={self.p_leave}, "
                "or a predictor could enter and leave for ever"
            )

    def predictors_read(self, predictors: int) -> np.ndarray:
        return np.isin(np.arange(predictors), np.flatnonzero(self.coef_.any(axis=1)) % predictors)

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        y = training.y - training.y.mean(axis=0)
        products = features.T @ features
        stride = max(_BATCH_FLOATS // products.size, 1)
        batches = (y[:, first : first + stride] for first in range(0, y.shape[1], stride))
        parts = [self._selected(products, batch.T @ features, (batch**2).sum(axis=0), len(y)) for batch in batches]
        return np.hstack(parts)

    def _selected(self, products: np.ndarray, with_y: np.ndarray, squares: np.ndarray, rows: int) -> np.ndarray:
        """All targets move at once, each until it has no move left. Arrays are [target, ...]."""
        swept = np.empty((len(squares), len(products) + 1, len(products) + 1))
        swept[:, :-1, :-1] = products
        swept[:, -1, :-1] = swept[:, :-1, -1] = with_y
        swept[:, -1, -1] = squares
        floor = _TOLERANCE * swept.diagonal(axis1=1, axis2=2)
        chosen = np.zeros(with_y.shape, bool)
        targets = np.arange(len(squares))  # those that are still moving
        coef = np.zeros(with_y.shape)
        while True:
            move = self._next_moves(swept, floor, chosen, rows)
            going = move >= 0
            if not going.all():
                coef[targets] = np.where(chosen, swept[:, :-1, -1], 0)
                swept, floor, chosen = swept[going], floor[going], chosen[going]
                targets, move = targets[going], move[going]
            if not len(targets):
                return coef.T
            _sweep(swept, move)
            chosen[np.arange(len(move)), move] ^= True

    def _next_moves(self, swept: np.ndarray, floor: np.ndarray, chosen: np.ndarray, rows: int) -> np.ndarray:
        """The predictor that enters or leaves; -1 for none."""
        pivots = swept.diagonal(axis1=1, axis2=2)[:, :-1]
        residual = np.maximum(swept[:, -1, -1], floor[:, -1])
        free = ~chosen & (pivots > floor[:, :-1])
        if chosen.shape[1] == 1:
            return np.where(free[:, 0], 0, -1)
        # By how much the residual sum of squares changes if each predictor enters, or leaves.
        change = swept[:, :-1, -1] ** 2 / np.where(chosen | free, pivots, np.inf)
        losses = np.where(chosen, change, np.inf)
        gains = np.where(free, change, 0)
        dof = rows - 1 - chosen.sum(axis=1)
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
