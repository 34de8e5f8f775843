"""Canonical correlation analysis between the leading modes of the predictors and of the targets."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.models.base import TrainingSet, flat
from sstcast.models.linear import Linear, mode_numbers

Sizes = tuple[int, int, int]  # modes of the predictors, modes of the targets, canonical pairs


class Cca(Linear):
    """With `search`, the three sizes are upper limits, and `blocks` inner folds choose among all up to them."""

    scales_: np.ndarray

    def __init__(
        self,
        x_modes: int = 8,
        y_modes: int = 6,
        pairs: int = 3,
        *,
        search: bool = True,
        blocks: int = 5,
        threads: int | None = None,
    ) -> None:
        self.x_modes, self.y_modes, self.pairs = x_modes, y_modes, pairs
        self.search, self.blocks, self.threads = search, blocks, threads

    @property
    def separable(self) -> bool:
        return False

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        """Scaling gave every EOF the same variance. This puts them back in order."""
        scales = mode_numbers(training) ** -1
        scales[training.playing("calendar")] = 0
        return {"scales": scales}

    def features(self, x: np.ndarray) -> np.ndarray:
        return flat(x * self.scales_)

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        sizes = self._best_sizes(features, training) if self.search else (self.x_modes, self.y_modes, self.pairs)
        modes = _Modes(features, training.y, *sizes[:2])
        return modes.whitening @ list(modes.maps(*sizes))[-1] @ modes.y_patterns

    def _best_sizes(self, features: np.ndarray, training: TrainingSet) -> Sizes:
        y_modes = min(self.y_modes, training.y.shape[1])
        errors = np.zeros((self.x_modes, y_modes, self.pairs))
        for train, test in training.inner_folds(self.blocks):
            modes = _Modes(features[train], training.y[train], self.x_modes, y_modes)
            x = (features[test] - features[train].mean(axis=0)) @ modes.whitening
            y = (training.y[test] - training.y[train].mean(axis=0)) @ modes.y_patterns.T
            for i, j in product(range(self.x_modes), range(y_modes)):
                errors[i, j] += ((x @ np.array(list(modes.maps(i + 1, j + 1, self.pairs))) - y) ** 2).sum(axis=(1, 2))
        best = np.argwhere(errors == errors.min())[0] + 1
        return best[0], best[1], best[2]


class _Modes:
    def __init__(self, x: np.ndarray, y: np.ndarray, x_modes: int, y_modes: int) -> None:
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        x_patterns, self.y_patterns = leading_modes(x, x_modes)[0], leading_modes(y, y_modes)[0]
        self.whitening = x_patterns.T / np.linalg.norm(x @ x_patterns.T, axis=0)
        self.y_spread = np.linalg.norm(y_series := y @ self.y_patterns.T, axis=0)
        self.correlations = (x @ self.whitening).T @ y_series / self.y_spread

    def maps(self, x_modes: int, y_modes: int, pairs: int) -> Iterator[np.ndarray]:
        """From the predictors' whitened modes to the targets' modes, with one more canonical pair each time."""
        left, strength, right = np.linalg.svd(self.correlations[:x_modes, :y_modes], full_matrices=False)
        for count in range(1, pairs + 1):
            whole = np.zeros(self.correlations.shape)
            whole[:x_modes, :y_modes] = left[:, :count] * strength[:count] @ right[:count]
            yield whole * self.y_spread
