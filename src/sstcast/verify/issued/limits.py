"""Which terciles an observation is set against. An outlook's own hold only for values like those they came from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sstcast.data.issued import Issued
from sstcast.data.issued.seasons import Seasons
from sstcast.data.task import UNKNOWN_UNITS
from sstcast.errors import InputError
from sstcast.settings.commands import Verify
from sstcast.verify.issued.climatology import LEAST_YEARS, Limits, in_period, observed_limits
from sstcast.verify.scores import mean

AMOUNTS = ("rain", "flow", "amount", "other")  # quantities that, if positive, are compared by their ratio
WIDTH_IN_SPREADS = 0.861  # of the middle tercile of a normal distribution
FEW_YEARS = 3  # fewer cannot tell a total from a mean
MOST_OF_THE_NORMAL = 0.9  # of its years: with these the observations' terciles should be the outlook's
MOST_SHIFT = 0.25  # of a tercile, as a share of the middle category's width
MOST_PLACES_SHIFTED = 0.25
MOST_SPREADS = 7  # from the normal, in years outside it: warming and floods come near that
NEARER = 0.2  # by which another reading must beat the first, in log ratios or in spreads


def limits_for(forecast: Issued, readings: Iterator[Seasons], settings: Verify, first_year: int) -> Limits:
    """`first_year` is the first in which this season was forecast."""
    first = next(readings)
    if forecast.terciles is None and settings.terciles == "issued":
        raise InputError(f"terciles=issued, but {forecast.source} has none; give the outlook's forecast.nc")
    if settings.normal is not None:
        return observed_limits(forecast, first, (settings.normal[0], settings.normal[1]), first_year)
    if forecast.terciles is None or settings.terciles == "observed":
        return observed_limits(forecast, first, _period(forecast, first), first_year)

    fit = _best_fit(forecast, first, readings)
    if settings.terciles == "issued":
        return fit.issued
    seasons, period = fit.seasons, _period(forecast, fit.seasons)
    if period and in_period(seasons, period).sum() >= MOST_OF_THE_NORMAL * (period[1] - period[0] + 1):
        return _issued_where_alike(fit, observed_limits(forecast, seasons, period, first_year))
    if seasons.match.is_direct and fit.is_plausible:
        return replace(fit.issued, remarks=(f"The outlook's terciles could be checked only roughly. {fit.evidence}.",))
    cause = fit.evidence if seasons.match.is_direct else f"{seasons.label} is not of the outlook's own places"
    if fit.other_years.sum() < LEAST_YEARS:
        raise InputError(
            f"the terciles of {forecast.source} may not hold for these observations. {cause}. Give {LEAST_YEARS} "
            "years of them or more, or correct data.target.units or data.target.total; terciles=issued takes them "
            "as they are"
        )
    remark = f"The outlook's terciles do not hold for these observations, which have their own. {cause}."
    return replace(observed_limits(forecast, seasons, period, first_year), remarks=(remark,))


@dataclass(frozen=True)
class _Fit:
    """How one reading of the observations lies beside an outlook's normal."""

    forecast: Issued
    seasons: Seasons

    @cached_property
    def at_places(self) -> np.ndarray:
        """[lower tercile, upper tercile and normal, place]"""
        assert self.forecast.terciles is not None and self.forecast.normal is not None
        return np.vstack([self.forecast.terciles, self.forecast.normal])[:, self.seasons.match.forecast_column]

    @property
    def other_years(self) -> np.ndarray:
        return self.seasons.is_held & (self.seasons.ends != self.forecast.last)

    @cached_property
    def normal_rows(self) -> np.ndarray:
        period = self.forecast.normal_years
        earlier = self.other_years & (self.seasons.ends < self.forecast.last)
        return earlier & in_period(self.seasons, period) if period else earlier

    @property
    def rows(self) -> np.ndarray:
        """The years that are most like the normal's."""
        choices = (self.normal_rows, self.other_years)
        return next((rows for rows in choices if rows.sum() >= FEW_YEARS), self.seasons.is_held)

    @property
    def issued(self) -> Limits:
        lower, _, normal = self.at_places
        years = self.forecast.normal_years
        origin = f"the outlook ({years[0]}-{years[1]})" if years else "the outlook"
        seasons, units = self.seasons, self.forecast.units
        if not seasons.units or seasons.in_units(units) is not seasons:  # it has no label, or a wrong one
            is_stated = units not in (UNKNOWN_UNITS, seasons.name)  # a target without any has its name for them
            seasons = replace(seasons, units=units if is_stated else "")
        return Limits(seasons, self.at_places[:2], np.isnan(lower) & np.isfinite(normal), self.normal_rows, origin)

    @cached_property
    def _means(self) -> np.ndarray:
        """[observed mean, lower, upper and normal, place], of the places that have them all."""
        means = np.vstack([mean(self.seasons.values[self.rows]), self.at_places])
        return means[:, np.isfinite(means).all(axis=0)]

    @property
    def spreads(self) -> float:
        """How far above the normal the median place is, in standard deviations."""
        observed, lower, upper, normal = self._means
        return float(np.median((observed - normal) * WIDTH_IN_SPREADS / (upper - lower))) if len(normal) else 0.0

    @property
    def ratio(self) -> float | None:
        """The same as a share of the normal, for amounts."""
        observed, lower, _, normal = self._means
        is_amount = (self.forecast.quantity or self.seasons.quantity) in AMOUNTS and (lower > 0).all()
        return max(float(np.median(observed / normal)), 1e-9) if is_amount and len(normal) else None

    @property
    def misfit(self) -> float:
        return abs(self.spreads if self.ratio is None else float(np.log(self.ratio)))

    @property
    def is_plausible(self) -> bool:
        """Whether sampling and the weather can explain the gap. Both shrink with the root of the years."""
        root = np.sqrt(self.rows.sum())
        if self.ratio is not None and self.misfit > np.log(1 + 1.4 / root) and abs(self.spreads) > min(1.5, 3 / root):
            return False
        return abs(self.spreads) <= (1 + 3 / root if self.normal_rows.sum() >= FEW_YEARS else MOST_SPREADS)

    @property
    def evidence(self) -> str:
        years = self.seasons.years[self.rows]
        when = f"{years[0]}-{years[-1]}" if len(years) > 1 else years[0]
        size = f"{self.spreads:+.1f} standard deviations from" if self.ratio is None else f"{self.ratio:.0%} of"
        where = " at the median place" if self.seasons.values.shape[1] > 1 else ""
        return f"In {when} the observations were {size} the outlook's normal{where}"


