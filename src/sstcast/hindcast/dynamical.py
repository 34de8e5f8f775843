"""Dynamical models in the fold loop: how they are read, and which of them an outlook must do without."""

from dataclasses import replace

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.localities import Localities
from sstcast.data.task import Driver, ForecastReading, Task
from sstcast.errors import InputError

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


def latest_start(task: Task) -> int:
    """The last month that may be read with the latest forecast of any model, for any case."""
    return max(driver.last_month + driver.gap for of_case in task.by_case() for driver in of_case.models)


def without_late_drivers(task: Task, row: int) -> tuple[Task, list[str]]:
    """Without the models and the observations that are not there for that sample; and their names."""
    kept: list[Driver] = []
    late: list[Driver] = []
    for driver in task.predictors:
        held = driver.months[driver.has_year if driver.role == "forecast" else driver.present]
        (kept if np.isin(driver.wanted(task.last_usable[[row]], 1), held).all() else late).append(driver)
    if not any(driver.role == "forecast" for driver in kept):
        first = task.models[0]
        start, latest = (month_label(month - first.gap + 1) for month in (task.last_usable[row], latest_start(task)))
        raise InputError(
            f"the outlook for {month_label(task.time[row])} needs a forecast that starts in {start}, and the latest "
            f"starts in {latest}; name its file, as in +data.models.NAME.forecast=FILE, or go back with "
            f"forecast.as_of={latest}"
        )
    return replace(task, predictors=tuple(kept)), [driver.name for driver in late]


def sites_of(task: Task) -> np.ndarray | None:
    """[target]; None unless models are read at its places."""
    sites = next((driver.localities for driver in task.models), None)
    return None if sites is None else sites.of_place
