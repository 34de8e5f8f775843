"""The search: one process asks for a batch of trials, fits them together, and tells their scores."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np
import optuna
from optuna import Study, Trial
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.trial import TrialState

from sstcast.errors import InputError
from sstcast.hindcast.pipeline import Pipeline, Settings, Tuned
from sstcast.models.fitting import Fitter, fit_here
from sstcast.settings.commands import Bayes, Grid, Winner
from sstcast.tuning.choice import Choice, on_evidence
from sstcast.tuning.periods import Period, periods
from sstcast.tuning.scoring import YEARLY_ERRORS, Scorer
from sstcast.tuning.space import Space, as_begun, axes, grid, suggest

log = logging.getLogger(__name__)

STARTUP_TRIALS = 8  # that are drawn at random and never pruned
KEPT_PERCENT = 65  # a trial goes on if its first inner fold is among this share of the finished trials'
WINDOW = "extractor.window"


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
    # The pipeline's own values of the keys in the space. `bayes` tries them first, where the space holds them.
    defaults: Settings = field(default_factory=dict)
    winner: Winner = Bayes.winner


class Scores(Protocol):
    """What a search asks of `Scorer` or `SimulationScorer`."""

    def tell(self, study: Study, batch: Sequence[tuple[Trial, Settings]], stages: list[slice]) -> None: ...

    def errors_of(self, settings: Settings) -> list[float] | Exception: ...


def tune(
    pipeline: Pipeline,
    search: Search,
    *,
    storage: BaseStorage | None = None,
    fit: Fitter = fit_here,
    report: Callable[[Study], None] = lambda study: None,
) -> tuple[Pipeline, list[Study]]:
    """The pipeline with the chosen settings, and a study for each case and period. No test year is scored.

    The pipeline's own settings, its defaults, are left only for a trial whose gain is unlikely to be luck;
    `Choice.of(study)` says which were chosen, and why.
    A `storage` that holds these studies already is continued. `report` is called whenever trials have finished.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = storage or InMemoryStorage()
    if pipeline.pretrains_a_network:
        return _tuned_on_simulations(pipeline, search, storage, report)
    widest, found = search_periods(pipeline, search)
    # Where folds differ, the pipeline that they share has the longest window, so the default one must be named.
    kept = {WINDOW: pipeline.extractor.window} if WINDOW in search.space else {}
    if len(found) > 1 and pipeline.extractor.steps > widest.extractor.steps:  # the folds have no rows for a longer one
        kept = {WINDOW: widest.extractor.window}
    studies, tuned = [], []
    for of_case, period in found:
        scorer = Scorer(of_case, period, fit)
        study = _search(scorer, period.label, search, storage, report)
        choice = _choose(study, scorer, replace(search, defaults=search.defaults | kept), kept)
        choice.store(study)
        studies.append(study)
        settings = kept if choice.trial is None else choice.settings(study)
        tuned.append(Tuned(period.serves, dict(settings), **period.case.labels))

    last_periods = {period.case: period for _, period in found}
    tuned_before = max(period.serves[0] for period in last_periods.values())
    history: dict[str, Any] = {"tuned_before": tuned_before, "untuned": (pipeline.extractor, pipeline.model)}
    if len(found) == 1:
        alone = replace(pipeline.with_settings(tuned[0].settings), **history)
        # A shorter window adds early samples, and a split by shares would then test a year that the search has read.
        if WINDOW not in search.space or alone.plan().first_years[0] >= tuned_before:
            return alone, studies
    return replace(widest, tuned=tuple(tuned), **history), studies


def _tuned_on_simulations(
    pipeline: Pipeline, search: Search, storage: BaseStorage, report: Callable[[Study], None]
) -> tuple[Pipeline, list[Study]]:
    """One search serves every fold and case, and spends no year."""
    from sstcast.tuning.on_simulations import HELD_OUT_MODELS, SimulationScorer  # torch is slow to import

    scorer = SimulationScorer(pipeline)
    study = _search(scorer, HELD_OUT_MODELS, replace(search, batch=1), storage, report)  # they share no stack
    choice = _choose(study, scorer, search, {})
    choice.store(study)
    return pipeline.with_settings({} if choice.trial is None else choice.settings(study)), [study]


