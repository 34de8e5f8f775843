"""Indices as they are, over a window of past months."""

from typing import Self

import numpy as np

from sstcast.data.record import Columns
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError
from sstcast.extractors.base import Extractor
from sstcast.settings import hindcasts as settings


class Lags(settings.Lags, Extractor):
    """Indices as they are.

    Parameters
    ----------
    window : int
        The months that a monthly task reads, up to a sample's last usable one. A seasonal task reads its season.

    Examples
    --------
    >>> Lags(6).steps
    6
    """

    def reads(self, task: Task, driver: Driver) -> np.ndarray:
        names = driver.columns.names
        if names is None:
            raise InputError(
                f"extractor=lags reads indices, but data={task.name} has a field; choose nino34, zone, eofg or eofp"
            )
        return np.arange(len(names))

    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        self.names_ = np.asarray(columns.names).tolist()
        self.components_ = np.eye(x.shape[1])
        return self
