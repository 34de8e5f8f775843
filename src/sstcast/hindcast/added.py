"""A task's `added` records in a hindcast. The model is fitted without them, so they cost it no sample."""

from dataclasses import replace

import numpy as np

from sstcast.data.samples import Fold
from sstcast.data.task import Driver, Task
from sstcast.extractors.added import LEAST_YEARS, Added, years_held
from sstcast.extractors.view import Detrending, TrainingView
from sstcast.hindcast.extraction import extract
from sstcast.hindcast.loop import Hindcast, Plan
from sstcast.hindcast.preparation import Preparation
from sstcast.models.amended import Amended
from sstcast.models.scaling import Scaling
from sstcast.verify.distribution import odds_of


def amended(result: Hindcast) -> Hindcast:
    """With each forecast and its distribution moved by the records, where any counts."""
    plan = with_added(result.plan)
    if plan is result.plan:
        return result
    models = []
    for fold, prepared, training, forecaster in zip(
        plan.folds, plan.preparations, plan.sets, result.forecasters, strict=True
    ):
        ends = np.cumsum([len(extraction.features) for extraction in prepared.windows.extractions])
        own = len(result.plan.task.predictors)
        records = [np.arange(first, end - 1) for first, end in zip(ends[own - 1 : -1], ends[own:], strict=True)]
        models.append(Amended.fitted(forecaster.model, training, prepared.scaled(fold.train)[0], records))
    moved = plan.forecast(plan.forecasters(models), persistence=False)
    before, forecast = result.predictions, moved.predictions.forecast
    odds = before.odds
    if odds:
        parts = zip(models, plan.preparations, plan.folds, strict=True)
        left = np.vstack([model.variance_left(prepared.scaled(fold.test)[0]) for model, prepared, fold in parts])
        then = before.distribution
        now = replace(then, mean=then.mean + forecast - before.forecast, spread=then.spread * np.sqrt(left))
        limits = np.array([odds["tercile_lower"], odds["tercile_upper"]])
        odds = odds | now.parameters() | odds_of(now, limits, before.observed)
    return replace(moved, predictions=replace(before, forecast=forecast, odds=odds))


def with_added(plan: Plan) -> Plan:
    """With the records that count as its last predictors. Its training sets stay without them."""
    drivers = counted(plan)
    return _reading(plan, drivers) if drivers else plan


def counted(plan: Plan) -> list[Driver]:
    """The records that have enough training years in some fold, and a month that its test reads."""
    return [driver for driver in plan.task.added if max(_training_years(plan, driver), default=0) >= LEAST_YEARS]


def each_alone(plan: Plan) -> list[Plan]:
    """For the checks of inputs: the last fold with one record as its predictor, and a target only where it has one."""
    plans = []
    task, last = replace(plan.task, predictors=()), plan.preparations[-1]
    for driver in counted(plan):
        (rows,) = _rows_read(plan, driver).T
        has = driver.present[rows]
        trained = max((fold.train[has[fold.train]] for fold in plan.folds), key=len)
        samples = replace(plan.samples, inputs=[], observed=np.where(has[:, None], plan.samples.observed, np.nan))
        unprepared = replace(last, task=task, windows=replace(last.windows, extractions=[], inputs=[]))
        folds = [Fold(trained, plan.folds[-1].test)]
        bare = replace(plan, task=task, samples=samples, folds=folds, preparations=[unprepared])
        plans.append(_reading(bare, [replace(driver, role="")]))
    return plans


def without_late_records(task: Task, row: int) -> tuple[Task, list[Driver]]:
    """Without those that lack the month which that sample reads; and those."""
    on_time = [task.last_usable[row] in driver.months[driver.present] for driver in task.added]
    kept = tuple(driver for driver, is_there in zip(task.added, on_time, strict=True) if is_there)
    late = [driver for driver, is_there in zip(task.added, on_time, strict=True) if not is_there]
    return replace(task, added=kept), late


def shortfalls(plan: Plan) -> list[str]:
    """A sentence for each record that changes no forecast of the plan."""
    sentences = []
    for driver in plan.task.added:
        years = _training_years(plan, driver)
        if not years:
            sentences.append(f"{driver.name} has no month that the test reads, so it changes no forecast.")
        elif max(years) < LEAST_YEARS:
            sentences.append(
                f"{driver.name} changes no forecast: it needs {LEAST_YEARS} training years, and has {max(years)}."
            )
    return sentences


def _training_years(plan: Plan, driver: Driver) -> list[int]:
    """In each fold whose test it could change."""
    (rows,) = _rows_read(plan, driver).T
    return [years_held(driver, rows[train]) for train, test in plan.folds if driver.present[rows[test]].any()]


def _rows_read(plan: Plan, driver: Driver) -> np.ndarray:
    """[sample, 1]: of its last usable month."""
    return driver.months.searchsorted(plan.samples.timing.last_usable)[:, None]


def _reading(plan: Plan, drivers: list[Driver]) -> Plan:
    inputs = [_rows_read(plan, driver) for driver in drivers]

    def extended(task: Task) -> Task:
        idle = tuple(driver for driver in task.added if not any(driver is read for read in drivers))
        return replace(task, predictors=(*task.predictors, *drivers), added=idle)

    def prepare(prepared: Preparation, fold: Fold) -> Preparation:
        extractions = []
        for driver, rows in zip(drivers, inputs, strict=True):
            trained = rows[fold.train]
            view = TrainingView(driver.months, trained, trained, Detrending(trend=False), is_seasonal=False)
            extractions.append(extract(driver, Added(), view))
        more = 0, sum(len(extraction.features) for extraction in extractions)
        windows, scaling = prepared.windows, prepared.predictor_scaling
        return replace(
            prepared,
            task=extended(prepared.task),
            windows=replace(
                windows, extractions=[*windows.extractions, *extractions], inputs=[*windows.inputs, *inputs]
            ),
            predictor_scaling=Scaling(np.pad(scaling.centre, more), np.pad(scaling.scale, more, constant_values=1)),
        )

    return replace(
        plan,
        task=extended(plan.task),
        samples=replace(plan.samples, inputs=[*plan.samples.inputs, *inputs]),
        preparations=list(map(prepare, plan.preparations, plan.folds)),
    )
