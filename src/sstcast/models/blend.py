"""A weighted sum of models, with weights from their forecasts on inner folds."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from sstcast.models.base import Model, TrainingSet
from sstcast.models.registry import described, restored


class Blend(Model):
    """Each target's weights are a regression on the members' held-out forecasts, which `pull` draws towards equal
    shares. None is negative, and together they are at most 1."""

    weights_: np.ndarray  # [member, target]

    def __init__(self, members: dict[str, Any] | None = None, *, blocks: int = 5, pull: float = 0.5) -> None:
        self.members, self.blocks, self.pull = members, blocks, pull

    @property
    def _members(self) -> dict[str, Model]:
        return self.members or {}

    @property
    def reads_sequence(self) -> bool:
        return any(member.reads_sequence for member in self._members.values())

    @property
    def separable(self) -> bool:
        return all(member.separable for member in self._members.values())

    def check(self, sets: Sequence[TrainingSet]) -> None:
        for member in self._members.values():
            member.check(sets)

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        inner = [training.inner_folds(self.blocks) for training in sets]
        parts = [training.take_rows(train) for training, folds in zip(sets, inner, strict=True) for train, _ in folds]
        fits = [member.fit_folds([*parts, *sets]) for member in self._members.values()]
        blends, held_out = [], zip(*fits, strict=True)
        for number, (training, folds) in enumerate(zip(sets, inner, strict=True)):
            forecasts = np.zeros((len(fits), *training.y.shape))
            for _, test in folds:
                forecasts[:, test] = [member.predict(training.x[test]) for member in next(held_out)]
            blends.append(self._of([own[len(parts) + number] for own in fits], self._weights(forecasts, training.y)))
        return blends

    def _weights(self, forecasts: np.ndarray, y: np.ndarray) -> np.ndarray:
        count, products = len(forecasts), np.einsum("irt,jrt->tij", forecasts, forecasts)
        pull = self.pull * products.trace(axis1=1, axis2=2)[:, None, None] / count + 1e-12
        wanted = np.einsum("irt,rt->ti", forecasts, y)[..., None] + pull / count
        weights = np.linalg.solve(products + pull * np.eye(count), wanted)[..., 0].T.clip(min=0)
        return weights / weights.sum(axis=0).clip(min=1)

    def _of(self, members: Sequence[Model], weights: np.ndarray) -> Self:
        fitted = copy(self)
        fitted.members, fitted.weights_ = dict(zip(self._members, members, strict=True)), weights
        return fitted

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.einsum("it,irt->rt", self.weights_, [member.predict(x) for member in self._members.values()])

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights_[:, 0], [member.gradient(x) for member in self._members.values()], 1)

    def joined(self, parts: Sequence[Self]) -> Self:
        members = [member.joined([part._members[name] for part in parts]) for name, member in self._members.items()]
        return self._of(members, np.hstack([part.weights_ for part in parts]))

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        members = {
            name: member.with_settings(_under(f"members.{name}.", settings)) for name, member in self._members.items()
        }
        own = {key: value for key, value in settings.items() if ".".join(key.split(".")[:2]) not in self._prefixes}
        return super().with_settings(own | {"members": members})

    @property
    def _prefixes(self) -> list[str]:
        return [f"members.{name}" for name in self._members]

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"members": {name: described(member) for name, member in self._members.items()}}

    def to_arrays(self) -> dict[str, np.ndarray]:
        members = self._members.items()
        return {f"{name}.{key}": array for name, own in members for key, array in own.to_arrays().items()} | {
            "weights": self.weights_
        }

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Of a blend that was made from `settings`."""
        members = [restored(own, _under(f"{name}.", arrays)) for name, own in (self.members or {}).items()]
        return self._of(members, arrays["weights"])


def _under(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in values.items() if key.startswith(prefix)}
