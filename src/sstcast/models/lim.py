"""A linear inverse model: learn how the state changes in a month, and step it to the target's month."""

import numpy as np

from sstcast.models.base import TrainingSet
from sstcast.models.linear import Linear
from sstcast.models.ridge import ridge
from sstcast.settings import models as settings


class Lim(settings.Lim, Linear):
    """A linear inverse model. It learns how the predictors change in a month, and steps them to the target's month.

    The target is then regressed on the stepped predictors: on its own past alone, where that is one of them.

    Parameters
    ----------
    penalty : float
        How hard the one-month operator is pulled towards `persistence` times the predictors.
    persistence : float
    memory : float
        Months in the predictors' exponential means, which are part of the state. 0 leaves them out.
    seasonal : float
        The weight of the operator's annual cycle.
    blocks : int
        Inner folds, which choose the penalty of the last regression.
    threads : int, optional

    Examples
    --------
    >>> Lim(memory=0)
    Lim(memory=0)
    """

    state_: np.ndarray  # which predictors
    calendar_: np.ndarray
    read_: np.ndarray  # which of the state and its means
    operator_: np.ndarray  # [term, state]
    lead_: np.ndarray

    @property
    def reads_sequence(self) -> bool:
        return True

    def feature_arrays(self, training: TrainingSet) -> dict[str, np.ndarray]:
        x, timing = training.x, training.timing
        calendar = training.with_role("calendar")
        state = np.setdiff1d(np.arange(x.shape[2]), calendar)
        own_past = np.flatnonzero(np.isin(state, training.with_role("own past")))
        arrays = {
            "state": state,
            "calendar": np.array(calendar if len(calendar) == 2 else [], int),
            "read": own_past if len(own_past) else np.arange(len(state) * (2 if self.memory else 1)),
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
            if waves.size:  # the calendar turns by a month
                waves = waves @ np.array([[cos, sin], [-sin, cos]])
        return np.hstack([now, mean])[:, self.read_]

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        return ridge(features, training, 0.0 if features.shape[1] == 1 else None, self.blocks)

    def _start(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The latest state, its exponential mean, and the cosine and sine of the calendar month."""
        weights = (1 - 1 / max(self.memory, 1)) ** np.arange(x.shape[1])[::-1]
        means = weights / weights.sum() @ x
        return x[:, -1, self.state_], means[:, self.state_], x[:, -1, self.calendar_]

    def _terms(self, now: np.ndarray, mean: np.ndarray, waves: np.ndarray) -> np.ndarray:
        state = [now, mean] if self.memory else [now]
        by_season = [self.seasonal * wave[:, None] * now for wave in waves.T]
        return np.hstack([*state, *by_season])
