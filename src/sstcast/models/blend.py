"""A weighted sum of models, with weights from their forecasts on inner folds."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from sstcast.data.task import ForecastReading
from sstcast.errors import InputError
from sstcast.models.base import Model, TrainingSet
from sstcast.models.estimator import Estimator
from sstcast.models.lim import Lim
from sstcast.models.registry import described, restored
from sstcast.models.ridge import Ridge
from sstcast.models.scaling import Scaling
from sstcast.settings import models as settings
from sstcast.settings.base import under


class Blend(settings.Blend, Model):
    """A weighted sum of models, each of which reads what it would read alone.

    Each target's weights are a regression on the members' forecasts of inner folds. None is negative, and together
    they are at most 1.

    Parameters
    ----------
    members : dict of models or scikit-learn regressors
        By default `Ridge` and `Lim`.
    blocks : int
        Those inner folds.
    pull : float
        How hard the weights are drawn towards equal shares.

    Examples
    --------
    >>> Blend({"ridge": Ridge(), "lim": Lim(memory=0)}).reads_sequence
    True
    """

    weights_: np.ndarray  # [member, target]
    season_scaling: Scaling | None = None  # as in the training set, once fitted

    @property
    def _members(self) -> dict[str, Model]:
        members = self.members or {"ridge": Ridge(), "lim": Lim()}
        for name, member in members.items():
            if isinstance(member, Model) and member.reads_surroundings:
                raise InputError(f"model.members.{name}: auto reads more than a blend's members do; run it by itself")
        return {name: member if isinstance(member, Model) else Estimator(member) for name, member in members.items()}

    @property
    def reads_sequence(self) -> bool:
        return any(member.reads_sequence for member in self._members.values())

    @property
    def reads_forecasts(self) -> ForecastReading:
        """As much as any member needs."""
        readings = [member.reads_forecasts for member in self._members.values()]
        return ForecastReading(max(each.modes for each in readings), at_places=any(each.at_places for each in readings))

    @property
    def separable(self) -> bool:
        return all(member.separable for member in self._members.values())

    def check(self, sets: Sequence[TrainingSet]) -> None:
        for member in self._members.values():
            member.check([_as_alone(member, training) for training in sets])

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        inner = [training.inner_folds(self.blocks) for training in sets]
        parts = [training.take_rows(train) for training, folds in zip(sets, inner, strict=True) for train, _ in folds]
        fits = [
            member.fit_folds([_as_alone(member, training) for training in (*parts, *sets)])
            for member in self._members.values()
        ]
        held_out = zip(*fits, strict=True)  # the members of each inner fold in turn
        blends = []
        for number, (training, folds) in enumerate(zip(sets, inner, strict=True)):
            forecasts = np.zeros((len(fits), *training.y.shape))
            for _, test in folds:
                x = training.x[test]
                scaling = training.season_scaling
                forecasts[:, test] = [member.predict(_read_by(member, x, scaling)) for member in next(held_out)]
            members = [of_member[len(parts) + number] for of_member in fits]
            blends.append(self._of(members, self._weights(forecasts, training.y), training.season_scaling))
        return blends

    def _weights(self, forecasts: np.ndarray, y: np.ndarray) -> np.ndarray:
        count = len(forecasts)
        products = np.einsum("irt,jrt->tij", forecasts, forecasts)  # [target, member, member]
        pull = self.pull * products.trace(axis1=1, axis2=2)[:, None, None] / count + 1e-12
        wanted = np.einsum("irt,rt->ti", forecasts, y)[..., None] + pull / count
        weights = np.linalg.solve(products + pull * np.eye(count), wanted)[..., 0].T.clip(min=0)
        return weights / weights.sum(axis=0).clip(min=1)

    def _of(self, members: Sequence[Model], weights: np.ndarray, season_scaling: Scaling | None) -> Self:
        fitted = copy(self)
        fitted.season_scaling = season_scaling
        fitted.members = dict(zip(self._members, members, strict=True))
        fitted.weights_ = weights
        return fitted

    def predict(self, x: np.ndarray) -> np.ndarray:
        forecasts = [member.predict(_read_by(member, x, self.season_scaling)) for member in self._members.values()]
        return np.einsum("it,irt->rt", self.weights_, forecasts)

    def gradient(self, x: np.ndarray) -> np.ndarray:
        total = np.zeros(x.shape)
        scaling = self.season_scaling
        for weight, member in zip(self.weights_[:, 0], self._members.values(), strict=True):
            slope = member.gradient(_read_by(member, x, scaling))
            if scaling and not member.reads_sequence:
                slope = slope / scaling.scale / x.shape[1]
            total += weight * slope
        return total

    def joined(self, parts: Sequence[Self]) -> Self:
        members = [member.joined([part._members[name] for part in parts]) for name, member in self._members.items()]
        return self._of(members, np.hstack([part.weights_ for part in parts]), parts[0].season_scaling)

    def of_target(self, column: int) -> Self:
        members = [member.of_target(column) for member in self._members.values()]
        return self._of(members, self.weights_[:, [column]], self.season_scaling)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        members = {
            name: member.with_settings(under(f"members.{name}.", settings)) for name, member in self._members.items()
        }
        of_members = tuple(f"members.{name}." for name in members)
        of_blend = {key: value for key, value in settings.items() if not key.startswith(of_members)}
        return super().with_settings(of_blend | {"members": members})

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"members": {name: described(member) for name, member in self._members.items()}}

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"weights": self.weights_}
        if self.season_scaling:
            arrays["season_scaling"] = np.array([self.season_scaling.centre, self.season_scaling.scale])
        for name, member in self._members.items():
            arrays |= {f"{name}.{key}": array for key, array in member.to_arrays().items()}
        return arrays

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Of a blend that was made from `settings`."""
        members = [restored(member, under(f"{name}.", arrays)) for name, member in (self.members or {}).items()]
        scaling = Scaling(*arrays["season_scaling"]) if "season_scaling" in arrays else None
        return self._of(members, arrays["weights"], scaling)


def _read_by(member: Model, x: np.ndarray, season_scaling: Scaling | None) -> np.ndarray:
    """A member that reads no sequence gets a season's mean, although another needs its months."""
    if season_scaling is None or member.reads_sequence:
        return x
    return season_scaling.apply(x.mean(axis=1, keepdims=True))


def _as_alone(member: Model, training: TrainingSet) -> TrainingSet:
    if member.reads_sequence:
        return training
    return replace(training, x=_read_by(member, training.x, training.season_scaling), season_scaling=None)
