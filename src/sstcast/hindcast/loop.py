"""The one loop over folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar, get_args

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.localities import Localities
from sstcast.data.samples import Fold, Samples, Timing
from sstcast.data.task import ForecastReading, Task
from sstcast.errors import InputError
from sstcast.extractors import Extractor
from sstcast.hindcast.dynamical import sites_of, with_reading
from sstcast.hindcast.extraction import cropped, extractor_for
from sstcast.hindcast.forecaster import Forecaster
from sstcast.hindcast.ocean import with_ocean_model
from sstcast.hindcast.on_demand import OnDemand
from sstcast.hindcast.preparation import Preparation
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.references import climatologies, persistences
from sstcast.hindcast.splits import Blocked, Split, require_training_years
from sstcast.hindcast.surroundings import with_surroundings
from sstcast.models.base import FitJob, Model, TrainingSet
from sstcast.models.fitting import Fitter, fit_here, fitted
from sstcast.parallel import map_threads, threads_for
from sstcast.settings.commands import BaselineName, Train
from sstcast.verify.predictions import MIN_TEST_SAMPLES, Predictions, Scoring

Part = TypeVar("Part")

MIN_TRAINING_YEARS = 10
MIN_INNER_ROWS = 3
# Values of [fold, sample, target], past which a plan makes again what it would otherwise keep:
LARGE = 2**22  # the training sets
HUGE = 2**26  # and the preparations
HUGE_FOLDS_AT_ONCE = 2


@dataclass(frozen=True)
class Hindcast:
    """What `hindcast` returns: the `predictions`, the `plan` of the folds, and each fold's fitted forecaster."""

    predictions: Predictions
    plan: "Plan"
    forecasters: list[Forecaster]  # one per fold


