"""Scoring issued forecasts against observations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from sstcast.climate.geography import Geography
from sstcast.climate.months import month_index
from sstcast.climate.quantities import QUANTITIES, quantity_of
from sstcast.climate.seasons import Season
from sstcast.data.issued import Issued, read_forecasts
from sstcast.data.issued.observations import KEY, AmbiguousSeasonError, Observations
from sstcast.data.issued.seasons import Seasons
from sstcast.data.own.inputs import Input
from sstcast.data.shapes import ZONES_KEY, read_layer, zones_of
from sstcast.errors import InputError
from sstcast.reports.geography import geography_from
from sstcast.reports.verification import Verification
from sstcast.settings.base import unknown_key
from sstcast.settings.commands import Verify
from sstcast.verify.issued.limits import limits_for
from sstcast.verify.issued.pairs import STATUSES, Verified

# Those of daily rain, by the words that files have for them.
STATISTICS = {
    "onset": "onset",
    "cessation": "cessation",
    "season_length": "season.length",
    "dry_spell": "dry.?spell",
    "rainy_days": "(rainy?|wet).?day",
    "days_above": "days.above",
}


def verify(forecasts: Sequence[str | Path | xr.Dataset], observations: Any, settings: Verify) -> Verification:
    """A forecast that cannot be scored is left out and named, unless none can be. Nothing is written."""
    typed = _typed_keys(settings)
    season = Season.parse(typed["season"], f"{KEY}.season") if typed.get("season") else None
    geography = geography_from(settings.map)
    issued = read_forecasts(forecasts, season)
    observed = Observations(observations, typed)
    first_years = {forecast.season: forecast.first // 12 for forecast in reversed(issued.each)}

    verified, left_out = [], []
    for forecast in issued.each:
        try:
            verified.append(_verified(forecast, observed, settings, first_years[forecast.season]))
        except AmbiguousSeasonError:
            raise
        except InputError as error:
            left_out.append((forecast, error))
    if not verified:
        raise left_out[0][1]
    if len({each.places.count for each in verified}) > 1:
        raise InputError("these outlooks read different places of the observations; verify them apart")
    first = verified[0]
    quantity = _quantity_of(first.forecast) or first.limits.seasons.quantity
    omissions = [f"{forecast.label} of {forecast.source} is not scored: {error}." for forecast, error in left_out]
    return Verification(
        verified,
        QUANTITIES[quantity],
        omissions,
        issued.remarks,
        _with_zones(geography, {**first.forecast.target, **typed}),
    )


def _typed_keys(settings: Verify) -> dict[str, Any]:
    if others := [key for key in settings.data if key != "target"]:
        raise unknown_key("data.", others[0], ["target"])
    typed = settings.data.get("target", {})
    if not isinstance(typed, dict) or "path" in typed:
        raise InputError(f"the observations come after the forecasts, and {KEY} only says how to read them")
    Input.from_config(typed, f"{KEY}.")
    return typed


def _with_zones(geography: Geography, target: dict[str, Any]) -> Geography:
    if not target.get("zones"):
        return geography
    try:
        return replace(
            geography, zones=tuple(zones_of(read_layer(target["zones"], ZONES_KEY), target.get("zone_name")))
        )
    except InputError:  # the observations were the zones' own, which are then drawn as points
        return geography


def _verified(forecast: Issued, observed: Observations, settings: Verify, first_year: int) -> Verified:
    today = date.today()
    if forecast.last >= month_index(today.year, today.month):
        raise InputError(f"{forecast.label} is not over yet")
    readings = observed.readings(forecast)
    first = next(readings)
    _check(forecast, first)
    verified = Verified(forecast, limits_for(forecast, chain([first], readings), settings, first_year))
    if not verified.is_scored.any():
        counts = np.bincount(verified.status)
        causes = ", ".join(f"{STATUSES[status]} at {count}" for status, count in enumerate(counts) if count)
        raise InputError(f"no place of {forecast.label} can be scored ({causes})")
    return verified


def _check(forecast: Issued, seasons: Seasons) -> None:
    if {_quantity_of(forecast), seasons.quantity} == {"rain", "temperature"}:
        raise InputError(
            f"{forecast.source} forecasts {_quantity_of(forecast)}, and {seasons.label} holds {seasons.quantity}; give "
            f"other observations, or choose in {KEY}.column or {KEY}.variable"
        )
    is_of_days = forecast.units == "days" or _quantity_of(forecast) in STATISTICS
    is_plain_rain = seasons.may_be_summed and (seasons.quantity == "rain" or seasons.months_in_a_value == 0)
    if is_of_days and is_plain_rain and seasons.units != "days" and not forecast.target:
        statistic = _quantity_of(forecast) if _quantity_of(forecast) in STATISTICS else "onset"
        raise InputError(
            f"{forecast.source} forecasts a statistic of daily rain, and not its amount; name it with its rules, as in "
            f"{KEY}.statistic={statistic}, or set {KEY}.units=days if {seasons.label} holds it already"
        )
    if not seasons.is_held[seasons.ends == forecast.last].any():
        raise InputError(f"{seasons.label} lacks {forecast.label}, or a part of it: it covers {seasons.period}")


def _quantity_of(forecast: Issued) -> str | None:
    """None unless its file says, or its names do."""
    if forecast.quantity in QUANTITIES:
        return forecast.quantity
    if named := [name for name, words in STATISTICS.items() if re.search(words, forecast.called, re.IGNORECASE)]:
        return named[0]
    by_name = quantity_of(forecast.units, forecast.called, np.zeros((1, 1)))
    return None if by_name == "other" else by_name
