"""A forecast of what has yet to be observed. It is the last fold of a `forward` hindcast, so the two cannot differ.

Only where a dynamical model is late is it fitted without that model, which a hindcast merely does without in that year.
"""

from dataclasses import dataclass, replace

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.task import Case, Task
from sstcast.errors import InputError
from sstcast.hindcast.added import each_alone, without_late_records
from sstcast.hindcast.dynamical import NoForecastError, latest_start, without_late_drivers
from sstcast.hindcast.guard import refuse_giveaways
from sstcast.hindcast.latest import refuse_unusual
from sstcast.hindcast.loop import Hindcast
from sstcast.hindcast.pipeline import Pipeline, plan_together, run_together
from sstcast.hindcast.protocols import Strict
from sstcast.hindcast.splits import Forward, FromYear, Holdout, Split, TwoWay
from sstcast.hindcast.surroundings import without_late_months
from sstcast.settings.data import NORMAL_YEARS
from sstcast.verify.predictions import ENOUGH_TEST_YEARS, Predictions, with_one_reference
from sstcast.verify.scores import mean


@dataclass(frozen=True)
class Outlook:
    """Its lists have an item for each case that is issued."""

    as_of: int  # the last month that it read
    results: list[Hindcast]  # whose last sample is the outlook
    normal_rows: list[np.ndarray]  # the samples of its calendar month that the terciles are from
    normal_years: tuple[int, int]
    remarks: list[str]
    pipelines: list[Pipeline]  # the one given, with the target and the settings known by then
    late: list[int]  # last months of the target that the model would have read, and most places lack

    @property
    def cases(self) -> list[Case]:
        return [pipeline.task.case for pipeline in self.pipelines]

    @property
    def normal(self) -> np.ndarray:
        """[case, target]"""
        pairs = zip(self.results, self.normal_rows, strict=True)
        return np.array([mean(result.plan.preparations[-1].samples.observed[rows]) for result, rows in pairs])

    @property
    def predictions(self) -> Predictions:
        """A row for each case."""
        return Predictions.joined([result.predictions.take(slice(-1, None)) for result in self.results])


