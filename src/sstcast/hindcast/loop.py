"""The one loop over folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.data.task import Fold, Samples, Task, Timing
from sstcast.errors import InputError
from sstcast.extractors.base import Extractor
from sstcast.hindcast.forecaster import Forecaster
from sstcast.hindcast.preparation import Preparation
from sstcast.hindcast.protocols import Protocol, Strict
from sstcast.hindcast.splits import Blocked, Split, require_training_years
from sstcast.models.base import FitJob, Model, TrainingSet
from sstcast.models.fitting import Fitter, fit_here, fitted
from sstcast.parallel import map_threads
from sstcast.verify.predictions import Predictions

Part = TypeVar("Part")

MIN_TRAINING_YEARS = 10
MIN_INNER_YEARS = 3
MIN_TEST_SAMPLES = 4  # fewer have no quartiles


@dataclass(frozen=True)
class Hindcast:
    predictions: Predictions
    plan: "Plan"
    forecasters: list[Forecaster]  # one per fold


@dataclass(frozen=True)
class Plan:
    """A hindcast that has been prepared and checked, and needs only its training. Folds are in time order."""

    task: Task  # with only the predictor columns that the extractor reads
    protocol: Protocol
    samples: Samples
    folds: list[Fold]
    preparations: list[Preparation]
    sets: list[TrainingSet]

    @property
    def tested(self) -> np.ndarray:
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def first_years(self) -> list[int]:
        return _first_years(self.folds, self.samples.timing)

    def only(self, folds: slice) -> "Plan":
        return replace(self, folds=self.folds[folds], preparations=self.preparations[folds], sets=self.sets[folds])

    def run(self, model: Model, *, by_year: Mapping[int, Model] | None = None, fit: Fitter = fit_here) -> Hindcast:
        """`by_year` has another model for each fold, by the year in which its test begins."""
        models = _each_folds(model, by_year, self.first_years)
        jobs = {
            id(each): FitJob(each, [s for m, s in zip(models, self.sets, strict=True) if m is each]) for each in models
        }
        fits = {key: iter(fitted(outcome)) for key, outcome in zip(jobs, fit(list(jobs.values())), strict=True)}
        return self.forecast(self.forecasters([next(fits[id(each)]) for each in models]))

    def forecasters(self, models: list[Model]) -> list[Forecaster]:
        """From a fitted model for each fold."""
        return [
            Forecaster(
                names=prepared.extractor.names_,
                steps=prepared.predictors.shape[1],
                predictor_scaling=prepared.predictor_scaling,
                model=model,
                target_scaling=prepared.target_scaling,
                baseline=prepared.baseline,
            )
            for prepared, model in zip(self.preparations, models, strict=True)
        ]

    def forecast(self, forecasters: list[Forecaster]) -> Hindcast:
        time, observed = self.samples.timing.time, self.samples.observed
        parts = []
        for (train, test), prepared, forecaster in zip(self.folds, self.preparations, forecasters, strict=True):
            baseline = forecaster.baseline.at(time[test])
            forecast = baseline + forecaster.anomaly(prepared.predictors[test])
            flat, trended = (Climatology.fit(time[train], observed[train], trend=t) for t in (False, True))
            parts.append((test, forecast, baseline, flat.at(time[test]), trended.at(time[test])))
        rows, forecast, baseline, climatology, trend = map(np.concatenate, zip(*parts, strict=True))
        references = {"climatology": climatology, "trend": trend}
        predictions = Predictions(time[rows], observed[rows], forecast, baseline, references)
        return Hindcast(predictions, self, forecasters)


def hindcast(
    task: Task, extractor: Extractor, model: Model, split: Split, protocol: Protocol | None = None
) -> Hindcast:
    """Forecast every test row of the split from its own fold's training rows. The default protocol is strict."""
    return plan(task, extractor, split, protocol or Strict(), by_month=model.reads_sequence).run(model)


def plan(
    task: Task,
    extractor: Extractor,
    split: Split,
    protocol: Protocol,
    *,
    by_month: bool,
    threads: int | None = None,
    by_year: Mapping[int, Extractor] | None = None,
) -> Plan:
    """Divide the samples and prepare each fold. No model is involved, so several can share the result.

    `by_year` has another extractor for each fold, with the same box and a window at most as long.
    """
    task = replace(task, predictors=task.predictors.take_columns(extractor.reads(task)))
    samples = _samples(task, extractor)
    timing = samples.timing
    folds = split.folds(timing, protocol)
    require_training_years(folds, timing, MIN_TRAINING_YEARS, "change the split or widen data.years")
    if (tested := sum(len(fold.test) for fold in folds)) < MIN_TEST_SAMPLES:
        raise InputError(f"{tested} test samples cannot be scored; lower split.first to get {MIN_TEST_SAMPLES} or more")

    prepare = partial(Preparation.fit, task, samples, protocol=protocol, by_month=by_month)
    extractors = _each_folds(extractor, by_year, _first_years(folds, timing))
    if protocol.sees_whole_record:
        whole = {each: prepare(np.arange(len(timing.time)), each) for each in set(extractors)}
        preparations = [whole[each] for each in extractors]
    else:
        work = zip(folds, extractors, strict=True)
        preparations = map_threads(lambda own: prepare(own[0].train, own[1]), work, threads=threads, label="Folds")
    sets = [
        TrainingSet(*prepared.scaled(samples, train), timing.take(train), partial(_inner_folds, protocol))
        for (train, _), prepared in zip(folds, preparations, strict=True)
    ]
    return Plan(task, protocol, samples, folds, preparations, sets)


def _each_folds(default: Part, by_year: Mapping[int, Part] | None, first_years: list[int]) -> list[Part]:
    if by_year and set(by_year) != set(first_years):
        raise InputError(
            "the tuned settings are for other folds; keep the split and the years that they were tuned for"
        )
    return [by_year[year] if by_year else default for year in first_years]


def _first_years(folds: list[Fold], timing: Timing) -> list[int]:
    return [int(timing.time[fold.test[0]] // 12) for fold in folds]


def _samples(task: Task, extractor: Extractor) -> Samples:
    steps = extractor.steps(task)
    if not task.predictors.present.any():
        raise InputError(f"{extractor!r} finds no ocean cell in its box: it is all land, or lies between the cells")
    if steps > len(task.predictors.months) or not len((samples := Samples.of(task, steps)).observed):
        raise InputError(f"no sample has {steps} months of predictors; shorten extractor.window or widen data.years")
    return samples


def _inner_folds(protocol: Protocol, timing: Timing, blocks: int) -> list[Fold]:
    folds = Blocked(blocks).folds(timing, protocol)
    return require_training_years(folds, timing, MIN_INNER_YEARS, "raise model.blocks or widen data.years")
