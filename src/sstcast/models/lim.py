"""A linear inverse model: learn how the state changes in a month, and step it to the target's month."""

import numpy as np

from sstcast.models.base import TrainingSet
from sstcast.models.linear import Linear
from sstcast.models.ridge import ridge


class Lim(Linear):
    """The state is the predictors in a month, and their exponential means over `memory` months (0: none).

    The operator is a ridge regression that `penalty` pulls towards `persistence` times the state. Where the task has
    a calendar, it has annual harmonics, weighted by `seasonal`. The target is then regressed on the stepped state:
    on its own past alone, where that is a predictor.
    """

    state_: np.ndarray  # which predictors
    calendar_: np.ndarray
    read_: np.ndarray  # which of the state and its means
    operator_: np.ndarray  # [term, state]
    lead_: np.ndarray

    def __init__(
        self,
        penalty: float = 600.0,
        *,
        persistence: float = 0.6,
        memory: float = 3.0,
        seasonal: float = 0.3,
        blocks: int = 5,
        threads: int | None = None,
    ) -> None:
        self.penalty, self.persistence, self.memory, self.seasonal = penalty, persistence, memory, seasonal
        self.blocks, self.threads = blocks, threads

    @property
    def reads_sequence(self) -> bool:
        return True

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        x, timing, calendar = training.x, training.timing, training.playing("calendar")
        state = np.setdiff1d(np.arange(x.shape[2]), calendar)
        own = np.flatnonzero(np.isin(state, training.playing("own past")))
        arrays = {
            "state": state,
            "calendar": np.array(calendar if len(calendar) == 2 else [], int),
            "read": own if len(own) else np.arange(len(state) * (2 if self.memory else 1)),
            "lead": np.array(timing.target_last[0] - timing.last_usable[0]),
        }
        if x.shape[1] > 1:
            before, after = x[:, :-1], x[:, -1, state]
        else:
            rows = np.flatnonzero(np.diff(timing.last_usable) == 1)
            before, after = x[rows], x[rows + 1, 0][:, state]
        now, mean, waves = self.with_arrays(arrays)._start(before)
        terms = self._terms(now, mean, waves)
        products = terms.T @ terms + self.penalty * np.eye(terms.shape[1])
        return arrays | {"operator": np.linalg.solve(products, terms.T @ (after - self.persistence * now))}

    def features(self, x: np.ndarray) -> np.ndarray:
        now, mean, waves = self._start(x)
        cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
        for _ in range(self.lead_):
            now = self.persistence * now + self._terms(now, mean, waves) @ self.operator_
            mean = mean + (now - mean) / max(self.memory, 1)
            waves = waves @ np.array([[cos, sin], [-sin, cos]]) if waves.size else waves
        return np.hstack([now, mean])[:, self.read_]

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        return ridge(features, training, 0.0 if features.shape[1] == 1 else None, self.blocks)

    def _start(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights = (1 - 1 / max(self.memory, 1)) ** np.arange(x.shape[1])[::-1]
        return x[:, -1, self.state_], (weights / weights.sum() @ x)[:, self.state_], x[:, -1, self.calendar_]

    def _terms(self, now: np.ndarray, mean: np.ndarray, waves: np.ndarray) -> np.ndarray:
        return np.hstack([now, *[mean] * bool(self.memory), *(self.seasonal * wave[:, None] * now for wave in waves.T)])
