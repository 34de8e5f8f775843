"""What `model=auto` reads besides a task's own predictors: the time, each place's last months, and the sea near it."""

from dataclasses import replace
from math import ceil
from typing import Self

import numpy as np

from sstcast.climate.baselines import FOLLOWED_PAST_THE_END, Baselines
from sstcast.climate.months import month_label
from sstcast.data.localities import Localities
from sstcast.data.record import Columns
from sstcast.data.task import Driver, Task
from sstcast.extractors import Extractor, Oceans
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature

LAST_MONTHS = 3  # before a season
MOST_SPREADS = 4  # a last month that lies farther out, such as a desert's flood, counts as lying there
WARMING_BEGINS = 1970
DRIFT_YEARS = 10  # over which the drift's memory falls by a factor of e
KNOT_YEARS = 7


def with_surroundings(task: Task, extractor: Extractor, *, time: bool) -> Task:
    """Of a cropped task. One that has them already, or is a place taken from a network that has, is unchanged."""
    if task.target.neighbours:
        return task
    roles = {driver.role for driver in task.predictors}
    localities, first = task.localities, task.predictors[0]
    added = []
    if isinstance(extractor, Oceans) and first.is_field and localities.lat is not None and "near" not in roles:
        added.append(_near(first, localities))
    if task.kind == "forecast" and not roles & {"own past", "last months"}:
        last_months = _last_months(task, extractor.steps)
        # An outlook that lacks them is made without: the other predictors then stand in, and its spread allows for it.
        if last_months and not (task.awaited and _share_lacking(last_months) > 1 / 2):
            added.append(last_months)
    if time and "time" not in roles:
        months = np.unique(task.last_usable)
        added.append(Driver(months, months[:, None] / 12, Columns(np.array(["year"])), season_length=1, role="time"))
    return replace(task, predictors=(*task.predictors, *added))


def lacking_in_words(task: Task, extractor: Extractor) -> str | None:
    """Of an outlook's task: a remark, if it has to do without the target's last month."""
    has_own_past = any(driver.role == "own past" for driver in task.predictors)
    last_months = None if has_own_past else _last_months(task, extractor.steps)
    if not last_months or not (share := _share_lacking(last_months)):
        return None
    month = month_label(task.last_usable[-1])
    if share > 1 / 2:
        return (
            f"The target lacks {month}, so this does without its last months. The hindcast had them, and may be better."
        )
    return f"The target lacks {month} at {share:.0%} of its places, where that month counts as ordinary."


def _share_lacking(last_months: Driver) -> float:
    """Of the localities that ever have that calendar month, in the last sample."""
    latest = last_months.values[(last_months.months - last_months.months[-1]) % 12 == 0]
    expected = np.isfinite(latest).any(axis=0)
    return float(np.isnan(latest[-1, expected]).mean()) if expected.any() else 0.0


def _near(field: Driver, localities: Localities) -> Driver:
    key = "near", np.asarray(localities.lat).tobytes(), np.asarray(localities.lon).tobytes(), *localities.names
    if key not in field.shared:
        field.shared.setdefault(key, replace(field, role="near", localities=localities, prefix=""))
    return field.shared[key]


def _last_months(task: Task, window: int) -> Driver | None:
    """Up to each sample's last usable month. None if the target's file has no such months."""
    target, localities = task.target, task.localities
    length = LAST_MONTHS if task.is_seasonal else window
    months = np.unique(task.last_usable[:, None] - np.arange(length))
    if not task.is_seasonal:
        values = np.full((len(months), len(localities.central)), np.nan)
        _, wanted, found = np.intersect1d(months, target.months, return_indices=True)
        values[wanted] = localities.means(target.values[found])
    elif target.read_months:
        values = localities.means(target.read_months(months))
    else:
        return None
    if not np.isfinite(values).any():
        return None
    names = Columns(np.array(localities.names))
    return Driver(months, values, names, target.span, name="the target", season_length=length, role="last months")


class _Surrounding(Extractor):
    """Its predictors are no linear map of the driver."""

    def reads(self, task: Task, driver: Driver) -> np.ndarray:
        return np.arange(driver.values.shape[1])

    def fit(self, x: np.ndarray, y: None = None, *, columns: Columns, area_weights: bool = True) -> Self:
        raise TypeError("it needs the months of its rows; call `extract`")


class LastMonths(_Surrounding):
    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        """A gap costs no sample. It counts as lying on the earned trend, so that a warming place is not cooled."""
        rows = np.unique(view.for_baseline)
        values = driver.values
        if np.isnan(values).any():
            earned = Baselines.fit(driver.months[rows], values[rows]).named("auto")
            values = np.where(np.isnan(values), earned.at(driver.months), values)
        anomalies = np.nan_to_num(view.anomalies(values))
        limit = MOST_SPREADS * anomalies[rows].std(axis=0)
        names = np.asarray(driver.columns.names)
        features = [Feature(f"last_months_{name}", source="its own last months", kind="own past") for name in names]
        return Extraction(features, anomalies.clip(-limit, limit), np.zeros(anomalies.shape), view, lambda: self)


class Time(_Surrounding):
    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        """A line, a line from the onset of the warming, and a drift. Far from the training years all are level."""
        years = driver.values[:, 0]
        trained = years[view.for_baseline[:, 0]]
        first, last = trained.min(), trained.max()
        followed = FOLLOWED_PAST_THE_END * (last - first)
        line = years.clip(first - followed, last + followed)
        features, series = [Feature("trend", source="trend", kind="trend")], [line]
        if last > WARMING_BEGINS + KNOT_YEARS:
            features.append(Feature("recent_trend", source="trend", kind="recent trend"))
            series.append(line.clip(min=WARMING_BEGINS))

        # Independent weights on these columns make a process whose correlation falls off exponentially between knots.
        knots = np.linspace(first, last, 1 + max(ceil((last - first) / KNOT_YEARS), 1))
        variances, axes = np.linalg.eigh(_drift_correlation(knots, knots))
        drifts = _drift_correlation(years, knots) @ (axes / np.sqrt(variances))
        for number, drift in enumerate(drifts.T[::-1], 1):
            spread = drift[view.for_baseline[:, 0]].std()
            features.append(Feature(f"drift{number}", source="slow drift", kind="drift", weight=spread))
            series.append(drift)
        table = np.column_stack(series)
        return Extraction(features, table, np.zeros(table.shape), view, lambda: self)


def _drift_correlation(years: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.exp(-np.abs(years[:, None] - knots) / DRIFT_YEARS)
