"""Leading principal components of a field."""

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.climate.regions import GLOBAL_OCEAN, Box
from sstcast.data.record import Columns
from sstcast.extractors.base import FieldExtractor


class Eofs(FieldExtractor):
    """Exact EOFs, each signed so that its loadings sum to a positive number.

    There are fewer than `modes` if the samples or the cells allow no more.
    """

    explained_variance_ratio_: np.ndarray

    def __init__(self, box: Box = GLOBAL_OCEAN, modes: int = 20, window: int | None = None) -> None:
        self.box = box
        self.modes = modes
        self.window = window

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        eofs, self.explained_variance_ratio_ = leading_modes(x * np.sqrt(areas), self.modes)
        eofs *= np.where(eofs.sum(axis=1, keepdims=True) < 0, -1, 1)
        return dict(zip(mode_names(len(eofs)), eofs * np.sqrt(areas), strict=True))


def mode_names(count: int) -> list[str]:
    return [f"eof{number + 1}" for number in range(count)]
