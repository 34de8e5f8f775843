"""Canonical correlation analysis between the leading modes of the predictors and of the targets."""

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.models.base import TrainingSet, flat
from sstcast.models.linear import Linear, mode_numbers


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
        most = self.x_modes, min(self.y_modes, training.y.shape[1]), self.pairs
        sizes = 1 + np.indices(most).reshape(3, -1).T if self.search else np.array([most])
        sizes = sizes[(sizes[:, 2] <= sizes[:, :2].min(axis=1)) | (not self.search)]
        errors = np.zeros(len(sizes))
        for train, test in training.inner_folds(self.blocks) if self.search else ():
            modes = _Modes(features[train], training.y[train], *most[:2])
            x = (features[test] - features[train].mean(axis=0)) @ modes.whitening
            y = (training.y[test] - training.y[train].mean(axis=0)) @ modes.y_patterns.T
            errors += ((x @ modes.maps(sizes) - y) ** 2).sum(axis=(1, 2))
        modes = _Modes(features, training.y, *most[:2])
        return modes.whitening @ modes.maps(sizes[[errors.argmin()]])[0] @ modes.y_patterns


class _Modes:
    def __init__(self, x: np.ndarray, y: np.ndarray, x_modes: int, y_modes: int) -> None:
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        x_patterns, self.y_patterns = leading_modes(x, x_modes)[0], leading_modes(y, y_modes)[0]
        self.whitening = x_patterns.T / np.linalg.norm(x @ x_patterns.T, axis=0)
        self.y_spread = np.linalg.norm(y_series := y @ self.y_patterns.T, axis=0)
        self.correlations = (x @ self.whitening).T @ y_series / self.y_spread

    def maps(self, sizes: np.ndarray) -> np.ndarray:
        """From the predictors' whitened modes to the targets' modes, for each row of (x modes, y modes, pairs)."""
        cuts, cut = np.unique(sizes[:, 0] * 1000 + sizes[:, 1], return_inverse=True)
        rows, columns = np.indices(self.correlations.shape)
        kept = (rows < cuts[:, None, None] // 1000) & (columns < cuts[:, None, None] % 1000)
        left, strength, right = (each[cut] for each in np.linalg.svd(self.correlations * kept, full_matrices=False))
        strength *= np.arange(strength.shape[1]) < sizes[:, 2:]
        return left * strength[:, None] @ right * self.y_spread
