"""From the steps of a schedule to its months and its days. Values are [step, place]."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sstcast.climate.months import from_dates
from sstcast.climate.steps import Months, days_in_steps, first_days, mean_of_days, monthly_means, monthly_totals
from sstcast.data.grids.schedule import Schedule

LEAST_OF_A_DAY = 0.9  # the share of its steps that a day needs: a download of hourly rain ends an hour short


@dataclass(frozen=True)
class Stepping:
    """A `slot` is what the steps are first averaged into: a day of the file's calendar, or else the step itself."""

    schedule: Schedule
    sums: bool = False  # whether each step is a total
    missing_days: int | None = None

    def slots(self, steps: np.ndarray) -> np.ndarray:
        """Ascending numbers, for some of the schedule's steps."""
        if self.schedule.step != "daily":
            return steps
        return 32 * self.schedule.steps.months[steps] + self.schedule.steps.days[steps].astype(int)

    def slots_of_days(self, days: np.ndarray) -> np.ndarray:
        """For datetime64[D] days. One that a model's calendar lacks repeats the day before."""
        steps, months = self.schedule.steps, from_dates(days)
        lengths = steps.lengths[steps.months.searchsorted(months).clip(max=len(steps.months) - 1)]
        return 32 * months + np.minimum((days - days.astype("datetime64[M]")).astype(int), lengths - 1)

    def steps_in(self, months: np.ndarray) -> np.ndarray:
        """Those that reach into any of the months."""
        steps, step = self.schedule.steps, self.schedule.step
        if step != "annual pentad":
            return np.flatnonzero(np.isin(steps.months, months))
        firsts = first_days(steps.dates, step)
        lasts = firsts + days_in_steps(firsts, step) - 1
        return np.flatnonzero(np.isin(from_dates(firsts), months) | np.isin(from_dates(lasts), months))

    def averaged(self, steps: np.ndarray, add_to: Callable[[np.ndarray, np.ndarray], None], places: int) -> np.ndarray:
        """[slot, place]. `add_to` adds each step's values to its row of an array."""
        _, rows, counts = np.unique(self.slots(steps), return_inverse=True, return_counts=True)
        values = np.zeros((len(counts), places))
        add_to(values, rows)
        values /= np.where(counts >= LEAST_OF_A_DAY * self.schedule.per_day, counts, np.nan)[:, None]
        return values

    def monthly(self, steps: np.ndarray, values: np.ndarray) -> Months:
        """From the `averaged` values of those steps."""
        every, step = self.schedule.steps, self.schedule.step
        if step not in (None, "daily"):
            make = monthly_totals if self.sums else monthly_means
            return make(values, every.dates[steps], step, self.missing_days)
        _, firsts = np.unique(self.slots(steps), return_index=True)
        months, days, lengths = (part[steps[firsts]] for part in (every.months, every.days.astype(int), every.lengths))
        held, starts, counts = np.unique(months, return_index=True, return_counts=True)
        means, lost = np.empty((len(held), values.shape[1])), np.empty((len(held), values.shape[1]), bool)
        for row, (start, count) in enumerate(zip(starts, counts, strict=True)):
            own = slice(start, start + count)
            if step == "daily":
                of_month = np.full((lengths[start], values.shape[1]), np.nan)
                of_month[days[own]] = values[own]
                means[row], lost[row] = mean_of_days(of_month, self.missing_days)
            else:  # weeks and the like, of which a month needs all
                widest = np.diff(days[own], prepend=-1, append=lengths[start]).max()
                means[row] = values[own].mean(axis=0) if widest <= self._days_apart + 1 else np.nan
                lost[row] = np.isnan(means[row]) & np.isfinite(values[own]).any(axis=0)
        return Months(held, means, lost)

    def as_days(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
        """From stations' values at all the steps: the real days, their means, and whether any has several a day.

        Each station may have its own hours.
        """
        slots, starts = np.unique(self.slots(np.arange(len(values))), return_index=True)
        has_hours = False
        if len(slots) < len(values):
            counts = np.add.reduceat(np.isfinite(values), starts, dtype=int)
            usual = np.array([np.median(own[own > 0]) if own.any() else 1 for own in counts.T])
            sums = np.add.reduceat(np.nan_to_num(values), starts, dtype=float)
            values, has_hours = sums / np.where(counts >= LEAST_OF_A_DAY * usual, counts, np.nan), usual.max() > 1
        dates = self.schedule.steps.dates
        days = np.arange(dates[0], dates[-1] + 2)
        days = days[np.isin(self.slots_of_days(days), slots)]
        return days, values[slots.searchsorted(self.slots_of_days(days))], bool(has_hours)

    def by_calendar(self) -> Months:
        """Of a place that has every step that the files hold."""
        steps = np.arange(len(self.schedule.files))
        return self.monthly(steps, self.averaged(steps, lambda values, rows: np.add.at(values, rows, 1), places=1))

    @property
    def _days_apart(self) -> int:
        return int(self.schedule.name.removesuffix("-day"))
