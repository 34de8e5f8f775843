"""From opened inputs and the months to read of each, to a task."""

from dataclasses import replace
from typing import Any

import numpy as np

from sstcast.climate.regions import Box
from sstcast.climate.seasons import Season
from sstcast.data.bounds import checked_bounds
from sstcast.data.inputs import Opened
from sstcast.data.record import Columns, Record
from sstcast.data.source import Source
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError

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
    box = Box(*opened.given.box) if opened.given.box else None
    name = opened.key.removeprefix("data.more.") if opened.key.startswith("data.more.") else opened.label
    return Driver.of(record, name=name, units=opened.units or "units", box=box, ends=int(opened.months[-1]), **reading)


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
) -> Task:
    if not drivers:
        raise InputError("; ".join([*notes, NO_PREDICTOR]))
    for each in opened:
        if each.key != goal.key and each.given.bounds is not None:
            raise InputError(f"{each.key}.bounds is set, and only data.target has bounds")
    if not (varies := varying(record)).any():
        always = np.fmax.reduce(record.values, axis=None)
        raise InputError(f"{goal.label}: {goal.name!r} is always {always:g}, so there is nothing to forecast")
    if constant := (record.ever_known & ~varies).sum():
        notes = [*notes, f"{goal.label}: {constant} places whose value never changes are left out"]
    count, cells = int(varies.sum()), record.columns.grid is not None
    places = f" at {count:,} {'cells' if cells else 'stations'}" if count > 1 else ""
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
        vouched=vouched,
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
