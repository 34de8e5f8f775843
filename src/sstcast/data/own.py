"""Tasks from the user's own files or xarray objects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.assembly import NO_PREDICTOR, WHOLE_GLOBE, driver_of, task_of, varying
from sstcast.data.columns import Name
from sstcast.data.copies import is_same_file, without_target
from sstcast.data.inputs import Input, Opened
from sstcast.data.opening import open_predictors, open_sst, open_target
from sstcast.data.record import Columns, Record
from sstcast.data.source import Source
from sstcast.data.task import Driver, Task
from sstcast.data.totals import as_totals
from sstcast.errors import InputError

Given = Input | Mapping[str, Any] | None

MIN_YEARS = 14  # ten to train on, and four to score
DEFAULT_SEASON = 3  # months


def seasonal(
    target: Given,
    field: Given = None,
    indices: Given = None,
    more: Mapping[str, Given] | None = None,
    years: Sequence[int] | None = None,
    vouch: Name | Sequence[Name] | None = None,
    *,
    source: Source | None = None,
    outlook: bool = False,
) -> Task:
    """One sample a year: the target's season, from the last season of each predictor that ends before it begins.

    A `field` with a box and no path is the source's SST. `outlook` keeps the years whose target is still to come.
    """
    goal, vouched = _open_target(target), _as_names(vouch)
    if (season := goal.season) is None:
        raise InputError(f"{goal.label} has several months of the year; choose, as in data.target.season=JJAS")
    predictors = _open(field, indices, more, source, season)
    if not predictors:
        raise InputError(NO_PREDICTOR)
    seasons = [_predictor_season(each, season) for each in predictors]
    # From the end of each predictor's season to the end of the target's.
    lags = [season.length + (season.last - season.length - each.last) % 12 for each in seasons]

    def months_read(opened: Opened, its_season: Season, ends: np.ndarray) -> np.ndarray:
        return its_season.ending(ends) if opened.span == 1 else ends[:, None]

    latest = max(each.months[-1] for each in (goal, *predictors))
    ends = 12 * np.arange(goal.months[0] // 12, latest // 12 + 3) + season.last
    whole = [
        np.isin(months_read(each, its_season, ends - lag), each.months).all(axis=1)
        for each, its_season, lag in zip((goal, *predictors), (season, *seasons), (0, *lags), strict=True)
    ]
    ends = ends[_period((ends - season.length + 1) // 12, np.all(whole, axis=0), years, [goal, *predictors], outlook)]

    wanted = months_read(goal, season, ends)
    months = goal.read(wanted.ravel())
    weights = np.full(wanted.shape, 1.0 if goal.given.total else 1 / wanted.shape[1])
    values = np.einsum("sm,smc->sc", weights, months.values.reshape(*wanted.shape, -1))
    record = Record(ends, values, months.columns, season.length)
    drivers, kept_lags, notes = [], [], []
    for each, its_season, lag in zip(predictors, seasons, lags, strict=True):
        wanted = months_read(each, its_season, ends - lag)
        driver: Driver | None = driver_of(each, wanted.ravel(), season=wanted.shape[1])
        # A file of every month dates its own values, and its earlier months cannot be the target's.
        if driver and wanted.shape[1] == 1 and not (np.diff(each.months) == 1).any():
            driver, left_out = without_target(driver, each, record, goal, vouched)
            notes += left_out
        if driver:
            drivers.append(driver)
            kept_lags.append(lag)
            notes.append(each.note(driver, its_season))
    drivers = [replace(driver, gap=lag - min(kept_lags)) for driver, lag in zip(drivers, kept_lags, strict=True)]
    task = task_of("seasonal", goal, record, predictors, drivers, notes, source, vouched, season)
    return replace(
        task,
        last_usable=ends - min(kept_lags),
        season=max(driver.season or 1 for driver in drivers),
        target_by_month=_by_month(goal, record, ends),
    )


def monthly(
    target: Given,
    predictors: Name | Sequence[Name] | None = None,
    field: Given = None,
    indices: Given = None,
    more: Mapping[str, Given] | None = None,
    leads: Sequence[int] | int | None = None,
    years: Sequence[int] | None = None,
    vouch: Name | Sequence[Name] | None = None,
    *,
    source: Source | None = None,
    outlook: bool = False,
) -> Task:
    """One sample a month, from the target table's other columns, or the `predictors` among them, and any other input.

    With `leads`, a single target's own past is a predictor too. Without, indices reconstruct the same month; a field,
    or no predictor at all, forecasts the next.
    """
    goal, vouched = _open_target(target), _as_names(vouch)
    opened = _open(field, indices, more, source, None)
    opened += _other_columns(goal, predictors, opened)
    for each in (goal, *opened):
        if each.given.season is not None or len(set(each.months % 12)) < 12:
            raise InputError(
                f"data=monthly reads every month of the year, and {each.label} gives one season; choose data=seasonal"
            )
    every = np.arange(goal.months[0], max(each.months[-1] for each in (goal, *opened)) + 1)
    shared = np.all([np.isin(every, each.months) for each in (goal, *opened)], axis=0)
    months = every[_period(every // 12, shared, years, [goal, *opened], outlook)]
    as_read = [driver_of(each, months) for each in opened]

    if leads is None and (not as_read or any(driver.is_field for driver in as_read)):
        leads = goal.span
    ahead = tuple(np.unique(leads).tolist()) if leads else ()
    if ahead and ahead[0] < goal.span:
        raise InputError(
            f"data.leads={list(ahead)}: {goal.label} has means of {goal.span} months, which a shorter lead overlaps"
        )
    record = goal.read(np.arange(months[0], months[-1] + 1 + outlook * max(ahead, default=0)))
    record = replace(record, values=record.values.astype(float))
    drivers, notes = [], []
    for each, whole in zip(opened, as_read, strict=True):
        # With leads, the target's earlier months are a predictor like any other.
        driver, left_out = (whole, []) if ahead else without_target(whole, each, record, goal, vouched)
        notes += left_out
        if driver:
            drivers.append(driver)
            notes.append(each.note(driver))
    if ahead and record.values.shape[1] == 1:
        past = replace(record, columns=Columns(np.array([goal.name])))
        drivers.append(Driver.of(past, name=goal.label, role="own past"))
    task = task_of("monthly", goal, record, opened, drivers, notes, source, vouched)
    return task.ahead_by(ahead) if ahead else task


def _open(
    field: Given, indices: Given, more: Mapping[str, Given] | None, source: Source | None, target: Season | None
) -> list[Opened]:
    main, table, opened = Input.of(field), Input.of(indices), []
    if main.path is not None:
        opened += open_predictors(main, "data.field", target, every_column=False)
    elif main.box is not None and source is not None:
        opened.append(open_sst(main, "data.field", source))
    if table.path is not None:
        opened += open_predictors(table, "data.indices", target)
    for name, settings in (more or {}).items():
        given, key = Input.of(settings), f"data.more.{name}"
        given = given if given.box else replace(given, box=WHOLE_GLOBE)
        if given.path is None and source:
            opened.append(open_sst(given, key, source))
        else:
            opened += open_predictors(given, key, target)
    return opened


def _open_target(target: Given) -> Opened:
    goal = open_target(Input.of(target))
    return as_totals(goal) if goal.given.total else goal


def _by_month(goal: Opened, seasons: Record, ends: np.ndarray) -> Record | None:
    """The months between a target's seasons, at the places that are forecast. Those of a grid would be too many."""
    if goal.span > 1 or seasons.columns.grid is not None or len(set(goal.months % 12)) < 12:
        return None
    return goal.read(goal.months[goal.months <= ends[-1]]).take_columns(np.flatnonzero(varying(seasons)))


