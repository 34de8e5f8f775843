"""Which steps of which files make up each month."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sstcast.climate.months import month_label
from sstcast.climate.steps import Step, step_of
from sstcast.data.grids.times import Steps
from sstcast.errors import InputError

_LONGEST_STEP = 11  # days: the last of a month's three dekads


@dataclass(frozen=True)
class Schedule:
    """The steps of all the files, in order of time."""

    steps: Steps
    files: np.ndarray  # the number of each one's file
    places: np.ndarray  # and its own number there
    name: str  # `monthly`, a `Step`, or the like of `6-hourly` and `8-day`
    step: Step | None = None  # where months are made of days, pentads or dekads. Hours make days first
    per_day: int = 1

    @classmethod
    def of(cls, files: Sequence[Steps], labels: Sequence[str]) -> "Schedule":
        months = np.concatenate([steps.months for steps in files])
        days = np.concatenate([steps.days for steps in files])
        lengths = np.concatenate([steps.lengths for steps in files])
        owners = np.repeat(np.arange(len(files)), [len(steps.months) for steps in files])
        places = np.concatenate([np.arange(len(steps.months)) for steps in files])
        order = np.lexsort((days, months))
        steps, owners, places = Steps(months[order], days[order], lengths[order]), owners[order], places[order]
        same_month = np.diff(steps.months) == 0
        apart = np.diff(steps.days)
        is_finer = np.median(np.unique(months, return_counts=True)[1]) > 2
        usual = float(np.median(apart[same_month])) if is_finer else np.inf
        monthly = usual > _LONGEST_STEP
        repeats = np.flatnonzero(same_month & (monthly | (apart == 0)))
        if len(repeats):
            index = repeats[0]
            when = month_label(steps.months[index])
            if not monthly and usual > 0:
                when += f"-{int(steps.days[index]) + 1:02d}"
            first, second = labels[owners[index]], labels[owners[index + 1]]
            if first != second:
                raise InputError(f"{first} and {second} overlap: both hold {when}")
            raise InputError(f"{first}: {when} appears more than once")
        if monthly:
            return cls(steps, owners, places, "monthly")
        if usual < 0.99:
            name = f"{24 * usual:.3g}-hourly".removeprefix("1-")
            return cls(steps, owners, places, name, "daily", per_day=round(1 / usual))
        step = step_of(steps.dates)
        return cls(steps, owners, places, step or f"{usual:.0f}-day", step)


def some_months(months: np.ndarray, most: int = 4) -> str:
    rest = f" and {len(months) - most} more" if len(months) > most else ""
    return ", ".join(map(month_label, months[:most])) + rest
