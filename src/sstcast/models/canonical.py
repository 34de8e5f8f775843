"""The algebra of canonical correlations between two sets of leading modes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.data.samples import Fold


class Sizes(NamedTuple):
    x_modes: int
    y_modes: int
    pairs: int


class Pairs(NamedTuple):
    """Canonical ones, of the training rows."""

    x_series: np.ndarray  # [row, pair], of variance 1
    y_series: np.ndarray
    correlations: np.ndarray


class TargetModes(NamedTuple):
    patterns: np.ndarray  # [mode, target]
    spread: np.ndarray
    series: np.ndarray  # [row, mode], each of length 1

    @classmethod
    def of(cls, y: np.ndarray, most: int) -> Self:
        y = y - y.mean(axis=0)
        patterns = leading_modes(y, most)[0]
        series = y @ patterns.T
        spread = np.linalg.norm(series, axis=0)
        return cls(patterns, spread, series / spread)


class InnerTarget(NamedTuple):
    """What a search needs of the targets in one inner fold."""

    fold: Fold
    modes: TargetModes  # of its training rows
    tested: np.ndarray  # [test row, mode]


def inner_targets(y: np.ndarray, folds: Sequence[Fold], most: int) -> list[InnerTarget]:
    if y.shape[1] > len(y):  # the errors are the same along any axes, and these are fewer
        y = y @ leading_modes(y, len(y))[0].T
    targets = []
    for fold in folds:
        modes = TargetModes.of(y[fold.train], most)
        targets.append(InnerTarget(fold, modes, (y[fold.test] - y[fold.train].mean(axis=0)) @ modes.patterns.T))
    return targets


class Modes:
    """Of the predictors and of the targets, with their correlations."""

    def __init__(self, x: np.ndarray, target: TargetModes, most: int) -> None:
        x = x - x.mean(axis=0)
        x_patterns = leading_modes(x, most)[0]
        self.whitening = x_patterns.T / np.linalg.norm(x @ x_patterns.T, axis=0)
        self.x_series = x @ self.whitening  # each of length 1
        self.y_patterns, self.y_spread, self.y_series = target
        self.correlations = self.x_series.T @ self.y_series

    def at_most(self, sizes: Sizes) -> Sizes:
        x_modes, y_modes = np.minimum(sizes[:2], self.correlations.shape).tolist()
        return Sizes(x_modes, y_modes, min(x_modes, y_modes, sizes.pairs))

    def maps(self, sizes: np.ndarray) -> np.ndarray:
        """From the predictors' whitened modes to the targets' modes, for each row of `Sizes`."""
        # One SVD serves all the rows with the same modes. The two counts are packed in one number, for speed.
        cuts, cut_of_row = np.unique(sizes[:, 0] * 1000 + sizes[:, 1], return_inverse=True)
        rows, columns = np.indices(self.correlations.shape)
        kept = (rows < cuts[:, None, None] // 1000) & (columns < cuts[:, None, None] % 1000)
        factors = np.linalg.svd(self.correlations * kept, full_matrices=False)
        left, strength, right = (factor[cut_of_row] for factor in factors)
        strength *= np.arange(strength.shape[1]) < sizes[:, 2:]
        return left * strength[:, None] @ right * self.y_spread

    def pairs(self, sizes: Sizes) -> Pairs:
        x, y = self.x_series[:, : sizes.x_modes], self.y_series[:, : sizes.y_modes]
        left, correlations, right = np.linalg.svd(x.T @ y, full_matrices=False)
        pairs = Pairs(np.sqrt(len(x)) * x @ left, np.sqrt(len(x)) * y @ right.T, correlations)
        return Pairs(*(part[..., : sizes.pairs] for part in pairs))

    def left_out(self, sizes: Sizes) -> np.ndarray:
        """[row, target] anomalies, by the identity that gives a least-squares fit without one row from its leverage."""
        x, y = self.x_series[:, : sizes.x_modes], self.y_series[:, : sizes.y_modes]
        products = x.T @ y - x[:, :, None] * y[:, None]  # [row left out, x mode, y mode]
        series = x[:, None] @ products / (1 - (x**2).sum(axis=1))[:, None, None]
        if sizes.pairs < min(sizes.x_modes, sizes.y_modes):
            right = np.linalg.svd(products, full_matrices=False)[2][:, : sizes.pairs]
            series = series @ right.swapaxes(1, 2) @ right
        return series[:, 0] * self.y_spread[: sizes.y_modes] @ self.y_patterns[: sizes.y_modes]
