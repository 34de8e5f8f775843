"""A predictor that is the target itself: its own column, or a copy under another name or on another scale."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from sstcast.data.own.inputs import Input, Opened
from sstcast.data.record import Record
from sstcast.data.task import Driver
from sstcast.errors import InputError

FEWEST_CHANGES = 8  # two desert stations may both be dry in all years but one
UNEXPLAINED = 1e-3  # of a copy's variance
MOST_LOST_TO_ROUNDING = 0.1  # of it
UNEXPLAINED_IN_RANKS = 0.2  # gaps and ties shift a copy's ranks, so this only picks the pairs to look at
FEWEST_STEPS = 10  # up which two series go together, in one calendar month; a few wet years agree by chance
MOST_STEPS_DOWN = 0.02  # of those up
FEWEST_TURNS = 0.4  # of a series' changes; noise turns at two thirds of them, and a trend at none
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
        if rows_a_year == 1 and (opened.is_one_variable or opened.name == goal.name):
            is_target[:] = True  # all its stations are of one season
        if (is_target & copied).any():
            notes = [f"{opened.label}: {goal.name!r} is the target, and is left out of {opened.key}"]
            kept = np.flatnonzero(~is_target)
            driver = driver.take_columns(kept)
            names, copied = names[kept], copied[kept]
    refused = names[copied & ~np.isin(names, vouched)]
    if len(refused) and driver.name not in vouched:
        choice = "data.predictors" if opened.key == goal.key else f"{opened.key}.column"
        mend = f"change {opened.key}.path" if driver.is_field else f"name the columns to read without it in {choice}"
        if rows_a_year == 12:
            mend += ", or set data.leads"
        raise InputError(
            f"{str(refused[0])!r} of {opened.label} is the target {goal.name!r} itself, or a copy of it in other "
            f"units or on another scale; {mend}"
        )
    if not len(names):
        return None, notes
    return driver, notes


def _copies(target: np.ndarray, predictors: np.ndarray, rows_a_year: int) -> np.ndarray:
    """For each predictor, whether it is a function of a column of the target."""
    stride = 1 + target.shape[1] * max(predictors.shape) // MOST_VALUES
    target = target[:, ::stride]
    return _on_a_line(target, predictors, rows_a_year) | _in_the_same_order(target, predictors, rows_a_year)


def _on_a_line(target: np.ndarray, predictors: np.ndarray, rows_a_year: int) -> np.ndarray:
    """Copies in other units, but for rounding."""
    x, has_x = _changes(predictors, rows_a_year)
    y, has_y = _changes(target, rows_a_year)
    unexplained, variance_x, variance_y = _fits(x, has_x, y, has_y)
    copied = np.zeros(predictors.shape[1], bool)
    for column, place in np.argwhere(unexplained < MOST_LOST_TO_ROUNDING):
        if copied[column] or np.count_nonzero(x[:, column] * y[:, place]) < FEWEST_CHANGES:
            continue
        pair = column, place
        rounding = _rounding(predictors[:, column]) / variance_x[pair] + _rounding(target[:, place]) / variance_y[pair]
        copied[column] = unexplained[pair] < UNEXPLAINED + 2 * rounding
    return copied


def _in_the_same_order(target: np.ndarray, predictors: np.ndarray, rows_a_year: int) -> np.ndarray:
    """Copies such as a logarithm or an SPI, which sort each calendar month's years as the target does, or backwards."""
    predictor_ranks = _ranks(predictors, rows_a_year)
    target_ranks = _ranks(target, rows_a_year)
    unexplained, _, _ = _fits(*_changes(predictor_ranks, rows_a_year), *_changes(target_ranks, rows_a_year))
    copied = np.zeros(predictors.shape[1], bool)
    for column in np.flatnonzero((unexplained < UNEXPLAINED_IN_RANKS).any(axis=1)):
        closest_place = unexplained[column].argmin()
        one = _by_month(predictor_ranks[:, column], rows_a_year)
        other = _by_month(target_ranks[:, closest_place], rows_a_year)
        copied[column] = (_rise_together(one, other) or _rise_together(-one, other)) and _turns_often(other)
    return copied


def _fits(
    x: np.ndarray, has_x: np.ndarray, y: np.ndarray, has_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column of `x` with each of `y`: the share of variance that a line leaves, and their two variances."""
    count = np.maximum(has_x.T @ has_y, 1)
    mean_x, mean_y = x.T @ has_y / count, has_x.T @ y / count
    square_x, square_y = (x**2).T @ has_y / count, has_x.T @ y**2 / count
    variance_x, variance_y = square_x - mean_x**2, square_y - mean_y**2
    with np.errstate(divide="ignore", invalid="ignore"):
        unexplained = 1 - (x.T @ y / count - mean_x * mean_y) ** 2 / (variance_x * variance_y)
    varies = (variance_x > 1e-9 * square_x) & (variance_y > 1e-9 * square_y)  # a straight line's changes do not
    return np.where(varies & (count >= FEWEST_CHANGES), unexplained, 1), variance_x, variance_y


def _ranks(values: np.ndarray, rows_a_year: int) -> np.ndarray:
    """From 0 to 1 within each calendar month. Single precision ties the sums that differ only in their last bits."""
    ranks = values.astype(np.float32)
    for month in range(rows_a_year):
        ranks[month::rows_a_year] = pd.DataFrame(ranks[month::rows_a_year]).rank(pct=True)
    return ranks


def _by_month(series: np.ndarray, rows_a_year: int) -> np.ndarray:
    """[month, year]"""
    return np.append(series, np.full(-len(series) % rows_a_year, np.nan)).reshape(-1, rows_a_year).T


def _rise_together(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether `one` keeps rising once each month's years are sorted by `other`. Ties, as from rounding, do no harm."""
    other = np.where(np.isnan(one), np.nan, other)
    order = np.lexsort((one, other))
    steps = np.diff(np.take_along_axis(one, order, 1)) * np.diff(np.take_along_axis(other, order, 1))
    up = (steps > 0).sum(axis=1)  # in each calendar month
    down = (steps < 0).sum()
    return bool(up.max() >= FEWEST_STEPS and down <= MOST_STEPS_DOWN * up.sum())


def _turns_often(by_month: np.ndarray) -> bool:
    """A strong trend puts the years of all series that share it in one order."""
    changes = np.diff(by_month)
    rises = changes[abs(changes) > 0] > 0
    return bool((rises[1:] != rises[:-1]).sum() >= FEWEST_TURNS * len(rises))


def _changes(values: np.ndarray, rows_a_year: int) -> tuple[np.ndarray, np.ndarray]:
    """From one year to the next, since other series share the target's trend and annual cycle.

    With zeros for gaps, and ones where there is none.
    """
    changes = values[rows_a_year:].astype(float) - values[:-rows_a_year]
    known = np.isfinite(changes)
    return np.where(known, changes, 0), known.astype(float)


def _rounding(series: np.ndarray) -> float:
    """The variance that rounding to its smallest step adds to the difference of two values."""
    return float(np.diff(np.unique(series[np.isfinite(series)])).min() ** 2 / 6)
