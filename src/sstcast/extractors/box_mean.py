"""One predictor: the mean over a box."""

import numpy as np

from sstcast.climate.regions import NINO34
from sstcast.data.record import Columns
from sstcast.extractors.base import FieldExtractor
from sstcast.settings import hindcasts as settings


class BoxMean(settings.BoxMean, FieldExtractor):
    """A field's mean over a box, weighted by area. By default it is Niño3.4.

    Parameters
    ----------
    box : (south, north, west, east)
    window : int, optional
        The months that a monthly task reads; by default one.

    Examples
    --------
    >>> BoxMean(box=(0, 20, 300, 345))
    BoxMean(box=(0, 20, 300, 345))
    """

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        is_nino34 = not (np.subtract(self.box, NINO34) % 360).any()
        return {"nino34" if is_nino34 else "box_mean": areas / areas.sum()}