def _best_fit(forecast: Issued, first: Seasons, others: Iterator[Seasons]) -> _Fit:
    """The record tells a total from a mean, and a wrong label from a right one. A season or two cannot."""
    stated = _Fit(forecast, first.in_units(forecast.units))
    has_record = stated.other_years.sum() >= FEW_YEARS
    if (has_record and stated.misfit <= NEARER) or (not has_record and forecast.target.get("total")):
        return stated
    readings = [first, *others]
    fits = [_Fit(forecast, each) for reading in readings for each in (reading.in_units(forecast.units), reading)]
    if has_record:
        best = min(fits, key=lambda fit: fit.misfit)
        return best if best.misfit < stated.misfit - NEARER and best.is_plausible else stated
    for other in fits[::2]:
        is_open = "total" not in forecast.target or other.misfit < stated.misfit
        differs = not np.allclose(other.seasons.values, stated.seasons.values, rtol=0.05, equal_nan=True)
        if other.seasons.is_total != first.is_total and is_open and differs:
            raise InputError(
                f"{forecast.source} may be of the season's total or of its mean, and {first.label} has too few years "
                "to show which; set data.target.total=true or data.target.total=false"
            )
    return stated


def _issued_where_alike(fit: _Fit, own: Limits) -> Limits:
    issued = fit.issued
    shift = abs(own.values - issued.values).max(axis=0) / (issued.values[1] - issued.values[0])
    is_shifted = shift > MOST_SHIFT
    count, compared = int(is_shifted.sum()), int(np.isfinite(shift).sum())
    if not fit.seasons.match.is_direct:
        return own
    if count > MOST_PLACES_SHIFTED * compared or not fit.is_plausible:
        remark = (
            "The observations' terciles differ from the outlook's, as another record's would, and are used instead."
        )
        return replace(own, remarks=(f"{remark} {fit.evidence}.",))
    if not count:
        return issued
    remark = f"At {count} of {compared} places the record differs from the outlook's, and has terciles of its own."
    return replace(issued, values=np.where(is_shifted, own.values, issued.values), remarks=(remark,))


def _period(forecast: Issued, seasons: Seasons) -> tuple[int, int] | None:
    """The outlook's normal, if enough of it is observed."""
    period = forecast.normal_years
    return period if period and in_period(seasons, period).sum() >= LEAST_YEARS else None
