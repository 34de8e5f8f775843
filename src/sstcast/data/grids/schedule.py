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
        months, days, lengths = (
            np.concatenate([getattr(steps, part) for steps in files]) for part in ("months", "days", "lengths")
        )
        owners = np.repeat(np.arange(len(files)), [len(steps.months) for steps in files])
        order = np.lexsort((days, months))
        months, days, lengths, owners = months[order], days[order], lengths[order], owners[order]
        held, starts, counts = np.unique(months, return_index=True, return_counts=True)
        same_month, apart = np.diff(months) == 0, np.diff(days)
        step = float(np.median(apart[same_month])) if np.median(counts) >= 3 else np.inf
        monthly = step > _LONGEST_STEP
        if len(repeats := np.flatnonzero(same_month & (monthly | (apart == 0)))):
            at = repeats[0]
            when = month_label(months[at]) + ("" if monthly or not step else f"-{int(days[at]) + 1:02d}")
            first, second = (labels[owner] for owner in owners[at : at + 2])
            if first != second:
                raise InputError(f"{first} and {second} overlap: both hold {when}")
            raise InputError(f"{first}: {when} appears more than once")
        if monthly:
            return cls(held, counts, "monthly")
        widest = 1 if step < 1.5 else np.ceil(step) + 1  # pentads and dekads stretch by a day
        whole = np.array([
            np.diff(np.floor(days[start : start + count]), prepend=-1, append=lengths[start]).max() <= widest
            for start, count in zip(starts, counts, strict=True)
        ])  # fmt: skip
        if not whole.any():
            raise InputError(
                f"{labels[0]} has no whole month: {month_label(held[0])} has values on "
                f"{len(np.unique(np.floor(days[: counts[0]])))} of its {lengths[0]} days"
            )
        name = f"{24 * step:.3g}-hourly" if step < 0.99 else "daily" if step < 1.5 else f"{step:.0f}-day"
        notes = [f"{name} values averaged"]
        if len(short := held[~whole]):
            notes.append(f"months that lack days left out: {some_months(short)}")
        return cls(held[whole], counts[whole], name, tuple(notes))


def some_months(months: np.ndarray, most: int = 4) -> str:
    rest = f" and {len(months) - most} more" if len(months) > most else ""
    return ", ".join(map(month_label, months[:most])) + rest
