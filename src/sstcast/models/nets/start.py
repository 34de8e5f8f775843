"""The linear answer that a network adds to."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sstcast.models.base import Model, TrainingSet
from sstcast.models.blend import Blend
from sstcast.models.ridge import Ridge
from sstcast.models.scaling import Scaling
from sstcast.models.stepwise import Stepwise


@dataclass(frozen=True)
class LinearStart:
    """A blend of `lr` and `ridge`. It reads standardised data, as the networks do, and so suits any scale."""

    blend: Blend
    x_scaling: Scaling
    y_scaling: Scaling

    @classmethod
    def fit(cls, training: TrainingSet, threads: int | None) -> Self:
        x_scaling, y_scaling = Scaling.standard(training.x), Scaling.standard(training.y)
        x, y = x_scaling.apply(training.x), y_scaling.apply(training.y)
        season_scaling = Scaling.standard(x.mean(axis=1)) if training.season_scaling else None
        (blend,) = _unfitted(threads).fit_folds([replace(training, x=x, y=y, season_scaling=season_scaling)])
        return cls(blend, x_scaling, y_scaling)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.y_scaling.undo(self.blend.predict(self.x_scaling.apply(x)))

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.blend.gradient(self.x_scaling.apply(x)) * self.y_scaling.scale[0] / self.x_scaling.scale

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        centre = np.concatenate([part.y_scaling.centre for part in parts])
        scale = np.concatenate([part.y_scaling.scale for part in parts])
        return cls(first.blend.joined([part.blend for part in parts]), first.x_scaling, Scaling(centre, scale))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.blend.to_arrays() | {
            "x_scaling": np.array([self.x_scaling.centre, self.x_scaling.scale]),
            "y_scaling": np.array([self.y_scaling.centre, self.y_scaling.scale]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        blend = Blend(**_unfitted().settings()).with_arrays(arrays)
        return cls(blend, Scaling(*arrays["x_scaling"]), Scaling(*arrays["y_scaling"]))


class StartAlone(Model):
    """What is left of a network that never beats its start. It is fitted for comparisons, and is not stored."""

    start: LinearStart

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        return [self._of(LinearStart.fit(training, self.threads)) for training in sets]

    def joined(self, parts: Sequence[Self]) -> Self:
        return self._of(LinearStart.joined([part.start for part in parts]))

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.start.predict(x)

    def _of(self, start: LinearStart) -> Self:
        fitted = copy(self)
        fitted.start = start
        return fitted


def _unfitted(threads: int | None = None) -> Blend:
    """Stepwise selection suits a few strong predictors, and a penalty many weak ones. Inner folds weigh the two."""
    return Blend({"lr": Stepwise(threads=threads), "ridge": Ridge(threads=threads)})
