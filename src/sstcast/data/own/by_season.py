"""A task with one sample a year, for each target season and lead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.own.arguments import Given, as_leads, as_names, opened_predictors, opened_target, period
from sstcast.data.own.assembly import NO_PREDICTOR, description_of, driver_of, task_of, varying
from sstcast.data.own.columns import Name
from sstcast.data.own.copies import without_target
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.own.rain_statistics import rain_of, statistic_of
from sstcast.data.own.sizes import refuse_many_cases, refuse_many_values
from sstcast.data.own.zones import in_zones
from sstcast.data.record import Record
from sstcast.data.source import Source
from sstcast.data.task import Case, Driver, Task
from sstcast.errors import InputError
from sstcast.settings import data as settings
from sstcast.settings.data import Spelling


def seasonal(
    target: Given,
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
    """A task with one sample a year: the target's season, from the last season of each predictor that ends before it.

    Parameters
    ----------
    target, field, indices : Input
        A predictor without a `season` gives the three months up to the last usable one.
    more : dict of Input
        Further fields and tables, by the names that you give them.
    years : (first, last)
        By default those that the inputs share.
    vouch : list of names
        Predictors that may pass the last guard against leaks.
    seasons : list
        Several target seasons, in place of the target's one `season`.
    leads : int or list
        Months from the last usable one to the season's first. At lead 1, JJAS is forecast at the end of May.
    source : Observed or SimulatedOcean
        Gives the SST of a field that has a box and no path.
    outlook : bool
        Whether to keep the years whose target is still to come.

    Examples
    --------
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> ocean = SimulatedOcean()
    >>> task = seasonal(Input(ocean.index("pdo")), indices=Input(ocean.index("nino34")), seasons=["MAM", "JJA"])
    >>> [of_case.case.season for of_case in task.by_case()]
    ['MAM', 'JJA']
    """
    settings.Seasonal(years=years, vouch=vouch, seasons=seasons, leads=leads)
    target, vouched, ahead = Input.of(target), as_names(vouch), as_leads(leads)
    named = target_seasons(target, seasons)
    refuse_many_cases(len(named) * len(ahead))

    readings = []
    for label, of_season in named.items():
        goal = opened_target(of_season)
        season = season_of(goal)
        goal = in_zones(statistic_of(goal, season) or goal, season)
        predictors = opened_predictors(field, indices, more, source, season)
        if not predictors:
            raise InputError(NO_PREDICTOR)
        readings += [Reading(Case(label, lead), goal, season, predictors, years, outlook) for lead in ahead or [0]]
    return job_of(readings, source, vouched)


def season_of(goal: Opened) -> Season:
    if goal.season is None:
        raise InputError(f"{goal.label} has several months of the year; choose, as in data.target.season=JJAS")
    return goal.season


def job_of(readings: Sequence["Reading"], source: Source | None, vouched: tuple[str, ...]) -> Task:
    """A task for each case."""
    refuse_many_values(readings[0].goal, sum(len(reading.ends) for reading in readings), len(readings))
    _refuse_shared_values(readings)

    # A place that is always dry in one season stays in the job, for the others.
    places = np.any([varying(reading.target) for reading in readings], axis=0)
    tasks = [reading.task(source, vouched, places) for reading in readings]
    if len(tasks) == 1:
        return tasks[0]
    seasons = list(dict.fromkeys(reading.season for reading in readings))
    description = description_of(readings[0].goal, tasks[0].target, seasons)
    notes = (*tasks[0].notes, *(reading.summary for reading in readings[1:]))
    return Task.of_cases([replace(task, description=description, notes=notes) for task in tasks])


def target_seasons(target: Input, seasons: Sequence[Spelling] | str | None) -> dict[str, Input]:
    """By the label of their cases."""
    spellings = [seasons] if isinstance(seasons, str) else list(seasons if seasons is not None else [])
    if not spellings:
        return {"": target}
    if target.season is not None:
        raise InputError("data.seasons takes the place of data.target.season; give one or the other")
    labels = [str(Season.parse(spelling, "data.seasons")) for spelling in spellings]
    if len(set(labels)) < len(labels):
        raise InputError(f"data.seasons has {max(labels, key=labels.count)} more than once")
    return {label: replace(target, season=spelling) for label, spelling in zip(labels, spellings, strict=True)}


@dataclass(frozen=True)
class Reading:
    """Which months of each input one case reads."""

    case: Case
    goal: Opened
    season: Season  # of the target
    predictors: list[Opened]
    years: Sequence[int] | None
    outlook: bool
    dataset: ClassVar[str] = "seasonal"
    usual_months: ClassVar[int] = 3  # of a predictor without a season

    @property
    def lead(self) -> int:
        return max(self.case.lead, 1)

    @property
    def least_lag(self) -> int:
        """Months from the last one that may be read to the end of the target's season."""
        return self.season.length + self.lead - 1

    @cached_property
    def seasons(self) -> list[Season]:
        """Of the predictors."""
        if self.case.lead and all(predictor.season for predictor in self.predictors):
            first = self.predictors[0]
            raise InputError(
                f"data.leads moves the predictors' season, and {first.label} is fixed at {first.season}; "
                f"leave out data.leads or {first.key}.season"
            )
        return [self.season_read(predictor) for predictor in self.predictors]

    @property
    def lags(self) -> list[int]:
        """Months from the end of each predictor's season to the end of the target's."""
        return [self.least_lag + (self.season.last - self.least_lag - season.last) % 12 for season in self.seasons]

    @cached_property
    def ends(self) -> np.ndarray:
        """The last month of the target's season, in each year that is read."""
        return self.ends_within(None, [], 0)

    def ends_within(self, allowed: np.ndarray | None, periods: list[str], reach: int) -> np.ndarray:
        """The same, where further inputs have only some `allowed` ends, cover those `periods`, and `reach` a month."""
        files = [self.goal, *self.predictors]
        last_year = max(max(file.months[-1] for file in files) + self.case.lead, reach) // 12 + 2
        ends = 12 * np.arange(self.goal.months[0] // 12, last_year + 1) + self.season.last
        is_whole = [
            np.isin(_months_read(file, season, ends - lag), file.months).all(axis=1)
            for file, season, lag in zip(files, [self.season, *self.seasons], [0, *self.lags], strict=True)
        ]
        if allowed is not None:
            is_whole.append(np.isin(ends, allowed))
        periods = [*(file.period for file in files), *periods]
        year = (ends - self.season.length + 1) // 12
        return ends[period(year, np.all(is_whole, axis=0), self.years, periods, self.outlook)]

    @cached_property
    def target(self) -> Record:
        return seasonal_values(self.goal, self.season, self.ends)

    @property
    def summary(self) -> str:
        read = ", ".join(
            f"{season} of {file.label}" for file, season in zip(self.predictors, self.seasons, strict=True)
        )
        return f"Also{self.case.words}: {read}"

    def drivers(self, vouched: tuple[str, ...]) -> tuple[list[Driver], list[int], list[str]]:
        """With the lag of each, and notes on them."""
        drivers, lags, notes = [], [], []
        for file, season, lag in zip(self.predictors, self.seasons, self.lags, strict=True):
            wanted = _months_read(file, season, self.ends - lag)
            driver: Driver | None = driver_of(file, wanted.ravel(), season_length=wanted.shape[1])
            # A file of every month dates its own values, and its earlier months cannot be the target's.
            if driver and wanted.shape[1] == 1 and not (np.diff(file.months) == 1).any():
                driver, left_out = without_target(driver, file, self.target, self.goal, vouched)
                notes += left_out
            if driver:
                drivers.append(driver)
                lags.append(lag)
                notes.append(file.note(driver, season))
        return drivers, lags, notes

    def task(self, source: Source | None, vouched: tuple[str, ...], places: np.ndarray) -> Task:
        drivers, lags, notes = self.drivers(vouched)
        drivers = [replace(driver, gap=lag - min(lags)) for driver, lag in zip(drivers, lags, strict=True)]
        task = task_of(
            self.dataset, self.goal, self.target, self.predictors, drivers, notes, source, vouched, self.season, places
        )
        task = replace(task, last_usable=self.ends - min(lags), case=self.case)
        read_months = None if self.goal.moved_by is not None else partial(_values_at, rain_of(self.goal), places)
        return task.with_target(by_month=self._target_by_month(places), read_months=read_months)

    def season_read(self, predictor: Opened) -> Season:
        last_usable = (self.season.last - self.least_lag) % 12
        stated, key = predictor.season, predictor.key
        if stated is None:
            return Season(last_usable, self.usual_months if predictor.span == 1 else predictor.span)
        if predictor.given.previous_year:
            return stated
        advice = f"choose one that ends earlier, or take that of the year before with {key}.previous_year=true"
        if set(stated.months) & set(self.season.months):
            raise InputError(
                f"{predictor.label}: the predictor season {stated} overlaps the target's {self.season}; {advice}"
            )
        if (self.season.last - stated.last) % 12 < self.least_lag:
            raise InputError(
                f"{predictor.label}: {stated} is not yet over when {self.season} is forecast at lead "
                f"{self.lead}; {advice}"
            )
        return stated

    def _target_by_month(self, places: np.ndarray) -> Record | None:
        """The months between the target's seasons, for the last guard. Those of a grid would be too many."""
        goal = rain_of(self.goal)
        if goal.span > 1 or self.target.columns.grid is not None or len(set(goal.months % 12)) < 12:
            return None
        return goal.read(goal.months[goal.months <= self.ends[-1]]).take_columns(np.flatnonzero(places))


def seasonal_values(goal: Opened, season: Season, ends: np.ndarray) -> Record:
    """The mean or the total of each season that ends in these months. NaN where one of its months is missing."""
    wanted = _months_read(goal, season, ends)
    months = goal.read(wanted.ravel())
    weights = np.full(wanted.shape, 1.0 if goal.given.total else 1 / wanted.shape[1])
    values = np.einsum("sm,smc->sc", weights, months.values.reshape(*wanted.shape, -1))
    return Record(ends, values, months.columns, season.length)


def _refuse_shared_values(readings: Sequence[Reading]) -> None:
    """A value that only the `season` dates cannot be that of two seasons."""
    seasons: dict[tuple[str, int], Season] = {}  # by the column, and the calendar month of the rows that are read
    for reading in readings:
        goal, season = reading.goal, reading.season
        if goal.moved_by is None:
            continue
        other = seasons.setdefault((goal.name, (season.last - goal.moved_by) % 12), season)
        if other != season:
            raise InputError(
                f"{goal.label} has one value where data.seasons needs two, for {other} and for {season}; "
                "give its months, or a column for each season, or choose one data.target.season"
            )


def _values_at(file: Opened, places: np.ndarray, months: np.ndarray) -> np.ndarray:
    return file.read(months).values[:, places]


def _months_read(file: Opened, season: Season, ends: np.ndarray) -> np.ndarray:
    """[sample, step]: a season's months, or its one row where the file holds whole seasons."""
    return season.ending(ends) if file.span == 1 else ends[:, None]
