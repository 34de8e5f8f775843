"""The model: the regressions' posterior mean and variance, on top of an operator's forecast where there is one."""

from collections.abc import Sequence
from copy import copy
from dataclasses import fields, replace
from functools import partial
from typing import Self, cast

import numpy as np

from sstcast.data.task import ForecastReading
from sstcast.models.auto.combination import READING, Combination
from sstcast.models.auto.operator import Operator, fit_operator
from sstcast.models.auto.posterior import Posterior, is_yearly, terms_of
from sstcast.models.auto.terms import summarised
from sstcast.models.base import Model, TrainingSet
from sstcast.parallel import map_threads, threads_for
from sstcast.settings import models as settings

FIRST_ROWS_PER_SAMPLE = 4.0  # with fewer, a first fit of months would hide its errors
ROUGH_MIXES = 16  # of a fit that only fills gaps
VARIANCE_FLOATS = 2**20  # of [mix, row, place] at a time
OPERATOR_DOUBT = 0.15  # the prior's standard deviation of the operator's weight, about 1


class Auto(settings.Auto, Model):
    """Many regressions on all that is known, averaged by their evidence in the training years.

    Besides the task's predictors it reads the trend, each place's own last months and, with `Oceans`, the sea near it.
    Where nothing predicts, it gives climatology. Its forecast is the mean of a distribution that it gives itself.
    A monthly series and its indices are first stepped on together, month by month, and the regressions add to that.
    With dynamical models it weighs each one's forecast at the places, its patterns and the observations together.

    Parameters
    ----------
    strength : float
        Multiplies the variance that every predictor is expected to explain.
    sharing : float
        How much the evidence at other places counts. At 0, each place is forecast as it would be alone.
    mixes : int
        Regressions, each with its own groups of predictors and their strengths. A monthly task, or one with
        dynamical models, has a quarter as many.
    ocean : bool
        Whether a monthly task with SST also weighs the forecast of the ocean model that ships with sstcast.
    threads : int, optional

    Examples
    --------
    >>> Auto(sharing=0)
    Auto(sharing=0)
    """

    means_: np.ndarray  # as in `Terms`
    calendar_: np.ndarray
    shared_: np.ndarray  # [summary and predictor, term]
    shared_coef_: np.ndarray  # [term, target]
    local_summaries_: np.ndarray  # [term]
    local_predictors_: np.ndarray  # [term, locality]
    local_coef_: np.ndarray  # [term, target]
    locality_: np.ndarray  # [target]
    intercept_: np.ndarray
    rows_per_sample_: np.ndarray
    # If it has an operator, each of that one's arrays too, as `operator_NAME_`.
    by_target = ("shared_coef", "local_coef", "locality", "intercept")
    training: TrainingSet | None = None  # for `variance`; a stored model has none

    @property
    def operator(self) -> Operator | None:
        """Of a fitted model."""
        if not hasattr(self, "operator_coef_"):
            return None
        return Operator(**{field.name: getattr(self, f"operator_{field.name}_") for field in fields(Operator)})

    @property
    def reads_sequence(self) -> bool:
        return True

    @property
    def reads_surroundings(self) -> bool:
        return True

    @property
    def separable(self) -> bool:
        return False

    @property
    def reads_forecasts(self) -> ForecastReading:
        return READING

    def leaves_rows_out(self, training: TrainingSet) -> bool:
        return training.has_forecasts

    def check(self, sets: Sequence[TrainingSet]) -> None:
        if not sets[-1].has_forecasts:
            terms_of(sets[-1])

    def fit_folds(self, sets: Sequence[TrainingSet]) -> Sequence[Model]:
        threads = threads_for(self.mixes * sets[0].y.size // 8, self.threads)
        if sets[0].has_forecasts:
            return map_threads(partial(Combination.fit, settings=self), sets, threads=threads, label="Auto")
        return map_threads(self._fit, sets, threads=threads, label="Auto")

    def _fit(self, training: TrainingSet) -> Self:
        if stepping := fit_operator(training):
            return self._fit_on_top(training, *stepping)
        rows_per_sample = 1.0 if is_yearly(training) else FIRST_ROWS_PER_SAMPLE
        if training.with_gaps is not None:
            rough = copy(self).set_params(mixes=ROUGH_MIXES)._fit_with(training, rows_per_sample)
            training = _refilled(training, training.with_gaps, rough.predict(training.x))
        if not is_yearly(training):
            errors = training.y - self._fit_with(training, rows_per_sample).predict(training.x)
            rows_per_sample = _rows_per_sample(training, errors)
        return self._fit_with(training, rows_per_sample)

    def _fit_on_top(self, training: TrainingSet, operator: Operator, held_out: np.ndarray) -> Self:
        """The regressions fit the errors that the operator makes out of sample, so their variance is the whole's."""
        time = training.timing.time - training.timing.time.mean()
        errors = training.y[:, 0] - held_out
        noise = errors - errors.mean() - time * (time @ errors) / (time @ time)  # a trend is the regressions' to find
        rows_per_sample = _rows_per_sample(training, noise)
        # The weight's posterior mean. A poor operator loses it, and one that runs away loses it all.
        precision_of_prior = rows_per_sample * max(min(noise.var(), training.y.var()), 1e-12) / OPERATOR_DOUBT**2
        weight = np.clip(1 + held_out @ errors / (held_out @ held_out + precision_of_prior), 0, 1)
        fitted = self._fit_with(replace(training, y=training.y - weight * held_out[:, None]), rows_per_sample)
        weighted = replace(operator, gain=weight * operator.gain)
        return fitted.with_arrays({f"operator_{name}": array for name, array in vars(weighted).items()})

    def _fit_with(self, training: TrainingSet, rows_per_sample: float) -> Self:
        posterior = Posterior(training, self, rows_per_sample)
        terms, locality = posterior.terms, posterior.locality
        coef = np.empty((len(terms.weights), len(locality)), np.float32)
        for block in posterior.blocks():
            coef[:, block.places] = posterior.coefficients(block)
        shared_coef, local_coef = np.split(coef, [len(posterior.shared_centre)])
        shared_coef /= posterior.shared_scale[:, None]
        local_coef /= posterior.local_scale[:, 0, locality]
        at_centre = posterior.shared_centre @ shared_coef + (posterior.local_centre[:, 0, locality] * local_coef).sum(0)
        fitted = self.with_arrays(
            {
                "means": terms.means,
                "calendar": terms.calendar,
                "shared": terms.shared[:2],
                "shared_coef": shared_coef,
                "local_summaries": terms.local[0],
                "local_predictors": terms.local_predictors,
                "local_coef": local_coef,
                "locality": locality,
                "intercept": training.y.mean(axis=0) - at_centre,
                "rows_per_sample": np.array(rows_per_sample),
            }
        )
        fitted.training = training
        return fitted

    def predict(self, x: np.ndarray) -> np.ndarray:
        summaries = summarised(x, self.means_, self.calendar_)
        forecast = summaries[:, self.shared_[0], self.shared_[1]] @ self.shared_coef_ + self.intercept_
        for summary, predictors, coef in zip(
            self.local_summaries_, self.local_predictors_, self.local_coef_, strict=True
        ):
            forecast += summaries[:, summary, predictors[self.locality_]] * coef
        if operator := self.operator:
            forecast += operator.predict(x)[:, None]
        return forecast

    def variance(self, x: np.ndarray) -> np.ndarray | None:
        """The posterior is found again: keeping it would take a hundred times the memory of the coefficients."""
        if self.training is None:
            return None
        posterior = Posterior(self.training, self, float(self.rows_per_sample_))
        shared, local = posterior.standard_terms(x)
        variance = np.empty((len(x), len(self.locality_)))
        noise = np.empty(len(self.locality_))
        for places, fits, weights, lent_slopes in posterior.blocks():
            noise[places] = (weights * fits.noise).sum(axis=0)
            stride = max(VARIANCE_FLOATS // weights.size, 1)
            for rows in (slice(first, first + stride) for first in range(0, len(x), stride)):
                of_places = posterior.of_places(shared[rows], local[:, rows], places, lent_slopes)
                variance[rows, places] = fits.variance(weights, shared[rows], of_places)
        if self.training.with_gaps is None:
            return variance
        # The noise was enlarged, to make up for the gaps. The doubt about the coefficients is right as it is.
        return variance - noise * (1 - _share_known(self.training.with_gaps))

    def of_target(self, column: int) -> Self:
        fitted = cast(Self, super().of_target(column))
        fitted.training = None
        return fitted

    def released(self) -> Self:
        """Without its training set and its coefficients, which are many times the size of its forecasts."""
        fitted = copy(self)
        fitted.training = None
        fitted.locality_ = self.locality_[:1].copy()
        del fitted.shared_coef_, fitted.local_coef_, fitted.intercept_
        return fitted

    def predictors_read(self, predictors: int) -> np.ndarray:
        local = [of_term[self.locality_[0]] for of_term in self.local_predictors_]
        return np.isin(np.arange(predictors), [*self.shared_[1], *local, *self.calendar_])

    def joined(self, parts: Sequence[Self]) -> Self:
        (whole,) = parts  # its targets are never cut apart
        return whole


def _rows_per_sample(training: TrainingSet, errors: np.ndarray) -> float:
    """How many months count as one sample: the variance of a year's sum of errors, over the sum of their variances."""
    years = training.timing.time // 12
    starts = np.flatnonzero(np.diff(years, prepend=-1))
    ratio = (np.add.reduceat(errors, starts) ** 2).sum() / max((errors**2).sum(), 1e-12)
    return float(np.clip(ratio, 1, max(len(years) / len(starts), 1)))


def _refilled(training: TrainingSet, with_gaps: np.ndarray, fitted: np.ndarray) -> TrainingSet:
    """A gap takes its fitted value, and the other errors count for more, so that the evidence is that of fewer rows."""
    errors = with_gaps - fitted
    return replace(training, y=fitted + np.nan_to_num(errors) / _share_known(errors))


def _share_known(with_gaps: np.ndarray) -> np.ndarray:
    return np.isfinite(with_gaps).sum(axis=0).clip(min=1) / len(with_gaps)
