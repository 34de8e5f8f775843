"""A task with a sample for every month."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sstcast.data.own.arguments import Given, as_leads, as_names, opened_predictors, opened_target, period
from sstcast.data.own.assembly import driver_of, task_of
from sstcast.data.own.columns import Name
from sstcast.data.own.copies import is_same_file, without_target
from sstcast.data.own.inputs import Opened
from sstcast.data.own.rain_statistics import statistic_of
from sstcast.data.own.sizes import refuse_many_values
from sstcast.data.own.zones import in_zones
from sstcast.data.record import Columns
from sstcast.data.source import Source
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError
from sstcast.settings import data as settings


def monthly(
    target: Given,
    predictors: Name | Sequence[Name] | None = None,
    field: Given = None,
    indices: Given = None,
    more: Mapping[str, Given] | None = None,
    leads: Sequence[int] | int | None = None,
    years: Sequence[int] | None = None,
    vouch: Name | Sequence[Name] | None = None,
    *,
    source: Source | None = None,
    outlook: bool = False,
) -> Task:
    """A task with one sample a month.

    Parameters
    ----------
    target, field, indices : Input
    predictors : list of names
        Of the target table's other columns. By default all of them are read.
    more : dict of Input
        Further fields and tables, by the names that you give them.
    leads : int or list
        Months ahead; a single target's own past is then a predictor too. Without leads, indices reconstruct the same
        month; a field, or no predictor at all, forecasts the next.
    years : (first, last)
        By default those that the inputs share.
    vouch : list of names
        Predictors that may pass the last guard against leaks.
    source : Observed or SimulatedOcean
        Gives the SST of a field that has a box and no path.
    outlook : bool
        Whether to keep the months whose target is still to come.

    Examples
    --------
    >>> from sstcast.data.own import Input
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> task = monthly(Input(SimulatedOcean().index("nino34")), leads=[3, 6])
    >>> [of_case.case.lead for of_case in task.by_case()]
    [3, 6]
    """
    settings.Monthly(years=years, vouch=vouch, predictors=predictors, leads=leads)
    goal, vouched = opened_target(target), as_names(vouch)
    opened = opened_predictors(field, indices, more, source, None)
    opened += _other_columns(goal, predictors, opened)
    goal = in_zones(statistic_of(goal, None) or goal, None)
    files = [goal, *opened]
    for file in files:
        if file.given.season is not None or len(set(file.months % 12)) < 12:
            raise InputError(
                f"data=monthly reads every month of the year, and {file.label} gives one season; choose data=seasonal"
            )
    every_month = np.arange(goal.months[0], max(file.months[-1] for file in files) + 1)
    shared = np.all([np.isin(every_month, file.months) for file in files], axis=0)
    months = every_month[period(every_month // 12, shared, years, [file.period for file in files], outlook)]
    cases = max(len(as_leads(leads)), 1)
    refuse_many_values(goal, len(months) * cases, cases)
    as_read = [driver_of(file, months) for file in opened]

    if leads is None and (not as_read or any(driver.is_field for driver in as_read)):
        leads = goal.span
    ahead = as_leads(leads)
    if ahead and ahead[0] < goal.span:
        raise InputError(
            f"data.leads={ahead}: {goal.label} has means of {goal.span} months, which a shorter lead overlaps"
        )
    to_come = max(ahead, default=0) if outlook else 0
    record = goal.read(np.arange(months[0], months[-1] + 1 + to_come))
    record = replace(record, values=record.values.astype(float))

    drivers, notes = [], []
    for file, whole in zip(opened, as_read, strict=True):
        driver: Driver | None = whole
        if not ahead:  # with leads, the target's earlier months are a predictor like any other
            driver, left_out = without_target(whole, file, record, goal, vouched)
            notes += left_out
        if driver:
            drivers.append(driver)
            notes.append(file.note(driver))
    if ahead and record.values.shape[1] == 1:
        past = replace(record, columns=Columns(np.array([goal.name])))
        drivers.append(Driver.of(past, name=goal.label, role="own past"))
    task = task_of("monthly", goal, record, opened, drivers, notes, source, vouched)
    return task.ahead_by(ahead) if ahead else task


def _other_columns(goal: Opened, names: Name | Sequence[Name] | None, opened: list[Opened]) -> list[Opened]:
    """Of the target's table: those that are named or, unless another input reads that table, all."""
    if not names:
        is_read_already = any(is_same_file(file.given, goal.given) for file in opened)
        if names is not None or not goal.has_other_series or is_read_already:
            return []
    if goal.name.casefold() in map(str.casefold, as_names(names)):
        raise InputError(
            f"data.predictors names the target, {goal.name!r}; its own past is read when data.leads is set"
        )
    if goal.other_columns is None:
        raise InputError(f"{goal.label} has no other column for data.predictors")
    return goal.other_columns(names, "data.predictors")