def _other_columns(goal: Opened, names: Name | Sequence[Name] | None, opened: list[Opened]) -> list[Opened]:
    """Of the target's table: those that are named or, unless another input reads that table, all."""
    if not names:
        read_already = any(is_same_file(each.given, goal.given) for each in opened)
        if names is not None or not goal.has_other_series or read_already:
            return []
    if goal.name.casefold() in map(str.casefold, _as_names(names)):
        raise InputError(
            f"data.predictors names the target, {goal.name!r}; its own past is read when data.leads is set"
        )
    if goal.other_columns is None:
        raise InputError(f"{goal.label} has no other column for data.predictors")
    return goal.other_columns(names, "data.predictors")


def _as_names(names: Name | Sequence[Name] | None) -> tuple[str, ...]:
    return tuple(map(str, [names] if isinstance(names, Name) else names or ()))


def _predictor_season(opened: Opened, target: Season) -> Season:
    before = (target.last - target.length) % 12
    season = opened.season or Season(before, DEFAULT_SEASON if opened.span == 1 else opened.span)
    if opened.season and set(season.months) & set(target.months) and not opened.given.previous_year:
        raise InputError(
            f"{opened.label}: the predictor season {season} overlaps the target's {target}; choose one that ends "
            f"earlier, or take that of the year before with {opened.key}.previous_year=true"
        )
    return season


def _period(
    year: np.ndarray, shared: np.ndarray, years: Sequence[int] | None, opened: list[Opened], outlook: bool
) -> slice:
    """Of the samples, each with its year and whether every input has it."""
    covered = "; ".join(dict.fromkeys(each.period for each in opened))
    if not shared.any():
        raise InputError(f"the files share no year in which every month needed is there: {covered}")
    first, last = year[shared][[0, -1]]
    if years and not first <= years[0] < years[1] <= last:
        raise InputError(f"data.years={list(years)} reaches past {first}-{last}, which the files share: {covered}")
    if years:
        shared = shared & (year >= years[0]) & (outlook | (year <= years[1]))
    if (count := len(set(year[shared]))) < MIN_YEARS:
        raise InputError(f"{count} years are too few, and at least {MIN_YEARS} are needed: {covered}")
    return slice(shared.argmax(), None if outlook else len(shared) - shared[::-1].argmax())
