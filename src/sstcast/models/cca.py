"""Regressions between the leading modes of the predictors and of the targets: canonical, or on principal components."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self, cast

import numpy as np

from sstcast.data.samples import Fold
from sstcast.data.task import ForecastReading
from sstcast.errors import InputError
from sstcast.models.base import Model, TrainingSet, flat
from sstcast.models.canonical import InnerTarget, Modes, Pairs, Sizes, TargetModes, inner_targets
from sstcast.models.classic import Classic
from sstcast.models.each import OBSERVED
from sstcast.settings import models as settings
from sstcast.verify.scores import mean

ALL = 999  # modes


class OnModes(Classic):
    """The base of `Cca` and `Pcr`."""

    modes: Mapping[str, Any] | None
    search: bool
    blocks: int
    scales_: np.ndarray
    coef_: np.ndarray  # [feature, target]
    intercept_: np.ndarray
    sizes_: np.ndarray  # those that it has
    by_target = ("coef", "intercept", "ranked")
    found: Modes | None = None  # a stored model has none
    targets: dict[tuple[bytes, int, bool], Any] | None = None  # only while one fold's dynamical models are fitted

    @property
    @abstractmethod
    def most(self) -> Sizes: ...

    @abstractmethod
    def candidates(self, targets: int) -> np.ndarray:
        """The rows of `Sizes` that a search tries."""

    @abstractmethod
    def with_sizes(self, stated: Any) -> Self:
        """A copy that does not search, from an item of `modes`."""

    @abstractmethod
    def stated(self, sizes: Sizes) -> Any:
        """As an item of `modes`."""

    @property
    def reads_forecasts(self) -> ForecastReading:
        return ForecastReading(modes=max(self.for_member(name).most.x_modes for name in ["", *(self.modes or ())]))

    def for_member(self, name: str) -> Self:
        return self.with_sizes(self.modes[name]) if self.modes and name in self.modes else self

    def leaves_rows_out(self, training: TrainingSet) -> bool:
        """A search must be made again without a row, so that its error is not one that the search has lessened."""
        return training.has_forecasts and not any(self.for_member(name).search for name in self.shares(training))

    def check(self, sets: Sequence[TrainingSet]) -> None:
        names = list(dict.fromkeys(feature.source for feature in sets[-1].features if feature.role == "forecast"))
        if self.modes and not names:
            raise InputError("model.modes is for data=dynamical; set model.x_modes, and model.search=false")
        if unknown := [name for name in self.modes or () if name not in (*names, OBSERVED)]:
            raise InputError(f"model.modes names {unknown[0]}, and the dynamical models are {', '.join(names)}")

    def _fit_each(self, training: TrainingSet) -> Model:
        sharing = copy(self)
        sharing.targets = {}
        return Classic._fit_each(sharing, training)

    def _targets_of(self, training: TrainingSet) -> tuple[TargetModes, list[InnerTarget]]:
        """Found once for all the dynamical models of a fold that have the same years."""
        known, most = {} if self.targets is None else self.targets, self.most.y_modes
        key = training.timing.time.tobytes(), most, self.search
        if key not in known:
            inner = inner_targets(training.y, training.inner_folds(self.blocks), most) if self.search else []
            known[key] = TargetModes.of(training.y, most), inner
        return known[key]

    def fitted(self, training: TrainingSet) -> Self:
        target, inner = self._targets_of(training)
        sizes = self.most
        if self.search:
            candidates, errors = self._errors(training, inner)
            sizes = Sizes(*candidates[errors.argmin()])
        scales = _scales(training)
        features = flat(training.x * scales)
        found = Modes(features, target, self.most.x_modes)
        sizes = found.at_most(sizes)
        coef = found.whitening @ found.maps(np.array([sizes]))[0] @ found.y_patterns
        intercept = mean(training.y) - features.mean(axis=0) @ coef
        fitted = self.with_arrays({"scales": scales, "coef": coef, "intercept": intercept, "sizes": np.array(sizes)})
        fitted.found, fitted.targets = found, None
        return fitted

    def errors(self, training: TrainingSet, folds: Sequence[Fold]) -> tuple[np.ndarray, np.ndarray]:
        """The `candidates`, and each one's sum of squared errors on the folds' test rows, less a constant."""
        return self._errors(training, inner_targets(training.y, folds, self.most.y_modes))

    def _errors(self, training: TrainingSet, inner: list[InnerTarget]) -> tuple[np.ndarray, np.ndarray]:
        features = flat(training.x * _scales(training))
        candidates = self.candidates(training.y.shape[1])
        errors = np.zeros(len(candidates))
        for (train, test), target, y_series in inner:
            found = Modes(features[train], target, self.most.x_modes)
            x_series = (features[test] - features[train].mean(axis=0)) @ found.whitening
            errors += ((x_series @ found.maps(candidates) - y_series) ** 2).sum(axis=(1, 2))
        return candidates, errors

    def regression(self, x: np.ndarray) -> np.ndarray:
        return flat(x * self.scales_) @ self.coef_ + self.intercept_

    def left_out(self, training: TrainingSet) -> np.ndarray:
        """Its regression and its pairs are fitted without each row. The modes stay."""
        assert self.found
        return self.untransformed(self.found.left_out(Sizes(*self.sizes_)))

    def released(self) -> Model:
        """With its sizes and its pairs, but only one target's patterns."""
        assert self.found
        fitted = cast(Self, self.of_target(0))
        fitted.found = copy(self.found)
        fitted.found.y_patterns = self.found.y_patterns[:, [0]]
        return fitted

    def pairs_found(self) -> Pairs:
        assert self.found
        return self.found.pairs(Sizes(*self.sizes_))


