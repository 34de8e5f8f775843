"""A task with one sample a year, from the forecasts that dynamical models made of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.own.arguments import Given, as_leads, as_names, opened_predictors
from sstcast.data.own.assembly import merged_inputs
from sstcast.data.own.by_season import Reading, job_of, season_of, target_seasons
from sstcast.data.own.columns import Name
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.matching import MUCH_WETTER, Wanted
from sstcast.data.own.models import Model, SeasonalMeans, listed_years, opened_models
from sstcast.data.own.opening import open_target
from sstcast.data.own.rain import Water, as_totals_in_mm, matches_as_totals, with_true_label
from sstcast.data.own.rain_statistics import statistic_of
from sstcast.data.own.sizes import refuse_many_cases
from sstcast.data.own.totals import as_totals, typical
from sstcast.data.own.zones import in_zones
from sstcast.data.record import Columns, Record
from sstcast.data.source import Source
from sstcast.data.summary import places_of
from sstcast.data.task import Case, Driver, Task, can_be_calibrated
from sstcast.errors import InputError
from sstcast.settings import data as settings
from sstcast.settings.data import Spelling

SAMPLE_VALUES = 40  # of a target's seasons or months, by which its units are judged


def dynamical(
    target: Given,
    models: Mapping[str, Any] | None = None,
    field: Given = None,
    indices: Given = None,
    more: Mapping[str, Given] | None = None,
    years: Sequence[int] | None = None,
    vouch: Name | Sequence[Name] | None = None,
    *,
    seasons: Sequence[Spelling] | str | None = None,
    leads: Sequence[int] | int | None = None,
    source: Source | None = None,
    outlook: bool = False,
) -> Task:
    """A task with one sample a year: the target's season, from the mean of each model's members.

    Parameters
    ----------
    target : Input
        If it has every month and no `season`, each month that the models forecast from one start a year is a case.
    models : dict
        By the names that you give them: a path, an xarray object, or a dict with that `path` and any of `forecast`,
        `variable`, `level`, `box`, `units`, `start_lead`, `missing` and `real`. See docs/hindcast-files.md.
    field, indices, more, years, vouch, seasons, source
        As for `seasonal`. Observed predictors are optional; one without a `season` gives the month before the latest
        start.
    leads : int or list
        Which start: 1 is on the season's first day, and 2 a month earlier. By default each model's latest.
    outlook : bool
        Whether to read the models' `forecast`, and keep the years whose target is still to come.

    Examples
    --------
    >>> import pandas as pd
    >>> import xarray as xr
    >>> from sstcast.climate.months import month_label
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> starts = pd.date_range("1981-09", periods=30, freq="12MS")
    >>> values = np.random.default_rng(0).normal(size=(30, 6, 10))
    >>> model = xr.DataArray(values, {"init": starts, "lead": range(6), "member": range(10)})
    >>> task = dynamical(Input(SimulatedOcean().index("nino34"), season="OND"), {"mine": model})
    >>> task.predictors[0].name, month_label(task.last_usable[0])
    ('mine', '1981-08')
    """
    settings.Dynamical(years=years, vouch=vouch, seasons=seasons, leads=leads)
    target, ahead = Input.of(target), as_leads(leads)
    named = target_seasons(target, seasons)
    opened, notes = opened_models(models, outlook)
    goals = {label: _opened_target(of_season) for label, of_season in named.items()}
    are_implied = "" in goals and goals[""][0].season is None
    if are_implied:
        goals = _for_each_season_forecast(*goals[""], opened)
    refuse_many_cases(len(goals) * len(ahead))
    _refuse_late_starts(opened, [season_of(goal) for goal, _ in goals.values()])

    readings, refusals = [], []
    for label, (goal, sample) in goals.items():
        season = season_of(goal)
        predictors = opened_predictors(field, indices, more, source, season)
        statistic = statistic_of(goal, season)
        for lead in ahead or [0]:
            found = _means_of(opened, goal, sample, lead, outlook)
            if _holds_totals_too(goal, sample, found):
                goal = as_totals_in_mm(goal, sample)
                found = _means_of(opened, goal, sample, lead, outlook)
            if any(found):
                case, forecast = Case(label, lead), in_zones(statistic or goal, season)
                readings.append(_ReadingOfModels(case, forecast, season, predictors, years, outlook, opened, found))
            else:
                refusals.append(_no_model_covers(season, lead, opened, goal))
    if refusals and not (are_implied and readings):
        raise refusals[0]
    job = job_of(readings, source, as_names(vouch))
    return Task.of_cases([replace(task, notes=(*task.notes, *notes)) for task in job.by_case()])


def _means_of(
    models: list[Model], goal: Opened, sample: Record, lead: int, outlook: bool
) -> list[SeasonalMeans | None]:
    season = season_of(goal)
    wanted = Wanted.of(goal, season.length, sample)
    first, last = (goal.months[[0, -1]] - season.length + 1) // 12
    return [model.means(season, lead, (first, np.inf if outlook else last), wanted) for model in models]


def _holds_totals_too(goal: Opened, sample: Record, found: list[SeasonalMeans | None]) -> bool:
    """Whether a model with the target's label held totals, and the target as a rate would be far wetter than it;
    or whether the target agrees with every model only as totals."""
    if goal.given.units or goal.span == 1:
        return False
    conversions, water = [means.conversion for means in found if means], Water.of(goal.units, goal.span)
    if water and conversions and all(matches_as_totals(sample, water, each.size) for each in conversions):
        return True
    relabelled = [each for each in conversions if each.holds_totals]
    return any(each.stated == goal.units and typical(sample) > MUCH_WETTER * each.size for each in relabelled)


def _opened_target(given: Input) -> tuple[Opened, Record]:
    """With its last values. Its `units`, if it is given any, take the place of the file's."""
    goal = open_target(given)
    if given.units and not any(remark.endswith(" to °C") for remark in goal.remarks):
        overruled = [f"its own label, {goal.units}, is set aside"] if goal.units not in ("", given.units) else []
        goal = replace(goal, units=given.units, remarks=[*goal.remarks, *overruled])
    elif given.units:  # its values have been converted
        goal = replace(goal, given=replace(goal.given, units=None))
    if given.total:
        goal = as_totals(goal)
    months = goal.months
    if goal.season:
        months = months[np.isin(months % 12, goal.season.months if goal.span == 1 else goal.season.last)]
    sample = replace(goal.read((months if len(months) else goal.months)[-SAMPLE_VALUES:]), span=goal.span)
    return goal if given.total else with_true_label(goal, sample), sample


