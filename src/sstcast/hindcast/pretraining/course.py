"""The samples that the simulations give for one layout, and the sums that every fold's regression is made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sstcast.data.simulations import Simulations
from sstcast.data.task import Driver
from sstcast.errors import InputError
from sstcast.hindcast.pretraining.layout import Layout
from sstcast.models.base import flat
from sstcast.models.pretrained.teachers import terms, window_means

ROWS_AT_A_TIME = 4096
FEWEST_SAMPLES = 5


class Sums(NamedTuple):
    """Over some samples, of products of the simulations' modes. A term is as in `LinearTeacher`."""

    samples: int
    of_terms: np.ndarray  # [term and mode, term and mode]
    with_targets: np.ndarray  # [term and mode, lead, target mode]
    of_targets: np.ndarray  # [target mode, target mode]


@dataclass(frozen=True, eq=False)
class Course:
    """A sample is a row of the simulations: its last usable month. No observation comes into it."""

    field: Simulations
    target: Simulations  # with the same rows
    layout: Layout

    @classmethod
    def of(cls, field: Simulations, target: Simulations, layout: Layout) -> "Course":
        return field.shared.setdefault(("course", layout), cls(field, target, layout))

    @cached_property
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """Those to train on, and those held out. They share no month."""
        layout = self.layout
        rows = self.field.rows_with(max(layout.lags, layout.target_span) - 1, layout.leads[-1])
        if layout.start is not None:
            rows = rows[self.field.months[rows] % 12 == layout.start]
        is_held = self.field.held_out[rows] >= 0
        if min(is_held.sum(), (~is_held).sum()) < FEWEST_SAMPLES:
            raise InputError("the runs of pretrain.path are too short for this window and lead; give longer runs")
        return rows[~is_held], rows[is_held]

    @cached_property
    def targets(self) -> np.ndarray:
        """[row, mode]: over the target's span, up to that row. A sample's own never reaches into another run."""
        series = self.target.series
        total = np.zeros_like(series)
        for lag in range(self.layout.target_span):
            total += np.roll(series, lag, axis=0)
        return total / self.layout.target_span

    @cached_property
    def waves(self) -> np.ndarray:
        """[row, wave]: the time of year, for a task that knows it."""
        waves = Driver.calendar(self.field.months).values.astype(np.float32)
        return waves if self.layout.has_calendar else waves[:, :0]

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the latest step of the windows: [reading and mode, reading and mode]."""
        rows = self.samples[0][:: 1 + len(self.samples[0]) // (12 * ROWS_AT_A_TIME) * 12]  # of every calendar month
        latest = self.layout.windows(self.field.series, rows, np.eye(self.layout.steps)[-1:])[:, 0].astype(float)
        return latest.T @ latest / len(rows)

    @cached_property
    def target_covariance(self) -> np.ndarray:
        targets = self.targets[self.samples[0] + self.layout.leads[0]].astype(float)
        return targets.T @ targets / len(targets)

    @cached_property
    def sums(self) -> tuple[Sums, Sums]:
        """Of the samples to train on, and of those held out."""
        return self._sums(self.samples[0]), self._sums(self.samples[1])

    def _sums(self, samples: np.ndarray) -> Sums:
        layout, totals = self.layout, [np.zeros(1)] * 3
        for rows in np.array_split(samples, 1 + len(samples) // ROWS_AT_A_TIME):
            x = flat(terms(layout.windows(self.field.series, rows, window_means(layout.steps)), self.waves[rows]))
            y = self.targets[rows[:, None] + layout.leads]
            products = x.T @ x, (x.T @ flat(y)).reshape(-1, *y.shape[1:]), y[:, 0].T @ y[:, 0]
            totals = [total + product for total, product in zip(totals, products, strict=True)]
        return Sums(len(samples), *totals)
