"""Everything that defines a hindcast, and running it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

from sklearn.base import clone

from sstcast.data.task import Case, Task
from sstcast.extractors import Extractor
from sstcast.hindcast.added import amended, each_alone
from sstcast.hindcast.calibration import InnerFolds, calibrated, left_out_forecasts, own_variances
from sstcast.hindcast.forecaster import Forecaster
from sstcast.hindcast.guard import refuse_giveaways
from sstcast.hindcast.loop import Hindcast, Plan, each_folds, fit_plans, plan
from sstcast.hindcast.pretraining import Pretraining
from sstcast.hindcast.pretraining.pretraining import is_a_network
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.splits import Split
from sstcast.hindcast.waves import Needed, run_in_waves
from sstcast.models import Model
from sstcast.models.fitting import Fitter, fit_here
from sstcast.models.pretrained import fit_pupils
from sstcast.parallel import map_threads, threads_for
from sstcast.settings.base import under
from sstcast.settings.commands import BaselineName, Train
from sstcast.verify.predictions import Predictions, with_one_reference

Settings = dict[str, Any]  # by the keys that users type: `model.hidden`, `extractor.window`


class Tuned(NamedTuple):
    """Settings for the folds of one case that begin their test in these years."""

    years: list[int]
    settings: Settings
    lead: int | None = None
    season: str | None = None

    def serves(self, case: Case) -> bool:
        return self.lead in (None, case.lead) and self.season in (None, case.season)


@dataclass(frozen=True)
class Pipeline:
    """All the parts of a hindcast, for `outlook`, the audit and `tune`. `hindcast` documents the first five.

    Parameters
    ----------
    task, extractor, model, split, protocol
    probabilities : bool
    baseline : "auto", "flat" or "trend"
    threads : int, optional
        By default, one for each core.
    pretraining : Pretraining, optional
        Simulations to learn from first; see docs/pretraining.md.
    tuned, changed, tuned_before, untuned
        What a search leaves; see `sstcast.tuning.search.tune`.

    Examples
    --------
    >>> from sstcast.data.datasets import wpshrl
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> from sstcast.extractors import BoxMean
    >>> from sstcast.hindcast import Holdout, Strict
    >>> from sstcast.models import Ridge
    >>> pipeline = Pipeline(wpshrl(SimulatedOcean()), BoxMean(), Ridge(), Holdout(2001), Strict())
    >>> pipeline.run().predictions.forecast.shape
    (22, 1)
    """

    task: Task
    extractor: Extractor
    model: Model
    split: Split
    protocol: Protocol
    tuned: tuple[Tuned, ...] = ()  # where folds differ; the extractor's own window must be the longest
    threads: int | None = None
    probabilities: bool = False
    changed: Settings = field(default_factory=dict)  # by `with_settings`
    baseline: BaselineName = Train.baseline
    tuned_before: int | None = None  # the latest folds' settings were chosen on the years before this one
    untuned: tuple[Extractor, Model] | None = None  # as they were before that search
    pretraining: Pretraining | None = None  # simulations that the model learns from first

    @property
    def pretrains_a_network(self) -> bool:
        """Its search is then scored on the simulations, and reads no observation."""
        return self.pretraining is not None and is_a_network(self.model)

    def by_case(self) -> list[Self]:
        """A pipeline for each target season and lead."""
        return self._cases if self.task.other_cases else [self]

    @cached_property
    def _cases(self) -> list[Self]:
        return [
            replace(self, task=task, tuned=tuple(tuned for tuned in self.tuned if tuned.serves(task.case)))
            for task in self.task.by_case()
        ]

    def with_settings(self, settings: Settings) -> Self:
        return replace(
            self,
            extractor=clone(self.extractor).set_params(**under("extractor.", settings)),
            model=self.model.with_settings(under("model.", settings)),
            pretraining=self.pretraining and self.pretraining.with_settings(under("pretrain.", settings)),
            tuned=(),
            changed=self.changed | settings,
        )

    def with_model(self, model: Model) -> Self:
        """Each fold keeps its extractor."""
        of_extractor = []
        for tuned in self.tuned:
            settings = {key: value for key, value in tuned.settings.items() if key.startswith("extractor.")}
            of_extractor.append(tuned._replace(settings=settings))
        return replace(self, model=model, tuned=tuple(of_extractor))

    def plan(self) -> Plan:
        """Made once. Not a cached_property, whose one lock would let only one pipeline plan at a time."""
        if "_plan" not in vars(self):
            vars(self)["_plan"] = plan(
                self.task,
                self.extractor,
                self.split,
                self.protocol,
                by_month=self.model.reads_sequence,
                surroundings=self.model.reads_surroundings,
                ocean=self.model.reads_ocean,
                forecasts=self.model.reads_forecasts,
                baseline=self.baseline,
                threads=self.threads,
                by_year={year: variant.extractor for year, variant in self._by_year().items()},
            )
        return vars(self)["_plan"]

    def models(self, prepared: Plan) -> list[Model]:
        """One for each fold."""
        by_year = {year: variant.model for year, variant in self._by_year().items()}
        return each_folds(self.model, by_year, prepared.first_years)

    @property
    def runs_in_waves(self) -> bool:
        """Networks and pupils do not: their folds gain from being trained together."""
        return self.plan().is_large and not self.pretraining and not is_a_network(self.model)

    def run(self, fit: Fitter = fit_here) -> Hindcast:
        return run_together([self], fit)[0]

    def _by_year(self) -> dict[int, Self]:
        """The pipeline with each tuned fold's settings, by the fold's first test year."""
        variants: dict[int, Self] = {}
        for tuned in self.tuned:
            variants |= dict.fromkeys(tuned.years, self.with_settings(tuned.settings))
        return variants


def plan_together(pipelines: Sequence[Pipeline]) -> list[Plan]:
    floats = sum(driver.values.size for driver in pipelines[0].task.predictors)
    return map_threads(Pipeline.plan, pipelines, threads=threads_for(floats, pipelines[0].threads), label="Plans")


def run_together(
    pipelines: Sequence[Pipeline],
    fit: Fitter = fit_here,
    *,
    normal: tuple[int, int] | None = None,
    persistence: bool = True,
    needed: Needed = "models",
) -> list[Hindcast]:
    """Their models, of one class and pre-training, are fitted together. `normal` is the terciles' years.

    Of a large grid, only what is `needed` is kept.
    """
    plans = plan_together(pipelines)
    normal_rows = [outer.in_years(*normal) if normal else None for outer in plans]
    if pipelines[0].runs_in_waves:
        if needed == "forecasts" and any(outer.task.added for outer in plans):  # they amend each fold's model
            needed = "models"
        in_waves = partial(run_in_waves, fit=fit, persistence=persistence, needed=needed)
        return [
            amended(in_waves(outer, pipeline.models(outer), probabilities=pipeline.probabilities, normal=rows))
            for pipeline, outer, rows in zip(pipelines, plans, normal_rows, strict=True)
        ]

    work, inner_folds = [], []
    for pipeline, outer in zip(pipelines, plans, strict=True):
        models = pipeline.models(outer)
        work.append((outer, models))
        inner = InnerFolds.of(outer) if pipeline.probabilities and not outer.leaves_rows_out(models) else None
        inner_folds.append(inner)
        if inner:
            work.append((inner.plan, [models[number] for number in inner.of_fold]))

    forecasters = iter(_fit(work, pipelines[0].pretraining, fit))  # in the order of `work`
    results = []
    for pipeline, outer, inner, rows in zip(pipelines, plans, inner_folds, normal_rows, strict=True):
        result = outer.forecast(next(forecasters), persistence=persistence)
        if pipeline.probabilities:
            past = left_out_forecasts(result)
            if inner:
                past = inner.past_forecasts(result, partial(_forecast_by, inner.plan, next(forecasters)))
            result = calibrated(result, past, own_variances(result), rows)
        results.append(amended(result))
    return results


def _forecast_by(prepared: Plan, forecasters: list[Forecaster], folds: slice) -> Predictions:
    return prepared.only(folds).forecast(forecasters[folds], persistence=False).predictions


def _fit(
    work: Sequence[tuple[Plan, list[Model]]], pretraining: Pretraining | None, fit: Fitter
) -> list[list[Forecaster]]:
    if pretraining is None:
        return fit_plans(work, fit)
    fitted = iter(fit_pupils([pupil for pair in work for pupil in pretraining.pupils(*pair)], fit))
    return [prepared.forecasters([next(fitted) for _ in models]) for prepared, models in work]


def checked_plans(pipeline: Pipeline) -> list[Plan]:
    """One for each case, once it is clear that no predictor gives the target away."""
    plans = plan_together(pipeline.by_case())
    for of_case in plans:
        for checked in (of_case, *each_alone(of_case)):
            refuse_giveaways(checked)
    return plans


def run_cases(pipeline: Pipeline, fit: Fitter = fit_here, needed: Needed = "models") -> list[Hindcast]:
    """A hindcast for each case, all trained together and scored against one reference."""
    results = run_together(pipeline.by_case(), fit, needed=needed)
    scored = with_one_reference([result.predictions for result in results])
    return [replace(result, predictions=predictions) for result, predictions in zip(results, scored, strict=True)]
