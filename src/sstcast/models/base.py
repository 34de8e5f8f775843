"""What the fold loop asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone

from sstcast.data.localities import Localities
from sstcast.data.samples import Fold, Timing
from sstcast.data.task import ForecastReading, Role
from sstcast.errors import InputError
from sstcast.models.scaling import Scaling

Result = TypeVar("Result")

Kind = Literal[
    "given",
    "enso",
    "ocean index",
    "tropical basin",
    "other basin",
    "warming",
    "near",
    "own past",
    "trend",
    "recent trend",
    "drift",
    "ocean model",
    # Of a dynamical model:
    "has year",
    "model patterns",
    "at places",
    "around places",
]

SLOPE_STEP = 0.25  # in scaled units; wide, because a tree's forecast is flat between its splits


class Feature(NamedTuple):
    """What a model may know of one predictor."""

    name: str
    role: Role = ""
    rank: int = 1  # among the EOFs of its field; 1 for any other predictor
    # For `Auto`, which weighs the predictors of one source and kind together:
    source: str = ""  # in words, such as "tropical Pacific"; by default its name
    kind: Kind = "given"
    weight: float = 1.0  # the expected size of its effect, beside the others'; the ocean model's, beside the target's
    is_further: bool = False  # whether it is an index or of a further field, which the ocean model does not read
    explained: float = 0.0  # of the ocean model's: the share of the target's variance that the same month's SST tells


@dataclass(frozen=True)
class TrainingSet:
    """One fold's training rows, as scaled anomalies in time order."""

    x: np.ndarray  # [row, step, predictor], oldest step first
    y: np.ndarray  # [row, target]
    timing: Timing
    divide: Callable[[Timing, int], list[Fold]]
    features: tuple[Feature, ...] = ()  # one for each predictor; or none, if nothing is known of them
    season_scaling: Scaling | None = None  # where the steps are a season's months: how their mean would be scaled
    localities: Localities | None = None  # of one network of the targets, for a model that `reads_surroundings`
    with_gaps: np.ndarray | None = None  # for the same: `y` before its gaps were filled, if it had any
    sites: np.ndarray | None = None  # [target]: which of a dynamical model's predictors "at places" is its own
    is_residual: bool = False  # `y` is what a whole forecast leaves, so no other whole forecast is expected in it

    def inner_folds(self, blocks: int) -> list[Fold]:
        """That many contiguous blocks of these rows, with the protocol's gaps."""
        return self.divide(self.timing, blocks)

    def take_rows(self, rows: np.ndarray) -> Self:
        with_gaps = None if self.with_gaps is None else self.with_gaps[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], timing=self.timing.take(rows), with_gaps=with_gaps)

    def take_predictors(self, predictors: Sequence[int]) -> Self:
        kept = list(predictors)
        features = tuple(self.features[number] for number in kept) if self.features else ()
        scaling = self.season_scaling
        if scaling:
            scaling = Scaling(scaling.centre[kept], scaling.scale[kept])
        return replace(self, x=self.x[:, :, kept], features=features, season_scaling=scaling)

    def with_role(self, role: Role) -> list[int]:
        """The numbers of those predictors."""
        return [number for number, feature in enumerate(self.features) if feature.role == role]

    @property
    def has_forecasts(self) -> bool:
        """Whether any predictor is a dynamical model's."""
        return any(feature.role == "forecast" for feature in self.features)

    @property
    def ranks(self) -> np.ndarray:
        """Of each predictor; see `Feature`."""
        if not self.features:
            return np.ones(self.x.shape[2])
        return np.array([feature.rank for feature in self.features], float)


class FitJob(NamedTuple):
    model: "Model"
    sets: Sequence[TrainingSet]


Outcome = Sequence["Model"] | Exception  # a fitted copy for each of a job's sets, or why there are none


