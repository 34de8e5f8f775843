"""The observations of a forecast's season, in every year and at the forecast's places."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sstcast.climate.months import month_label
from sstcast.climate.quantities import quantity_of
from sstcast.climate.seasons import Season
from sstcast.climate.steps import USUAL_DAYS
from sstcast.data.grids import is_grid
from sstcast.data.issued.forecast import Issued
from sstcast.data.issued.places import Match, match
from sstcast.data.issued.seasons import Seasons
from sstcast.data.own.arguments import opened_target
from sstcast.data.own.by_season import seasonal_values
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.rain import Water
from sstcast.data.own.rain_statistics import facts_of, statistic_of
from sstcast.data.own.zones import in_zones
from sstcast.data.record import Columns
from sstcast.errors import InputError
from sstcast.settings.rain import RainRules

KEY = "data.target"
YEARS_AT_ONCE = 10  # of a grid, which is then reduced to the forecast's places
MARGIN = 6  # degrees that are read around a forecast's grid
# A run's keys that describe its file, which the observations need not be laid out like.
_OF_THE_FILE = ("column", "variable", "level", "box", "running_mean", "each_step")
_ONLY_FOR_TRAINING = (f"{KEY}.box", "each fold")  # remarks that speak of these


@dataclass
class Observations:
    path: Any  # or an object
    typed: Mapping[str, Any]  # the keys of `data.target` that the user gave, which win over those of an outlook's run
    _read: dict[str, Seasons | InputError] = field(default_factory=dict)
    _dated_by_season: dict[tuple[str, int], Season] = field(default_factory=dict)

    def readings(self, forecast: Issued) -> Iterator[Seasons]:
        """As the outlook's run read its target; then, when asked for, in the other ways that it may have."""
        of_run = {key: value for key, value in forecast.target.items() if key in Input.config_keys()}
        keys = {key: value for key, value in of_run.items() if key not in ("path", "season", "bounds", "units")}
        if {"column", "variable"} & self.typed.keys():
            keys |= {"column": None, "variable": None}
        if "statistic" in self.typed:
            keys = {key: value for key, value in keys.items() if key not in RainRules.config_keys()}
        # The file's own label comes before the units that the run stated for another.
        stated = [{"units": of_run["units"]}] if of_run.get("units") and "units" not in self.typed else []
        found, refusal = [], None
        for units in [{}, *stated]:
            try:
                found.append(self._seasons(forecast, {**keys, **units, **self.typed}))
            except InputError as error:
                refusal = refusal or error
                continue
            if found[-1].units or not stated or units:
                yield found[-1]
        if refusal and not found:
            raise refusal
        first = found[0]
        if "total" not in self.typed and first.may_be_summed:
            with suppress(InputError):
                yield self._seasons(forecast, {**keys, **self.typed, "total": not first.is_total})
        if stated and not first.units:
            yield first

    def _seasons(self, forecast: Issued, keys: dict[str, Any]) -> Seasons:
        known_by = repr((forecast.season, keys))
        if known_by not in self._read:
            try:
                self._read[known_by] = _in_seasons(self._opened(forecast, keys), forecast)
            except InputError as error:
                self._read[known_by] = error
        if isinstance(found := self._read[known_by], InputError):
            raise found
        return found.as_spi(forecast.last) if keys.get("statistic") == "spi" else found

    def _opened(self, forecast: Issued, keys: dict[str, Any]) -> Opened:
        given = Input.from_config({**keys, "path": self.path}, f"{KEY}.")
        given = replace(given, season=given.season or str(forecast.season))
        plain = replace(given, **{key: getattr(Input, key) for key in _OF_THE_FILE if key not in self.typed})
        attempts = [given, plain]
        if plain.wanted is None:
            attempts += [replace(plain, column=name) for name in (forecast.called, "all") if name]
        refusals: dict[str, InputError] = {}
        for attempt in attempts:
            if (known_by := repr(replace(attempt, path=None))) in refusals:
                continue
            attempt = self._near(attempt, forecast.places)
            try:
                goal = opened_target(attempt)
            except InputError as error:
                refusals[known_by] = error
                continue
            if "total" not in keys and not attempt.statistic and _is_an_amount_of_rain(goal):
                with suppress(InputError):
                    goal = opened_target(replace(attempt, total=True))
            self._check_dates(goal, forecast.season)
            return _derived(goal, forecast)
        raise refusals[repr(replace(plain, path=None))]

    def _near(self, given: Input, places: Columns) -> Input:
        """Of a large grid, only the part that holds the forecast's is read."""
        if given.box or places.grid is None or not (isinstance(self.path, str | Path) and is_grid(self.path)):
            return given
        lat, lon = places.grid
        gaps = np.diff(lon, prepend=lon[-1] - 360)
        west, east = (lon[gaps.argmax()] - MARGIN) % 360, (lon[gaps.argmax() - 1] + MARGIN) % 360
        if gaps.max() <= 2 * MARGIN:
            west, east = 0, 360
        return replace(given, box=(max(lat[0] - MARGIN, -90), min(lat[-1] + MARGIN, 90), west, east))

    def _check_dates(self, goal: Opened, season: Season) -> None:
        """A value a year covers whatever season it is said to, and here the forecast has said it, not the user."""
        wanted = f"the forecast is of {season}"
        if season.length == 1:  # some programs date a season's forecast by the month that it was made in
            wanted += "; if that is only its start, date it by its season, as in cpt:T=1997-10/12"
        if "season" not in self.typed and goal.span > 1 and season not in goal.seasons_held:
            raise InputError(f"{goal.label} holds only {', '.join(map(str, goal.seasons_held))}, and {wanted}")
        if goal.season != season:
            raise InputError(f"{KEY}.season={self.typed.get('season')}, and {wanted}")
        if goal.moved_by is None or "season" in self.typed:
            return
        stamp = (season.last - goal.moved_by) % 12
        gives_years = stamp == 0 and goal.given.year_of is not None
        is_one_month = len(goal.months) == 1 and season.length > 1 and stamp in season.months and not gives_years
        if is_one_month or stamp not in (0, 11, *season.months):
            raise InputError(
                f"{goal.label} has only {Season(stamp, 1)}, and the forecast is of {season}; if its values are those "
                f"of the whole season, set {KEY}.season={season}"
            )
        if (other := self._dated_by_season.setdefault((goal.name, stamp), season)) != season:
            raise AmbiguousSeasonError(
                f"{goal.label} has one value a year, and there are forecasts of {other} and of {season}; say which "
                f"it holds, as in {KEY}.season={season}"
            )


