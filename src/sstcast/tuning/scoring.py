"""Scoring settings on the inner folds of a period."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from optuna import Study, Trial
from optuna.trial import TrialState

from sstcast.errors import InputError
from sstcast.hindcast import Plan
from sstcast.hindcast.forecaster import Forecaster
from sstcast.hindcast.pipeline import Pipeline, Settings
from sstcast.models.base import FitJob, Model
from sstcast.models.fitting import Fitter
from sstcast.tuning.evidence import yearly_errors
from sstcast.tuning.periods import Period

YEARLY_ERRORS = "yearly_errors"  # the attribute of a complete trial that holds them
LOSS_CURVES = "loss_curves"  # that of a trial of pre-training
NOT_FINITE = "its forecasts are not finite"


class Scorer:
    """Settings that differ only in the model share one plan."""

    def __init__(self, pipeline: Pipeline, period: Period, fit: Fitter) -> None:
        self.pipeline = replace(pipeline, split=period)
        self.years = [year for block in period.blocks for year in block]
        self.fit = fit
        self._plan_with = lru_cache(maxsize=4)(self._plan)

    def tell(self, study: Study, batch: Sequence[tuple[Trial, Settings]], stages: list[slice]) -> None:
        """Each stage fits some inner folds of all the trials that are left. A trial's value is `msss` over them all."""

        def fail(trial: Trial, error: Exception) -> None:
            trial.set_user_attr("error", str(error) or type(error).__name__)
            study.tell(trial, state=TrialState.FAIL)

        alive: list[tuple[Trial, Model, Plan, list[Forecaster]]] = []
        for trial, settings in batch:
            try:
                alive.append((trial, *self._job(settings), []))
            except InputError as error:
                fail(trial, error)
        for stage in stages:
            outcomes = self.fit([FitJob(model, plan.sets[stage]) for _, model, plan, _ in alive])
            current, alive = alive, []
            for (trial, model, plan, done), outcome in zip(current, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    fail(trial, outcome)
                    continue
                done += plan.only(stage).forecasters(outcome)
                predictions = plan.only(slice(len(done))).forecast(done, persistence=False).predictions
                first_fold_msss = predictions.take(slice(len(plan.folds[0].test))).msss()
                msss = predictions.msss()
                if not np.isfinite([first_fold_msss, msss]).all():
                    fail(trial, ValueError(NOT_FINITE))
                    continue
                with warnings.catch_warnings(action="ignore"):  # the second stage, and a resumed trial, report it again
                    trial.report(first_fold_msss, step=0)
                if len(done) == len(plan.folds):
                    trial.set_user_attr(YEARLY_ERRORS, yearly_errors(predictions, self.years))
                    study.tell(trial, msss)
                elif trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                else:
                    alive.append((trial, model, plan, done))

    def errors_of(self, settings: Settings) -> list[float] | Exception:
        """Their `yearly_errors`, or why they have none. This is no trial, and no study learns of it."""
        try:
            model, plan = self._job(settings)
        except InputError as error:
            return error
        (outcome,) = self.fit([FitJob(model, list(plan.sets))])
        if isinstance(outcome, Exception):
            return outcome
        predictions = plan.forecast(plan.forecasters(outcome), persistence=False).predictions
        if not np.isfinite(predictions.msss()):
            return ValueError(NOT_FINITE)
        return yearly_errors(predictions, self.years)

    def _job(self, settings: Settings) -> tuple[Model, Plan]:
        shared = tuple((key, value) for key, value in settings.items() if key.startswith("extractor."))
        return self.pipeline.with_settings(settings).model, self._plan_with(shared)

    def _plan(self, extractor_settings: tuple[tuple[str, object], ...]) -> Plan:
        return self.pipeline.with_settings(dict(extractor_settings)).plan()
