"""`data.target.statistic`: a target of rain becomes one of its rainy days, its onset, or the like."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from sstcast.climate.daily_rain import days_around
from sstcast.climate.months import to_dates
from sstcast.climate.quantities import QUANTITIES
from sstcast.climate.seasons import Season
from sstcast.climate.spi import MIN_WET_TOTALS, spi
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.rain_days import MOST_BELOW_ZERO, measured, millimetres_in_a_unit, searched_from
from sstcast.data.own.totals import as_totals, refuse_means_of_hours
from sstcast.data.record import Record
from sstcast.errors import InputError
from sstcast.settings.rain import RULES_READ, RainRules

SHORTEST_MONTH = 28
COMMON_YEAR = 2001  # neither it nor the year before has a leap day
TOO_OFTEN_AT_ONCE = 0.5  # of the seasons: if so many end as the search begins, it begins too late


@dataclass(frozen=True, kw_only=True)
class Statistic(Opened):
    """It has a value for each season, or each month. Those of the index are still totals; see `Target.awaits_spi`."""

    rain: Opened  # that it is made from
    facts: dict[str, Any]  # of its `Target`

    def note(self, record: Record, season: Season | None = None) -> str:
        """With how often it lies on a bound that has a meaning."""
        parts = [super().note(record, season)]
        known = record.values[np.isfinite(record.values)]
        statistic, (low, high) = self.given.statistic, self.facts.get("bounds", (0, 0))
        quantity = QUANTITIES[str(statistic)]
        for bound, meaning in ((low, quantity.at_floor), (high, quantity.at_ceiling)):
            if meaning:
                parts.append(f"{meaning} in {(known == bound).sum():,} of {len(known):,} seasons")
        is_gap = np.isnan(record.values[record.months <= self.months[-1]]) & record.ever_known
        if statistic != "spi" and is_gap.any():
            parts.append(f"{self.key}.missing_days sets how many days a month may lack")
        if statistic == "cessation":
            parts += self._ends_at_once(record, low)
        return "; ".join(parts)

    def _ends_at_once(self, record: Record, first_day: float) -> list[str]:
        """Such a value is no date: the rains ended by then, or never came."""
        at_once, seasons = (record.values == first_day).sum(axis=0), np.isfinite(record.values).sum(axis=0)
        if not at_once.any():
            return []
        remark = f"in {at_once.sum():,} the soil is already dry as the search begins, and they count as that day"
        if too_dry := (at_once > TOO_OFTEN_AT_ONCE * seasons).sum():
            where = f" at {too_dry:,} of {(seasons > 0).sum():,} places" if len(seasons) > 1 else ""
            remark += (
                f" (most seasons{where}: set an earlier {self.key}.cessation_from, or less {self.key}.evaporation)"
            )
        return [remark]


def rain_of(goal: Opened) -> Opened:
    return goal.rain if isinstance(goal, Statistic) else goal


def facts_of(goal: Opened) -> dict[str, Any]:
    return goal.facts if isinstance(goal, Statistic) else {}


def changed_rules(given: RainRules) -> list[str]:
    return [key for key in RainRules.config_keys() if getattr(given, key) != getattr(RainRules, key)]


def statistic_of(rain: Opened, season: Season | None) -> Statistic | None:
    """Of that season or, without one, of each month. None if the target is to be forecast as it is."""
    _refuse_idle_settings(rain.given)
    if rain.given.statistic is None:
        return None
    return _index(rain, season) if rain.given.statistic == "spi" else _of_days(rain, season)


def _of_days(rain: Opened, season: Season | None) -> Statistic:
    given, statistic = rain.given, str(rain.given.statistic)
    setting = f"{rain.key}.statistic={statistic}"
    if rain.read_days is None:
        raise InputError(
            f"{setting} needs daily rain, and {rain.label} has longer steps; only spi can be made of those"
        )
    if season is None and statistic in ("onset", "cessation", "season_length"):
        raise InputError(f"{setting} has one value a year; name the rainy season, as in {rain.key}.season=OND")
    _refuse_contradictions(given)
    millimetres_in_a_unit(rain)
    refuse_means_of_hours(rain)

    span, most_days = (season.length, season.most_days) if season else (1, 31)
    end = 12 * COMMON_YEAR + (season.last if season else 0)
    onset_from, cessation_from = searched_from(given, end, span)
    earliest = {"onset": onset_from, "cessation": cessation_from}.get(statistic, 0)
    columns = rain.read(rain.months[:1]).columns
    found: dict[int, np.ndarray] = {}  # by each season's last month, since every lead reads them

    def read(ends: np.ndarray) -> Record:
        new = np.setdiff1d(ends, list(found))
        found.update(zip(new.tolist(), measured(rain, new, span), strict=True))
        return Record(ends, np.array([found[end] for end in ends.tolist()]), columns, span)

    def date(day: int) -> str:
        first = to_dates(end - span + 1).item()
        return f"{first + np.timedelta64(day, 'D').item():%d %b}".lstrip("0")

    remarks = _definitions(given, date(onset_from), date(cessation_from))
    if QUANTITIES[statistic].is_date:
        remarks.append(f"day 0 is {date(0)}")
    if not (given.units or rain.units):
        remarks.append(f"taken to be in mm ({rain.key}.units states others)")
    name = f"days with {given.threshold:g} mm or more" if statistic == "days_above" else QUANTITIES[statistic].name
    facts = {
        "bounds": (float(earliest), float(most_days)),
        "in_whole_days": True,
        "looks_ahead": ceil(days_around(given)[1] / SHORTEST_MONTH),
    }
    # How its months were averaged is of no concern here.
    of_file = [remark for remark in rain.remarks if "into months" not in remark]
    rain = replace(rain, remarks=of_file, losses=list)
    return _statistic(rain, span, read, name, "days", remarks, facts)


def _index(rain: Opened, season: Season | None) -> Statistic:
    stated = rain.given.spi_months
    span = season.length if season else max(stated or 1, rain.span)
    if stated not in (None, span) or rain.span not in (1, span):
        held = f"the season {season} has {span}" if season else f"each value of {rain.label} covers {rain.span}"
        raise InputError(f"{rain.key}.spi_months={stated}, but {held}; leave it out")
    # The index does not depend on the units, so values that cover the same months every year need no summing.
    totals = rain if rain.given.total or rain.span > 1 else as_totals(rain)

    def read(ends: np.ndarray) -> Record:
        wanted = ends[:, None] - np.arange(span // rain.span)
        months, rows = np.unique(wanted, return_inverse=True)
        record = totals.read(months)
        least, most = np.fmin.reduce(record.values, None), np.fmax.reduce(record.values, None)
        if least < -min(MOST_BELOW_ZERO, most / 100):
            raise InputError(
                f"{rain.key}.statistic=spi needs amounts of rain, and {rain.name!r} of {rain.label} goes down to "
                f"{least:g}; give totals and not anomalies, or put a flag for gaps in {rain.key}.missing"
            )
        values = np.sum([record.values[row] for row in rows.reshape(wanted.shape).T], axis=0, dtype=float).clip(min=0)
        has_index = np.isfinite(spi(ends, values))
        if not has_index.any() and np.isfinite(values).any():
            raise InputError(f"{rain.label} has rain in fewer than {MIN_WET_TOTALS} years, too few for the index")
        return Record(ends, np.where(has_index, values, np.nan), record.columns, span)

    remarks = ["its gamma distribution is fitted to each fold's training years"]
    return _statistic(rain, span, read, f"SPI-{span}", "standard deviations", remarks, {"awaits_spi": True})


def _statistic(
    rain: Opened,
    span: int,
    read: Callable[[np.ndarray], Record],
    name: str,
    units: str,
    remarks: list[str],
    facts: dict[str, Any],
) -> Statistic:
    months = rain.months[np.isin(rain.months - span + rain.span, rain.months)]
    if not len(months):
        raise InputError(f"{rain.period}, and never {span} months in a row")
    return replace(
        Statistic(**vars(rain), rain=rain, facts=facts | {"quantity": rain.given.statistic, "mean_of": ""}),
        given=replace(rain.given, units=None, total=False),
        months=months,
        span=span,
        read=read,
        read_days=None,
        name=name,
        units=units,
        remarks=[f"of {rain.name}", *remarks, *rain.remarks],
    )


def _definitions(rules: Input, onset_from: str, cessation_from: str) -> list[str]:
    onset = f"onset from {onset_from}: {rules.onset_rain:g} mm in {rules.onset_days} days"
    if rules.false_start_within:
        dry = (
            "dry days in a row" if rules.false_start_rain is None else f"days with under {rules.false_start_rain:g} mm"
        )
        onset += f", and no {rules.false_start_days} {dry} in the next {rules.false_start_within}"
    cessation = (
        f"cessation from {cessation_from}: under {rules.dry_soil:g} mm for {rules.dry_soil_days} days, in a soil that "
        f"holds {rules.soil_capacity:g} and loses {rules.evaporation:g} a day"
    )
    definitions = {"days_above": [], "onset": [onset], "cessation": [cessation], "season_length": [onset, cessation]}
    return definitions.get(str(rules.statistic), [f"a rainy day has {rules.rainy_day:g} mm or more"])


def _refuse_idle_settings(given: Input) -> None:
    read = RULES_READ[given.statistic] if given.statistic else ()
    for key in changed_rules(given):
        if key not in ("statistic", *read):
            readers = " or ".join(statistic for statistic, keys in RULES_READ.items() if key in keys)
            instead = f", and {given.statistic} reads {', '.join(read)}" if read else ""
            raise InputError(f"data.target.{key} is for data.target.statistic={readers}{instead}")
    if given.statistic and given.bounds is not None:
        raise InputError(f"data.target.statistic={given.statistic} has its own bounds; leave out data.target.bounds")
    if given.statistic not in (None, "spi") and given.total:
        raise InputError(f"data.target.statistic={given.statistic} is no total; leave out data.target.total")


def _refuse_contradictions(rules: Input) -> None:
    for lesser, greater in (
        ("onset_rainy_days", "onset_days"),
        ("false_start_days", "false_start_within"),
        ("dry_soil", "soil_capacity"),
    ):
        small, large = getattr(rules, lesser), getattr(rules, greater)
        if small > large > 0:
            raise InputError(f"data.target.{lesser}={small:g} cannot be more than data.target.{greater}={large:g}")
