"""A forecast of what has yet to be observed. It is the last fold of a `forward` hindcast, so the two cannot differ."""

from dataclasses import dataclass, replace

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.hindcast.guard import refuse_giveaways
from sstcast.hindcast.latest import refuse_unusual
from sstcast.hindcast.loop import Hindcast
from sstcast.hindcast.pipeline import Pipeline, plan_together, run_together
from sstcast.hindcast.protocols import Strict
from sstcast.hindcast.splits import Forward, FromYear, Holdout, Split, TwoWay
from sstcast.verify.predictions import ENOUGH_TEST_YEARS, Predictions, with_one_reference
from sstcast.verify.scores import mean


@dataclass(frozen=True)
class Outlook:
    as_of: int  # the last month that it read
    results: list[Hindcast]  # one for each lead, whose last sample is the outlook
    normal_rows: list[np.ndarray]  # for each lead, the samples of its calendar month that the terciles are from
    normal_years: tuple[int, int]
    remarks: list[str]
    pipelines: list[Pipeline]  # for each lead: the one given, with the target and the settings known by then

    @property
    def normal(self) -> np.ndarray:
        """[lead, target]"""
        pairs = zip(self.results, self.normal_rows, strict=True)
        return np.array([mean(result.plan.preparations[-1].samples.observed[rows]) for result, rows in pairs])

    @property
    def predictions(self) -> Predictions:
        """A row for each lead."""
        rows = [result.predictions.take(slice(-1, None)) for result in self.results]
        arrays = {name: np.concatenate([row.arrays[name] for row in rows]) for name in rows[0].arrays}
        return Predictions.of(np.concatenate([row.time for row in rows]), arrays)


