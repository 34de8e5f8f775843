"""The forecasts that need no model, from a fold's training rows."""

import numpy as np

from sstcast.data.record import take_rows
from sstcast.data.samples import Fold
from sstcast.hindcast.preparation import Preparation


def climatologies(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    time = prepared.samples.timing.time[fold.test]
    fitted = prepared.climatologies
    return {"climatology": fitted.named("flat").at(time), "trend": prepared.bounds.clip(fitted.named("trend").at(time))}


def persistences(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    """The latest known anomaly as it is, and times its regression slope. One that is missing counts as none.

    Anomalies are from the earned trend, whatever the run's own baseline: a forced one would handicap them.
    """
    task = prepared.task
    samples = prepared.samples
    normal = prepared.climatologies.named("auto")

    def anomalies(rows: np.ndarray) -> np.ndarray:
        values = normal.at(task.time[rows])
        return np.subtract(take_rows(task.target.values, rows), values, out=values)

    rows, previous = samples.rows[fold.train], samples.previous[fold.train]
    trained = anomalies(rows)
    paired = np.isin(previous, rows)
    has_quiet_months = np.ndim(normal.scale) > 0
    if has_quiet_months:
        trained /= normal.scale_at(task.time[rows])
    before = take_rows(trained, rows.searchsorted(previous[paired]))
    after = take_rows(trained, np.flatnonzero(paired))
    damping = _slopes(before, after)

    time = samples.timing.time[fold.test]
    known = samples.previous[fold.test]
    latest = carried = np.where((known >= 0)[:, None], np.nan_to_num(anomalies(known)), 0)
    if has_quiet_months:
        # The first shower in a month that was always dry would be scaled up without limit.
        largest = np.fmax.reduce(np.abs(trained))
        scale = normal.scale_at(task.time[known])
        scaled = latest / scale
        scaled = np.where(np.less(scale, 1), np.clip(scaled, -largest, largest), scaled)
        carried = scaled * normal.scale_at(time)
    usual = normal.at(time)
    return {
        "persistence": prepared.bounds.clip(usual + latest),
        "damped_persistence": prepared.bounds.clip(usual + damping * carried),
    }


def _slopes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """[target]: of a regression through the origin, on the rows that have both."""
    products = np.einsum("ij,ij->j", before, after)
    if not np.isfinite(products).all():
        both = np.isfinite(before + after)
        before, after = np.where(both, before, 0), np.where(both, after, 0)
        products = np.einsum("ij,ij->j", before, after)
    return products / np.einsum("ij,ij->j", before, before).clip(min=1e-20)
