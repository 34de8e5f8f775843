"""A target of rain totals becomes the standardised precipitation index in each fold, by its training years alone."""

from dataclasses import replace

import numpy as np

from sstcast.climate.spi import spi
from sstcast.data.samples import Samples
from sstcast.data.task import Task


def with_trained_spi(task: Task, samples: Samples, train: np.ndarray) -> tuple[Task, Samples]:
    """Unchanged unless the target `awaits_spi`."""
    target = task.target
    if not target.awaits_spi:
        return task, samples
    rows = samples.rows[train]
    values = spi(target.months, target.values, rows)
    neighbours = target.neighbours
    if neighbours:
        neighbours = neighbours._replace(values=spi(target.months, neighbours.values, rows))
    predictors = []
    for driver in task.predictors:
        if driver.role == "own past":
            trained = np.flatnonzero(np.isin(driver.months, target.months[rows]))
            # A month that has no index keeps its samples, and counts as normal.
            index = np.where(np.isnan(driver.values), np.nan, np.nan_to_num(spi(driver.months, driver.values, trained)))
            driver = replace(driver, values=index)
        predictors.append(driver)
    target = replace(target, values=values, neighbours=neighbours, bounds=(-np.inf, np.inf), awaits_spi=False)
    return replace(task, target=target, predictors=tuple(predictors)), replace(samples, observed=values[samples.rows])
