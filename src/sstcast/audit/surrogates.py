"""Targets like the real one, whose link to every predictor is broken."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.fft import dct, idct

from sstcast.climate.anomalies import Climatology
from sstcast.climate.bounds import Bounds
from sstcast.data.record import Record
from sstcast.data.task import Task
from sstcast.verify.scores import mean

ROUNDS, ROUNDS_OF_MANY = 20, 3  # many columns share their phases, and so settle no further


def surrogates(target: Record, numbers: Iterable[int], seed: int, bounds: Bounds | None = None) -> np.ndarray:
    """[month, surrogate, column]. Each keeps the annual cycle, the trend and the gaps, and the anomalies' spectrum
    and values: Schreiber and Schmitz's iterated amplitude-adjusted phase randomisation. Its phases depend on its
    number alone, so columns stay correlated, and several runs meet the same surrogate."""
    months, values = target.months, target.values
    curve = Climatology.fit(months, values).at(months)
    spread = np.ones_like(values)
    for rows in (months % 12 == month for month in np.unique(months % 12)):
        spread[rows] = np.sqrt(mean((values - curve)[rows] ** 2)).clip(min=1e-12)
    anomalies = np.ascontiguousarray(((values - curve) / spread).T)
    ranked = np.sort(anomalies)
    gaps = np.where(np.isnan(anomalies), np.nan, 0.0)
    cosines = dct(np.nan_to_num(anomalies), norm="ortho")
    waves = _waves(cosines)
    results = []
    for number in numbers:
        phases = 2 * np.pi * np.random.default_rng([seed, number]).random(waves.shape[1])
        for _ in range(ROUNDS if len(anomalies) == 1 else ROUNDS_OF_MANY):
            turned, shuffled = cosines.copy(), np.empty_like(anomalies)
            _waves(turned)[:] = waves * np.exp(1j * phases)
            np.put_along_axis(shuffled, (idct(turned, norm="ortho") + gaps).argsort(), ranked, 1)  # gaps sort last
            phases = np.angle((_waves(dct(np.nan_to_num(shuffled), norm="ortho")) * waves.conj()).sum(axis=0))
        results.append(curve + spread * shuffled.T)
    return (bounds or Bounds.of(values)).clip(np.stack(results, axis=1))


def _waves(cosines: np.ndarray) -> np.ndarray:
    """A view of neighbouring cosines as complex amplitudes, without the first two: the mean and the trend.

    Fourier's own waves would join the record's ends, and stir its trend into its slow variations.
    """
    return cosines[:, 2 : cosines.shape[1] // 2 * 2].view(complex)


def with_target(task: Task, values: np.ndarray) -> Task:
    """[month, copy, column] values side by side as the target, and as its own past where that is read."""
    copies, places = values.shape[1:]
    target = replace(
        task.target,
        values=values.reshape(len(values), -1),
        columns=task.target.columns.take(np.tile(np.arange(places), copies)),
        networks=task.target.networks * copies,
        zone_means=None,
    )
    drivers = [
        replace(driver, values=target.values) if driver.role == "own past" else driver for driver in task.predictors
    ]
    changed = replace(task, predictors=tuple(drivers), target=target)
    if refit := task.refit:
        return replace(changed, refit=lambda seen: (refit(seen)[0], target))
    return changed
