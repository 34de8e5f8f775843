"""Leading principal components of a field."""

import numpy as np

from sstcast.climate.regions import GLOBAL_OCEAN, Box
from sstcast.data.record import Columns
from sstcast.extractors.base import FieldExtractor

_NULL_MODE = 1e-10  # of the total variance


class Eofs(FieldExtractor):
    """Exact EOFs, each signed so that its loadings sum to a positive number.

    There are fewer than `modes` if the samples or the cells allow no more.
    """

    explained_variance_ratio_: np.ndarray

    def __init__(self, box: Box = GLOBAL_OCEAN, modes: int = 20) -> None:
        self.box = box
        self.modes = modes

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        weighted = x * np.sqrt(areas)
        wide = len(x) < x.shape[1]  # decades of samples against thousands of cells: solve the small problem
        variance, vectors = np.linalg.eigh(weighted @ weighted.T if wide else weighted.T @ weighted)
        leading = np.flatnonzero(variance > _NULL_MODE * variance.sum())[::-1][: self.modes]
        self.explained_variance_ratio_ = variance[leading] / variance.sum()
        eofs = vectors[:, leading].T
        if wide:
            eofs = eofs @ weighted / np.sqrt(variance[leading, None])
        eofs *= np.where(eofs.sum(axis=1, keepdims=True) < 0, -1, 1)
        return {f"eof{number}": eof * np.sqrt(areas) for number, eof in enumerate(eofs, 1)}