class AmbiguousSeasonError(InputError):
    """No season can be scored until the user says which one the observations are of."""


def _derived(goal: Opened, forecast: Issued) -> Opened:
    """Its statistic of daily rain and its zones' means, unless the observations are those zones' already."""
    goal = statistic_of(goal, forecast.season) or goal
    if goal.given.zones is not None:
        names = goal.read(goal.months[-1:]).columns.names
        if names is not None and set(np.asarray(forecast.places.names).ravel()) <= set(names):
            return goal
    return in_zones(goal, forecast.season)


def _is_an_amount_of_rain(goal: Opened) -> bool:
    """Its categories are those of its mean, but people know a season's rain by its total."""
    water = Water.of(goal.given.units or goal.units, 1)
    is_rain = quantity_of(goal.units, goal.called or goal.name, np.zeros((1, 1))) == "rain"
    return goal.span == 1 and is_rain and (water is None or water.per != "day")


def _in_seasons(goal: Opened, forecast: Issued) -> Seasons:
    season = forecast.season
    ends = goal.months[goal.months % 12 == season.last]
    if not len(ends):
        raise InputError(f"{season} is not whole in any year: {goal.period}")
    pairing: Match | None = None
    parts = []
    for some in np.array_split(ends, -(-len(ends) // YEARS_AT_ONCE)):
        record = seasonal_values(goal, season, some)
        pairing = pairing or match(forecast.places, record.columns, goal.label)
        parts.append(pairing.known_parts(record.values.astype(float if record.columns.grid is None else np.float32)))
    assert pairing is not None
    values = pairing.means(*np.concatenate(parts, axis=1))
    if not np.isfinite(values).any():
        raise InputError(f"{goal.label} has no whole {season} at any place of the forecast; {goal.period}")

    is_total, is_of_days = goal.given.total, goal.step in USUAL_DAYS
    units = goal.given.units or goal.units
    quantity = goal.given.statistic or quantity_of(units, goal.called or goal.name, values)
    may_be_summed = goal.span == 1 and (season.length > 1 or is_of_days) and quantity != "temperature"
    may_be_summed = may_be_summed and not goal.given.statistic
    how = [f"the season's {'total' if is_total else 'mean'}"] if may_be_summed else []
    remarks = [remark for remark in goal.remarks if not any(word in remark for word in _ONLY_FOR_TRAINING)]
    period = f"{month_label(goal.months[0] - goal.span + 1)} to {month_label(goal.months[-1])}"
    return Seasons(
        label=goal.label,
        name=goal.name,
        ends=ends,
        span=season.length,
        values=values,
        match=pairing,
        units=units,
        quantity=quantity,
        is_total=is_total,
        may_be_summed=may_be_summed,
        months_in_a_value=season.length if is_total or goal.span > 1 else 0 if is_of_days else 1,
        in_whole_days=facts_of(goal).get("in_whole_days", False),
        note=f"{goal.label}: {'; '.join([goal.name, *how, *remarks])}",
        period=period,
    )