class Cca(settings.Cca, OnModes):
    """Canonical correlation analysis. For a lone series it is a regression on the predictors' leading modes.

    Each dynamical model gets one of its own, and their forecasts are averaged.

    Parameters
    ----------
    x_modes, y_modes : int
        Of the predictors, and of the targets.
    pairs : int
        Of canonical patterns.
    search : bool
        Whether those three are upper limits, below which inner folds choose.
    blocks : int
        Those inner folds.
    transform : "none" or "normal"
        Whether the target is made normal through its ranks, and the forecasts are turned back.
    modes : dict, optional
        Fixes those three for the dynamical models that it names, as in {"cfs": [3, 1, 1]}.
    threads : int, optional

    Examples
    --------
    >>> Cca(x_modes=5, y_modes=3, pairs=2, search=False)
    Cca(pairs=2, search=False, x_modes=5, y_modes=3)
    """

    @property
    def most(self) -> Sizes:
        return Sizes(self.x_modes, self.y_modes, self.pairs)

    def candidates(self, targets: int) -> np.ndarray:
        sizes = 1 + np.indices((self.x_modes, min(self.y_modes, targets), self.pairs)).reshape(3, -1).T
        return sizes[sizes[:, 2] <= sizes[:, :2].min(axis=1)]

    def with_sizes(self, stated: Any) -> Self:
        return copy(self).set_params(**Sizes(*stated)._asdict(), search=False, modes=None)

    def stated(self, sizes: Sizes) -> Any:
        return [int(size) for size in sizes]


class Pcr(settings.Pcr, OnModes):
    """Principal component regression: each place on the predictors' leading modes, as many for all the places.

    Each dynamical model gets one of its own, and their forecasts are averaged.

    Parameters
    ----------
    x_modes : int
    search : bool
        Whether that is an upper limit, below which inner folds choose.
    blocks : int
        Those inner folds.
    transform : "none" or "normal"
        Whether the target is made normal through its ranks, and the forecasts are turned back.
    modes : dict, optional
        Fixes `x_modes` for the dynamical models that it names, as in {"cfs": 3}.
    threads : int, optional

    Examples
    --------
    >>> Pcr(x_modes=3, search=False)
    Pcr(search=False, x_modes=3)
    """

    @property
    def most(self) -> Sizes:
        return Sizes(self.x_modes, ALL, ALL)

    def candidates(self, targets: int) -> np.ndarray:
        return np.array([Sizes(count, ALL, ALL) for count in range(1, self.x_modes + 1)])

    def with_sizes(self, stated: Any) -> Self:
        return copy(self).set_params(x_modes=stated, search=False, modes=None)

    def stated(self, sizes: Sizes) -> Any:
        return int(sizes.x_modes)


def _scales(training: TrainingSet) -> np.ndarray:
    """Scaling gave every EOF the same variance. These put them back in order."""
    scales = training.ranks**-1
    scales[training.with_role("calendar")] = 0
    return scales
