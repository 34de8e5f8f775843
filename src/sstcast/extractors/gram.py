"""EOFs for many folds from one matrix: the inner products of a field's months.

Anomalies and seasonal means are linear in time, so they can be taken of that matrix instead of the field. A fold
then costs nothing per cell, and reads only the products of its own training months to find its modes.
"""

from typing import NamedTuple

import numpy as np

from sstcast.climate.modes import leading_eigenvectors
from sstcast.climate.regions import cell_areas
from sstcast.data.record import BLOCK_FLOATS, Record
from sstcast.extractors.view import TrainingView


class Modes(NamedTuple):
    series: np.ndarray  # [month, mode]
    slopes: np.ndarray  # [mode]: of the trend that was taken out of each
    mixing: np.ndarray  # [mode, example]: the weights that make their patterns of the examples
    shares: np.ndarray  # of the variance


class Gram:
    def __init__(self, field: Record, *, area_weights: bool) -> None:
        present = field.present
        whole = field.always_known
        self.weights = np.sqrt(cell_areas(np.asarray(field.columns.lat))) if area_weights else np.ones(len(whole))
        # Which cells with gaps count differs between folds, so they stay out of the matrix.
        self.gappy = field.values[:, ~whole] * self.weights[~whole]
        self.products = np.zeros((len(present), len(present)))
        self.sums = np.zeros((len(present), 1))
        for cells in np.array_split(np.flatnonzero(whole), 1 + field.values.size // BLOCK_FLOATS):
            block = field.values[:, cells].astype(float, copy=False)
            block -= block[present.argmax()].copy()  # any baseline removes it, and it would swamp the anomalies
            block *= self.weights[cells]
            block[~present] = 0
            self.products += block @ block.T
            self.sums += block.sum(axis=1, keepdims=True)

    def modes(self, fold: TrainingView, count: int) -> Modes | None:
        """As `Eofs` finds them. None if no cell varies."""

        def centred(anomalies: np.ndarray) -> np.ndarray:
            examples = fold.examples(anomalies)
            return examples - examples.mean(axis=0)

        one_side = centred(fold.anomalies(np.hstack([self.products, self.sums])))
        with_examples = fold.anomalies(one_side[:, :-1].T)
        sums = one_side[:, -1]
        slopes = fold.slopes(one_side[:, :-1].T)
        if self.gappy.size:
            anomalies = fold.anomalies(self.gappy)
            examples = centred(anomalies)
            used = np.isfinite(examples).all(axis=0)
            with_examples += np.nan_to_num(anomalies[:, used]) @ examples[:, used].T
            slopes = slopes + examples[:, used] @ fold.slopes(self.gappy)[used]
            sums = sums + examples[:, used].sum(axis=1)
        products = centred(with_examples)
        if products.trace() <= 1e-12 * max(self.products.trace(), 1):
            return None
        vectors, variance, shares = leading_eigenvectors(products, count)
        signs = np.where(vectors @ sums < 0, -1, 1)  # so that each pattern's sum is positive
        mixing = vectors * (signs / np.sqrt(variance))[:, None]
        return Modes(np.nan_to_num(with_examples @ mixing.T), mixing @ slopes, mixing, shares)