def _for_each_season_forecast(goal: Opened, sample: Record, models: list[Model]) -> dict[str, tuple[Opened, Record]]:
    """Where every model has one start a year, its leads say which months, or which seasons, are meant."""
    forecast: dict[Season, int] = {}
    for model in models:
        leads, span = model.hindcast.leads, model.hindcast.span
        if len({start % 12 for start in leads}) > 1:
            return {"": (goal, sample)}
        for lead in model.hindcast.every_lead:
            if lead >= 0 and goal.span in (1, span):
                forecast.setdefault(Season((min(leads) + lead + span - 1) % 12, span), lead)
    goals = {}
    for season in sorted(forecast, key=forecast.__getitem__):
        given = replace(goal.given, season=[month + 1 for month in season.months])
        goals[str(season) if len(forecast) > 1 else ""] = replace(goal, given=given), sample
    return goals or {"": (goal, sample)}


def _refuse_late_starts(models: list[Model], seasons: list[Season]) -> None:
    for model in models:
        if all(model.starts_too_late(season) for season in seasons):
            raise InputError(
                f"{model.holds}: a start after the first day of {seasons[0]} knows part of it, and is refused "
                f"(one in mid-month counts as the next 1st); give {model.key}.path an earlier start"
            )


def _no_model_covers(season: Season, lead: int, models: list[Model], goal: Opened) -> InputError:
    held = "; ".join(model.holds for model in models)
    if lead:
        start = Season((season.months[0] - lead + 1) % 12, 1)
        return InputError(
            f"no model forecasts {season} from 1 {start}, as lead {lead} asks: {held}; change data.leads, or omit it"
        )
    if any(model.can_cover(season) for model in models):
        return InputError(f"no model has a value for {season} in the target's years: {goal.period}; {held}")
    return InputError(
        f"no model forecasts the whole of {season}: {held}; change data.target.season, or give other hindcasts"
    )


