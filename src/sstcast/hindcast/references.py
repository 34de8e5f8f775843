"""The forecasts that need no model, from a fold's training rows."""

import numpy as np

from sstcast.data.record import take_rows
from sstcast.data.task import Fold
from sstcast.hindcast.preparation import Preparation


def climatologies(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    time, fitted = prepared.samples.timing.time[fold.test], prepared.climatologies
    return {"climatology": fitted.named("flat").at(time), "trend": prepared.bounds.clip(fitted.named("trend").at(time))}


def persistences(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    """The latest known anomaly as it is, and times its regression slope. One that is missing counts as none.

    Anomalies are from the earned trend, whatever the run's own baseline: a forced one would handicap them.
    """
    task, samples, normal = prepared.task, prepared.samples, prepared.climatologies.named("auto")

    def anomalies(rows: np.ndarray) -> np.ndarray:
        values = normal.at(task.time[rows])
        return np.subtract(take_rows(task.target.values, rows), values, out=values)

    rows, previous = samples.rows[fold.train], samples.previous[fold.train]
    trained, paired = anomalies(rows), np.isin(previous, rows)
    if has_quiet_months := bool(np.ndim(normal.scale)):
        trained /= normal.scale_at(task.time[rows])
    before, after = take_rows(trained, rows.searchsorted(previous[paired])), take_rows(trained, np.flatnonzero(paired))
    products = np.einsum("ij,ij->j", before, after)
    if not np.isfinite(products).all():
        both = np.isfinite(before + after)
        before, after = np.where(both, before, 0), np.where(both, after, 0)
        products = np.einsum("ij,ij->j", before, after)
    damping = products / np.einsum("ij,ij->j", before, before).clip(min=1e-20)

    time, known = samples.timing.time[fold.test], samples.previous[fold.test]
    latest = carried = np.where((known >= 0)[:, None], np.nan_to_num(anomalies(known)), 0)
    if has_quiet_months:
        # The first shower in a month that was always dry would be scaled up without limit.
        largest, scale = np.fmax.reduce(np.abs(trained)), normal.scale_at(task.time[known])
        scaled = np.where(np.less(scale, 1), np.clip(latest / scale, -largest, largest), latest)
        carried = scaled * normal.scale_at(time)
    usual = normal.at(time)
    return {
        "persistence": prepared.bounds.clip(usual + latest),
        "damped_persistence": prepared.bounds.clip(usual + damping * carried),
    }
