"""Indices as they are, over a window of past months."""

from typing import Self

import numpy as np

from sstcast.data.record import Columns
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.extractors.base import Extractor


class Lags(Extractor):
    """The `window` months that end with a sample's last usable month; in a seasonal task, the season."""

    def __init__(self, window: int = 24) -> None:
        self.window = window

    def reads(self, task: Task) -> np.ndarray:
        names = task.predictors.columns.names
        if names is None:
            raise InputError(
                f"extractor=lags reads indices, but data={task.name} has a field; choose nino34, zone, eofg or eofp"
            )
        return np.arange(len(names))

    def steps(self, task: Task) -> int:
        return task.season or self.window

    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        self.names_ = np.asarray(columns.names).tolist()
        self.components_ = np.eye(x.shape[1])
        return self
