"""The statistics of rain that can be a target, and the thresholds that define them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from sstcast.settings.base import Settings
from sstcast.settings.limits import Name, above, at_least, at_most

Statistic = Literal["rainy_days", "days_above", "dry_spell", "onset", "cessation", "season_length", "spi"]
Millimetres = Annotated[float, above(0.001), at_most(1000)]
Days = Annotated[int, at_least(1), at_most(60)]


@dataclass(frozen=True, kw_only=True)
class RainRules(Settings):
    """docs/daily-rain.md has their meanings."""

    statistic: Statistic | None = None
    rainy_day: Millimetres = 1.0
    threshold: Millimetres = 20.0
    onset_from: Name | None = None  # None: the season's first day
    onset_rain: Millimetres = 20.0
    onset_days: Days = 3
    onset_rainy_days: Days = 1
    false_start_days: Days = 7
    false_start_rain: Millimetres | None = None  # None: none of those days is rainy
    false_start_within: Annotated[int, at_least(0), at_most(60)] = 21
    cessation_from: Name | None = None  # None: the season's middle
    soil_capacity: Millimetres = 60.0
    evaporation: Millimetres = 5.0  # a day
    dry_soil: Millimetres = 5.0
    dry_soil_days: Days = 3
    spi_months: Annotated[int, at_least(1), at_most(48)] | None = None  # None: the season's, or one


_OF_ONSET = (
    "rainy_day",
    "onset_from",
    "onset_rain",
    "onset_days",
    "onset_rainy_days",
    "false_start_days",
    "false_start_rain",
    "false_start_within",
)
_OF_CESSATION = ("cessation_from", "soil_capacity", "evaporation", "dry_soil", "dry_soil_days")
RULES_READ: dict[Statistic, tuple[str, ...]] = {
    "rainy_days": ("rainy_day",),
    "days_above": ("threshold",),
    "dry_spell": ("rainy_day",),
    "onset": _OF_ONSET,
    "cessation": _OF_CESSATION,
    "season_length": (*_OF_ONSET, *_OF_CESSATION),
    "spi": ("spi_months",),
}
OF_A_SEASON = ("statistic", "threshold", *_OF_ONSET, *_OF_CESSATION)
OF_A_MONTH = ("statistic", "threshold", "rainy_day", "spi_months")