@dataclass(frozen=True)
class Plan:
    """A hindcast that has been prepared and checked, and needs only its training. Folds are in time order."""

    task: Task  # with only the predictor columns that the extractor reads
    protocol: Protocol
    baseline: BaselineName
    samples: Samples
    by_month: bool
    localities: Localities | None  # for a model that reads its surroundings
    threads: int | None
    folds: list[Fold]
    extractors: list[Extractor]
    preparations: Sequence[Preparation]
    sets: Sequence[TrainingSet]

    @property
    def is_large(self) -> bool:
        return isinstance(self.sets, OnDemand)

    @property
    def tested(self) -> np.ndarray:
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def first_years(self) -> list[int]:
        return _first_years(self.folds, self.samples.timing)

    def in_years(self, first: int, last: int) -> np.ndarray:
        years = self.samples.timing.time // 12
        return np.flatnonzero((years >= first) & (years <= last))

    def leaves_rows_out(self, models: Sequence[Model]) -> bool:
        """Whether the model of every fold does."""
        return all(model.leaves_rows_out(rows) for model, rows in zip(models, self.sets, strict=True))

    def only(self, folds: slice) -> "Plan":
        """With their training sets at hand."""
        some = replace(self, folds=self.folds[folds], extractors=self.extractors[folds])
        some = replace(some, preparations=self.preparations[folds])
        return replace(some, sets=some._sets_on_demand()[:] if self.is_large else self.sets[folds])

    def with_folds(self, folds: list[Fold], extractors: list[Extractor]) -> "Plan":
        """Prepares them."""
        size, last = len(folds) * self.samples.observed.size, len(folds) - 1

        def fit(number: int) -> tuple[Preparation, np.ndarray, np.ndarray]:
            how = extractors[number], self.protocol, self.baseline, self.by_month
            return Preparation.fit(self.task, self.samples, folds[number].train, *how)

        def prepare(number: int) -> tuple[Preparation, TrainingSet | None]:
            prepared, x, y = fit(number)
            if size > HUGE and number < last:
                return prepared.of_places(slice(0)), None
            return prepared, None if size > LARGE else self._training_set(folds[number], prepared, x, y)

        def prepared_again(number: int) -> Preparation:
            signed = kept[number]
            if number == last:
                return signed
            return replace(fit(number)[0], windows=signed.windows, predictor_scaling=signed.predictor_scaling)

        floats = sum(extractor_for(driver, extractors[0]).floats_per_fold(driver) for driver in self.task.predictors)
        threads = threads_for(self.samples.observed.size + floats, self.threads)
        if size > HUGE and threads != 1:
            threads = HUGE_FOLDS_AT_ONCE
        found = map_threads(prepare, range(len(folds)), threads=threads, label="Folds")
        kept = [preparation for preparation, _ in found]
        for number in reversed(range(last)):
            kept[number] = kept[number].signed_like(kept[number + 1])
        preparations = OnDemand(prepared_again, len(folds)) if size > HUGE else kept
        planned = replace(self, folds=folds, extractors=extractors, preparations=preparations)
        sets = planned._sets_on_demand() if size > LARGE else [training for _, training in found if training]
        return replace(planned, sets=sets)

    def _training_set(self, fold: Fold, prepared: Preparation, x: np.ndarray, y: np.ndarray) -> TrainingSet:
        with_gaps = prepared.with_gaps(fold.train) if self.localities else None
        known = prepared.features, prepared.season_scaling, self.localities, with_gaps, sites_of(self.task)
        return TrainingSet(x, y, self.samples.timing.take(fold.train), partial(inner_folds, self.protocol), *known)

    def _sets_on_demand(self) -> OnDemand[TrainingSet]:
        def make(number: int) -> TrainingSet:
            fold, prepared = self.folds[number], self.preparations[number]
            return self._training_set(fold, prepared, *prepared.scaled(fold.train))

        return OnDemand(make, len(self.folds))

    def run(self, model: Model, *, fit: Fitter = fit_here) -> Hindcast:
        return self.forecast(fit_plans([(self, [model] * len(self.folds))], fit)[0])

    def forecasters(self, models: Sequence[Model]) -> list[Forecaster]:
        """From a fitted model for each fold."""
        return [
            Forecaster(
                names=prepared.names,
                steps=prepared.windows[:1].shape[1],
                predictor_scaling=prepared.predictor_scaling,
                model=model,
                target_scaling=prepared.target_scaling,
                baseline=prepared.baseline,
                floor=prepared.bounds.low,
                ceiling=prepared.bounds.high,
                is_mean=model.reads_surroundings,
            )
            for prepared, model in zip(self.preparations, models, strict=True)
        ]

    def forecast(self, forecasters: list[Forecaster], *, persistence: bool = True) -> Hindcast:
        """Forecasters that were stored get this plan's signs for their EOFs."""
        time = self.samples.timing.time
        forecasters = [
            replace(forecaster, predictor_scaling=prepared.predictor_scaling)
            for forecaster, prepared in zip(forecasters, self.preparations, strict=True)
        ]

        def predict(number: int) -> dict[str, np.ndarray]:
            fold, prepared, forecaster = self.folds[number], self.preparations[number], forecasters[number]
            return {
                "observed": prepared.samples.observed[fold.test],
                "forecast": forecaster.forecast(time[fold.test], prepared.windows[fold.test]),
                "baseline": prepared.reference.at(time[fold.test]),
                **climatologies(prepared, fold),
                **(persistences(prepared, fold) if persistence else {}),
            }

        threads = threads_for(self.samples.observed.size, self.threads)
        parts = map_threads(predict, range(len(self.folds)), threads=threads, label="Forecasts")
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        scoring = Scoring.of(self.task.name, self.protocol.name, self.task.target.networks)
        return Hindcast(Predictions.of(time[self.tested], arrays, scoring), self, forecasters)


def fit_plans(work: Sequence[tuple[Plan, list[Model]]], fit: Fitter = fit_here) -> list[list[Forecaster]]:
    """Each plan comes with a model for each fold. All are fitted in one call, so that networks are one stack."""
    models_by_id = {id(model): model for _, models in work for model in models}
    sets_by_id: dict[int, list[TrainingSet]] = {key: [] for key in models_by_id}
    for prepared, models in work:
        for model, training in zip(models, prepared.sets, strict=True):
            sets_by_id[id(model)].append(training)
    outcomes = fit([FitJob(models_by_id[key], sets) for key, sets in sets_by_id.items()])
    # A model's fits come back in the order in which its sets were listed.
    fits = {key: iter(fitted(outcome)) for key, outcome in zip(sets_by_id, outcomes, strict=True)}
    return [prepared.forecasters([next(fits[id(model)]) for model in models]) for prepared, models in work]


