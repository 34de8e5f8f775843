"""The files of a field, joined in time, and read as months or as days."""

from collections.abc import Iterator
from math import prod

import numpy as np

from sstcast.climate.months import from_dates, month_label
from sstcast.data.flags import Flags
from sstcast.data.grids.axes import extent
from sstcast.data.grids.part import Level, Part, Slab
from sstcast.data.grids.schedule import Schedule, some_months
from sstcast.data.grids.stepping import Stepping
from sstcast.data.grids.stores import Grid, stores_of
from sstcast.data.stepped import MonthRule
from sstcast.errors import InputError

_VALUES_AT_ONCE = 2**23  # of days, pentads or dekads
_LONGEST_MONTH = 31


class Monthly:
    """Its methods fill [time, level, lat, lon] arrays, for some rows and columns of the grid."""

    def __init__(self, parts: list[Part], rule: MonthRule) -> None:
        self._parts, self._rule = parts, rule
        first = parts[0]
        self.schedule = Schedule.of([part.steps for part in parts], [part.store.label for part in parts])
        step = self.schedule.step
        name = f"{first.name} {first.long_name}"
        sums = step is not None and rule.sums(step, name, first.conversion.units, first.each_step)
        self.stepping = Stepping(self.schedule, sums, rule.allowed(sums))
        self._lost: dict[int, int] = {}  # cells, by month
        self.months, self.notes = self.schedule.steps.months, []
        if self.schedule.name == "monthly":
            return
        found = self.stepping.by_calendar()
        is_whole = np.isfinite(found.values[:, 0])
        self.months, lost = found.months[is_whole], found.months[~is_whole]
        if not is_whole.any():
            steps = self.schedule.steps
            days = np.unique(steps.days[steps.months == steps.months[0]].astype(int))
            raise InputError(
                f"{first.store.label} has no whole month: {month_label(steps.months[0])} has values on "
                f"{len(days)} of its {steps.lengths[0]} days, and its step is {self.schedule.name}"
                + (f"; {rule.key}.missing_days sets how many may be missing" if step else "")
            )
        remark = rule.remark(step, sums, len(lost)) if step else f"{self.schedule.name} values averaged into months"
        if self.schedule.per_day > 1:
            self.notes.append(f"{self.schedule.name} values averaged into days")
        self.notes += [remark, f"left out: {some_months(lost)}"] if len(lost) else [remark]

    def fill_months(self, months: np.ndarray, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        if self.schedule.name == "monthly":
            steps = self.months.searchsorted(months)
            for places, lat, lon, slab in self._slabs(steps, rows, columns):
                values[places, :, lat, lon] = slab
            return
        self._lost |= dict.fromkeys(months.tolist(), 0)
        for some, band in self._batches(months, values.shape):
            steps = self.stepping.steps_in(some)
            part = values[:, :, band]
            found = self.stepping.monthly(steps, self._averaged(steps, part.shape[1], rows[band], columns))
            for month, means, lost in zip(*found, strict=True):
                if month in some:
                    part[months == month] = means.reshape(part.shape[1:])
                    self._lost[int(month)] += int(lost.sum())

    def fill_days(self, days: np.ndarray, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        values[...] = np.nan
        wanted = self.stepping.slots_of_days(days)
        for some, band in self._batches(np.unique(from_dates(days)), values.shape):
            steps = self.stepping.steps_in(some)
            steps = steps[np.isin(self.stepping.slots(steps), wanted)]
            slots, part = np.unique(self.stepping.slots(steps)), values[:, :, band]
            if len(steps):
                means = self._averaged(steps, part.shape[1], rows[band], columns).reshape(-1, *part.shape[1:])
                is_held = np.isin(wanted, slots)
                part[is_held] = means[slots.searchsorted(wanted[is_held])]

    def losses(self) -> list[str]:
        months = np.array(sorted(month for month, cells in self._lost.items() if cells), int)
        if not len(months):
            return []
        key = f"; {self._rule.key}.missing_days sets how many may be missing" if self.schedule.step else ""
        count = sum(self._lost.values())
        lost = f"{count:,} months of single cells" if count > 1 else "1 month of a single cell"
        return [f"{lost} lost for lack of days (in {some_months(months)}{key})"]

    def _batches(self, months: np.ndarray, shape: tuple[int, ...]) -> Iterator[tuple[np.ndarray, slice]]:
        """Some months, and a band of the rows: as many as keep their days small."""
        _, depth, height, width = shape
        band = min(max(_VALUES_AT_ONCE // (_LONGEST_MONTH * depth * width), 1), height)
        length = max(_VALUES_AT_ONCE // (_LONGEST_MONTH * depth * width * band), 1)
        for start in range(0, len(months), length):
            for row in range(0, height, band):
                yield months[start : start + length], slice(row, row + band)

    def _averaged(self, steps: np.ndarray, depth: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        shape = depth, len(rows), len(columns)

        def add_to(sums: np.ndarray, slots: np.ndarray) -> None:
            maps = sums.reshape(-1, *shape)
            for places, lat, lon, slab in self._slabs(steps, rows, columns):
                for slot, values in zip(slots[places], slab, strict=True):
                    maps[slot, :, lat, lon] += values

        return self.stepping.averaged(steps, add_to, prod(shape))

    def _slabs(self, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Iterator[Slab]:
        """Like a `Part`'s, of some of the schedule's steps, and with their numbers among those."""
        files, places = self.schedule.files[steps], self.schedule.places[steps]
        for number in np.unique(files):
            own = np.flatnonzero(files == number)
            own = own[places[own].argsort()]
            for group, lat, lon, slab in self._parts[number].read(places[own], rows, columns):
                yield own[places[own].searchsorted(group)], lat, lon, slab


def parts_of(source: Grid, variable: str | None, level: Level, key: str, flags: Flags) -> list[Part]:
    first, *others = stores_of(source)
    parts = [Part(first, variable, level, key, flags)]
    for store in others:
        parts.append(Part(store, parts[0].name, level, key, flags, before=parts[-1]))
        _check_alike(parts[0], parts[-1], level)
    return parts


def _check_alike(first: Part, other: Part, level: Level) -> None:
    pair = f"{first.store.label} and {other.store.label}"
    if not (first.lat.matches(other.lat) and first.lon.matches(other.lon)):
        grids = [
            f"{len(part.lat.values)} × {len(part.lon.values)} cells, {extent(part.lat.values, part.lon.values)}"
            for part in (first, other)
        ]
        raise InputError(f"{pair} are on different grids: {' against '.join(grids)}")
    alike = first.levels.matches(other.levels) if first.levels and other.levels else first.levels is other.levels
    if level == "all" and not alike:
        raise InputError(f"{pair} have different levels")
    if first.steps.dated != other.steps.dated:
        raise InputError(f"{pair} cannot be joined: only one of them has years")
    units = first.conversion.units, other.conversion.units
    if all(units) and units[0].lower() != units[1].lower():
        raise InputError(f"{pair} have different units: {units[0]!r} against {units[1]!r}")
