"""Each place from each dynamical model's forecast for that place."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from sstcast.data.task import ForecastReading
from sstcast.errors import InputError
from sstcast.models.base import Model, TrainingSet, flat
from sstcast.models.classic import Classic
from sstcast.models.forecasts import ModelColumns, model_columns
from sstcast.settings import models as settings


class Local(settings.Local, Classic):
    """A regression at each place on a dynamical model's forecast there. The models' regressions are averaged.

    Parameters
    ----------
    transform : "none" or "normal"
        Whether the target is made normal through its ranks, and the forecasts are turned back.
    threads : int, optional

    Examples
    --------
    >>> Local(transform="normal")
    Local(transform='normal')
    """

    site_: np.ndarray  # [target]: its predictor
    slope_: np.ndarray  # NaN where the model does not reach
    intercept_: np.ndarray
    by_target = ("site", "slope", "intercept", "ranked")

    @property
    def reads_forecasts(self) -> ForecastReading:
        return ForecastReading(modes=1, at_places=True)

    def reads(self, columns: ModelColumns) -> np.ndarray:
        return columns.places[0]

    def check(self, sets: Sequence[TrainingSet]) -> None:
        last, name = sets[-1], type(self).__name__.lower()
        if not last.has_forecasts:
            raise InputError(f"model={name} calibrates dynamical models, so it needs data=dynamical")
        if last.with_role(""):
            raise InputError(f"model={name} reads only the dynamical models; leave out the field and the indices")
        for model, columns in model_columns(last.features).items():
            if not np.ptp(last.x[:, -1, self.reads(columns)], axis=0).any():
                raise InputError(
                    f"model={name} reads each model at the target's places, and {model} does not reach any; "
                    "leave it out, or choose a model that reads patterns: auto, cca or pcr"
                )

    def fit_folds(self, sets: Sequence[TrainingSet]) -> Sequence[Model]:
        if not sets[0].has_forecasts:
            self.check(sets)
        return super().fit_folds(sets)

    def fitted(self, training: TrainingSet) -> Self:
        assert training.sites is not None
        site = training.sites.clip(max=training.x.shape[2] - 1)  # an index serves every place
        x, y = flat(training.x)[:, site], training.y
        centre, spread = x.mean(axis=0), x.std(axis=0)
        spread = np.where(spread > 1e-9, spread, np.nan)
        slope = self._correlation((x - centre) / spread, y) * y.std(axis=0) / spread
        return self.with_arrays({"site": site, "slope": slope, "intercept": y.mean(axis=0) - slope * centre})

    def _correlation(self, standard_x: np.ndarray, y: np.ndarray) -> np.ndarray | float:
        return (standard_x * y).mean(axis=0) / y.std(axis=0).clip(min=1e-12)

    def regression(self, x: np.ndarray) -> np.ndarray:
        return flat(x)[:, self.site_] * self.slope_ + self.intercept_


class Mean(Local):
    """The equal-weight mean of the dynamical models, each given the observed mean and variance at each place.

    Parameters
    ----------
    transform : "none" or "normal"
        With "normal", each is given the whole observed distribution.
    threads : int, optional

    Examples
    --------
    >>> Mean()
    Mean()
    """

    def _correlation(self, standard_x: np.ndarray, y: np.ndarray) -> np.ndarray | float:
        return 1.0
