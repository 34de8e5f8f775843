"""Keeping the base period of a target of anomalies inside each fold's training years."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.data.record import Record
from sstcast.data.samples import Samples
from sstcast.data.task import Task

Series = TypeVar("Series", bound=Record)


def with_trained_base(task: Task, samples: Samples, train: np.ndarray) -> tuple[Task, Samples]:
    """Unchanged if the rows cover the base period. If not, as many of their years as lie nearest it take its place."""
    if task.target.base is None:
        return task, samples
    first, last = task.target.base
    wanted = np.arange(12 * first, 12 * (last + 1))
    timing = samples.timing.take(train)
    trained = np.unique([timing.input_first, timing.last_usable, timing.time])
    if np.isin(wanted, trained).all():
        return task, samples
    base = trained[np.argsort(np.abs(trained - wanted.mean()), kind="stable")[: len(wanted)]]
    target = _from_base(task.target, base)
    predictors = [_from_base(driver, base) if driver.role == "own past" else driver for driver in task.predictors]
    samples = replace(samples, observed=target.values[samples.rows])
    return replace(task, target=target, predictors=tuple(predictors)), samples


def _from_base(series: Series, base: np.ndarray) -> Series:
    in_base = np.isin(series.months, base)
    normal = Climatology.fit(series.months[in_base], series.values[in_base], trend=False)
    return replace(series, values=series.values - normal.at(series.months))
