"""A predictor that is the target itself: its own column, or a copy under another name or in other units."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sstcast.data.inputs import Input, Opened
from sstcast.data.record import Record
from sstcast.data.task import Driver
from sstcast.errors import InputError

FEWEST_CHANGES = 8  # two desert stations may both be dry in all years but one
UNEXPLAINED = 1e-3  # of a copy's variance
MOST_LOST_TO_ROUNDING = 0.1  # of it
MOST_VALUES = 2_000_000  # in an array; with more, only some of the target's places are compared


def is_same_file(one: Input, other: Input) -> bool:
    if isinstance(one.path, str | Path) and isinstance(other.path, str | Path):
        return Path(one.path).expanduser().resolve() == Path(other.path).expanduser().resolve()
    return one.path is other.path


def without_target(
    driver: Driver, opened: Opened, target: Record, goal: Opened, vouched: Sequence[str]
) -> tuple[Driver | None, list[str]]:
    """`driver` has a row for each of the target's. With what is left of it, a note on what is not."""
    rows_a_year = 12 if (np.diff(target.months) == 1).all() else 1
    copied = _copies(target.values, driver.values, rows_a_year)
    if not copied.any():
        return driver, []
    names = np.full(len(copied), opened.name) if driver.columns.names is None else driver.columns.names
    notes = []
    if is_same_file(opened.given, goal.given) and opened.given.wanted in (None, "all") and not driver.is_field:
        is_target = np.isin(names, [] if target.columns.names is None else target.columns.names)
        if rows_a_year == 1 and (
            opened.is_one_variable or opened.name == goal.name
        ):  # all its stations are of one season
            is_target[:] = True
        if (is_target & copied).any():
            notes = [f"{opened.label}: {goal.name!r} is the target, and is left out of {opened.key}"]
            kept = np.flatnonzero(~is_target)
            driver, names, copied = driver.take_columns(kept), names[kept], copied[kept]
    if len(refused := names[copied & ~np.isin(names, vouched)]) and driver.name not in vouched:
        choice = "data.predictors" if opened.key == goal.key else f"{opened.key}.column"
        mend = f"change {opened.key}.path" if driver.is_field else f"name the columns to read without it in {choice}"
        raise InputError(
            f"{str(refused[0])!r} of {opened.label} is the target {goal.name!r} itself, or a copy of it in other "
            f"units; {mend}" + (", or set data.leads" if rows_a_year == 12 else "")
        )
    return driver if len(names) else None, notes


def _copies(target: np.ndarray, predictors: np.ndarray, rows_a_year: int) -> np.ndarray:
    """For each predictor, whether it is a straight-line function of a column of the target, but for rounding.

    Changes from one year to the next are compared, since other series share the target's trend and annual cycle.
    """
    target = target[:, :: 1 + target.shape[1] * max(predictors.shape) // MOST_VALUES]
    (x, has_x), (y, has_y) = (_changes(values, rows_a_year) for values in (predictors, target))
    count = np.maximum(has_x.T @ has_y, 1)
    sum_x, sum_y = x.T @ has_y, has_x.T @ y
    squares_x, squares_y = (x**2).T @ has_y, has_x.T @ y**2
    spread_x, spread_y = squares_x - sum_x**2 / count, squares_y - sum_y**2 / count
    with np.errstate(divide="ignore", invalid="ignore"):
        unexplained = 1 - (x.T @ y - sum_x * sum_y / count) ** 2 / (spread_x * spread_y)
    varies = (spread_x > 1e-9 * squares_x) & (spread_y > 1e-9 * squares_y)  # a straight line's changes do not
    copied = np.zeros(predictors.shape[1], bool)
    for column, place in np.argwhere(varies & (unexplained < MOST_LOST_TO_ROUNDING)):
        if copied[column] or np.count_nonzero(x[:, column] * y[:, place]) < FEWEST_CHANGES:
            continue
        at = column, place
        rounding = _rounding(predictors[:, column]) / spread_x[at] + _rounding(target[:, place]) / spread_y[at]
        copied[column] = unexplained[at] < UNEXPLAINED + 2 * count[at] * rounding
    return copied


def _changes(values: np.ndarray, rows_a_year: int) -> tuple[np.ndarray, np.ndarray]:
    """With zeros for gaps, and ones where there is none."""
    changes = values[rows_a_year:].astype(float) - values[:-rows_a_year]
    known = np.isfinite(changes)
    return np.where(known, changes, 0), known.astype(float)


def _rounding(series: np.ndarray) -> float:
    """The variance that rounding to its smallest step adds to the difference of two values."""
    return float(np.diff(np.unique(series[np.isfinite(series)])).min() ** 2 / 6)