def search_periods(pipeline: Pipeline, search: Search) -> tuple[Pipeline, list[tuple[Pipeline, Period]]]:
    """The pipeline of the longest window in the space, whose folds they serve; and each with its case's pipeline.

    Were it the longest window that wins, one period's winner would change another's rows.
    """
    windows = axes(search.space, 2).get(WINDOW)
    widest = pipeline.with_settings({WINDOW: max(windows)} if windows else {})
    cases = zip(pipeline.by_case(), widest.by_case(), strict=True)
    return widest, [(of_case, period) for of_case, wide in cases for period in periods(wide.plan(), search.folds)]


def _search(scorer: Scores, name: str, search: Search, storage: BaseStorage, report: Callable[[Study], None]) -> Study:
    pruner = optuna.pruners.PercentilePruner(KEPT_PERCENT, n_startup_trials=STARTUP_TRIALS)
    study = optuna.create_study(
        storage=storage, study_name=name, direction="maximize", pruner=pruner, load_if_exists=True
    )
    search = replace(search, space=as_begun(search.space, study))
    points = grid(search.space, search.points) if search.method == "grid" else None
    total = search.trials or 0
    if points:
        total = min(search.trials or len(points), len(points))
    study_id = storage.get_study_id_from_name(name)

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

    report(study)
    for first in range(0, total, search.batch):
        finished = {trial.number for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()}
        numbers = [number for number in range(first, min(first + search.batch, total)) if number not in finished]
        if numbers:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                batch = [open_trial(number) for number in numbers]
            # Until there are trials to compare with, all the inner folds can share one stack.
            staged = search.prune and search.folds > 1 and len(finished) >= STARTUP_TRIALS
            scorer.tell(study, batch, [slice(1), slice(1, None)] if staged else [slice(None)])
            report(study)
            _log_progress(study, total)
    if not study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        raise InputError(f"every trial failed; the first: {study.trials[0].user_attrs.get('error')}")
    return study


def _choose(study: Study, scorer: Scores, search: Search, kept: Settings) -> Choice:
    # The defaults are scored anew by each command: they may lie outside the space, and are no part of a study.
    of_defaults = scorer.errors_of(kept)
    if isinstance(of_defaults, Exception):
        cause = str(of_defaults) or type(of_defaults).__name__
        why = f"it is the best, and the defaults failed on the inner folds ({cause})"
        return Choice(study.best_trial.number, why, search.defaults, None)

    defaults_value = 1 - sum(of_defaults)
    if search.winner == "best":
        values = f"its inner msss is {study.best_value:.3f}, and the defaults' {defaults_value:.3f}"
        why = f"tune.winner=best takes the best trial; {values}"
        return Choice(study.best_trial.number, why, search.defaults, defaults_value)
    trial, why = on_evidence(of_defaults, _errors_of_trials(study, scorer))
    return Choice(trial, why, search.defaults, defaults_value)


def _errors_of_trials(study: Study, scorer: Scores) -> dict[int, list[float]]:
    """By number. A complete trial that was stored without them is fitted again, once."""
    found = {}
    added = study.user_attrs  # a finished trial takes no more attributes, so the study holds these
    for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
        key = f"{YEARLY_ERRORS}/{trial.number}"
        errors = trial.user_attrs.get(YEARLY_ERRORS) or added.get(key)
        if errors is None:
            log.info("Fitting trial %d again, since it was stored without each year's error", trial.number)
            errors = scorer.errors_of(trial.params)
            if isinstance(errors, Exception):
                log.warning("Trial %d cannot win, since it now fails: %s", trial.number, errors)
                continue
            study.set_user_attr(key, errors)
        found[trial.number] = errors
    return found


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
