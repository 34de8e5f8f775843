"""Least squares on all the inputs: with a penalty that inner folds choose, or with none."""

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.models.base import TrainingSet, flat
from sstcast.models.linear import Linear
from sstcast.settings import models as settings

PENALTIES = np.logspace(-3, 3, 13)  # per training row


class Ridge(settings.Ridge, Linear):
    """Ridge regression on the whole window. The inputs that are expected to matter less are penalised more.

    Parameters
    ----------
    alpha : float, optional
        The penalty, as in scikit-learn. By default each target's is chosen on inner folds.
    blocks : int
        Those inner folds.
    mode_decay, lag_decay : float
        Before the penalty, inputs are multiplied by an EOF's rank and by 1 + their lag, each to minus this power.
    own_weight : float
        The same factor for the target's own past.
    seasonal : float
        In a task with leads, the latest month is read twice more: times this, and the cosine or the sine of the month.
    threads : int, optional

    Examples
    --------
    >>> Ridge(alpha=30.0, mode_decay=0)
    Ridge(alpha=30.0, mode_decay=0)
    """

    scales_: np.ndarray  # [step, predictor]
    calendar_: np.ndarray  # which predictors

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        calendar = training.with_role("calendar")
        weights = training.ranks**-self.mode_decay
        weights[training.with_role("own past")] = self.own_weight
        weights[calendar] = 0
        ages = np.arange(training.x.shape[1], 0.0, -1)  # 1 + each step's lag
        scales = np.outer(ages**-self.lag_decay, weights)
        return {"scales": scales, "calendar": np.array(calendar if self.seasonal else [], int)}

    def features(self, x: np.ndarray) -> np.ndarray:
        scaled = x * self.scales_
        by_season = [self.seasonal * x[:, -1, [wave]] * scaled[:, -1] for wave in self.calendar_]
        return np.hstack([flat(scaled), *by_season])

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        return ridge(features, training, self.alpha, self.blocks)


class MultipleRegression(settings.MultipleRegression, Linear):
    """Ordinary least squares on every predictor, with no selection and no penalty.

    With more inputs than training samples it gives the exact fit of smallest size, which seldom forecasts well.

    Parameters
    ----------
    threads : int, optional

    Examples
    --------
    >>> MultipleRegression()
    MultipleRegression()
    """

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        return np.linalg.lstsq(features, training.y, rcond=1e-8)[0]


def ridge(features: np.ndarray, training: TrainingSet, alpha: float | None, blocks: int) -> np.ndarray:
    """[feature, target] coefficients for centred features."""
    y = training.y
    penalty = np.array([alpha])
    if alpha is None:
        errors = np.zeros((len(PENALTIES), y.shape[1]))
        for train, test in training.inner_folds(blocks):
            centre = features[train].mean(axis=0)
            axes, variance, covariance = _principal(features[train] - centre, y[train])
            held = (features[test] - centre) @ axes
            wanted = y[test] - y[train].mean(axis=0)
            forecasts = held / (variance + len(train) * PENALTIES[:, None, None]) @ covariance
            forecasts -= wanted
            errors += np.einsum("ijk,ijk->ik", forecasts, forecasts)
        penalty = len(y) * PENALTIES[errors.argmin(axis=0)]
    axes, variance, covariance = _principal(features, y)
    return axes @ (covariance / (variance[:, None] + penalty))


def _principal(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The axes of centred x, its sum of squares along each, and its products with y there."""
    axes, shares = leading_modes(x, min(x.shape))
    return axes.T, shares * np.vdot(x, x), (x @ axes.T).T @ y
