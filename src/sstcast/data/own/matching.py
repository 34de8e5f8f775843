"""A model's values in the units of the target, where both are rain or both are temperatures."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sstcast.climate.steps import USUAL_DAYS
from sstcast.data.ensembles import Ensemble
from sstcast.data.grids.units import ZERO_CELSIUS, temperature_scale
from sstcast.data.own.inputs import Opened
from sstcast.data.own.rain import Water, doubt_about, is_no_rate, matches_as_totals, may_be_totals
from sstcast.data.own.totals import refuse_impossible_totals, typical
from sstcast.data.record import Record
from sstcast.errors import InputError

FASTEST_RAIN = 1e-3  # m/s; a field in those units that is faster is a wind or a current
MUCH_WETTER = 5  # times the target: a model's doubtful rate is then a total
MOST_UNLIKE = 20  # times its hindcast: a forecast is then in other units than it says


@dataclass(frozen=True)
class Wanted:
    """What the target is measured in."""

    units: str
    water: Water | None  # None unless it is rain
    is_total: bool
    typical: float  # of its values
    daily_rain: float  # the same in mm a day, if it is rain

    @classmethod
    def of(cls, goal: Opened, season_length: int, sample: Record) -> Self:
        """`sample` has some of its values, as the file holds them."""
        units = goal.given.units or goal.units
        water = Water.of(units, months=goal.span, daily=goal.step in USUAL_DAYS and not goal.given.total)
        size = typical(sample)
        daily_rain = size * water.daily(sample) if water else np.nan
        if water and goal.given.total:
            water = replace(water, per="month", months=season_length)
        return cls(units, water, goal.given.total, size, daily_rain)


@dataclass(frozen=True)
class Conversion:
    """From the leads that make up a season to one value of it."""

    wanted: Wanted
    stated: str  # the units that the file gives
    units: str  # of the result
    water: Water | None = None  # what the file holds, if it is to be converted as rain
    size: float = np.nan  # of its rain, in mm a day
    holds_totals: bool = False  # although it is labelled as a rate
    scale: float = 1
    offset: float = 0
    remarks: list[str] = field(default_factory=list)
    key: str = ""
    where: str = ""

    @classmethod
    def of(cls, ensemble: Ensemble, steps: list[Record], wanted: Wanted, declared: str | None, key: str) -> Self:
        stated, first = ensemble.units, steps[0]
        plain = cls(wanted, stated, stated or "units", key=key, where=f"{ensemble.label}: {ensemble.variable!r}")
        if stated == "°C" and (degrees := temperature_scale(wanted.units)):
            return plain._in_degrees(degrees, ensemble)
        water = Water.of(stated, months=ensemble.span)
        if water is None or (water.per == "day" and water.mm == 86_400_000 and typical(first) > FASTEST_RAIN):
            return replace(plain, units=wanted.units) if stated.lower() == wanted.units.lower() != "" else plain

        remarks, daily_rain = [], typical(first) * water.daily(first)
        if not declared and (may_be_totals(first, water) or matches_as_totals(first, water, wanted.daily_rain)):
            is_wetter = daily_rain > MUCH_WETTER * wanted.daily_rain
            if wanted.is_total and (is_wetter or is_no_rate(first, water)):
                raise InputError(
                    f"{plain.where} is labelled {stated}, but at {typical(first):.3g} on average it holds totals; "
                    f"set {key}.units=mm, or {key}.units='{stated}' if the label is right"
                )
            holds_totals = ensemble.span > 1 and (is_wetter or is_no_rate(first, water))
            remarks.append(doubt_about(first, stated, key, holds_totals))
            if holds_totals:
                water, plain = Water(1, "month", ensemble.span), replace(plain, units="mm", holds_totals=True)
        elif not declared and water.per == "day" and ensemble.span > 1 and daily_rain > MOST_UNLIKE * wanted.daily_rain:
            remarks.append(doubt_about(first, stated, key, holds_totals=False))  # or else the target is a desert
        if wanted.water is None:
            return replace(plain, remarks=remarks)
        if water != wanted.water:
            remarks.append(f"{water.words(plain.units)} to {wanted.water.words(wanted.units)}")
        size = typical(first) * water.daily(first)
        return replace(plain, units=wanted.units, water=water, size=size, remarks=remarks)

    def for_forecast(self, forecast: Ensemble, steps: list[Record]) -> "Conversion":
        """One year is too little to judge a label by, so the hindcast's label means here what it meant there."""
        where = f"{forecast.label}: {forecast.variable!r}"
        conversion = replace(self, where=where)
        is_amount = self.water is not None and self.water.per == "month"
        if forecast.units != self.stated or (is_amount and self.water and self.water.months != forecast.span):
            conversion = self.of(forecast, steps, self.wanted, None, self.key)
            if conversion.units != self.units:
                raise InputError(f"{where} is in {forecast.units}, and its hindcast in {self.stated or 'no units'}")
        if conversion.water:
            size = typical(steps[0]) * conversion.water.daily(steps[0])
            is_grid = steps[0].values.shape[1] > 1  # one place may well have a dry season
            if size > MOST_UNLIKE * self.size or (is_grid and size < self.size / MOST_UNLIKE):
                raise InputError(
                    f"{where} comes to {size:.3g} mm a day, and its hindcast to {self.size:.3g}, as if in other "
                    f"units; correct the units in the file of {self.key}.forecast"
                )
        return conversion

    def __call__(self, steps: list[Record]) -> Record:
        values = np.zeros(steps[0].values.shape)
        for step in steps:
            factors = np.full(len(step.months), self.scale / len(steps))
            if self.water and self.wanted.water:
                fallen = self.water.fallen(step)
                if self.wanted.is_total:
                    refuse_impossible_totals(step, fallen, self.where, self.stated, self.key)
                factors *= fallen / self.wanted.water.fallen(step)
            values += step.values * factors[:, None]
        return Record(steps[-1].months, values + self.offset, steps[0].columns)

    def _in_degrees(self, degrees: str, ensemble: Ensemble) -> Self:
        """From °C. An anomaly, of the model or of the target, has no zero to move."""
        zero = {"C": 0, "K": ZERO_CELSIUS if self.wanted.typical > ZERO_CELSIUS / 2 else 0, "F": 32}[degrees]
        offset = 0 if ensemble.parts[0].is_difference else zero
        return replace(self, units=self.wanted.units, scale=1.8 if degrees == "F" else 1, offset=offset)
