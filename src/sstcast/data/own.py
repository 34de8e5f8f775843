"""Tasks from the user's own files or xarray objects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sstcast.climate.months import days_in
from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.bounds import checked_bounds
from sstcast.data.columns import Name
from sstcast.data.inputs import Input, Opened, open_input, open_sst
from sstcast.data.record import Columns, Record
from sstcast.data.source import Source
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError

Given = Input | Mapping[str, Any] | None

MIN_YEARS = 14  # ten to train on, and four to score
DEFAULT_SEASON = 3  # months
WHOLE_GLOBE = Box(-90, 90, 0, 360)
NO_PREDICTOR = "there is no predictor: set data.indices.path, or choose an extractor that reads a field"
RESERVED_NAMES = (
    "time",
    "lead",
    "base",
    "prediction",
    "observed",
    "source",
    "season",
    "floor",
    "month_cos",
    "month_sin",
)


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
    goal, predictors = open_input(Input.of(target), "data.target"), _open(field, indices, more, source)
    if not predictors:
        raise InputError(NO_PREDICTOR)
    if (season := goal.season) is None:
        raise InputError(f"{goal.label} has several months of the year; choose, as in data.target.season=JJAS")
    seasons = [_predictor_season(each, season) for each in predictors]
    # From the end of each predictor's season to the end of the target's.
    lags = [season.length + (season.last - season.length - own.last) % 12 for own in seasons]

    def months_read(opened: Opened, own: Season, ends: np.ndarray) -> np.ndarray:
        return own.ending(ends) if opened.span == 1 else ends[:, None]

    latest = max(each.months[-1] for each in (goal, *predictors))
    ends = 12 * np.arange(goal.months[0] // 12, latest // 12 + 3) + season.last
    whole = [
        np.isin(months_read(each, own, ends - lag), each.months).all(axis=1)
        for each, own, lag in zip((goal, *predictors), (season, *seasons), (0, *lags), strict=True)
    ]
    ends = ends[_period((ends - season.length + 1) // 12, np.all(whole, axis=0), years, [goal, *predictors], outlook)]

    wanted = months_read(goal, season, ends)
    months = goal.read(wanted.ravel())
    weights = np.full(wanted.shape, 1 if goal.given.total else 1 / wanted.shape[1])
    if goal.given.total and goal.daily:
        weights = days_in(wanted)
    values = np.einsum("sm,smc->sc", weights.astype(float), months.values.reshape(*wanted.shape, -1))
    record = Record(ends, values, months.columns, season.length)
    drivers, notes = [], []
    for each, own, lag in zip(predictors, seasons, lags, strict=True):
        wanted = months_read(each, own, ends - lag)
        drivers.append(_driver(each, wanted.ravel(), season=wanted.shape[1], gap=lag - min(lags)))
        notes.append(each.note(drivers[-1], own))
    task = _task("seasonal", goal, record, predictors, drivers, notes, source, vouch, season)
    return replace(task, last_usable=ends - min(lags), season=max(driver.season or 1 for driver in drivers))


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
    goal, opened = open_input(Input.of(target), "data.target"), _open(field, indices, more, source)
    if predictors or (predictors is None and goal.spare is not None and len(goal.spare.dims) == 1):
        opened.append(goal.with_columns(predictors, "data.predictors"))
    for each in (goal, *opened):
        if each.given.season is not None or len(set(each.months % 12)) < 12:
            raise InputError(
                f"data=monthly reads every month of the year, and {each.label} gives one season; choose data=seasonal"
            )
    every = np.arange(goal.months[0], max(each.months[-1] for each in (goal, *opened)) + 1)
    shared = np.all([np.isin(every, each.months) for each in (goal, *opened)], axis=0)
    months = every[_period(every // 12, shared, years, [goal, *opened], outlook)]
    drivers = [_driver(each, months) for each in opened]
    notes = [each.note(driver) for each, driver in zip(opened, drivers, strict=True)]

    if leads is None and (not drivers or any(driver.is_field for driver in drivers)):
        leads = goal.span
    ahead = tuple(np.unique(leads).tolist()) if leads else ()
    if ahead and ahead[0] < goal.span:
        raise InputError(
            f"data.leads={list(ahead)}: {goal.label} has means of {goal.span} months, which a shorter lead overlaps"
        )
    months = np.arange(months[0], months[-1] + 1 + outlook * max(ahead, default=0))
    record = goal.read(months)
    record = replace(record, values=record.values.astype(float))
    if not ahead:
        _refuse_copies(record, drivers, goal)
    if ahead and record.values.shape[1] == 1:
        past = replace(record, columns=Columns(np.array([goal.name])))
        drivers.append(Driver.of(past, name=goal.label, role="own past"))
    if not drivers:
        raise InputError(NO_PREDICTOR)
    task = _task("monthly", goal, record, opened, drivers, notes, source, vouch)
    return task.ahead_by(ahead) if ahead else task


def _refuse_copies(target: Record, drivers: list[Driver], goal: Opened) -> None:
    for driver in (each for each in drivers if not each.is_field):
        both = np.isfinite(target.values[:, :1] + driver.values)
        if (same := ((driver.values == target.values[:, :1]) | ~both).all(axis=0) & both.any(axis=0)).any():
            name = np.asarray(driver.columns.names)[same.argmax()]
            raise InputError(
                f"{str(name)!r} of {driver.name} is the target {goal.name!r} itself, in the same month; "
                "name the columns to read without it, or set data.leads"
            )


def _open(field: Given, indices: Given, more: Mapping[str, Given] | None, source: Source | None) -> list[Opened]:
    main, table, opened = Input.of(field), Input.of(indices), []
    if main.path is not None:
        opened.append(open_input(main, "data.field"))
    elif main.box is not None and source is not None:
        opened.append(open_sst(main, "data.field", source))
    if table.path is not None:
        opened.append(open_input(table, "data.indices", every_column=True))
    for name, given in (more or {}).items():
        own, key = Input.of(given), f"data.more.{name}"
        own = own if own.box else replace(own, box=WHOLE_GLOBE)
        opened.append(
            open_sst(own, key, source) if own.path is None and source else open_input(own, key, every_column=True)
        )
    return opened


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


def _driver(opened: Opened, months: np.ndarray, **reading: Any) -> Driver:
    record = opened.read(months)
    if record.columns.grid is None:  # stations are indices, like any others
        record = replace(record, columns=Columns(record.columns.names))
    if not record.present.any():
        if record.columns.names is None:
            raise InputError(
                f"{opened.label} has no ocean cell in the box {list(opened.given.box or WHOLE_GLOBE)}: it is all land"
            )
        emptiest = record.columns.names[np.isnan(record.values).sum(axis=0).argmax()]
        raise InputError(
            f"{opened.label} has no month with every column, and {str(emptiest)!r} lacks the most; "
            f"name those to read in {'data.predictors' if opened.key == 'data.target' else f'{opened.key}.column'}"
        )
    box = Box(*opened.given.box) if opened.given.box else None
    name = opened.key.removeprefix("data.more.") if opened.key.startswith("data.more.") else opened.label
    return Driver.of(record, name=name, units=opened.units or "units", box=box, ends=int(opened.months[-1]), **reading)


def _task(
    name: str,
    goal: Opened,
    record: Record,
    opened: list[Opened],
    drivers: list[Driver],
    notes: list[str],
    source: Source | None,
    vouch: Name | Sequence[Name] | None,
    season: Season | None = None,
) -> Task:
    for each in opened:
        if each.key != goal.key and each.given.bounds is not None:
            raise InputError(f"{each.key}.bounds is set, and only data.target has bounds")
    low, high = np.fmin.reduce(record.values), np.fmax.reduce(record.values)
    if not (varies := high > low).any():
        raise InputError(
            f"{goal.label}: {goal.name!r} is always {np.fmax.reduce(high):g}, so there is nothing to forecast"
        )
    if constant := (high == low).sum():
        notes = [*notes, f"{goal.label}: {constant} places whose value never changes are left out"]
    count, cells = int(varies.sum()), record.columns.grid is not None
    places = f" at {count:,} {'cells' if cells else 'stations'}" * (count > 1)
    from_source = any(each.given.path is None for each in opened)
    return Task(
        name=name,
        description=f"{f'{season} ' if season else ''}{goal.name}{places}, from {goal.label}",
        units=goal.given.units or goal.units or goal.name,
        predictors=(named := _named_apart(sorted(drivers, key=lambda driver: not driver.is_field)))[0],
        others=tuple(named[1:]),
        target=record.take_columns(np.flatnonzero(varies)),
        last_usable=record.months,
        simulated=bool(source and source.simulated and from_source),
        notes=(f"Target {goal.note(record, season)}", *notes),
        inputs=_provenance([goal, *opened]),
        bounds=checked_bounds(goal, record.values),
        vouched=tuple(map(str, [vouch] if isinstance(vouch, Name) else vouch or ())),
    )


def _provenance(opened: list[Opened]) -> dict[str, dict[str, str]]:
    """Files in two folders may share a name."""
    inputs: dict[str, dict[str, str]] = {}
    for each in opened:
        for name, entry in each.provenance().items():
            inputs[name if inputs.get(name, entry) == entry else f"{name} of {each.key}"] = entry
    return inputs


def _named_apart(drivers: list[Driver]) -> list[Driver]:
    """Predictors become the columns of tables, so no two may share a name."""
    taken, result = set(RESERVED_NAMES), []
    for driver in drivers:
        names = []
        for name in () if driver.columns.names is None else driver.columns.names:
            copies = (f"{name}_{number}" if number > 1 else str(name) for number in range(1, len(taken) + 2))
            names.append(next(copy for copy in copies if copy not in taken))
            taken.add(names[-1])
        result.append(replace(driver, columns=Columns(np.array(names))) if names else driver)
    return result
