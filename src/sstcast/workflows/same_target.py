"""Whether today's target is the series that a stored run was trained on: its skill vouches for no other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sstcast.climate.months import months_of
from sstcast.climate.seasons import Season
from sstcast.climate.spi import spi
from sstcast.data.record import Columns
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.runs.result import Result
from sstcast.settings.rain import RainRules
from sstcast.verify.predictions import MIN_TEST_SAMPLES
from sstcast.verify.scores import annual_cycle, correlation, detrended, mean

# What a revision of a record can do to it, and no more.
LEAST_CORRELATION = 0.85
LEAST_IF_RENAMED = 0.98  # Niño3 is not Niño3.4, though they correlate at 0.9
MOST_STRETCH = 1.5  # of its spread
MOST_SHIFT = 2.0  # of its mean, in standard deviations
MOST_PLACES_CHANGED = 0.25


def places_in_run(run: Result, task: Task, data: Mapping[str, Any]) -> np.ndarray:
    """For each place of the task, its column in the run's predictions; -1 if it has none, or had another series.

    InputError if that is true of too many. Only the months that the task has are compared. `data` has the settings
    that the task was read with.
    """
    least = _least_correlation(run, data)
    if run.gridded != task.gridded:
        counts = f"it has {task.target.values.shape[1]} places, and the run {run.predictions.observed.shape[1]}"
        raise _another_series(run, counts)
    columns = np.zeros(1, int) if run.places is None else _columns(run, run.places, task.target.columns)
    time, then = run.predictions.time, run.predictions.observed
    if not run.gridded and run.case.season == run.cases[0].season:  # its training years are known too
        time, then = months_of(run.overview.time), run.overview.target.to_numpy()[:, None]
    shared = np.flatnonzero(columns >= 0)
    if not shared.size:
        raise _another_series(run, "they have no place in common")

    time, rows_then, rows_now = np.intersect1d(time, task.time, return_indices=True)
    now = spi(task.target.months, task.target.values) if task.target.awaits_spi else task.target.values
    then, now = then[rows_then][:, columns[shared]], now[rows_now][:, shared]
    both = np.isfinite(then + now)
    compared = both.sum(axis=0) >= MIN_TEST_SAMPLES
    if not compared.any():
        if task.time[-1] <= run.predictions.time[-1] and task.time[-1] % 12 in run.predictions.time % 12:
            return columns  # an outlook from before the run's test years borrows none of its skill
        raise _another_series(run, "they have too few dates in common")
    then, now = (np.where(both, values, np.nan)[:, compared] for values in (then, now))
    if task.target.base:  # the run's last fold may have had another base period
        now = now - annual_cycle(now - then, time)
    # The index has no units to change, and each of the run's folds had a mean and a spread of its own.
    differences = _differences(time, least, then, now, has_units=not task.target.awaits_spi)
    changed = np.array([difference is not None for difference in differences])
    if changed.mean() > MOST_PLACES_CHANGED:
        where = f"{changed.sum()} of {len(changed)} places differ; at the first, " if run.gridded else ""
        raise _another_series(run, f"{where}{differences[changed.argmax()]}")
    columns[shared[compared][changed]] = -1
    return columns


def _least_correlation(run: Result, data: Mapping[str, Any]) -> float:
    """Refuses another season: JJAS and JJASON are much alike, and the outlook for one is not the other's."""
    then, now = (config.get("target") or {} for config in (run.config["data"], data))
    if then.get("season") and now.get("season"):
        season_then, season_now = (Season.parse(target["season"], "data.target.season") for target in (then, now))
        if season_then != season_now:
            raise _another_series(run, f"it is of {season_now}, and the run's of {season_then}")
    for key in RainRules.config_keys():
        rule_then, rule_now = (target.get(key, getattr(RainRules, key)) for target in (then, now))
        if rule_then != rule_now:
            raise _another_series(run, f"its {key} is {rule_now}, and the run's {rule_then}")
    is_renamed = any(then.get(key) != now.get(key) for key in ("column", "variable"))
    return LEAST_IF_RENAMED if is_renamed else LEAST_CORRELATION


def _columns(run: Result, then: Columns, now: Columns) -> np.ndarray:
    """Stations are known by their names, and cells by where they lie."""
    if (then.grid is None) != (now.grid is None):
        raise _another_series(run, "one is a grid, and the other stations")
    if now.grid is None:
        return pd.Index(np.asarray(then.names, str)).get_indexer(np.asarray(now.names, str))
    cells_then, cells_now = (
        pd.MultiIndex.from_arrays(np.round(np.array([cells.lat, cells.lon], float), 3)) for cells in (then, now)
    )
    return cells_then.get_indexer(cells_now)


def _differences(
    time: np.ndarray, least_correlation: float, then: np.ndarray, now: np.ndarray, *, has_units: bool
) -> list[str | None]:
    """For each column, how it differs by more than a revision would."""
    enough_years = len(time) >= MIN_TEST_SAMPLES * len(np.unique(time % 12))
    # Any two series of one climate share their annual cycle and their warming.
    anomalies = []
    for series in (then, now):
        without_cycle = series - annual_cycle(series, time) if enough_years else series
        anomalies.append(detrended(without_cycle, time))
    spreads_then, spreads_now = (np.sqrt(mean(series**2)) for series in anomalies)
    is_unchanged = ~(np.abs(now - then) > 1e-4 * np.abs(then)).any(axis=0)
    columns = zip(is_unchanged, correlation(*anomalies), spreads_then, spreads_now, mean(then), mean(now), strict=True)
    differences: list[str | None] = []
    for unchanged, cor, spread_then, spread_now, mean_then, mean_now in columns:
        stretched = not spread_then / MOST_STRETCH <= spread_now <= spread_then * MOST_STRETCH
        if unchanged:
            differences.append(None)
        elif cor < least_correlation:
            differences.append(f"its anomalies correlate only {cor:.2f} with the run's")
        elif has_units and (stretched or abs(mean_now - mean_then) > MOST_SHIFT * spread_then):
            differences.append(
                f"its mean and spread are {mean_now:.4g} and {spread_now:.3g}, and the run's {mean_then:.4g} and "
                f"{spread_then:.3g}, as if in other units"
            )
        else:
            differences.append(None)
    return differences


def _another_series(run: Result, evidence: str) -> InputError:
    usual = "Point +data.target.path at a longer or revised record of the same one, or train again"
    if "index" in run.config["data"]:
        usual = "Keep its data.index and its SST, or train again"
    advice = run.manifest["if_another_target"] or usual
    return InputError(f"the target is another series than {run.label} was trained on: {evidence}. {advice}")
