"""What the simulations taught, as a forecast from one fold's predictors; and how a model goes on from there."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from sstcast.models.base import FitJob, Model, TrainingSet, flat
from sstcast.models.parts import Fitted
from sstcast.models.registry import described, restored
from sstcast.settings.base import under

MEANS_BEGIN = (0, 1, 3, 6, 12, 24)  # lags: a window is read as the means from each of these to the next
SEASONAL_MEANS = 3  # the latest, whose effect varies with the time of year


class Teacher(Fitted):
    leaves_a_residual: ClassVar[bool]  # whether the model that goes on from it forecasts only what it leaves

    @abstractmethod
    def fine_tuning(self, model: Model, sets: Sequence[TrainingSet]) -> FitJob:
        """The job that goes on from here, on observations."""

    @abstractmethod
    def rescaled(self, multiple: np.ndarray, added: np.ndarray) -> Self:
        """With each target's forecast times its multiple, plus a constant."""

    def tuned(self, fitted: Model) -> Model:
        """One of that job's fits, as a model of the fold's own predictors."""
        return fitted


class LinearTeacher(Teacher):
    """A regression on means of the window, and on the latest of them times the time of year."""

    leaves_a_residual = True

    read_: np.ndarray  # which predictors
    calendar_: np.ndarray
    shift_: np.ndarray  # [predictor]: added to the scaled predictors, it puts no anomaly at zero
    wave_scale_: np.ndarray  # of the calendar's two
    coef_: np.ndarray  # [term and predictor, target]
    intercept_: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        x = x + self.shift_
        means = window_means(x.shape[1]) @ x[:, :, self.read_]
        return flat(terms(means, x[:, -1, self.calendar_] * self.wave_scale_)) @ self.coef_ + self.intercept_

    def rescaled(self, multiple: np.ndarray, added: np.ndarray) -> Self:
        return self.with_arrays({"coef": self.coef_ * multiple, "intercept": self.intercept_ * multiple + added})

    def predictors_read(self, predictors: int) -> np.ndarray:
        return np.isin(np.arange(predictors), [*self.read_, *self.calendar_])

    def fine_tuning(self, model: Model, sets: Sequence[TrainingSet]) -> FitJob:
        """A model that shrinks its fit to what the teacher leaves shrinks the sum towards the teacher."""
        left = []
        for training in sets:
            taught = self.predict(training.x)
            with_gaps = None if training.with_gaps is None else training.with_gaps - taught
            left.append(replace(training, y=training.y - taught, with_gaps=with_gaps, is_residual=True))
        return FitJob(model, left)


class NetTeacher(Teacher):
    """A network, behind the map from a fold's predictors to the inputs that it was trained on."""

    leaves_a_residual = False

    matrix_: np.ndarray  # [predictor, input]
    offset_: np.ndarray

    def __init__(self, net: Any) -> None:
        self.net = net

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.net.predict(self._inputs(x))

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.net.gradient(self._inputs(x)) @ self.matrix_.T

    def fine_tuning(self, model: Model, sets: Sequence[TrainingSet]) -> FitJob:
        return FitJob(self.net, [replace(each, x=self._inputs(each.x), features=()) for each in sets])

    def rescaled(self, multiple: np.ndarray, added: np.ndarray) -> Self:
        return self.tuned(self.net.rescaled(multiple, added))

    def tuned(self, fitted: Model) -> Self:
        return type(self)(fitted).with_arrays({"matrix": self.matrix_, "offset": self.offset_})

    def loss_curves(self) -> dict[str, np.ndarray]:
        return {"train_loss": self.net.train_loss_, "held_out_loss": self.net.held_loss_}

    def settings(self) -> dict[str, Any]:
        return {"net": described(self.net)}

    def to_arrays(self) -> dict[str, np.ndarray]:
        return super().to_arrays() | {f"net.{name}": array for name, array in self.net.to_arrays().items()}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        fitted = super().with_arrays({name: array for name, array in arrays.items() if "." not in name})
        if not isinstance(self.net, Model):
            fitted.net = restored(self.net, under("net.", arrays))
        return fitted

    def _inputs(self, x: np.ndarray) -> np.ndarray:
        return x @ self.matrix_ + self.offset_


def window_means(steps: int) -> np.ndarray:
    """[mean, step] weights, the latest mean first."""
    of_step = np.searchsorted(MEANS_BEGIN, np.arange(steps)[::-1], "right") - 1
    is_in = of_step == np.arange(of_step.max() + 1)[:, None]
    return is_in / is_in.sum(axis=1, keepdims=True)


def terms(means: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """[row, mean, column] and the calendar's [row, wave], if any, to [row, term, column]."""
    return np.hstack([means, *(wave[:, None, None] * means[:, :SEASONAL_MEANS] for wave in waves.T)])
