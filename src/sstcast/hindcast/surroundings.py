"""What `model=auto` reads besides a task's own predictors: the time, each place's last months, and the sea near it."""

from dataclasses import replace
from math import ceil

import numpy as np

from sstcast.climate.baselines import FOLLOWED_PAST_THE_END, Baselines
from sstcast.data.localities import Localities
from sstcast.data.record import Columns
from sstcast.data.task import Driver, Task
from sstcast.extractors import Extractor, Oceans
from sstcast.extractors.base import Surrounding
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature
from sstcast.verify.scores import mean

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
    localities = task.localities
    added = []
    if isinstance(extractor, Oceans) and task.field and localities.lat is not None and "near" not in roles:
        added.append(_near(task.field, localities))
    if task.kind == "forecast" and not roles & {"own past", "last months"}:
        added += filter(None, [_last_months(task, extractor.steps)])
    if time and "time" not in roles:
        months = np.unique(task.last_usable)
        added.append(Driver(months, months[:, None] / 12, Columns(np.array(["year"])), season_length=1, role="time"))
    return replace(task, predictors=(*task.predictors, *added))


def without_late_months(task: Task, extractor: Extractor) -> tuple[Task, list[int]]:
    """Of an outlook's task: with no year reading a last month that most places now lack; and those months.

    The other predictors can then stand in for them, and a hindcast shows the skill that is left.
    """
    has_own_past = any(driver.role == "own past" for driver in task.predictors)
    last_months = None if has_own_past else _last_months(task, extractor.steps)
    if not last_months:
        return task, []
    late = []
    for month in last_months.months[-min(LAST_MONTHS, last_months.season_length or 1) :].tolist():
        is_known = np.isfinite(last_months.values[(month - last_months.months) % 12 == 0])
        if 2 * is_known[-1].sum() < is_known.any(axis=0).sum():
            late.append(month)
    if not late or not (read := task.target.read_months):
        return task, late

    def read_in_time(months: np.ndarray) -> np.ndarray:
        return np.where(np.isin(months % 12, np.array(late) % 12)[:, None], np.nan, read(months))

    return task.with_target(read_months=read_in_time), late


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
        values = monthly_means(task, months)
    elif target.read_months:
        values = localities.means(target.read_months(months))
    else:
        return None
    if not np.isfinite(values).any():
        return None
    names = Columns(np.array(localities.names))
    return Driver(months, values, names, target.span, name="the target", season_length=length, role="last months")


def monthly_means(task: Task, months: np.ndarray) -> np.ndarray:
    """[month, locality]: of a monthly target. NaN in the months that it lacks."""
    values = np.full((len(months), len(task.localities.central)), np.nan)
    _, wanted, found = np.intersect1d(months, task.target.months, return_indices=True)
    values[wanted] = task.localities.means(task.target.values[found])
    return values


class LastMonths(Surrounding):
    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        """A gap costs no sample. It lies on the earned trend, plus what lasts of the month before."""
        rows = view.baseline_rows
        values, doubt = driver.values, None
        if np.isnan(values).any():
            earned = Baselines.fit(driver.months[rows], values[rows]).named("auto").at(driver.months)
            departures, doubt = _carried_over(driver.months, values - earned, rows)
            values = earned + departures
        anomalies = np.nan_to_num(view.anomalies(values))
        limit = MOST_SPREADS * anomalies[rows].std(axis=0)
        names = np.asarray(driver.columns.names)
        features = [Feature(f"last_months_{name}", source="its own last months", kind="own past") for name in names]
        series = anomalies.clip(-limit, limit)
        return Extraction(features, series, np.zeros(series.shape), view, lambda: self, doubt=doubt)


def _carried_over(months: np.ndarray, anomalies: np.ndarray, trained: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With each gap filled by a lag-one autoregression of the `trained` rows; and the fills' standard errors."""
    spreads = np.zeros((12, anomalies.shape[1]))
    for month in np.unique(months[trained] % 12):
        spreads[month] = np.sqrt(np.nan_to_num(mean(anomalies[trained[months[trained] % 12 == month]] ** 2)))
    spread = spreads[months % 12]
    standard = anomalies / np.where(spread > 0, spread, np.inf)
    follows = np.diff(months, prepend=months[0]) == 1
    pairs = trained[follows[trained] & np.isin(trained - 1, trained)]
    lasting = np.nan_to_num(mean(standard[pairs] * standard[pairs - 1])).clip(0, 1) if len(pairs) else 0.0

    is_gap = np.isnan(standard)
    variance = np.zeros(standard.shape)
    for row in np.flatnonzero(is_gap.any(axis=1)):
        carried = lasting * standard[row - 1] if follows[row] else 0
        unknown = 1 - lasting**2 * (1 - variance[row - 1]) if follows[row] else 1
        standard[row] = np.where(is_gap[row], carried, standard[row])
        variance[row] = is_gap[row] * unknown
    return np.where(is_gap, standard * spread, anomalies), np.sqrt(variance) * spread


class Time(Surrounding):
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
        table -= table[view.for_baseline[:, 0]].mean(axis=0)
        return Extraction(features, table, np.zeros(table.shape), view, lambda: self)


def _drift_correlation(years: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.exp(-np.abs(years[:, None] - knots) / DRIFT_YEARS)
