"""Dynamical models in the fold loop: how they are read, and which of them an outlook must do without."""

from dataclasses import replace

import numpy as np

from sstcast.data.localities import Localities
from sstcast.data.task import Driver, ForecastReading, Task

MOST_SITES = 4096  # at which models are read. More places share them, in squares


def with_reading(task: Task, reading: ForecastReading) -> Task:
    """Of a cropped task. A place that was taken from a network keeps the network's."""
    if task.target.neighbours:
        return task
    places = task.target.columns
    where = tuple(labels.tobytes() for labels in places.labels().values())
    sites = Localities.of(places, task.target.values.shape[1], MOST_SITES) if reading.at_places else None

    def read(driver: Driver) -> Driver:
        key = "read", reading, where if sites else None
        return driver.shared.setdefault(key, replace(driver, reading=reading, localities=sites))

    return replace(task, predictors=tuple(read(each) if each.role == "forecast" else each for each in task.predictors))


def sites_of(task: Task) -> np.ndarray | None:
    """[target]; None unless models are read at its places."""
    sites = next((driver.localities for driver in task.models), None)
    return None if sites is None else sites.of_place
