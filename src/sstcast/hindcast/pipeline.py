"""Everything that defines a hindcast, and running it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from sklearn.base import clone

from sstcast.climate.baselines import BaselineName
from sstcast.data.task import Task
from sstcast.extractors import Extractor
from sstcast.hindcast.calibration import Calibration
from sstcast.hindcast.guard import refuse_giveaways
from sstcast.hindcast.loop import Hindcast, Plan, each_folds, fit_plans, plan
from sstcast.hindcast.protocols import Protocol, Strict
from sstcast.hindcast.splits import Split
from sstcast.models import Model
from sstcast.models.fitting import Fitter, fit_here
from sstcast.parallel import map_threads, threads_for
from sstcast.verify.predictions import with_one_reference

Settings = dict[str, Any]  # by the keys that users type: `model.hidden`, `extractor.window`


class Tuned(NamedTuple):
    """Settings for the folds that begin their test in these years."""

    years: list[int]
    settings: Settings
    lead: int | None = None


@dataclass(frozen=True)
class Pipeline:
    task: Task
    extractor: Extractor
    model: Model
    split: Split
    protocol: Protocol
    tuned: tuple[Tuned, ...] = ()  # where folds differ; the extractor's own window must be the longest
    threads: int | None = None
    probabilities: bool = False
    changed: Settings = field(default_factory=dict)  # by `with_settings`
    baseline: BaselineName = "auto"
    tuned_before: int | None = None  # the latest folds' settings were chosen on the years before this one
    untuned: tuple[Extractor, Model] | None = None  # as they were before that search

    def by_lead(self) -> list[Self]:
        """A pipeline for each lead; one, if the task has none."""
        return self._leads if self.task.leads else [self]

    @cached_property
    def _leads(self) -> list[Self]:
        return [
            replace(self, task=task, tuned=tuple(each for each in self.tuned if each.lead in (None, task.lead)))
            for task in self.task.by_lead()
        ]

    def with_settings(self, settings: Settings) -> Self:
        extractor, model = (
            {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
            for prefix in ("extractor.", "model.")
        )
        return replace(
            self,
            extractor=clone(self.extractor).set_params(**extractor),
            model=self.model.with_settings(model),
            tuned=(),
            changed=self.changed | settings,
        )

    def with_model(self, model: Model) -> Self:
        """Each fold keeps its extractor."""
        tuned = [
            each._replace(settings={key: value for key, value in each.settings.items() if key.startswith("extractor.")})
            for each in self.tuned
        ]
        return replace(self, model=model, tuned=tuple(tuned))

    def plan(self) -> Plan:
        """Made once. Not a cached_property, whose one lock would let only one pipeline plan at a time."""
        if "_plan" not in vars(self):
            vars(self)["_plan"] = self._new_plan()
        return vars(self)["_plan"]

    def _new_plan(self) -> Plan:
        return plan(
            self.task,
            self.extractor,
            self.split,
            self.protocol,
            by_month=self.model.reads_sequence,
            baseline=self.baseline,
            threads=self.threads,
            by_year={year: own.extractor for year, own in self._by_year().items()},
        )

    def models(self, prepared: Plan) -> list[Model]:
        """One for each fold."""
        return each_folds(self.model, {year: own.model for year, own in self._by_year().items()}, prepared.first_years)

    def run(self, fit: Fitter = fit_here) -> Hindcast:
        return run_together([self], fit)[0]

    def _by_year(self) -> dict[int, Self]:
        variants = [(each.years, self.with_settings(each.settings)) for each in self.tuned]
        return {year: variant for years, variant in variants for year in years}


def plan_together(pipelines: Sequence[Pipeline]) -> list[Plan]:
    floats = sum(driver.values.size for driver in pipelines[0].task.drivers)
    return map_threads(Pipeline.plan, pipelines, threads=threads_for(floats, pipelines[0].threads), label="Plans")


def run_together(
    pipelines: Sequence[Pipeline],
    fit: Fitter = fit_here,
    *,
    normal: tuple[int, int] | None = None,
    persistence: bool = True,
) -> list[Hindcast]:
    """Their models, of one class, are fitted in one call. `normal` is the years that terciles come from."""
    work, calibrations = [], []
    for pipeline, outer in zip(pipelines, plan_together(pipelines), strict=True):
        work.append((outer, models := pipeline.models(outer)))
        calibrations.append(calibration := Calibration.of(outer) if pipeline.probabilities else None)
        if calibration:
            work.append((calibration.plan, [models[number] for number in calibration.of_fold]))
    fitted, results = zip((own for own, _ in work), fit_plans(work, fit), strict=True), []
    for calibration in calibrations:
        outer, forecasters = next(fitted)
        result = outer.forecast(forecasters, persistence=persistence)
        if calibration:
            inner = calibration.plan.forecast(next(fitted)[1], persistence=False).predictions
            result = calibration.applied(result, inner, outer.in_years(*normal) if normal else None)
        results.append(result)
    return results


def checked_plans(pipeline: Pipeline) -> list[Plan]:
    """One for each lead, once it is clear that no predictor gives the target away."""
    plans = plan_together(pipeline.by_lead())
    for each in plans:
        refuse_giveaways(each)
    return plans


def run_leads(pipeline: Pipeline, fit: Fitter = fit_here) -> list[Hindcast]:
    """A hindcast for each lead, all trained together and scored against one reference."""
    results = run_together(pipeline.by_lead(), fit)
    scored = with_one_reference([result.predictions for result in results])
    return [replace(result, predictions=each) for result, each in zip(results, scored, strict=True)]


def hindcasts(
    task: Task,
    extractor: Extractor,
    model: Model,
    split: Split,
    protocol: Protocol | None = None,
    *,
    probabilities: bool = False,
    baseline: BaselineName = "auto",
) -> list[Hindcast]:
    """One for each of the task's leads, all trained together."""
    pipeline = Pipeline(
        task, extractor, model, split, protocol or Strict(), probabilities=probabilities, baseline=baseline
    )
    checked_plans(pipeline)
    return run_leads(pipeline)


def hindcast(
    task: Task,
    extractor: Extractor,
    model: Model,
    split: Split,
    protocol: Protocol | None = None,
    *,
    probabilities: bool = False,
    baseline: BaselineName = "auto",
) -> Hindcast:
    """Forecast every test row of the split from its own fold's training rows. The default protocol is strict."""
    pipeline = Pipeline(
        task, extractor, model, split, protocol or Strict(), probabilities=probabilities, baseline=baseline
    )
    refuse_giveaways(pipeline.plan())
    return pipeline.run()
