"""The gaps of a zone's stations or cells are estimated again in each fold, from its training years alone."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from sstcast.data.localities import Localities
from sstcast.data.record import Record
from sstcast.data.samples import Samples
from sstcast.data.task import Task

Series = TypeVar("Series", bound=Record)


def with_trained_zones(task: Task, samples: Samples, train: np.ndarray) -> tuple[Task, Samples]:
    """In the target, and in the predictors that are its earlier months. Unchanged where nothing is estimated."""
    target, means = task.target, task.target.zone_means
    if means is None:
        return task, samples
    trained = samples.timing.take(train).months()
    network = means.of_target(target.months, trained)
    own_columns = np.isin(np.asarray(network.columns.names), np.asarray(target.columns.names))
    target = _with_values(target, network.values[:, own_columns])
    if target.neighbours:
        target = replace(target, neighbours=target.neighbours._replace(values=network.values))

    predictors = list(task.predictors)
    for number, driver in enumerate(predictors):
        if driver.role in ("own past", "last months"):
            values = (means.of_months if task.is_seasonal else means.of_target)(driver.months, trained).values
            if driver.role == "last months":
                values = Localities.of(network.columns, network.columns.count).means(values)
            predictors[number] = _with_values(driver, values)
    samples = replace(samples, observed=target.values[samples.rows])
    return replace(task, target=target, predictors=tuple(predictors)), samples


def _with_values(series: Series, values: np.ndarray) -> Series:
    """What it lacks, as an outlook lacks its future, stays unknown. If nothing changes, it keeps what it has cached."""
    values = np.where(np.isnan(series.values), np.nan, values)
    return series if np.array_equal(values, series.values, equal_nan=True) else replace(series, values=values)
