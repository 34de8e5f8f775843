"""A user's dynamical model: which of its starts forecasts a season, and what it forecast in each year."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.ensembles import Ensemble, ensembles_in
from sstcast.data.grids.stores import exists
from sstcast.data.own.matching import Conversion, Wanted
from sstcast.data.record import Columns, Record
from sstcast.errors import InputError
from sstcast.settings import data as settings

MODELS = "data.models."
OTHER_SOURCES = (
    "trend",
    "rest",
    "floor",
    "ceiling",
    "time",
    "base",
    "prediction",
    "observed",
)  # beside which it stands
LEAST_COVER = 0.8  # of the cells of a model's fullest year; it lacks a year that has fewer


@dataclass(frozen=True)
class SeasonalMeans:
    """One model's forecasts of one season, from one start a year."""

    name: str
    ahead: int  # months from the start to the season's first
    record: Record  # dated by the season's last month, and only of the years that it has
    last_hindcast: int  # the last of them that no forecast file gave
    units: str
    members: str  # in words
    remarks: list[str]
    conversion: Conversion
    late: str = ""  # as in `Driver`


@dataclass(frozen=True)
class Model:
    name: str
    key: str
    given: settings.Model
    hindcast: Ensemble
    forecast: Ensemble | None  # opened only for an outlook
    absent: str = ""  # says so, if an outlook's forecast file is not there

    @property
    def ensembles(self) -> list[Ensemble]:
        return [self.hindcast, self.forecast] if self.forecast else [self.hindcast]

    @property
    def holds(self) -> str:
        """Its starts and what they forecast, for a message."""
        return f"{self.name} starts on {self.hindcast.start_days} and forecasts {self.hindcast.reach}"

    @property
    def provenance(self) -> dict[str, dict[str, str]]:
        return {name: entry for each in self.ensembles for name, entry in each.provenance.items()}

    def can_cover(self, season: Season) -> bool:
        return bool(_usual_starts(self.hindcast, season))

    def starts_too_late(self, season: Season) -> bool:
        """Whether it cannot cover a season, within which all its starts lie."""
        is_within = all(start % 12 in season.months[1:] for start in self.hindcast.leads)
        return (is_within or self.hindcast.every_lead[0] < 0) and not self.can_cover(season)

    def means(self, season: Season, lead: int, years: tuple[float, float], wanted: Wanted) -> SeasonalMeans | None:
        """At that lead or, with 0, from its latest start that covers the season. None if no start does."""
        columns = self.hindcast.columns(Box(*self.given.box) if self.given.box else None)
        for ahead in [lead - 1] if lead else _usual_starts(self.hindcast, season):
            steps, members = _read(self.hindcast, season, ahead, columns, years)
            if steps:  # a file of several models pads the leads that one lacks
                conversion = Conversion.of(self.hindcast, steps, wanted, self.given.units, self.key)
                remarks = [*self.hindcast.remarks, *conversion.remarks]
                record = conversion(steps)
                last = record.months[-1]
                means = SeasonalMeans(self.name, ahead, record, last, conversion.units, members, remarks, conversion)
                return _without_patchy_years(self._with_forecast(means, season, years), season)
        return None

    def _with_forecast(self, means: SeasonalMeans, season: Season, years: tuple[float, float]) -> SeasonalMeans:
        """The forecast file gives the years that the hindcast lacks, and its own last."""
        if self.forecast is None:
            return replace(means, late=self.absent)
        past = means.record
        steps, members = _read(self.forecast, season, means.ahead, past.columns, years)
        if not steps:
            start = Season((season.months[0] - means.ahead) % 12, 1)
            late = f"{self.forecast.label} has no value for {season} from 1 {start}"
            if others := [ahead + 1 for ahead in _usual_starts(self.forecast, season) if ahead != means.ahead]:
                late += f", but starts on {self.forecast.start_days}, for which a run needs data.leads={others[0]}"
            return replace(means, remarks=[*means.remarks, f"late: {late}"], late=late)
        new = means.conversion.for_forecast(self.forecast, steps)(steps)
        is_taken = ~np.isin(new.months, past.months) | (new.months == new.months[-1])
        is_kept = ~np.isin(past.months, new.months[is_taken])
        months = np.concatenate([past.months[is_kept], new.months[is_taken]])
        values = np.concatenate([past.values[is_kept], new.values[is_taken]])
        joined = replace(past, months=months, values=values).take_rows(months.argsort())
        taken = listed_years(new.months[is_taken], season)
        remark = f"{taken} from {self.forecast.label}, {members}"
        return replace(means, record=joined, remarks=[*means.remarks, remark])


