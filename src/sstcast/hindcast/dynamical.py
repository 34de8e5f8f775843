"""Dynamical models in the fold loop: how they are read, and which of them an outlook must do without."""

from dataclasses import replace

import numpy as np

from sstcast.climate.months import month_label
from sstcast.climate.quantities import QUANTITIES
from sstcast.climate.seasons import Season
from sstcast.data.localities import Localities
from sstcast.data.task import Driver, ForecastReading, Task, can_be_calibrated
from sstcast.errors import InputError

MOST_SITES = 4096  # at which models are read. More places share them, in squares


def with_reading(task: Task, reading: ForecastReading) -> Task:
    """Of a cropped task. A place that was taken from a network keeps the network's."""
    if task.target.neighbours:
        return task
    reading = reading._replace(sign=sign_of_rain(task))
    places = task.target.columns
    where = tuple(labels.tobytes() for labels in places.labels().values())
    sites = Localities.of(places, task.target.values.shape[1], MOST_SITES) if reading.at_places else None

    def read(driver: Driver) -> Driver:
        key = "read", reading, where if sites else None
        return driver.shared.setdefault(key, replace(driver, reading=reading, localities=sites))

    return replace(task, predictors=tuple(read(each) if each.role == "forecast" else each for each in task.predictors))


def sign_of_rain(task: Task) -> int:
    """-1 if more of it in a model means less of the target. A model's weight at the places is never negative."""
    quantity = QUANTITIES.get(task.target.quantity)
    return -1 if quantity and quantity.colours == "wet to dry" else 1


def latest_start(task: Task) -> int:
    """The last month that may be read with the latest forecast of any model, for any case."""
    return max(driver.last_month + driver.gap for of_case in task.by_case() for driver in of_case.models)


class NoForecastError(InputError):
    """For one case of an outlook. Its other cases may have one."""


def without_late_drivers(task: Task, row: int, *, is_latest: bool) -> tuple[Task, list[str]]:
    """Without the models and the observations that cannot serve that sample; and remarks that name them.

    `is_latest` says that the user wants the newest outlook, and not one of a past date.
    """
    is_trained = np.isfinite(task.target.values[:row]).any(axis=1)
    kept, late, too_short = [], [], []
    for driver in task.predictors:
        is_model = driver.role == "forecast"
        held = driver.months[driver.has_year if is_model else driver.present]
        is_there = np.asarray(np.isin(driver.wanted(task.last_usable[: row + 1], 1), held).all(axis=1))
        if not is_there[row]:
            late.append(driver.name)
        elif is_model and not can_be_calibrated((is_there[:row] & is_trained).sum(), is_trained.sum()):
            too_short.append(driver.name)
        else:
            kept.append(driver)
    reasons = {"for lack of this start's data": late, "with too few years to be calibrated": too_short}
    remarks = [f"Left out, {reason}: {', '.join(names)}." for reason, names in reasons.items() if names]
    remaining = replace(task, predictors=tuple(kept))

    unused_files = "".join(dict.fromkeys(f"; {driver.late}" for driver in task.models if driver.late))
    if is_latest and any(driver.late for driver in remaining.models):  # then this is a year of its hindcast
        raise NoForecastError(f"there is no forecast after the hindcasts{unused_files}")
    if not remaining.models and too_short:
        raise NoForecastError(f"no model is left for {month_label(task.time[row])}. {' '.join(remarks)}")
    if not remaining.models:
        start, latest = task.last_usable[row] + 1, latest_start(task) + 1
        advice = unused_files or "; name its file, as in +data.models.NAME.forecast=FILE"
        raise NoForecastError(
            f"the outlook for {month_label(task.time[row])} needs a forecast that is known by "
            f"1 {Season(start % 12, 1)} {start // 12}{advice}; or go back with forecast.as_of={month_label(latest)}"
        )
    return remaining, remarks


def sites_of(task: Task) -> np.ndarray | None:
    """[target]; None unless models are read at its places."""
    sites = next((driver.localities for driver in task.models), None)
    return None if sites is None else sites.of_place
