"""One predictor: the mean over a box."""

import numpy as np

from sstcast.climate.regions import NINO34, Box
from sstcast.data.record import Columns
from sstcast.extractors.base import FieldExtractor


class BoxMean(FieldExtractor):
    def __init__(self, box: Box = NINO34, window: int | None = None) -> None:
        self.box = box
        self.window = window

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        is_nino34 = not (np.subtract(self.box, NINO34) % 360).any()
        return {"nino34" if is_nino34 else "box_mean": areas / areas.sum()}
