"""From opened inputs and the months to read of each, to a task."""

from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from sstcast.climate.quantities import quantities_named
from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.own.bounds import checked_bounds
from sstcast.data.own.inputs import Opened
from sstcast.data.own.rain_statistics import changed_rules, facts_of
from sstcast.data.own.zones import zone_means_of
from sstcast.data.record import Columns, Record
from sstcast.data.source import Source
from sstcast.data.task import UNKNOWN_UNITS, Driver, Target, Task
from sstcast.errors import InputError

WHOLE_GLOBE = Box(-90, 90, 0, 360)
MORE = "data.more."
LONGEST_LIST = 40  # characters of columns' names that a title has room for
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
    "ceiling",
    "month_cos",
    "month_sin",
)


def driver_of(opened: Opened, months: np.ndarray, **reading: Any) -> Driver:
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
    name, prefix = opened.label, ""
    if opened.key.startswith(MORE):
        name = opened.key.removeprefix(MORE)
        prefix = f"{name}_"
        if record.columns.names is not None and opened.is_one_variable and len(record.columns.names) == 1:
            record = replace(record, columns=Columns(np.array([name])))
    units, ends = opened.units or "units", int(opened.months[-1])
    reading["called"] = opened.called
    return Driver.of(record, name=name, prefix=prefix, units=units, box=opened.given.region, ends=ends, **reading)


def varying(record: Record) -> np.ndarray:
    """A mask of the columns that there is something to forecast in."""
    return np.fmax.reduce(record.values) > np.fmin.reduce(record.values)


def task_of(
    name: str,
    goal: Opened,
    record: Record,
    opened: list[Opened],
    drivers: list[Driver],
    notes: list[str],
    source: Source | None,
    vouched: tuple[str, ...],
    season: Season | None = None,
    places: np.ndarray | None = None,
) -> Task:
    """`places` masks the columns to forecast; by default, those that vary."""
    if not drivers:
        raise InputError("; ".join([*notes, NO_PREDICTOR]))
    for predictor in opened:
        if predictor.key != goal.key and predictor.given.bounds is not None:
            raise InputError(f"{predictor.key}.bounds is set, and only data.target has bounds")
        if predictor.key != goal.key and predictor.given.zones is not None:
            raise InputError(f"{predictor.key}.zones is set, and only data.target has zones")
        if predictor.key != goal.key and (rules := changed_rules(predictor.given)):
            raise InputError(f"{predictor.key}.{rules[0]} is set, and only data.target has statistics of rain")
    varies = varying(record)
    if not varies.any():
        always = np.fmax.reduce(record.values, axis=None)
        when = f" in {season}" if season else ""
        raise InputError(f"{goal.label}: {goal.name!r} is always {always:g}{when}, so there is nothing to forecast")
    if constant := (record.ever_known & ~varies).sum():
        notes = [*notes, f"{goal.label}: {constant} places whose value never changes are left out"]

    places = varies if places is None else places
    target = record.take_columns(np.flatnonzero(places))
    target.values[:, ~varies[places]] = np.nan  # places that vary only in another season
    # Observed fields, then observed indices, then the models in the user's order.
    fields_first = sorted(drivers, key=lambda driver: 2 if driver.role == "forecast" else not driver.is_field)
    facts = {
        "bounds": checked_bounds(goal, record.values),
        "labelling": goal.labelling,
        "name": goal.name,
        "mean_of": _mean_of(goal, target),
        "zone_means": zone_means_of(goal, target.span, np.flatnonzero(places)),
    } | facts_of(goal)
    reads_the_source = any(predictor.given.path is None for predictor in opened)
    return Task(
        name=name,
        description=description_of(goal, target, [season] if season else []),
        units=goal.given.units or goal.units or (goal.name if goal.is_one_column else UNKNOWN_UNITS),
        predictors=[replace(driver, vouched=vouched) for driver in named_apart(fields_first)],
        target=Target.of(target, **facts),
        last_usable=record.months,
        simulated=bool(source and source.simulated and reads_the_source),
        notes=(f"Target {goal.note(record, season)}", *notes),
        inputs=merged_inputs([(each.key, each.provenance()) for each in (goal, *opened)]),
    )


def _mean_of(goal: Opened, target: Record) -> str:
    if goal.given.total or goal.given.statistic:
        return ""
    return "days" if goal.step == "daily" else "months" if goal.span == 1 < target.span else ""


def description_of(goal: Opened, target: Record, seasons: list[Season]) -> str:
    """As in "JJAS rain at 160 stations, from rain.csv"."""
    name, places, columns = goal.name, target.values.shape[1], target.columns.names
    if places > 1 and len(name) > LONGEST_LIST and columns is not None and name.startswith(f"{columns[0]}, "):
        named = quantities_named(name)  # a table with a column for each station is named by a list of them
        name = named[0] if len(named) == 1 else "values"
    subject = f"{', '.join(map(str, seasons))} {name}" if seasons else name
    if goal.given.zones is not None:
        subject += f" in {places:,} zones" if places > 1 else f" in {target.columns.labels()['station'][0]}"
    elif places > 1:
        subject += f" at {places:,} {'stations' if target.columns.grid is None else 'cells'}"
    return f"{subject}, from {goal.label}"


def merged_inputs(by_key: list[tuple[str, dict[str, dict[str, str]]]]) -> dict[str, dict[str, str]]:
    """Files in two folders may share a name."""
    inputs: dict[str, dict[str, str]] = {}
    for key, provenance in by_key:
        for name, entry in provenance.items():
            inputs[name if inputs.get(name, entry) == entry else f"{name} of {key}"] = entry
    return inputs


def named_apart(drivers: list[Driver]) -> list[Driver]:
    """Predictors become the columns of tables, so no two may share a name. The target's own past keeps its own."""
    taken = set(RESERVED_NAMES)
    names: dict[int, list[str]] = {}
    for number in sorted(range(len(drivers)), key=lambda number: drivers[number].role != "own past"):
        driver = drivers[number]
        for name in [] if driver.columns.names is None else driver.columns.names.tolist():
            numbered = (f"{name}_{copy}" for copy in count(2))
            free = next(choice for choice in chain([name, driver.prefix + name], numbered) if choice not in taken)
            taken.add(free)
            names.setdefault(number, []).append(free)
    return [
        replace(driver, columns=Columns(np.array(names[number]))) if number in names else driver
        for number, driver in enumerate(drivers)
    ]
