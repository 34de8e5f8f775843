"""A forecast of what has yet to be observed. It is the last fold of a `forward` hindcast, so the two cannot differ."""

from dataclasses import dataclass, replace

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.hindcast.loop import Hindcast
from sstcast.hindcast.pipeline import Pipeline, run_together
from sstcast.hindcast.protocols import Strict
from sstcast.hindcast.splits import Forward, TwoWay
from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import mean


@dataclass(frozen=True)
class Outlook:
    as_of: int  # the last month that it read
    results: list[Hindcast]  # one for each lead, whose last sample is the outlook
    normal: np.ndarray  # [lead, target]: the mean of the years that the terciles are from
    normal_years: tuple[int, int]
    remarks: list[str]

    @property
    def predictions(self) -> Predictions:
        """A row for each lead."""
        rows = [result.predictions.take(slice(-1, None)) for result in self.results]
        arrays = {name: np.concatenate([row.arrays[name] for row in rows]) for name in rows[0].arrays}
        return Predictions.of(np.concatenate([row.time for row in rows]), arrays)


def outlook(pipeline: Pipeline, *, as_of: int | None = None, normal: tuple[int, int] | None = None) -> Outlook:
    """From a task that was read with `outlook=True`, and by default as of the last month that every predictor has.

    `normal` is the years that terciles come from; by default, the training years.
    """
    task = pipeline.task
    if task.kind != "forecast":
        raise InputError(f"data={task.name} reconstructs its target from the same month, and forecasts nothing")
    latest = min(driver.last_month + driver.gap for driver in task.drivers)
    known = as_of or latest
    pipelines, remarks = [], []
    for own in pipeline.by_lead():
        window = own.extractor.steps(own.task)
        row = _row(own.task, known, window, unobserved=as_of is None)
        if lacking := _lacking(own.task, row, window, known):
            raise InputError(f"{lacking}; bring it up to date, or {_earlier(own.task, row, window)}")
        if as_of is None and task.season and task.target.months[row] <= known:
            remarks.append(f"This season is past, but {_lacking(task, row + 1, window, known)}.")
        pipelines.append(_forward_to(own, _cut(own.task, row, known)))
    if normal:
        _require_normal(pipelines[0].task, normal)
    results = run_together(pipelines, normal=normal)

    means = []
    for result in results:
        time, observed = result.plan.samples.timing.time, result.plan.samples.observed
        rows = result.plan.folds[-1].train if normal is None else result.plan.in_years(*normal)
        means.append(mean(observed[rows[time[rows] % 12 == time[-1] % 12]]))
    years = normal or (int(time[rows[0]] // 12), int(time[rows[-1]] // 12))
    return Outlook(int(results[0].plan.samples.timing.last_usable[-1]), results, np.array(means), years, remarks)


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


def _cut(task: Task, row: int, as_of: int) -> Task:
    """Up to that sample, with the target as it was known then."""
    target = task.target.take_rows(np.arange(row + 1))
    target = replace(target, values=np.where((target.months <= as_of)[:, None], target.values, np.nan))
    return replace(task, target=target, last_usable=task.last_usable[: row + 1], awaited=task.time[row] // 12 * 12)


def _forward_to(pipeline: Pipeline, task: Task) -> Pipeline:
    """A pipeline that rolled forward does so again, since its earlier folds' errors calibrate the last."""
    first, split = int(task.time[-1] // 12), pipeline.split
    if isinstance(split, Forward | TwoWay) and split.first:
        first = min(first, split.first)
    untuned = replace(pipeline, task=task, split=Forward(first), protocol=Strict(), probabilities=True, tuned=())
    if not pipeline.tuned:
        return untuned
    return replace(untuned, tuned=(pipeline.tuned[-1]._replace(years=untuned.plan().first_years),))
