"""One reading of the observations: a season's value in each year, at the places that are scored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sstcast.climate.spi import spi
from sstcast.data.grids.units import ZERO_CELSIUS, temperature_scale
from sstcast.data.issued.places import Match
from sstcast.data.own.rain import Water
from sstcast.data.record import Columns, Record

_FROM_CELSIUS = {"C": (1.0, 0.0), "K": (1.0, ZERO_CELSIUS), "F": (1.8, 32.0)}  # times, and plus


@dataclass(frozen=True)
class Seasons:
    label: str  # of the observations
    name: str  # of their variable or column
    ends: np.ndarray  # [year]: the season's last month
    span: int
    values: np.ndarray  # [year, place]
    match: Match
    units: str
    quantity: str
    is_total: bool
    may_be_summed: bool  # it has months or days, which have a total and a mean
    months_in_a_value: int  # over which an amount fell; 0 for a day
    in_whole_days: bool
    note: str
    period: str  # that the observations cover

    @property
    def years(self) -> np.ndarray:
        """In which each season begins."""
        return (self.ends - self.span + 1) // 12

    @property
    def is_held(self) -> np.ndarray:
        """[year]: whether some place has a value."""
        return np.isfinite(self.values).any(axis=1)

    def in_units(self, units: str) -> Self:
        """Rain and temperatures are converted by their labels. Anything else stays as it is."""
        here, there = temperature_scale(self.units), temperature_scale(units)
        if here and there and here != there:
            (scale, zero), (new_scale, new_zero) = _FROM_CELSIUS[here], _FROM_CELSIUS[there]
            return self._converted((self.values - zero) / scale * new_scale + new_zero, units)
        if not self.units or self.units == units:
            return self
        months = self.months_in_a_value
        held, wanted = (Water.of(each, months or 1, daily=not months) for each in (self.units, units))
        if held is None or wanted is None or held == wanted:
            return self
        record = Record(self.ends, self.values, Columns(), self.span)
        return self._converted(self.values * (held.fallen(record) / wanted.fallen(record))[:, None], units)

    def as_spi(self, last: int) -> Self:
        """From totals, with the index fitted as an outlook's is: to the years before the season that ends then."""
        before = self.ends < last
        fitted_on = before if 2 * before.sum() >= len(before) else self.ends != last
        return replace(self, values=spi(self.ends, self.values, fitted_on))

    def _converted(self, values: np.ndarray, units: str) -> Self:
        return replace(self, values=values, units=units, note=f"{self.note}; {self.units} converted to {units}")