def outlook(
    pipeline: Pipeline,
    *,
    as_of: int | None = None,
    normal: tuple[int, int] | None = None,
    accept_unusual: bool = False,
) -> Outlook:
    """From a task that was read with `outlook=True`, and by default as of the last month that every predictor has.

    `normal` is the years that terciles come from; by default, the training years. `accept_unusual` issues it although
    the latest months are unlike anything in training.
    """
    pipelines, remarks = as_known_by(pipeline, as_of)
    if normal:
        _require_normal(pipelines[0].task, normal)
    forward = [_forward(each) for each in pipelines]
    for plan in plan_together(forward):
        if not accept_unusual:
            refuse_unusual(plan)
        refuse_giveaways(plan)
    results = run_together(forward, normal=normal)

    normal_rows = []
    for result in results:
        time = result.plan.samples.timing.time
        rows = result.plan.folds[-1].train if normal is None else result.plan.in_years(*normal)
        normal_rows.append(rows[time[rows] % 12 == time[-1] % 12])
    years = normal or (int(time[rows[0]] // 12), int(time[rows[-1]] // 12))
    last_read = int(results[0].plan.samples.timing.last_usable[-1])
    return Outlook(last_read, results, normal_rows, years, remarks, pipelines)


def as_known_by(pipeline: Pipeline, as_of: int | None) -> tuple[list[Pipeline], list[str]]:
    """For each lead, a pipeline whose last sample is the outlook and that knows nothing later; and remarks on that."""
    task = pipeline.task
    if task.kind != "forecast":
        raise InputError(f"data={task.name} reconstructs its target from the same month, and forecasts nothing")
    known = as_of or min(driver.last_month + driver.gap for driver in task.drivers)
    pipelines: list[Pipeline] = []
    remarks: list[str] = []
    for of_lead in pipeline.by_lead():
        window = of_lead.extractor.steps(of_lead.task)
        row = _row(of_lead.task, known, window, unobserved=as_of is None)
        if of_lead.task.time[row] // 12 < (pipeline.tuned_before or 0):
            pipelines, remarks = as_known_by(_untuned(pipeline), as_of)
            return pipelines, [*remarks, "The run's search read later years, so this has the settings it began with."]
        if lacking := _lacking(of_lead.task, row, window, known):
            raise InputError(f"{lacking}; bring it up to date, or {_earlier(of_lead.task, row, window)}")
        if as_of is None and task.season and task.target.months[row] <= known:
            remarks.append(f"This season is past, but {_lacking(task, row + 1, window, known)}.")
        pipelines.append(replace(of_lead, task=_cut(of_lead.task, row)))
    return pipelines, remarks


def hindcasts_by_then(issued: Outlook) -> list[Predictions] | None:
    """For each lead, the test that could have been made when it was issued; None if too few years allowed none.

    It trains on earlier years only, from the split's first test year or, where that leaves too few, the default one.
    """
    pipelines = []
    for pipeline in issued.pipelines:
        task, split = replace(pipeline.task, awaited=None), pipeline.split
        first = split.first if isinstance(split, FromYear) else None
        if pipeline.tuned_before:
            first = pipeline.tuned_before
        elif first and task.time[-1] // 12 - first < ENOUGH_TEST_YEARS:
            first = None
        pipelines.append(
            (replace(pipeline, task=task), Holdout(first) if isinstance(split, Holdout) else Forward(first))
        )
    try:
        results = run_together([_with_split(*each) for each in pipelines])
    except InputError:
        return None
    return with_one_reference([result.predictions for result in results])


def _untuned(pipeline: Pipeline) -> Pipeline:
    if pipeline.untuned is None:
        raise InputError(
            f"these settings were tuned on the years before {pipeline.tuned_before}, and an outlook for one of those "
            "would know its own future; choose a later forecast.as_of, or a run that was not tuned"
        )
    extractor, model = pipeline.untuned
    return replace(pipeline, extractor=extractor, model=model, tuned=(), tuned_before=None, untuned=None)


def _row(task: Task, as_of: int, window: int, *, unobserved: bool) -> int:
    """The last sample that can be forecast by then; or the next, if that season is over and the next one's predictors
    have begun. With `unobserved`, also if that season has been observed."""
    row = int(task.last_usable.searchsorted(as_of, "right")) - 1
    if row < 0:
        raise InputError(f"forecast.as_of={month_label(as_of)} is before the record begins")
    if as_of - task.last_usable[row] >= (12 if task.season else 1):
        first_to_end = min(task.drivers, key=lambda driver: driver.last_month)
        name, month = first_to_end.name or "the predictors", month_label(first_to_end.last_month + 1)
        raise InputError(f"forecast.as_of={month_label(as_of)} needs {name} in {month}, which is missing")
    if not task.season or row + 1 == len(task.last_usable):
        return row
    begun = min(driver.wanted(task.last_usable[[row + 1]], window).min() for driver in task.drivers) <= as_of
    observed = unobserved and np.isfinite(task.target.values[row]).any()
    return row + bool(observed or (begun and task.target.months[row] <= as_of))


def _lacking(task: Task, row: int, window: int, as_of: int) -> str | None:
    for driver in task.drivers:
        (wanted,) = driver.wanted(task.last_usable[[row]], window)
        held = driver.months[driver.present]
        if len(lacking := np.setdiff1d(wanted, held[held <= as_of])):
            why = f"after {month_label(as_of)}" if lacking[0] in held else "missing"
            return (
                f"the outlook for {month_label(task.time[row])} needs {driver.name or 'the predictors'} in "
                f"{month_label(lacking[0])}, which is {why}"
            )
    return None


def _earlier(task: Task, row: int, window: int) -> str:
    usable = (
        task.last_usable[each]
        for each in reversed(range(row))
        if not _lacking(task, each, window, task.last_usable[each])
    )
    return f"go back with forecast.as_of={month_label(next(usable, task.last_usable[0]))}"


def _require_normal(task: Task, normal: tuple[int, int]) -> None:
    years = task.time[np.isfinite(task.target.values).any(axis=1)] // 12
    if normal[0] < years[0] or normal[1] > years[-1]:
        raise InputError(f"forecast.normal={list(normal)} reaches past {years[0]}-{years[-1]}, the years observed")


def _cut(task: Task, row: int) -> Task:
    """Up to that sample, with the target as it was known in its last usable month."""
    target = task.target.take_rows(np.arange(row + 1))
    target = replace(target, values=np.where((target.months <= task.last_usable[row])[:, None], target.values, np.nan))
    return replace(task, target=target, last_usable=task.last_usable[: row + 1], awaited=task.time[row] // 12 * 12)


def _forward(pipeline: Pipeline) -> Pipeline:
    """A pipeline that rolled forward does so again, since its earlier folds' errors calibrate the last."""
    first, split = int(pipeline.task.time[-1] // 12), pipeline.split
    if isinstance(split, Forward | TwoWay) and split.first:
        first = min(first, split.first)
    return _with_split(pipeline, Forward(first))


def _with_split(pipeline: Pipeline, split: Split) -> Pipeline:
    """All its folds get the latest of the tuned settings."""
    moved = replace(pipeline, split=split, protocol=Strict(), probabilities=True, tuned=())
    if not pipeline.tuned:
        return moved
    return replace(moved, tuned=(pipeline.tuned[-1]._replace(years=moved.plan().first_years),))
