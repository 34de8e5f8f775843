"""The equal-weight mean of one calibration for each dynamical model."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from sstcast.models.base import Model, TrainingSet
from sstcast.models.forecasts import has_year
from sstcast.models.parts import Fitted
from sstcast.models.registry import described, restored
from sstcast.settings.base import under
from sstcast.verify.scores import mean

EVERY_YEAR = -1  # in the place of a `has_year` predictor
OBSERVED = "observed predictors"  # the name of the member that reads those


class Share(NamedTuple):
    """What one member reads."""

    has_year: int
    predictors: np.ndarray

    def rows(self, x: np.ndarray) -> np.ndarray:
        return np.arange(len(x)) if self.has_year == EVERY_YEAR else np.flatnonzero(has_year(x, self.has_year))

    def of(self, training: TrainingSet) -> TrainingSet:
        rows, own = self.rows(training.x), training.take_predictors(self.predictors.tolist())
        return own if len(rows) == len(own.x) else own.take_rows(rows)


class EachModel(Fitted):
    """A member counts in the years that it has, and at the places where its forecast is not NaN."""

    def __init__(self, members: Mapping[str, Any], shares: Sequence[Share] = (), targets: int = 0) -> None:
        self.members, self.shares, self.targets = members, shares, targets

    def predict(self, x: np.ndarray) -> np.ndarray:
        forecasts = np.full((len(self.shares), len(x), self.targets), np.nan)
        for forecast, member, share in zip(forecasts, self.members.values(), self.shares, strict=True):
            rows = share.rows(x)
            if len(rows):
                forecast[rows] = member.predict(x[:, :, share.predictors][rows])
        return _mean_of_those_there(forecasts)

    def weights(self, x: np.ndarray) -> np.ndarray:
        """[row, member]"""
        counts = np.zeros((len(x), len(self.shares)))
        for number, share in enumerate(self.shares):
            counts[share.rows(x), number] = 1
        return counts / counts.sum(axis=1, keepdims=True).clip(min=1)

    def left_out(self, training: TrainingSet) -> np.ndarray:
        forecasts = np.full((len(self.shares), *training.y.shape), np.nan)
        for forecast, member, share in zip(forecasts, self.members.values(), self.shares, strict=True):
            forecast[share.rows(training.x)] = member.left_out(share.of(training))
        return _mean_of_those_there(forecasts)

    def of_target(self, column: int) -> Self:
        return type(self)({name: member.of_target(column) for name, member in self.members.items()}, self.shares, 1)

    def released(self) -> Self:
        return type(self)({name: member.released() for name, member in self.members.items()}, self.shares, self.targets)

    def settings(self) -> dict[str, Any]:
        return {"members": {name: described(member) for name, member in self.members.items()}, "targets": self.targets}

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for number, (member, share) in enumerate(zip(self.members.values(), self.shares, strict=True)):
            arrays[f"reads{number}"] = np.append(share.has_year, share.predictors)
            arrays |= {f"{number}.{name}": array for name, array in member.to_arrays().items()}
        return arrays

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Of one that was made from `settings`."""
        members: dict[str, Model] = {}
        shares = []
        for number, (name, description) in enumerate(self.members.items()):
            members[name] = restored(description, under(f"{number}.", arrays))
            shares.append(Share(int(arrays[f"reads{number}"][0]), arrays[f"reads{number}"][1:]))
        return type(self)(members, shares, self.targets)


def _mean_of_those_there(forecasts: np.ndarray) -> np.ndarray:
    """Where there is none, no anomaly."""
    if not len(forecasts):
        return np.zeros(forecasts.shape[1:])
    return np.nan_to_num(mean(forecasts.reshape(len(forecasts), -1))).reshape(forecasts.shape[1:])
