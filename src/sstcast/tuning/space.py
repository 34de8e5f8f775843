"""What may be searched."""

from itertools import product
from typing import Any

import numpy as np
from optuna import Study, Trial
from optuna.distributions import IntDistribution

from sstcast.hindcast.pipeline import Settings
from sstcast.settings import commands as settings


class Range(settings.Range):
    """Of whole numbers if both ends are."""

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int if self.whole else int | float) and self.low <= value <= self.high

    def points(self, count: int) -> list[float]:
        values = (np.geomspace if self.log else np.linspace)(self.low, self.high, count)
        if self.whole:
            rounded = [round(value) for value in values]
        else:  # to be readable, but never out of the range
            rounded = [float(np.clip(float(f"{value:.3g}"), self.low, self.high)) for value in values]
        return list(dict.fromkeys(rounded))


Space = dict[str, Range | list[Any]]


def suggest(trial: Trial, space: Space) -> Settings:
    chosen: Settings = {}
    for key, values in space.items():
        if isinstance(values, list):
            chosen[key] = trial.suggest_categorical(key, values)
        elif values.whole:
            chosen[key] = trial.suggest_int(key, int(values.low), int(values.high), log=values.log)
        else:
            chosen[key] = trial.suggest_float(key, values.low, values.high, log=values.log)
    return chosen


def as_begun(space: Space, study: Study) -> Space:
    """A range that a study began with as whole numbers stays so, since Optuna cannot change its kind."""
    begun = next((trial.distributions for trial in study.get_trials(deepcopy=False)), {})
    return space | {
        key: Range(kind.low, kind.high, kind.log)
        for key, kind in begun.items()
        if isinstance(kind, IntDistribution) and key in space
    }


def axes(space: Space, points: int) -> dict[str, list[Any]]:
    return {key: values if isinstance(values, list) else values.points(points) for key, values in space.items()}


def grid(space: Space, points: int) -> list[Settings]:
    """The first key changes slowest."""
    return [dict(zip(space, values, strict=True)) for values in product(*axes(space, points).values())]
