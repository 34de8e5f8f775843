"""The search: one process asks for a batch of trials, fits them together, and tells their scores."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import optuna
from optuna import Study, Trial
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.trial import TrialState

from sstcast.errors import InputError
from sstcast.hindcast import Plan
from sstcast.hindcast.forecaster import Forecaster
from sstcast.hindcast.pipeline import Pipeline, Settings, Tuned
from sstcast.models.base import FitJob
from sstcast.models.fitting import Fitter, fit_here
from sstcast.settings.commands import Bayes, Grid
from sstcast.tuning.periods import Period, periods
from sstcast.tuning.space import Space, axes, grid, suggest

log = logging.getLogger(__name__)

STARTUP_TRIALS = 8  # that are drawn at random and never pruned
KEPT_PERCENT = 65  # a trial goes on if its first inner fold is among this share of the finished trials'


@dataclass(frozen=True)
class Search:
    space: Space
    method: Literal["grid", "bayes"] = "bayes"
    trials: int | None = Bayes.trials  # for a grid, None is all of it
    points: int = Grid.points  # that a grid takes from a range
    folds: int = Bayes.folds
    batch: int = Bayes.batch  # trials fitted together
    prune: bool = Bayes.prune
    seed: int = 0
    defaults: Settings = field(default_factory=dict)  # `bayes` tries these first, where the space holds them


def tune(
    pipeline: Pipeline,
    search: Search,
    *,
    storage: BaseStorage | None = None,
    fit: Fitter = fit_here,
    report: Callable[[Study], None] = lambda study: None,
) -> tuple[Pipeline, list[Study]]:
    """The pipeline with the best settings, and a study for each case and period. No test year is scored.

    A `storage` that holds these studies already is continued. `report` is called whenever trials have finished.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = storage or InMemoryStorage()
    widest, found = search_periods(pipeline, search)
    studies = [_search(of_case, period, search, storage, fit, report) for of_case, period in found]
    last_periods = {period.case: period for _, period in found}
    tuned_before = max(period.serves[0] for period in last_periods.values())
    history: dict[str, Any] = {"tuned_before": tuned_before, "untuned": (pipeline.extractor, pipeline.model)}
    if len(found) == 1:
        return replace(pipeline.with_settings(studies[0].best_params), **history), studies
    tuned = tuple(
        Tuned(period.serves, study.best_params, **period.case.labels)
        for (_, period), study in zip(found, studies, strict=True)
    )
    return replace(widest, tuned=tuned, **history), studies


def search_periods(pipeline: Pipeline, search: Search) -> tuple[Pipeline, list[tuple[Pipeline, Period]]]:
    """The pipeline of the longest window in the space, whose folds they serve; and each with its case's pipeline.

    Were it the longest window that wins, one period's winner would change another's rows.
    """
    longest = {key: max(values) for key, values in axes(search.space, 2).items() if key == "extractor.window"}
    widest = pipeline.with_settings(longest)
    cases = zip(pipeline.by_case(), widest.by_case(), strict=True)
    return widest, [(of_case, period) for of_case, wide in cases for period in periods(wide.plan(), search.folds)]


