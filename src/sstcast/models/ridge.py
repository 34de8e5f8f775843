"""Ridge regression, with its penalty chosen on inner folds."""

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.models.base import TrainingSet, flat
from sstcast.models.linear import Linear, mode_numbers

PENALTIES = np.logspace(-3, 3, 13)  # per training row


class Ridge(Linear):
    """`alpha` is scikit-learn's; None chooses it for each target on `blocks` inner folds.

    The other settings say which inputs are expected to matter. Each multiplies some inputs before the penalty: an
    EOF's number and 1 + a lag, each to minus its `decay`; the target's own past by `own_weight`. Where the task has
    a calendar, the latest month is read twice more, times `seasonal` and the cosine or the sine of the month.
    """

    scales_: np.ndarray  # [step, predictor]
    calendar_: np.ndarray  # which predictors

    def __init__(
        self,
        alpha: float | None = None,
        *,
        blocks: int = 5,
        mode_decay: float = 0.0,
        lag_decay: float = 0.0,
        own_weight: float = 1.0,
        seasonal: float = 0.0,
        threads: int | None = None,
    ) -> None:
        self.alpha, self.blocks, self.threads = alpha, blocks, threads
        self.mode_decay, self.lag_decay, self.own_weight, self.seasonal = mode_decay, lag_decay, own_weight, seasonal

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        weights = mode_numbers(training) ** -self.mode_decay
        weights[training.playing("own past")] = self.own_weight
        weights[calendar := training.playing("calendar")] = 0
        scales = np.outer(np.arange(training.x.shape[1], 0.0, -1) ** -self.lag_decay, weights)
        return {"scales": scales, "calendar": np.array(calendar if self.seasonal else [], int)}

    def features(self, x: np.ndarray) -> np.ndarray:
        scaled = x * self.scales_
        return np.hstack([flat(scaled), *(self.seasonal * x[:, -1, [wave]] * scaled[:, -1] for wave in self.calendar_)])

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        return ridge(features, training, self.alpha, self.blocks)


def ridge(features: np.ndarray, training: TrainingSet, alpha: float | None, blocks: int) -> np.ndarray:
    """[feature, target] coefficients for centred features."""
    y, penalty = training.y, np.array([alpha])
    if alpha is None:
        errors = np.zeros((len(PENALTIES), y.shape[1]))
        for train, test in training.inner_folds(blocks):
            centre = features[train].mean(axis=0)
            axes, variance, covariance = _principal(features[train] - centre, y[train])
            held, wanted = (features[test] - centre) @ axes, y[test] - y[train].mean(axis=0)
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
