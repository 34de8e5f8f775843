"""What the methods that CPT's users know have in common: the transform to normal, and a fit for each model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from sstcast.models.base import Model, TrainingSet
from sstcast.models.each import EVERY_YEAR, OBSERVED, EachModel, Share
from sstcast.models.forecasts import ModelColumns, model_columns
from sstcast.parallel import map_threads, threads_for
from sstcast.settings.models import Transform


class Classic(Model):
    """A subclass gives `fitted` and `regression`. With dynamical models, each gets a fit, and those are averaged."""

    transform: Transform
    threads: int | None
    ranked_: np.ndarray  # [row, target]: the training targets in ascending order, if they were transformed

    @property
    def separable(self) -> bool:
        return False

    @abstractmethod
    def fitted(self, training: TrainingSet) -> Self:
        """To targets that have been transformed."""

    @abstractmethod
    def regression(self, x: np.ndarray) -> np.ndarray:
        """[row, target] forecasts of those."""

    def reads(self, columns: ModelColumns) -> np.ndarray:
        return columns.patterns

    def for_member(self, name: str) -> Self:
        return self

    def shares(self, training: TrainingSet) -> dict[str, Share]:
        """Of each dynamical model, and of all the observed predictors together."""
        shares = {
            name: Share(columns.has_year, self.reads(columns))
            for name, columns in model_columns(training.features).items()
        }
        if observed := training.with_role(""):
            shares[OBSERVED] = Share(EVERY_YEAR, np.array(observed))
        return shares

    def fit_folds(self, sets: Sequence[TrainingSet]) -> Sequence[Model]:
        threads = threads_for(max(sets[0].x.size, sets[0].y.size), self.threads)
        fit = self._fit_each if sets[0].has_forecasts else self._fit
        return map_threads(fit, sets, threads=threads, label=type(self).__name__)

    def _fit_each(self, training: TrainingSet) -> Model:
        shares = self.shares(training)
        members = {name: self.for_member(name)._fit(share.of(training)) for name, share in shares.items()}
        return EachModel(members, list(shares.values()), training.y.shape[1])

    def _fit(self, training: TrainingSet) -> Model:
        fitted = self.fitted(self.transformed(training))
        return fitted if self.transform == "none" else fitted.with_arrays({"ranked": np.sort(training.y, axis=0)})

    def transformed(self, training: TrainingSet) -> TrainingSet:
        if self.transform == "none":
            return training
        return replace(training, y=ndtri(rankdata(training.y, axis=0) / (len(training.y) + 1)))

    def untransformed(self, forecasts: np.ndarray) -> np.ndarray:
        """The training value of that rank. A forecast is then a median, and never passes the record."""
        if self.transform == "none":
            return forecasts
        count = len(self.ranked_)
        position = (ndtr(np.nan_to_num(forecasts)) * (count + 1) - 1).clip(0, count - 1)
        below, above = (np.take_along_axis(self.ranked_, side(position).astype(int), 0) for side in (np.floor, np.ceil))
        return np.where(np.isnan(forecasts), np.nan, below + (above - below) * (position % 1))

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.untransformed(self.regression(x))

    def joined(self, parts: Sequence[Self]) -> Self:
        (whole,) = parts  # its targets are never cut apart
        return whole
