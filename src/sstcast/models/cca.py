"""Canonical correlation analysis between the leading modes of the predictors and of the targets."""

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.models.base import TrainingSet, flat
from sstcast.models.linear import Linear
from sstcast.settings import models as settings


class Cca(settings.Cca, Linear):
    """Canonical correlation analysis. For a lone series it is a regression on the predictors' leading modes.

    Parameters
    ----------
    x_modes, y_modes : int
        Of the predictors, and of the targets.
    pairs : int
        Of canonical patterns.
    search : bool
        Whether those three are upper limits, below which inner folds choose.
    blocks : int
        Those inner folds.
    threads : int, optional

    Examples
    --------
    >>> Cca(x_modes=5, y_modes=3, pairs=2, search=False)
    Cca(pairs=2, search=False, x_modes=5, y_modes=3)
    """

    scales_: np.ndarray

    @property
    def separable(self) -> bool:
        return False

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        """Scaling gave every EOF the same variance. This puts them back in order."""
        scales = training.ranks**-1
        scales[training.with_role("calendar")] = 0
        return {"scales": scales}

    def features(self, x: np.ndarray) -> np.ndarray:
        return flat(x * self.scales_)

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        y_modes = min(self.y_modes, training.y.shape[1])
        most = self.x_modes, y_modes, self.pairs
        sizes = np.array([most])  # rows of (x modes, y modes, pairs)
        inner_folds = []
        if self.search:
            sizes = 1 + np.indices(most).reshape(3, -1).T
            sizes = sizes[sizes[:, 2] <= sizes[:, :2].min(axis=1)]
            inner_folds = training.inner_folds(self.blocks)
        errors = np.zeros(len(sizes))
        for train, test in inner_folds:
            modes = _Modes(features[train], training.y[train], self.x_modes, y_modes)
            x = (features[test] - features[train].mean(axis=0)) @ modes.whitening
            y = (training.y[test] - training.y[train].mean(axis=0)) @ modes.y_patterns.T
            errors += ((x @ modes.maps(sizes) - y) ** 2).sum(axis=(1, 2))
        modes = _Modes(features, training.y, self.x_modes, y_modes)
        return modes.whitening @ modes.maps(sizes[[errors.argmin()]])[0] @ modes.y_patterns


class _Modes:
    def __init__(self, x: np.ndarray, y: np.ndarray, x_modes: int, y_modes: int) -> None:
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        x_patterns = leading_modes(x, x_modes)[0]
        self.y_patterns = leading_modes(y, y_modes)[0]
        self.whitening = x_patterns.T / np.linalg.norm(x @ x_patterns.T, axis=0)
        y_series = y @ self.y_patterns.T
        self.y_spread = np.linalg.norm(y_series, axis=0)
        self.correlations = (x @ self.whitening).T @ y_series / self.y_spread

    def maps(self, sizes: np.ndarray) -> np.ndarray:
        """From the predictors' whitened modes to the targets' modes, for each row of (x modes, y modes, pairs)."""
        # One SVD serves all the rows with the same modes. The two counts are packed in one number, for speed.
        cuts, cut_of_row = np.unique(sizes[:, 0] * 1000 + sizes[:, 1], return_inverse=True)
        rows, columns = np.indices(self.correlations.shape)
        kept = (rows < cuts[:, None, None] // 1000) & (columns < cuts[:, None, None] % 1000)
        factors = np.linalg.svd(self.correlations * kept, full_matrices=False)
        left, strength, right = (factor[cut_of_row] for factor in factors)
        strength *= np.arange(strength.shape[1]) < sizes[:, 2:]
        return left * strength[:, None] @ right * self.y_spread
