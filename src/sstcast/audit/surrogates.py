"""Targets like the real one, whose link to every predictor is broken."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.data.record import Record
from sstcast.data.task import Task
from sstcast.verify.scores import mean


def surrogates(target: Record, numbers: Iterable[int], seed: int) -> np.ndarray:
    """[month, surrogate, column]. Each keeps the annual cycle, the trend, the gaps and the anomalies' spectrum, and
    each calendar month's own values. Its phases depend on its number alone, so columns stay correlated, and
    several runs meet the same surrogate."""
    months, values = target.months, target.values
    curve = Climatology.fit(months, values).at(months)
    calendar = [months % 12 == month for month in np.unique(months % 12)]
    spread = np.ones_like(values)
    for rows in calendar:
        spread[rows] = np.sqrt(mean((values - curve)[rows] ** 2)).clip(min=1e-12)
    spectrum = np.fft.rfft(np.nan_to_num((values - curve) / spread), axis=0)

    results = []
    for number in numbers:
        turns = np.exp(2j * np.pi * np.random.default_rng([seed, number]).random(len(spectrum)))
        if len(months) % 2 == 0:  # the shortest wave has a sign, and no phase
            turns[-1] = np.sign(turns[-1].real)
        noise = spread * np.fft.irfft(spectrum * turns[:, None], len(months), axis=0) + 0 * values
        shuffled = curve + noise - Climatology.fit(months, noise).at(months)
        for rows in calendar:
            shuffled[rows] = np.take_along_axis(np.sort(values[rows], 0), shuffled[rows].argsort(0).argsort(0), 0)
        results.append(shuffled + 0 * values)
    return np.stack(results, axis=1)


def with_target(task: Task, values: np.ndarray) -> Task:
    """[month, copy, column] values side by side as the target, and as its own past where that is read."""
    columns = task.target.columns.take(np.tile(np.arange(values.shape[2]), values.shape[1]))
    target = replace(task.target, values=values.reshape(len(values), -1), columns=columns)
    drivers = [replace(each, values=target.values) if each.role == "own past" else each for each in task.drivers]
    refit = task.refit
    return replace(task.with_drivers(drivers), target=target, refit=refit and (lambda seen: (refit(seen)[0], target)))