def opened_models(models: Mapping[str, Any] | None, outlook: bool) -> tuple[list[Model], list[str]]:
    """With a note on each forecast file that is not there."""
    if not models:
        raise InputError(f"data=dynamical needs a model's hindcast; add one, as in +{MODELS}cfs.path=cfs_hindcast.nc")
    opened, notes = [], []
    for name, stated in models.items():
        key = f"{MODELS}{name}"
        given = settings.Model.from_config(stated if type(stated) is dict else {"path": stated}, f"{key}.")
        if given.path is None:
            raise InputError(f"{key}.path is not set; name the model's hindcast, as in +{key}.path=hindcast.nc")
        hindcasts = ensembles_in(given.path, given, key)
        forecasts, absent = [], ""
        if isinstance(given.forecast, str | Path) and not exists(given.forecast):
            outcome = "so the model is late" if outlook else "and an outlook will need it"
            notes.append(f"{key}.forecast={given.forecast} is not there yet, {outcome}")
            absent = f"{given.forecast} is not there" if outlook else ""
        elif outlook and given.forecast is not None:
            forecasts = ensembles_in(given.forecast, given, key)
            if not forecasts[0].units and (units := hindcasts[0].parts[0].stated_units):
                forecasts = ensembles_in(given.forecast, replace(given, units=units), key)
        for hindcast in hindcasts:
            called = str(hindcast.model if len(hindcasts) > 1 else name)
            if called in OTHER_SOURCES:
                raise InputError(f"{key}: a model cannot be called {called!r}, which the results use; rename it")
            forecast = _forecast_of(hindcast, hindcasts, forecasts, key)
            opened.append(Model(called, key, given, hindcast, forecast, absent))
    name, count = Counter(model.name for model in opened).most_common(1)[0]
    if count > 1:
        keys = " and ".join(model.key for model in opened if model.name == name)
        raise InputError(f"{keys} both hold a model called {name}; leave one out, or rename it")
    return opened, notes


def listed_years(ends: np.ndarray, season: Season) -> str:
    """As in "1982-1990, 1995": the years in which the seasons that have these last months begin."""
    years = (ends - season.length + 1) // 12
    runs = np.split(years, np.flatnonzero(np.diff(years) > 1) + 1)
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def _without_patchy_years(means: SeasonalMeans, season: Season) -> SeasonalMeans:
    """A cell with a gap is lost to all the years that train with it, so one such year would cripple the model."""
    record, remarks = means.record, [*means.remarks]
    cells = np.isfinite(record.values).sum(axis=1)
    is_patchy = cells < LEAST_COVER * cells.max()
    has_gaps = ~is_patchy & (cells < cells.max())
    for rows, words in ((is_patchy, "too many cells missing, so not used, in"), (has_gaps, "some cells missing in")):
        if rows.any():
            remarks.append(f"{words} {listed_years(record.months[rows], season)}")
    late = means.late
    if is_patchy[-1] and record.months[-1] > means.last_hindcast:
        late = f"{means.name}'s forecast lacks {1 - cells[-1] / cells.max():.0%} of its cells"
    return replace(means, record=record.take_rows(np.flatnonzero(~is_patchy)), remarks=remarks, late=late)


def _forecast_of(hindcast: Ensemble, hindcasts: list[Ensemble], forecasts: list[Ensemble], key: str) -> Ensemble | None:
    if len(hindcasts) == len(forecasts) == 1:
        return forecasts[0]
    if forecasts and None in (hindcast.model, forecasts[0].model):
        raise InputError(f"{key}.path and {key}.forecast must both have a `model` dimension, or neither")
    return next((forecast for forecast in forecasts if forecast.model == hindcast.model), None)


def _starts(ensemble: Ensemble, season: Season, ahead: int) -> list[int]:
    """Those that come so many months before the season, and whose leads make up all of it."""
    needed = set(range(ahead, ahead + season.length, ensemble.span))
    if season.length % ensemble.span:
        return []
    first = season.months[0]
    return [start for start, leads in ensemble.leads.items() if (start + ahead) % 12 == first and needed <= leads]


def _usual_starts(ensemble: Ensemble, season: Season) -> list[int]:
    """Months ahead of the season, the least first. A start that only a few years have comes last."""
    aheads = [ahead for ahead in ensemble.every_lead if ahead >= 0]
    years = {ahead: count for ahead in aheads if (count := len(_starts(ensemble, season, ahead)))}
    return sorted(years, key=lambda ahead: 2 * years[ahead] < max(years.values()))


def _read(
    ensemble: Ensemble, season: Season, ahead: int, columns: Columns, years: tuple[float, float]
) -> tuple[list[Record], str]:
    """A record for each lead that is part of the season, of the years that have them all; and the members in words."""
    starts = np.array(_starts(ensemble, season, ahead), int)
    starts = starts[((starts + ahead) // 12 >= years[0]) & ((starts + ahead) // 12 <= years[1])]
    leads = range(ahead, ahead + season.length, ensemble.span)
    means = [ensemble.read(starts, lead, columns) for lead in leads]
    members = np.min([of_lead.members for of_lead in means], axis=0)
    has = members > 0
    if not has.any():
        return [], ""
    steps = [
        Record(starts[has] + lead + ensemble.span - 1, of_lead.values[has], columns, ensemble.span)
        for lead, of_lead in zip(leads, means, strict=True)
    ]
    fewest, most = members[has].min(), members[has].max()
    if most == 1:
        return steps, "one member or a mean"
    return steps, f"{most} members" if fewest == most else f"{fewest} to {most} members"