@dataclass(frozen=True)
class _ReadingOfModels(Reading):
    """Which start of each model one case reads, beside the months of any observed predictors."""

    models: list[Model]
    found: list[SeasonalMeans | None]  # for each of them; None if it cannot cover the case
    dataset: ClassVar[str] = "dynamical"
    usual_months: ClassVar[int] = 1

    @cached_property
    def used(self) -> list[tuple[Model, SeasonalMeans]]:
        return [(model, means) for model, means in zip(self.models, self.found, strict=True) if means]

    @property
    def lead(self) -> int:
        return 1 + min(means.ahead for _, means in self.used)

    @cached_property
    def seasons(self) -> list[Season]:
        """A lead chooses the start, so it is of use although every observed season is fixed."""
        return [self.season_read(predictor) for predictor in self.predictors]

    @cached_property
    def forecast_ends(self) -> np.ndarray:
        """The last month of the season, in each year that any model has."""
        return np.unique(np.concatenate([means.record.months for _, means in self.used]))

    @cached_property
    def ends(self) -> np.ndarray:
        forecast = self.forecast_ends
        latest_start = max(max(each.leads) for model in self.models for each in model.ensembles)
        covered = [f"{means.name} has {listed_years(means.record.months, self.season)}" for _, means in self.used]
        ends = self.ends_within(forecast, covered, max(forecast[-1], latest_start + self.least_lag))
        # A year in the midst of the hindcasts is no sample if no model has it. Later ones lead up to the outlook.
        last_hindcast = max(means.last_hindcast for _, means in self.used)
        return ends[np.isin(ends, forecast) | (ends > last_hindcast)]

    @property
    def summary(self) -> str:
        by_start: dict[int, list[str]] = {}
        for _, means in self.used:
            lacking = self._lacking(means)
            by_start.setdefault(means.ahead, []).append(f"{means.name} ({lacking})" if lacking else means.name)
        read = [f"{self._start(ahead)} of {', '.join(names)}" for ahead, names in by_start.items()]
        observed = [f"{season} of {file.label}" for file, season in zip(self.predictors, self.seasons, strict=True)]
        return f"Also{self.case.words}: {'; '.join([*read, *observed, *self._left_out()])}"

    def drivers(self, vouched: tuple[str, ...]) -> tuple[list[Driver], list[int], list[str]]:
        drivers, lags, notes = super().drivers(vouched)
        for model, means in self.used:
            lag = self.season.length + means.ahead
            drivers.append(self._driver(means, lag))
            lags.append(lag)
            notes.append(self._note(model, means))
        return drivers, lags, [*notes, *self._left_out()]

    def task(self, source: Source | None, vouched: tuple[str, ...], places: np.ndarray) -> Task:
        task = super().task(source, vouched, places)
        of_models = [(model.key, model.provenance) for model in self.models]
        return replace(task, inputs=merged_inputs([("", task.inputs), *of_models]))

    def _driver(self, means: SeasonalMeans, lag: int) -> Driver:
        record, columns = means.record, means.record.columns
        values = np.full((len(self.ends), record.values.shape[1]), np.nan)
        values[np.isin(self.ends, record.months)] = record.values[np.isin(record.months, self.ends)]
        if columns.names is not None:
            names = [f"{means.name}_{station}" for station in columns.names] if len(columns.names) > 1 else [means.name]
            columns = Columns(np.array(names))
        return Driver(
            self.ends - lag,
            values,
            columns,
            name=means.name,
            units=means.units,
            season_length=1,
            role="forecast",
            prefix=f"{means.name}_",
            late=means.late,
        )

    def _note(self, model: Model, means: SeasonalMeans) -> str:
        hindcast, record = model.hindcast, means.record
        months = record.months[np.isin(record.months, self.ends)]
        parts = [
            f"{hindcast.variable} ({means.units})",
            f"{self.season} from {self._start(means.ahead)}",
            means.members,
            listed_years(months, self.season) if len(months) else "none of the years",
            self._lacking(means),
            "" if can_be_calibrated(len(months) - 1, len(self.ends)) else "too few years to be calibrated, so not used",
            places_of(record),
            *means.remarks,
        ]
        return f"Model {means.name}, {hindcast.label}: {'; '.join(filter(None, parts))}"

    def _start(self, ahead: int) -> str:
        first, last = ahead + 1, ahead + self.season.length
        months = f"its month {first}" if first == last else f"its months {first} to {last}"
        return f"the 1 {Season((self.season.months[0] - ahead) % 12, 1)} start ({months})"

    def _lacking(self, means: SeasonalMeans) -> str:
        """The years that it skips, or that another model has."""
        own = means.record.months
        expected = np.union1d(self.forecast_ends, np.arange(own[0], means.last_hindcast, 12))
        lacking = np.setdiff1d(expected[(expected >= self.ends[0]) & (expected <= self.ends[-1])], own)
        return f"lacks {listed_years(lacking, self.season)}" if len(lacking) else ""

    def _left_out(self) -> list[str]:
        names = [model.name for model, means in zip(self.models, self.found, strict=True) if means is None]
        start = f"from {self._start(self.lead - 1)}" if self.case.lead else "from any start up to its first day"
        return [f"{', '.join(names)}: left out, with no forecast of all of {self.season} {start}"] if names else []
