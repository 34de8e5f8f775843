"""One model's forecasts, in one file or many, whose mean is read only where it is asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.ensembles.leads import NO_MONTH
from sstcast.data.ensembles.part import Part
from sstcast.data.grids.axes import Axis, extent
from sstcast.data.grids.field import cells_in
from sstcast.data.grids.stores import provenance_of
from sstcast.data.record import Columns
from sstcast.errors import InputError

_SAME_PLACE = 1e-3  # degrees


class Means(NamedTuple):
    values: np.ndarray  # [start, column]; NaN where no member has a value
    members: np.ndarray  # how many each start has


@dataclass(frozen=True, eq=False)
class Ensemble:
    label: str  # of its files
    parts: list[Part]
    model: str | None = None  # its label, in files of several

    @property
    def variable(self) -> str:
        return self.parts[0].name

    @property
    def units(self) -> str:
        return self.parts[0].conversion.units

    @property
    def span(self) -> int:
        """The months in each value."""
        return self.parts[0].timetable.span

    @property
    def remarks(self) -> list[str]:
        """How it is read."""
        said = [remark for part in self.parts for remark in (part.timetable.convention, part.conversion.note)]
        return list(dict.fromkeys(filter(None, said)))

    @cached_property
    def leads(self) -> dict[int, set[int]]:
        """For each start, the months from it to the first that each of its values is about."""
        leads: dict[int, set[int]] = {}
        for part in self.parts:
            for start, first in zip(part.timetable.starts.tolist(), part.timetable.firsts.tolist(), strict=True):
                if first != NO_MONTH:
                    leads.setdefault(start, set()).add(first - start)
        return dict(sorted(leads.items()))

    @property
    def every_lead(self) -> list[int]:
        return sorted(set().union(*self.leads.values()))

    @property
    def start_days(self) -> str:
        months = sorted({start % 12 for start in self.leads})
        return "the 1st of every month" if len(months) == 12 else ", ".join(f"1 {Season(each, 1)}" for each in months)

    @property
    def reach(self) -> str:
        """What a start forecasts, in words. Its own month is month 1."""
        leads, months = self.every_lead, {start % 12 for start in self.leads}
        if len(leads) == len(months) == 1:
            return str(Season((months.pop() + leads[0] + self.span - 1) % 12, self.span))
        means = f", in means of {self.span}" if self.span > 1 else ""
        return f"its months {leads[0] + 1} to {leads[-1] + self.span}{means}"

    def columns(self, box: Box | None) -> Columns:
        """Its cells in a box; or its stations; or no more than its variable's name, for an index."""
        first = self.parts[0]
        if first.grid is None:
            return Columns(np.array(first.stations or [self.variable]))
        lat, lon = (axis.values for axis in first.grid)
        rows, columns = cells_in(box, lat, lon, self.label)
        return Columns.of_grid(lat[rows], lon[columns])

    def read(self, starts: np.ndarray, lead: int, columns: Columns) -> Means:
        """The mean of the members, `lead` months after each start. Lagged starts are members of the same mean."""
        sums = np.zeros((len(starts), columns.count))
        counts = np.zeros(sums.shape, np.int32)
        for part in self.parts:
            timetable = part.timetable
            entries = np.flatnonzero(np.isin(timetable.starts, starts) & (timetable.firsts == timetable.starts + lead))
            if not len(entries):
                continue
            model = part.models.index(self.model) if self.model in part.models else 0
            rows = starts.searchsorted(timetable.starts[entries])
            for row, members in zip(rows, part.members(model, entries, _cells(part, columns)), strict=True):
                known = np.isfinite(members)
                sums[row] += members.sum(axis=0, where=known, dtype=float)
                counts[row] += known.sum(axis=0)
        sums /= np.where(counts > 0, counts, np.nan)
        return Means(sums, counts.max(axis=1))

    @cached_property
    def provenance(self) -> dict[str, dict[str, str]]:
        """The hash of its files, if it has any."""
        places = [part.store.origin or part.store.place for part in self.parts]
        files = [place for place in places if isinstance(place, Path)]
        return provenance_of(files) if files else {}


def _cells(part: Part, columns: Columns) -> tuple[np.ndarray, ...]:
    """Where a file keeps those columns, which may have been chosen from another file."""
    label = part.store.label
    if (part.grid is None) != (columns.grid is None):
        raise InputError(f"{label} is {'no' if part.grid is None else 'a'} grid, unlike the model's hindcast")
    if part.grid is None or columns.grid is None:
        names = np.asarray(columns.names).tolist()
        if not part.stations and len(names) == 1:
            return ()
        if lacking := [name for name in names if name not in part.stations]:
            raise InputError(f"{label} lacks the station {lacking[0]!r} of the model's hindcast")
        return (np.array([part.stations.index(name) for name in names]),)
    rows, across = (_stored_at(axis, wanted) for axis, wanted in zip(part.grid, columns.grid, strict=True))
    if rows is None or across is None:
        own = grid_in_words(*(axis.values for axis in part.grid))
        raise InputError(
            f"{label} lacks cells of the model's hindcast: it has {own}, "
            f"and the hindcast {grid_in_words(*columns.grid)}; fetch it on the hindcast's grid, or regrid it"
        )
    return rows, across


def _stored_at(axis: Axis, wanted: np.ndarray) -> np.ndarray | None:
    nearest = axis.values.searchsorted(wanted - _SAME_PLACE).clip(max=len(axis.values) - 1)
    return axis.stored_at[nearest] if (abs(axis.values[nearest] - wanted) <= _SAME_PLACE).all() else None


def grid_in_words(lat: np.ndarray, lon: np.ndarray) -> str:
    return f"{len(lat)} × {len(lon)} cells in {extent(lat, lon)}"
