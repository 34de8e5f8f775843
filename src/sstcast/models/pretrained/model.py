"""A weighted sum of what was learnt from the simulations, from both, and from the observations alone."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from sstcast.models.base import Model
from sstcast.models.parts import Fitted
from sstcast.models.registry import described, restored
from sstcast.settings.base import under

PARTS = ("teacher", "tuned", "alone")


class Pretrained(Fitted):
    """Its `parts` are named as in PARTS. One that no target needs may be left out."""

    weights_: np.ndarray  # [part, target]
    amount_: np.ndarray  # [target]: from 0, the observations alone, to 1, the simulations alone
    simulated_skill_: np.ndarray  # of the teacher, on climate models that it has not seen

    def __init__(self, parts: Mapping[str, Any]) -> None:
        self.parts = parts

    @property
    def reads_surroundings(self) -> bool:
        return any(part.reads_surroundings for part in self.parts.values())

    def predict(self, x: np.ndarray) -> np.ndarray:
        return sum((weights * part.predict(x) for weights, part in self._weighted()), np.zeros(1))

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return sum((weights[0] * part.gradient(x) for weights, part in self._weighted()), np.zeros(x.shape))

    def variance(self, x: np.ndarray) -> np.ndarray | None:
        """Where the fit to the observations alone has no weight, that of the fit to what the teacher leaves."""
        of_tuned = self.parts["tuned"].variance(x)
        if of_tuned is None or "alone" not in self.parts:
            return of_tuned
        share = self.weights_[PARTS.index("alone")]
        return (1 - share) * of_tuned + share * self.parts["alone"].variance(x)

    def of_target(self, column: int) -> "Pretrained":
        fitted = Pretrained({name: part.of_target(column) for name, part in self.parts.items()})
        fitted.weights_, fitted.amount_ = self.weights_[:, [column]], self.amount_[[column]]
        fitted.simulated_skill_ = self.simulated_skill_
        return fitted

    def predictors_read(self, predictors: int) -> np.ndarray:
        return np.any([part.predictors_read(predictors) for _, part in self._weighted()], axis=0)

    def loss_curves(self) -> dict[str, np.ndarray]:
        """Those of the pre-training."""
        return self.parts["teacher"].loss_curves()

    def settings(self) -> dict[str, Any]:
        return {"parts": {name: described(part) for name, part in self.parts.items()}}

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = super().to_arrays()
        for name, part in self.parts.items():
            arrays |= {f"{name}.{key}": array for key, array in part.to_arrays().items()}
        return arrays

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """A part is a fitted model already or, as `settings` gives it, its description."""
        fitted = super().with_arrays({name: array for name, array in arrays.items() if "." not in name})
        fitted.parts = {
            name: part if isinstance(part, Model) else restored(part, under(f"{name}.", arrays))
            for name, part in self.parts.items()
        }
        return fitted

    def _weighted(self) -> list[tuple[np.ndarray, Model]]:
        pairs = zip(self.weights_, PARTS, strict=True)
        return [(weights, self.parts[name]) for weights, name in pairs if weights.any()]