def outlook(
    pipeline: Pipeline,
    *,
    as_of: int | None = None,
    normal: tuple[int, int] | None = None,
    accept_unusual: bool = False,
) -> Outlook:
    """Fit a pipeline on all the years there are, and forecast what comes next.

    Parameters
    ----------
    pipeline : Pipeline
        Of a task that was read with `outlook=True`.
    as_of : int, optional
        The last month that may be read, from `month_index`. By default the last that every predictor has.
    normal : (first, last), optional
        The years that terciles come from. By default the training years or, of an SST index, the latest 30.
    accept_unusual : bool
        Whether to issue it although the latest months are unlike anything in training.

    Examples
    --------
    >>> from sstcast.data.datasets import wpshrl
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> from sstcast.extractors import BoxMean
    >>> from sstcast.models import Ridge
    >>> task = wpshrl(SimulatedOcean(), outlook=True)
    >>> found = outlook(Pipeline(task, BoxMean(), Ridge(), Holdout(), Strict()), as_of=12 * 2020 + 1)
    >>> month_label(found.predictions.time[0])
    '2020-06'
    """
    pipelines, remarks = as_known_by(pipeline, as_of)
    if pipeline.task.target.index:
        normal = normal or _latest_whole_years(pipelines[0].task)
    if normal:
        _require_normal(pipelines[0].task, normal)
    late: set[int] = set()
    for number, of_case in enumerate(pipelines if pipeline.model.reads_surroundings else []):
        task, of_task = without_late_months(of_case.task, of_case.extractor)
        pipelines[number] = replace(of_case, task=task)
        late.update(of_task)
    if late:
        remarks = [*remarks, f"The target lacks {', '.join(map(month_label, sorted(late)))}, which its run could read."]
    forward = [_forward(of_case) for of_case in pipelines]
    for plan in plan_together(forward):
        for checked in (plan, *each_alone(plan)):
            if not accept_unusual:
                refuse_unusual(checked)
            refuse_giveaways(checked)
    results = run_together(forward, normal=normal, needed="last fold")
    if pipeline.task.target.awaits_spi:  # so that its past is shown as the index, like the outlook itself
        results = [replace(each, plan=replace(each.plan, task=each.plan.preparations[-1].task)) for each in results]

    normal_rows = []
    for result in results:
        time = result.plan.samples.timing.time
        rows = result.plan.folds[-1].train if normal is None else result.plan.in_years(*normal)
        normal_rows.append(rows[time[rows] % 12 == time[-1] % 12])
    years = normal or (int(time[rows[0]] // 12), int(time[rows[-1]] // 12))
    last_read = max(int(result.plan.samples.timing.last_usable[-1]) for result in results)
    return Outlook(last_read, results, normal_rows, years, remarks, pipelines, sorted(late))


def as_known_by(pipeline: Pipeline, as_of: int | None) -> tuple[list[Pipeline], list[str]]:
    """For each case to issue, a pipeline whose last sample is the outlook and that knows nothing later; and remarks."""
    task = pipeline.task
    if task.kind != "forecast":
        raise InputError(f"data={task.name} reconstructs its target from the same month, and forecasts nothing")
    latest = latest_start(task) if task.models else min(driver.last_month + driver.gap for driver in task.predictors)
    known = as_of or latest
    wanted = pipeline.by_case()
    remarks: list[str] = []
    if task.is_seasonal and len(wanted) > 1:
        wanted, remarks = _coming_seasons(wanted, known)
    if task.models and as_of is None:  # an old start may have months left that are yet to be observed
        wanted = [of_case for of_case in wanted if not _is_observed(of_case.task, known)] or wanted

    pipelines: list[Pipeline] = []
    refusals: dict[Case, InputError] = {}
    for of_case in wanted:
        task, window = of_case.task, of_case.extractor.steps
        row = _row(task, known, window, unobserved=as_of is None)
        if task.time[row] // 12 < (pipeline.tuned_before or 0):
            pipelines, remarks = as_known_by(_untuned(pipeline), as_of)
            return pipelines, [*remarks, "The run's search read later years, so this has the settings it began with."]
        if task.models:
            try:
                task, left_out = without_late_drivers(task, row, is_latest=as_of is None)
            except NoForecastError as error:
                refusals[task.case] = error
                continue
            remarks += [remark for remark in left_out if remark not in remarks]
        task, late_records = without_late_records(task, row)
        for driver in late_records:
            if (remark := f"It does without {driver.name}, which lacks {month_label(known)}.") not in remarks:
                remarks.append(remark)
        if lacking := _lacking(task, row, window, known):
            raise InputError(f"{lacking}; bring it up to date, or {_earlier(task, row, window)}")
        if as_of is None and task.is_seasonal and not task.models and task.target.months[row] <= known:
            remarks.append(f"This season is past, but {_lacking(task, row + 1, window, known)}.")
        pipelines.append(replace(of_case, task=_cut(task, row)))
    if not pipelines:
        raise next(iter(refusals.values()))
    if refusals:
        remarks.append(f"No model has a forecast of {', '.join(case.season for case in refusals)}.")
    return pipelines, remarks


def hindcasts_by_then(issued: Outlook) -> list[Predictions] | None:
    """For each case, the test that could have been made when it was issued; None if too few years allowed none.

    It trains on earlier years only, from the split's first test year or, where that leaves too few, the default one.
    Dynamical models keep a split that cross-validates.
    """
    tests = []
    for pipeline in issued.pipelines:
        task = replace(pipeline.task, awaited=None)
        first = pipeline.split.first if isinstance(pipeline.split, FromYear) else None
        if pipeline.tuned_before:
            first = pipeline.tuned_before
        elif first and task.time[-1] // 12 - first < ENOUGH_TEST_YEARS:
            first = None
        split: Split = Holdout(first) if isinstance(pipeline.split, Holdout) else Forward(first)
        if task.models and not isinstance(pipeline.split, FromYear) and not pipeline.tuned_before:
            split = pipeline.split  # their hindcasts are too short to spare half
        tests.append((replace(pipeline, task=task), split))
    try:
        results = run_together([_with_split(pipeline, split) for pipeline, split in tests], needed="forecasts")
    except InputError:
        return None
    return with_one_reference([result.predictions for result in results])


def _coming_seasons(cases: list[Pipeline], as_of: int) -> tuple[list[Pipeline], list[str]]:
    """Each season that is not over, at the shortest lead that the data allow; or, if there is none, the latest."""
    freshest: dict[str, tuple[int, Pipeline]] = {}  # by season: the last month of its outlook, and its pipeline
    for pipeline in sorted(cases, key=lambda pipeline: pipeline.task.case.lead):
        task = pipeline.task
        row = max(int(task.last_usable.searchsorted(as_of, "right")) - 1, 0)
        ends = int(task.target.months[row])
        if task.case.season not in freshest or ends > freshest[task.case.season][0]:
            freshest[task.case.season] = ends, pipeline
    in_order = sorted(freshest.values(), key=lambda pair: pair[0])
    coming = [pipeline for ends, pipeline in in_order if ends > as_of] or [in_order[-1][1]]
    issued = {pipeline.task.case.season for pipeline in coming}
    if too_far := [season for season in freshest if season not in issued]:
        return coming, [f"Not forecast yet, being beyond the run's leads: the next {', '.join(too_far)}."]
    return coming, []


def _is_observed(task: Task, as_of: int) -> bool:
    """The last sample that can be forecast by then."""
    return bool(np.isfinite(task.target.values[task.last_usable <= as_of][-1:]).any())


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
    if as_of - task.last_usable[row] >= (12 if task.is_seasonal else 1):
        first_to_end = min(task.predictors, key=lambda driver: driver.last_month)
        name, month = first_to_end.name or "the predictors", month_label(first_to_end.last_month + 1)
        raise InputError(f"forecast.as_of={month_label(as_of)} needs {name} in {month}, which is missing")
    if not task.is_seasonal or row + 1 == len(task.last_usable):
        return row
    next_begins = min(driver.wanted(task.last_usable[[row + 1]], window).min() for driver in task.predictors)
    is_overtaken = next_begins <= as_of and task.target.months[row] <= as_of
    return row + 1 if is_overtaken or (unobserved and _is_observed(task, as_of)) else row


def _lacking(task: Task, row: int, window: int, as_of: int) -> str | None:
    for driver in task.predictors:
        (wanted,) = driver.wanted(task.last_usable[[row]], window)
        held = driver.months[driver.present]
        lacking = np.setdiff1d(wanted, held[held <= as_of])
        if len(lacking):
            why = f"after {month_label(as_of)}" if lacking[0] in held else "missing"
            return (
                f"the outlook for {month_label(task.time[row])} needs {driver.name or 'the predictors'} in "
                f"{month_label(lacking[0])}, which is {why}"
            )
    return None


def _earlier(task: Task, row: int, window: int) -> str:
    while row > 0:
        row -= 1
        if not _lacking(task, row, window, task.last_usable[row]):
            break
    return f"go back with forecast.as_of={month_label(task.last_usable[row])}"


def _latest_whole_years(task: Task) -> tuple[int, int]:
    months = task.time[np.isfinite(task.target.values).any(axis=1)]
    last = int(months[-1] + 1) // 12 - 1
    return max(last + 1 - NORMAL_YEARS, int(months[0] + 11) // 12), last


def _require_normal(task: Task, normal: tuple[int, int]) -> None:
    years = task.time[np.isfinite(task.target.values).any(axis=1)] // 12
    if normal[0] < years[0] or normal[1] > years[-1]:
        raise InputError(f"forecast.normal={list(normal)} reaches past {years[0]}-{years[-1]}, the years observed")


def _cut(task: Task, row: int) -> Task:
    """Up to that sample, with the target as it was known in its last usable month."""
    target = task.target.take_rows(np.arange(row + 1))
    is_known = target.months + target.looks_ahead <= task.last_usable[row]
    target = replace(target, values=np.where(is_known[:, None], target.values, np.nan))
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
