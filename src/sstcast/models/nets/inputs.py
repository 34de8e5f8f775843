"""A training set as the networks read it."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from sstcast.data.samples import Fold
from sstcast.models.base import TrainingSet, flat
from sstcast.models.nets.start import LinearStart
from sstcast.models.scaling import Scaling

Result = TypeVar("Result")


class Shared:
    """Works out once what several jobs ask of the same objects, as the trials of a search do."""

    def __init__(self) -> None:
        self._results: dict[tuple, tuple[Any, tuple]] = {}

    def standardised(self, values: np.ndarray) -> tuple[Scaling, np.ndarray]:
        return self._once(lambda: _standardised(values), "standardised", values)

    def linear_start(self, training: TrainingSet, threads: int | None) -> tuple[LinearStart, np.ndarray]:
        """With what it leaves of the targets."""
        return self._once(lambda: _linear_start(training, threads), "linear start", training)

    def ranked_inputs(self, x: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
        """[target, count]: the columns of the flat window that correlate best with each standardised target."""
        columns = self._once(lambda: _standardised_columns(x), "columns", x)
        best_first = np.argsort(-np.abs(y.T @ columns), axis=1, kind="stable")
        return best_first[:, :count].copy()

    def inner_folds(self, training: TrainingSet, blocks: int) -> list[Fold]:
        name = blocks, len(training.y)
        return self._once(lambda: training.inner_folds(blocks), name, training.timing, training.divide)

    def _once(self, work: Callable[[], Result], name: Any, *sources: Any) -> Result:
        key = (name, *map(id, sources))
        if key not in self._results:
            self._results[key] = work(), sources  # kept alive, so that no other object takes their ids
        return self._results[key][0]


def _standardised(values: np.ndarray) -> tuple[Scaling, np.ndarray]:
    scaling = Scaling.standard(values)
    return scaling, scaling.apply(values).astype(np.float32)


def _linear_start(training: TrainingSet, threads: int | None) -> tuple[LinearStart, np.ndarray]:
    start = LinearStart.fit(training, threads)
    return start, training.y - start.predict(training.x)


def _standardised_columns(x: np.ndarray) -> np.ndarray:
    columns = flat(x).astype(float)
    return Scaling.standard(columns).apply(columns)