def plan(
    task: Task,
    extractor: Extractor,
    split: Split,
    protocol: Protocol,
    *,
    by_month: bool,
    surroundings: bool = False,
    ocean: bool = False,
    forecasts: ForecastReading = ForecastReading(),  # noqa: B008 (it cannot be changed)
    baseline: BaselineName = Train.baseline,
    threads: int | None = None,
    by_year: Mapping[int, Extractor] | None = None,
) -> Plan:
    """Divide the samples and prepare each fold. No model is involved, so several can share the result.

    `by_year` has another extractor for each fold, with the same box and a window at most as long. `by_month`,
    `surroundings`, `ocean` and `forecasts` are the model's `reads_sequence`, `reads_surroundings`, `reads_ocean` and
    `reads_forecasts`.
    """
    if baseline not in get_args(BaselineName):
        raise InputError(f"baseline={baseline} does not exist; choose from {', '.join(get_args(BaselineName))}")
    if task.other_cases:
        raise InputError("each of the task's seasons and leads has a hindcast of its own; call `hindcasts`")
    task = cropped(task, extractor)
    if task.models:
        task, by_month = with_reading(task, forecasts), False
    if surroundings:
        task = with_surroundings(task, extractor, time=baseline == "auto" and not protocol.target.as_published)
    if ocean:
        task = with_ocean_model(task)
    samples = _samples(task, extractor)
    timing = samples.timing
    folds = split.folds(timing, protocol)
    advice = "change the split or widen data.years"
    if lost := samples.lost(task):
        advice = f"gaps in the predictors cost {lost} samples, so fill them, shorten extractor.window, or {advice}"
    require_training_years(folds, timing, MIN_TRAINING_YEARS, advice)
    tested = sum(len(fold.test) for fold in folds)
    if tested < MIN_TEST_SAMPLES and not task.awaited:
        raise InputError(f"{tested} test samples cannot be scored; lower split.first to get {MIN_TEST_SAMPLES} or more")
    extractors = each_folds(extractor, by_year, _first_years(folds, timing))
    localities = task.localities if surroundings else None
    unprepared = Plan(
        task,
        protocol,
        baseline,
        samples,
        by_month,
        localities,
        threads,
        folds=[],
        extractors=[],
        preparations=[],
        sets=[],
    )
    return unprepared.with_folds(folds, extractors)


def each_folds(default: Part, by_year: Mapping[int, Part] | None, first_years: list[int]) -> list[Part]:
    if by_year and set(by_year) != set(first_years):
        raise InputError(
            "the tuned settings are for other folds; keep the split and the years that they were tuned for"
        )
    return [by_year[year] if by_year else default for year in first_years]


def inner_folds(protocol: Protocol, timing: Timing, blocks: int) -> list[Fold]:
    """A short record has fewer blocks than asked for: one a year, and none whose gaps leave nothing to train on."""
    folds = Blocked(min(blocks, len(np.unique(timing.time // 12)))).folds(timing, protocol)
    folds = [fold for fold in folds if len(fold.train) >= MIN_INNER_ROWS]
    if not folds:
        raise InputError(
            f"{len(timing.time)} samples from {month_label(timing.time[0])} are too few to hold a block of them out; "
            "widen data.years, shorten extractor.window, or set probabilities=false"
        )
    return folds


def _first_years(folds: list[Fold], timing: Timing) -> list[int]:
    return [int(timing.time[fold.test[0]] // 12) for fold in folds]


def _samples(task: Task, extractor: Extractor) -> Samples:
    first = task.predictors[0]
    steps = first.season_length or extractor.steps
    if steps <= len(first.months):
        samples = Samples.of(task, extractor.steps)
        if len(samples.observed):
            return samples
    raise InputError(f"no sample has {steps} months of predictors; shorten extractor.window or widen data.years")