class Model(RegressorMixin, BaseEstimator, ABC):
    """The base of all models. A subclass gives `fit_folds`, `predict` and `joined`.

    Settings go to `__init__`. Fitted state is arrays, in attributes that end in an underscore.
    """

    by_target: ClassVar[tuple[str, ...]] = ()  # if it names any: all those arrays whose last axis is the targets

    @property
    def reads_sequence(self) -> bool:
        """Whether a season's predictors should come month by month instead of as their mean."""
        return False

    @property
    def reads_surroundings(self) -> bool:
        """Whether it also gets the time, each place's last months and the sea near it, and weighs the trend itself.

        Such a model is explained by its features' sources.
        """
        return False

    @property
    def reads_ocean(self) -> bool:
        """Whether it also gets the ocean model's forecast, where a monthly task has SST."""
        return False

    @property
    def reads_forecasts(self) -> ForecastReading:
        """What it needs of each dynamical model."""
        return ForecastReading()

    @property
    def separable(self) -> bool:
        """Whether each target column gets the forecast that it would get alone."""
        return True

    @abstractmethod
    def fit_folds(self, sets: Sequence[TrainingSet]) -> Sequence["Model"]:
        """A fitted copy for each set. None may depend on another set."""

    @classmethod
    def fit_jobs(cls, jobs: Sequence[FitJob]) -> list[Outcome]:
        """Models of this class with different settings."""
        return [attempt(model.fit_folds, sets) for model, sets in jobs]

    @abstractmethod
    def joined(self, parts: Sequence[Self]) -> Self:
        """One fitted model from those that were fitted to consecutive target columns."""

    def simplified(self, sets: Sequence[TrainingSet]) -> "Model":
        """A model that is quicker to fit and forecasts all these sets as this one does; or else this one."""
        return self

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """An unfitted copy. The keys are those of the model's config."""
        return clone(self).set_params(**settings)

    @abstractmethod
    def predict(self, x: np.ndarray) -> np.ndarray:
        """[row, step, predictor] to [row, target]."""

    def predict_members(self, x: np.ndarray) -> np.ndarray:
        """[member, row, target]: the forecasts that `predict` averages."""
        return self.predict(x)[None]

    def variance(self, x: np.ndarray) -> np.ndarray | None:
        """[row, target]: of the distribution whose mean is `predict`; None if only its past errors can tell."""
        return None

    def leaves_rows_out(self, training: TrainingSet) -> bool:
        """Whether its fits to sets like this one give `left_out`, and so need no inner folds for their errors."""
        return False

    def left_out(self, training: TrainingSet) -> np.ndarray:
        """[row, target]: of the set that it was fitted to, each row's forecast as if that row had been left out."""
        raise NotImplementedError

    def released(self) -> "Model":
        """What a large grid keeps of it, once it has forecast. It must still tell its `predictors_read`."""
        return self

    def of_target(self, column: int) -> "Model":
        """Of a fitted model: one that forecasts only that target."""
        from sstcast.models.parts import OneTarget  # which is a model too

        if not self.by_target:
            return OneTarget(self, column)
        arrays = self.to_arrays()
        return self.with_arrays({name: arrays[name][..., [column]] for name in self.by_target if name in arrays})

    def check(self, sets: Sequence[TrainingSet]) -> None:
        """Raise InputError if the settings cannot work, before anything is trained."""

    def predictors_read(self, predictors: int) -> np.ndarray:
        """A mask of the predictors that can affect the first target's forecast."""
        return np.ones(predictors, bool)

    def gradient(self, x: np.ndarray) -> np.ndarray:
        """Of the first target, shaped like x. By default, the slope across `SLOPE_STEP` to either side."""
        nudges = SLOPE_STEP * np.eye(x[0].size).reshape(-1, *x.shape[1:])
        up, down = (self.predict((x[:, None] + sign * nudges).reshape(-1, *x.shape[1:]))[:, 0] for sign in (1, -1))
        return (up - down).reshape(x.shape) / (2 * SLOPE_STEP)

    def loss_curves(self) -> dict[str, np.ndarray]:
        """[member, epoch] arrays by name, NaN once a member has stopped. Empty if there are no epochs."""
        return {}

    def settings(self) -> dict[str, Any]:
        """JSON values for `__init__` that, with `to_arrays`, restore a fitted model."""
        return self.get_params(deep=False)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name[:-1]: value for name, value in vars(self).items() if name.endswith("_")}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        fitted = copy(self)
        for name, value in arrays.items():
            setattr(fitted, f"{name}_", value)
        return fitted


def attempt(step: Callable[..., Result], *arguments: Any) -> Result | Exception:
    """A failure that comes of one job's settings, as a value, so that the other jobs go on."""
    try:
        return step(*arguments)
    except (InputError, MemoryError) as error:
        return error


def flat(x: np.ndarray) -> np.ndarray:
    """Every step of every predictor as a column of its own."""
    return x.reshape(len(x), -1)