def _search(
    pipeline: Pipeline,
    period: Period,
    search: Search,
    storage: BaseStorage,
    fit: Fitter,
    report: Callable[[Study], None],
) -> Study:
    pruner = optuna.pruners.PercentilePruner(KEPT_PERCENT, n_startup_trials=STARTUP_TRIALS)
    study = optuna.create_study(
        storage=storage, study_name=period.label, direction="maximize", pruner=pruner, load_if_exists=True
    )
    points = grid(search.space, search.points) if search.method == "grid" else None
    total = search.trials or 0
    if points:
        total = min(search.trials or len(points), len(points))
    study_id = storage.get_study_id_from_name(period.label)

    def open_trial(number: int) -> tuple[Trial, Settings]:
        """Seeded by its number, so that a search that was stopped goes on as it would have."""
        seed = int(np.random.SeedSequence([search.seed, number]).generate_state(1)[0])
        if points:
            study.sampler = optuna.samplers.PartialFixedSampler(points[number], optuna.samplers.RandomSampler())
        else:
            study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS, constant_liar=True)
        if number == 0 and not points:
            start = {key: value for key, value in search.defaults.items() if value in search.space[key]}
            study.sampler = optuna.samplers.PartialFixedSampler(start, study.sampler)
        if number < len(study.get_trials(deepcopy=False)):
            trial = Trial(study, storage.get_trial_id_from_study_id_trial_number(study_id, number))
        else:
            trial = study.ask()
        return trial, suggest(trial, search.space)

    @lru_cache(maxsize=4)
    def plan_with(extractor_settings: tuple[tuple[str, object], ...]) -> Plan:
        return replace(pipeline, split=period).with_settings(dict(extractor_settings)).plan()

    def job_of(settings: Settings) -> tuple[Pipeline, Plan]:
        shared = tuple((key, value) for key, value in settings.items() if key.startswith("extractor."))
        return pipeline.with_settings(settings), plan_with(shared)

    report(study)
    for first in range(0, total, search.batch):
        finished = {trial.number for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()}
        numbers = [number for number in range(first, min(first + search.batch, total)) if number not in finished]
        if numbers:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                batch = [open_trial(number) for number in numbers]
            # Until there are trials to compare with, all the inner folds can share one stack.
            staged = search.prune and search.folds > 1 and len(finished) >= STARTUP_TRIALS
            _score(study, batch, job_of, [slice(1), slice(1, None)] if staged else [slice(None)], fit)
            report(study)
            _log_progress(study, total)
    if not study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        raise InputError(f"every trial failed; the first: {study.trials[0].user_attrs.get('error')}")
    return study


def _score(
    study: Study,
    batch: Sequence[tuple[Trial, Settings]],
    job_of: Callable[[Settings], tuple[Pipeline, Plan]],
    stages: list[slice],
    fit: Fitter,
) -> None:
    """Each stage fits some inner folds of all the trials that are left. A trial's value is `msss` over them all."""

    def fail(trial: Trial, error: Exception) -> None:
        trial.set_user_attr("error", str(error) or type(error).__name__)
        study.tell(trial, state=TrialState.FAIL)

    alive: list[tuple[Trial, Pipeline, Plan, list[Forecaster]]] = []
    for trial, settings in batch:
        try:
            alive.append((trial, *job_of(settings), []))
        except InputError as error:
            fail(trial, error)
    for stage in stages:
        outcomes = fit([FitJob(variant.model, plan.sets[stage]) for _, variant, plan, _ in alive])
        current, alive = alive, []
        for (trial, variant, plan, done), outcome in zip(current, outcomes, strict=True):
            if isinstance(outcome, Exception):
                fail(trial, outcome)
                continue
            done += plan.only(stage).forecasters(outcome)
            predictions = plan.only(slice(len(done))).forecast(done, persistence=False).predictions
            first_fold_msss = predictions.take(slice(len(plan.folds[0].test))).msss()
            msss = predictions.msss()
            if not np.isfinite([first_fold_msss, msss]).all():
                fail(trial, ValueError("its forecasts are not finite"))
                continue
            with warnings.catch_warnings(action="ignore"):  # the second stage, and a resumed trial, report it again
                trial.report(first_fold_msss, step=0)
            if len(done) == len(plan.folds):
                study.tell(trial, msss)
            elif trial.should_prune():
                study.tell(trial, state=TrialState.PRUNED)
            else:
                alive.append((trial, variant, plan, done))


def _log_progress(study: Study, total: int) -> None:
    trials = study.get_trials(deepcopy=False)
    pruned, failed = (sum(trial.state == state for trial in trials) for state in (TrialState.PRUNED, TrialState.FAIL))
    has_a_score = any(trial.state == TrialState.COMPLETE for trial in trials)
    best = f"; best inner msss {study.best_value:.3f}" if has_a_score else ""
    log.info(
        "Tuning on %s: %d of %d trials, %d pruned, %d failed%s",
        study.study_name,
        len(trials),
        total,
        pruned,
        failed,
        best,
    )
