"""Which steps of which files make up each month."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.grids.times import Steps
from sstcast.errors import InputError

_LONGEST_STEP = 11  # days: the last of a month's three dekads


@dataclass(frozen=True)
class Schedule:
    months: np.ndarray  # those that are whole, ascending
    counts: np.ndarray  # steps in each
    step: str
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, files: Sequence[Steps], labels: Sequence[str]) -> "Schedule":
        months = np.concatenate([steps.months for steps in files])
        days = np.concatenate([steps.days for steps in files])
        lengths = np.concatenate([steps.lengths for steps in files])
        owners = np.repeat(np.arange(len(files)), [len(steps.months) for steps in files])
        order = np.lexsort((days, months))
        months, days, lengths, owners = months[order], days[order], lengths[order], owners[order]
        held, starts, counts = np.unique(months, return_index=True, return_counts=True)
        same_month = np.diff(months) == 0
        apart = np.diff(days)
        step = float(np.median(apart[same_month])) if np.median(counts) >= 3 else np.inf
        monthly = step > _LONGEST_STEP
        repeats = np.flatnonzero(same_month & (monthly | (apart == 0)))
        if len(repeats):
            index = repeats[0]
            when = month_label(months[index])
            if not monthly and step > 0:
                when += f"-{int(days[index]) + 1:02d}"
            first, second = labels[owners[index]], labels[owners[index + 1]]
            if first != second:
                raise InputError(f"{first} and {second} overlap: both hold {when}")
            raise InputError(f"{first}: {when} appears more than once")
        if monthly:
            return cls(held, counts, "monthly")
        widest = 1 if step < 1.5 else np.ceil(step) + 1  # pentads and dekads stretch by a day
        whole = np.zeros(len(held), bool)
        for index, (start, count) in enumerate(zip(starts, counts, strict=True)):
            gaps = np.diff(np.floor(days[start : start + count]), prepend=-1, append=lengths[start])
            whole[index] = gaps.max() <= widest
        if not whole.any():
            raise InputError(
                f"{labels[0]} has no whole month: {month_label(held[0])} has values on "
                f"{len(np.unique(np.floor(days[: counts[0]])))} of its {lengths[0]} days"
            )
        name = _step_name(step)
        notes = [f"{name} values averaged"]
        if not whole.all():
            notes.append(f"months that lack days left out: {some_months(held[~whole])}")
        return cls(held[whole], counts[whole], name, tuple(notes))


def _step_name(days: float) -> str:
    if days < 0.99:
        return f"{24 * days:.3g}-hourly"
    return "daily" if days < 1.5 else f"{days:.0f}-day"


def some_months(months: np.ndarray, most: int = 4) -> str:
    rest = f" and {len(months) - most} more" if len(months) > most else ""
    return ", ".join(map(month_label, months[:most])) + rest
